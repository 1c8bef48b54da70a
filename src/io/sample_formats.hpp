#pragma once

#include <filesystem>
#include <geometry/geometry.hpp>
#include <optional>
#include <span>
#include <string>
#include <tracking/hit.hpp>
#include <vector>

/// The two forms of a sample's hits, and what both must satisfy.
namespace trellis::io {

std::vector<Hit> read_csv_hits(const std::filesystem::path& file, const Geometry& geometry);
void write_csv_hits(const std::filesystem::path& file, std::span<const Hit> hits);

std::vector<Hit> read_binary_hits(const std::filesystem::path& file, const Geometry& geometry);
void write_binary_hits(const std::filesystem::path& file, const Geometry& geometry, std::span<const Hit> hits);

/// Tells whether a hit can belong to a detector.
class HitCheck {
 public:
  explicit HitCheck(const Geometry& geometry);

  [[nodiscard]] bool accepts(const Hit& hit) const { return fault(hit) == Fault::none; }
  /// Why a hit is not accepted.
  [[nodiscard]] std::string cause(const Hit& hit) const;

 private:
  enum class Fault { none, unknown_layer, not_finite, negative_error, frame, off_layer };
  struct Bounds {
    double r2_min, r2_max, z_min, z_max, last_frame;
  };

  [[nodiscard]] Fault fault(const Hit& hit) const;

  const Geometry* geometry_;
  std::vector<Bounds> bounds_;
};

struct RepeatedId {
  std::size_t first = 0, second = 0;  ///< indices of the hits
};

std::optional<RepeatedId> find_repeated_id(std::span<const Hit> hits);

}  // namespace trellis::io

#pragma once

#include <filesystem>
#include <geometry/geometry.hpp>
#include <io/module_file.hpp>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <tracking/hit.hpp>
#include <vector>

/// The two forms of a sample's hits, and what both must satisfy.
namespace trellis::io {

/// A file of hits. One that does not belong to the detector is an InputError, the first whatever the threads.
class HitFile {
 public:
  virtual ~HitFile() = default;

  /// Fills `hits` with the next ones, and returns their number, which is less only at the end.
  virtual std::size_t read(std::span<Hit> hits, int threads) = 0;
  /// Passes over hits that are known to be there.
  virtual void skip(std::uint64_t hits) = 0;
  [[nodiscard]] virtual double progress() const = 0;

  /// Where the last hit stands, such as "on line 7".
  [[nodiscard]] virtual std::string place() const = 0;
  /// Throws an InputError that names the file and that place.
  [[noreturn]] virtual void fail(const std::string& cause) const = 0;
};

std::unique_ptr<HitFile> open_csv_hits(const std::filesystem::path& file, const Geometry& geometry);
void write_csv_hits(const std::filesystem::path& file, const Geometry& geometry, std::span<const Hit> hits);
void warn_of_unused_columns(const std::filesystem::path& file, const Geometry& geometry);

std::unique_ptr<HitFile> open_binary_hits(const std::filesystem::path& file, const Geometry& geometry);
void write_binary_hits(const std::filesystem::path& file, const Geometry& geometry, std::span<const Hit> hits);

/// The start of a hit's frame, and the hit's index.
using TimedHit = std::pair<std::int64_t, std::size_t>;

/// The order of the binary form: by time, and else as given.
std::vector<TimedHit> order_by_time(const Geometry& geometry, std::span<const Hit> hits);

/// The largest |frame| of a layer whose time is within the limit.
double last_frame_of(const Layer& layer);

/// Tells whether a hit can belong to a detector. It refers to the geometry's modules.
class HitCheck {
 public:
  explicit HitCheck(const Geometry& geometry);

  [[nodiscard]] bool accepts(const Hit& hit) const { return fault(hit) == Fault::none; }
  /// Why a hit is not accepted.
  [[nodiscard]] std::string cause(const Hit& hit) const;

 private:
  enum class Fault {
    none,
    unknown_layer,
    unknown_module,
    not_finite,
    negative_error,
    frame,
    off_layer,
    other_layer,
    off_module
  };
  struct Bounds {
    double r2_min, r2_max, z_min, z_max, last_frame;
  };

  [[nodiscard]] Fault fault(const Hit& hit) const;

  std::vector<Layer> layers_;
  std::span<const Module> modules_;
  std::vector<Bounds> bounds_;
};

struct RepeatedId {
  std::size_t first = 0, second = 0;  ///< indices of the hits
};

std::optional<RepeatedId> find_repeated_id(std::span<const Hit> hits);

/// Throws std::invalid_argument, naming the row, for hits in memory that a file would be refused for.
void check_hits(const Geometry& geometry, std::span<const Hit> hits);

}  // namespace trellis::io

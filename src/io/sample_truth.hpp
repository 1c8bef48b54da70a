#pragma once

#include <cmath>
#include <cstdint>
#include <filesystem>
#include <geometry/geometry.hpp>
#include <io/sample.hpp>
#include <optional>
#include <tracking/hit.hpp>
#include <vector>

namespace trellis {

/// A charged particle where it was made.
struct TrueParticle {
  std::uint64_t id = 0;  ///< 0 is kept for noise
  std::uint64_t vertex_id = 0;
  int pdg = 0;
  int charge = 0;
  bool primary = true;  ///< made within primary_distance of its collision
  double x = 0, y = 0, z = 0;
  double px = 0, py = 0, pz = 0;

  /// Whether it counts towards TrueVertex::charged.
  [[nodiscard]] bool is_central_primary() const {
    return primary && charge != 0 && std::abs(pz) < std::sinh(1.0) * std::hypot(px, py);
  }
};

inline constexpr double primary_distance = 1;  // mm; takes in most charm and beauty daughters

struct TrueVertex {
  std::uint64_t id = 0;
  double x = 0, y = 0, z = 0, t = 0;
  int charged = 0;  ///< primaries with |eta| < 1
};

/// Where a particle met a sensor, and its momentum on arrival.
struct TrueCrossing {
  double x = 0, y = 0, z = 0;
  double px = 0, py = 0, pz = 0;
};

/// A sample folder in memory: hits, and what made them.
struct LabelledSample {
  Geometry geometry{};
  std::vector<Hit> hits{};
  std::vector<std::uint64_t> truth{};  ///< for each of `hits` its particle's id, or 0 for noise
  std::vector<TrueParticle> particles{};
  std::vector<TrueVertex> vertices{};
  std::vector<TrueCrossing> crossings{};       ///< for each of `hits`; only the simulator fills it
  std::optional<std::vector<Digit>> digits{};  ///< of which the hits are the true places; only the simulator fills it
};

namespace io {

struct HitTruth {
  std::vector<std::uint64_t> particles{};  ///< for each hit
  std::size_t rows_without_hit = 0;
};

/// Reads a table of hit_id and particle_id, which must have one row for each of `hits`.
HitTruth read_truth(const std::filesystem::path& file, std::span<const Hit> hits);

/// Reads a sample folder with its truth.
LabelledSample read_labelled_sample(const std::filesystem::path& folder);

/// Writes a whole sample into a folder that exists, such as OutputFolder::path().
void write_labelled_sample(const std::filesystem::path& folder, const LabelledSample& sample,
                           HitsFormat format = HitsFormat::gzipped_csv);

}  // namespace io
}  // namespace trellis

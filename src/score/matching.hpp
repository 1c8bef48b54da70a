#pragma once

#include <bit>
#include <io/sample_truth.hpp>
#include <io/scoring.hpp>
#include <score/reconstruction.hpp>
#include <unordered_map>

namespace trellis {

inline constexpr int fewest_track_hits = 3;     ///< that fix a helix
inline constexpr double min_purity = 0.75;      ///< share of a track's hits that its particle must have made
inline constexpr int min_findable_charged = 2;  ///< central primaries of a collision

struct TrackLabel {
  std::uint64_t particle = 0;  ///< the one that made most of the hits, or 0
  LayerMask wrong_layers = 0;  ///< where the track holds a hit that this particle did not make
  bool matches = false;        ///< its purity is at least min_purity
};

struct ParticleLabel {
  std::vector<std::size_t> hits{};  ///< indices in LabelledSample::hits
  LayerMask layers = 0;
  bool found = false;
  std::optional<std::size_t> perfect_track{};  ///< index of the first with no wrong hit and all the particle's layers

  [[nodiscard]] bool findable(int min_layers = min_findable_layers) const {
    return std::popcount(layers) >= min_layers;
  }
};

/// Which track belongs to which particle.
struct Matching {
  std::vector<TrackLabel> tracks{};
  std::unordered_map<std::uint64_t, ParticleLabel> particles{};  ///< by id; all of the sample's, with or without hits
};

/// Throws std::invalid_argument if no track could have that many, or one with so few could not be fitted.
void check_min_layers(int min_layers);

/// Throws std::invalid_argument for a track with under 3 hits, a repeated hit or an unknown one.
Matching match(const LabelledSample& sample, std::span<const FoundTrack> tracks, int min_layers = min_findable_layers);

/// For each true vertex, the index of its partner among those found. The nearest in z are paired first.
std::vector<std::optional<std::size_t>> match(const LabelledSample& sample, std::span<const FoundVertex> found);

}  // namespace trellis

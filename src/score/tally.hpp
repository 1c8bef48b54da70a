#pragma once

#include <score/score.hpp>
#include <score/statistics.hpp>

namespace trellis {

/// What became of the particles and tracks of one bin.
struct Tally {
  int min_layers = min_findable_layers;
  bool measures_pt = true;
  statistics::Rate findable{}, found{}, perfect{};  ///< the first is of all particles, and the others of those
  statistics::Rate fake{};                          ///< of the tracks
  std::vector<double> pt{}, d0{}, z0{};             ///< the misses of the perfect tracks

  void add_particle(int charge, const TrueParameters& truth, const ParticleLabel& label,
                    std::span<const FoundTrack> tracks);

  /// docs/simulation.md defines them.
  [[nodiscard]] Figures figures() const;
};

}  // namespace trellis

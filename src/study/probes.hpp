#pragma once

#include <score/tally.hpp>
#include <study/study.hpp>

/// The figures of a study that come from particles which are shot into simulated collisions, and reconstructed.
namespace trellis::study {

struct ProbeTallies {
  std::vector<Tally> by_point;  ///< of the Grid
  std::vector<Tally> by_pt;
  std::vector<std::string> warnings{};
};

/// There must be a topology for the geometry.
ProbeTallies simulate_probes(const Geometry& geometry, const StudySettings& settings);

}  // namespace trellis::study

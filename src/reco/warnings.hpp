#pragma once

#include <io/summary.hpp>
#include <reco/engine.hpp>

namespace trellis::reco {

/// All that a user should know about a run, the likeliest cause of a loss first.
std::vector<std::string> warnings_of_run(const Engine& engine, const Geometry& geometry, const Settings& settings,
                                         LayerMask layers_with_hits, const io::Totals& totals,
                                         const std::optional<BeamEstimate>& beam);

std::vector<std::string> warnings_of_v0s(const V0List& list);

}  // namespace trellis::reco

#pragma once

#include <io/sample_truth.hpp>
#include <simulate/collision.hpp>
#include <simulate/settings.hpp>
#include <span>

/// A fast simulator. It shares no physics with the tracker, so that each checks the other.
namespace trellis {

/// Throws std::invalid_argument, naming the setting, if one is impossible.
void validate(const SimulationSettings& settings);

/// As the public `simulate`, for given collisions. The settings from `events` to `hepmc` play no part.
LabelledSample simulate(const Geometry& geometry, const SimulationSettings& settings,
                        std::span<const Collision> collisions);

}  // namespace trellis

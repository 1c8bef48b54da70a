#pragma once

#include <io/sample_truth.hpp>
#include <simulate/collision.hpp>
#include <simulate/settings.hpp>
#include <span>

/// A fast simulator. It shares no physics with the tracker, so that each checks the other.
namespace trellis {

/// Throws std::invalid_argument, naming the setting, if one is impossible.
void validate(const SimulationSettings& settings);

/// Generates collisions and records them. Hits are sorted by time, layer and z, and a hit's id is its index; the id of
/// a particle or vertex is its index plus 1. Throws std::invalid_argument for an impossible detector or setting.
LabelledSample simulate(const Geometry& geometry, const SimulationSettings& settings);

/// The same for given collisions, and then the settings from `events` to `hepmc` play no part.
LabelledSample simulate(const Geometry& geometry, const SimulationSettings& settings,
                        std::span<const Collision> collisions);

}  // namespace trellis

#pragma once

#include <convert/acts_event.hpp>

/// What ACTS's files do not state, but their truth shows. All are medians over many particles, collisions or hits.
namespace trellis::acts {

/// The field along z, in T; nothing if no charged particle left a hit. The measurements go with the sample's hits.
std::optional<float> measure_field(const LabelledSample& sample, std::span<const Measurement> measurements);

/// The luminous region. From few collisions it is the LHC's, made wide enough for them.
Beam measure_beam(const LabelledSample& sample);

/// Gives hits without errors the spread about their true crossings in their volume, or else `resolution`. Returns how
/// many got that. The hits must have their layers, and face the axis.
std::size_t measure_errors(std::span<Measurement> measurements, const Geometry& geometry, float resolution);

}  // namespace trellis::acts

#pragma once

#include <convert/acts_event.hpp>

/// The layers of a detector, from ACTS's sensors and hits.
namespace trellis::acts {

/// The index in Geometry::layers of each of ACTS's layers.
using LayerIndex = std::map<LayerId, int>;

/// Gives the geometry a layer for each of ACTS's that has sensors or hits, and its flat sensors as modules. Throws
/// std::invalid_argument if they make no detector.
LayerIndex add_layers(const Surfaces& surfaces, std::span<const Measurement> measurements, Geometry& geometry);

/// Gives each layer the material of a sensor and of its supports. Other surfaces become passive ones.
void add_material(const Surfaces& surfaces, const LayerIndex& layers, std::optional<float> x_over_x0,
                  Conversion& conversion);

}  // namespace trellis::acts

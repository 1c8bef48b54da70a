#pragma once

#include <geometry/geometry.hpp>

namespace trellis::simulation {

/// A sample is held in memory until it is written. These throw std::invalid_argument if it would not fit there.
void require_room_for_hits(double count, const char* objects);
void require_room_for_particles(double count, const Geometry& geometry);

}  // namespace trellis::simulation

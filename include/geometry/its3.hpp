#pragma once

#include <geometry/its2.hpp>

namespace trellis {

/// ITS2 with its three inner barrels replaced by bent, wafer-scale sensors.
/// Estimates, beyond those of Its2: the resolution of the new layers, and the beam pipe.
struct Its3 {
  static constexpr Topology topology{.barrels = 7};

  static Geometry geometry() {
    constexpr Sensors bent{.x_over_x0 = 0.0009F, .sigma_u = 0.005F, .sigma_v = 0.005F, .frame_length = 14820};
    Geometry its = Its2::geometry();
    its.name = "its3";
    its.passives = {beryllium_pipe(16.25F, 0.5F)};
    its.layers[0] = barrel(19, 130, bent);
    its.layers[1] = barrel(25.23F, 130, bent);
    its.layers[2] = barrel(31.46F, 130, bent);
    return its;
  }
};

}  // namespace trellis

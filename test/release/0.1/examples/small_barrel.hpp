#pragma once

#include <geometry/layout.hpp>
#include <geometry/topology.hpp>

/// A detector of your own: five barrels, and two disks on each side.
struct SmallBarrel {
  static constexpr trellis::Topology topology{.barrels = 5, .disks_per_side = 2};

  static trellis::Geometry geometry() {
    using namespace trellis;
    constexpr Sensors pixels{.x_over_x0 = 0.005F, .sigma_u = 0.008F, .sigma_v = 0.008F, .frame_length = 100};
    return {.name = "small-barrel",
            .bz = 1.5F,
            .beam = {.sigma_xy = 0.02F, .sigma_z = 40},
            .passives = {beryllium_pipe(20, 0.8F)},
            .layers = with_endcaps({barrel(25, 200, pixels), barrel(50, 200, pixels), barrel(90, 300, pixels),
                                    barrel(140, 300, pixels), barrel(200, 300, pixels)},
                                   {disk(350, 30, 200, pixels), disk(450, 30, 200, pixels)})};
  }
};

#pragma once

#include <geometry/layout.hpp>
#include <geometry/topology.hpp>

namespace trellis {

/// A tracker like the Silicon Vertex Tracker of ePIC at the Electron-Ion Collider, a design: five barrels, and five
/// disks on each side, which reach farther in the hadrons' direction, +z.
/// Estimates: all but the barrels' range of radii and of material. Services and the beams' crossing angle are left out.
struct EpicSvt {
  static constexpr Topology topology{.barrels = 5, .disks_per_side = 5};

  static Geometry geometry() {
    const auto pixels = [](float x_over_x0, float g_per_cm2) {
      constexpr float sigma = 0.0058F;  // a pitch of 20 um over sqrt(12)
      return Sensors{x_over_x0, g_per_cm2, sigma, sigma, 2000};
    };
    const Sensors bent = pixels(0.0005F, 0.0124F);
    const Sensors light = pixels(0.0025F, 0.0978F);
    const Sensors outermost = pixels(0.0055F, 0.2259F);
    return {.name = "epic-svt",
            .bz = 1.7F,
            .beam = {.sigma_xy = 0.1F, .sigma_z = 35},
            .passives = {beryllium_pipe(31.4F, 0.76F)},
            .layers = {
                barrel(36, 135, bent),
                barrel(48, 135, bent),
                barrel(120, 135, bent),
                barrel(270, 270, light),
                barrel(420, 420, outermost),
                disk(250, 37, 240, light),
                disk(450, 37, 415, light),
                disk(700, 38, 421, light),
                disk(1000, 54, 421, light),
                disk(1350, 70, 421, light),
                mirrored(disk(250, 37, 240, light)),
                mirrored(disk(450, 37, 415, light)),
                mirrored(disk(650, 37, 421, light)),
                mirrored(disk(850, 40, 421, light)),
                mirrored(disk(1050, 46, 421, light)),
            }};
  }
};

}  // namespace trellis

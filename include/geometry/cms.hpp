#pragma once

#include <geometry/layout.hpp>
#include <geometry/topology.hpp>

namespace trellis {

/// The CMS Phase-1 pixel detector, with each disk's tilted blades taken as one plane.
/// Estimates: the material, the resolutions, the staves' depth and the beam's size.
struct CmsPhase1 {
  static constexpr Topology topology{.barrels = 4, .disks_per_side = 3};

  static Geometry geometry() {
    constexpr Sensors ladders{
        .x_over_x0 = 0.02F, .g_per_cm2 = 0.4732F, .sigma_u = 0.01F, .sigma_v = 0.02F, .frame_length = 25};
    constexpr Sensors blades{
        .x_over_x0 = 0.02F, .g_per_cm2 = 0.4735F, .sigma_u = 0.015F, .sigma_v = 0.015F, .frame_length = 25};
    return {
        .name = "cms-phase1",
        .bz = 3.8F,
        .beam = {.sigma_xy = 0.01F, .sigma_z = 35},
        .passives = {beryllium_pipe(22, 0.8F)},
        .layers = with_endcaps({barrel(29, 267, ladders, {1.87F, 2.31F}), barrel(68, 267, ladders, {1.66F, 1.83F}),
                                barrel(109, 267, ladders, {1.61F, 1.71F}), barrel(160, 267, ladders, {1.58F, 1.65F})},
                               {disk(320, 45, 161, blades), disk(395, 45, 161, blades), disk(490, 45, 161, blades)})};
  }
};

/// A design of the CMS Phase-2 inner tracker: four barrels, and eight small and four large disks on each side.
/// Estimates: the material, the resolutions, the staves' depth, the beam pipe and the beam's size.
struct CmsPhase2 {
  static constexpr Topology topology{.barrels = 4, .disks_per_side = 12};

  static Geometry geometry() {
    constexpr Sensors ladders{.x_over_x0 = 0.015F, .sigma_u = 0.006F, .sigma_v = 0.015F, .frame_length = 25};
    constexpr Sensors rings{.x_over_x0 = 0.015F, .sigma_u = 0.01F, .sigma_v = 0.01F, .frame_length = 25};
    std::vector<Layer> barrels;
    for (const float radius : {30.F, 61.5F, 104.5F, 146.5F}) barrels.push_back(barrel(radius, 200, ladders, {1.5F, 2}));
    std::vector<Layer> disks;
    for (const float z : {250.F, 320.F, 409.F, 523.F, 669.F, 841.F, 1110.F, 1400.F}) {
      disks.push_back(disk(z, 31, 160, rings));
    }
    for (const float z : {1765.F, 2005.F, 2265.F, 2685.F}) disks.push_back(disk(z, 63, 250, rings));
    return {.name = "cms-phase2",
            .bz = 3.8F,
            .beam = {.sigma_xy = 0.01F, .sigma_z = 45},
            .passives = {beryllium_pipe(22, 0.8F)},
            .layers = with_endcaps(barrels, disks)};
  }
};

}  // namespace trellis

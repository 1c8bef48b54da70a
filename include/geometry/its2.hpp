#pragma once

#include <geometry/layout.hpp>
#include <geometry/topology.hpp>

namespace trellis {

/// ALICE's Inner Tracking System of LHC Run 3: seven barrels of flat, overlapping staves.
/// Estimates: the staves' depth, the mass of the material and the beam's size. Frames have their Pb-Pb length.
struct Its2 {
  static constexpr Topology topology{.barrels = 7};

  static Geometry geometry() {
    constexpr Sensors inner{
        .x_over_x0 = 0.0036F, .g_per_cm2 = 0.1419F, .sigma_u = 0.005F, .sigma_v = 0.005F, .frame_length = 14820};
    constexpr Sensors outer{
        .x_over_x0 = 0.011F, .g_per_cm2 = 0.4465F, .sigma_u = 0.005F, .sigma_v = 0.005F, .frame_length = 14820};
    return {.name = "its2",
            .bz = 0.5F,
            .beam = {.sigma_xy = 0.03F, .sigma_z = 50},
            .passives = {beryllium_pipe(18.2F, 0.8F)},
            .layers = {
                barrel(23.4F, 135.5F, inner, {1.26F, 2.71F}),
                barrel(31.5F, 135.5F, inner, {1.28F, 2.33F}),
                barrel(39.3F, 135.5F, inner, {1.23F, 2.05F}),
                barrel(196.2F, 421.5F, outer, {2.61F, 3.24F}),
                barrel(245.5F, 421.5F, outer, {2.49F, 2.99F}),
                barrel(343.9F, 737.5F, outer, {2.35F, 2.71F}),
                barrel(393.5F, 737.5F, outer, {2.31F, 2.62F}),
            }};
  }
};

}  // namespace trellis

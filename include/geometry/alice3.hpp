#pragma once

#include <geometry/layout.hpp>
#include <geometry/topology.hpp>

namespace trellis {

/// The barrel of the ALICE 3 tracker, a design: three vertex, five middle and three outer layers, as cylinders.
/// Estimates: the resolutions, the frames, the mass of the material, both pipes and the beam's size.
struct Alice3 {
  static constexpr Topology topology{.barrels = 11};

  static Geometry geometry() {
    constexpr Sensors vertex{
        .x_over_x0 = 0.001F, .g_per_cm2 = 0.0316F, .sigma_u = 0.0025F, .sigma_v = 0.0025F, .frame_length = 500};
    constexpr Sensors tracker{
        .x_over_x0 = 0.01F, .g_per_cm2 = 0.4047F, .sigma_u = 0.01F, .sigma_v = 0.01F, .frame_length = 1000};
    Geometry alice{.name = "alice3",
                   .bz = 2,
                   .beam = {.sigma_xy = 0.03F, .sigma_z = 50},
                   .passives = {beryllium_pipe(4.8F, 0.15F), beryllium_pipe(56, 0.8F)}};
    for (const float radius : {5.F, 12.F, 25.F}) alice.layers.push_back(barrel(radius, 250, vertex));
    for (const float radius : {70.F, 90.F, 120.F, 200.F, 300.F}) alice.layers.push_back(barrel(radius, 620, tracker));
    for (const float radius : {450.F, 600.F, 800.F}) alice.layers.push_back(barrel(radius, 1290, tracker));
    return alice;
  }
};

/// Alice3 and its two time-of-flight barrels. ALICE's software has a 13-layer tracker but no layout for it: that these
/// are the two extra layers is our inference. Their resolution and the outer one's length are estimates.
struct Alice3Tof {
  static constexpr Topology topology{.barrels = 13};

  static Geometry geometry() {
    constexpr Sensors timing{
        .x_over_x0 = 0.02F, .g_per_cm2 = 0.8317F, .sigma_u = 0.3F, .sigma_v = 0.3F, .frame_length = 1000};
    constexpr int layers_inside_timing = 6;
    Geometry alice = Alice3::geometry();
    alice.name = "alice3-13";
    alice.layers.insert(alice.layers.begin() + layers_inside_timing, barrel(190, 620, timing));
    alice.layers.push_back(barrel(920, 1400, timing));
    return alice;
  }
};

}  // namespace trellis

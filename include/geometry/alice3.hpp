#pragma once

#include <geometry/layout.hpp>
#include <geometry/topology.hpp>

namespace trellis {

/// The barrel of the ALICE 3 tracker, a design: three vertex, five middle and three outer layers, as cylinders.
/// Estimates: the resolutions, the frames, the mass of the material, both pipes and the beam's size.
struct Alice3 {
  static constexpr Topology topology{.barrels = 11};

  static constexpr Sensors vertex{
      .x_over_x0 = 0.001F, .g_per_cm2 = 0.0316F, .sigma_u = 0.0025F, .sigma_v = 0.0025F, .frame_length = 500};
  static constexpr Sensors tracker{
      .x_over_x0 = 0.01F, .g_per_cm2 = 0.4047F, .sigma_u = 0.01F, .sigma_v = 0.01F, .frame_length = 1000};

  static Geometry geometry() {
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

/// The whole ALICE 3 tracker, to |eta| = 4: Alice3, and on each side three vertex, three middle and six outer disks.
/// Estimates: those of Alice3, and all numbers of the disks, which vary between designs. Services are left out.
struct Alice3Full {
  static constexpr Topology topology{.barrels = 11, .disks_per_side = 12};

  static Geometry geometry() {
    std::vector<Layer> disks;
    for (const float z : {260.F, 300.F, 340.F}) disks.push_back(disk(z, 5, 25, Alice3::vertex));
    for (const float z : {770.F, 1000.F, 1220.F}) disks.push_back(disk(z, 50, 350, Alice3::tracker));
    for (const float z : {1500.F, 1800.F, 2200.F, 2790.F, 3400.F, 4000.F}) {
      disks.push_back(disk(z, 50, 1000, Alice3::tracker));
    }
    Geometry alice = Alice3::geometry();
    alice.name = "alice3-full";
    alice.passives.back() = beryllium_pipe(37, 0.8F);  // narrow enough to pass through the larger disks
    alice.layers = with_endcaps(alice.layers, disks);
    return alice;
  }
};

}  // namespace trellis

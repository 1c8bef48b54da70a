#pragma once

#include <algorithm>
#include <geometry/layout.hpp>
#include <geometry/topology.hpp>
#include <utility>

namespace trellis {

/// The pixel detector of the TrackML challenge; the envelopes enclose the modules of its table.
/// Estimates: the material and the beam pipe. The resolutions are the pitch over sqrt(12). The true field falls to
/// about 1.8 T at the last disk.
struct TrackmlPixel {
  static constexpr Topology topology{.barrels = 4, .disks_per_side = 7};

  static Geometry geometry() {
    constexpr Sensors pixels{.x_over_x0 = 0.01F, .sigma_u = 0.015F, .sigma_v = 0.017F, .frame_length = 25};
    std::vector<Layer> disks;
    for (const float z : {600.F, 700.F, 820.F, 960.F, 1100.F, 1300.F, 1500.F}) {
      disks.push_back(disk(z, 30, 177, pixels, {3, 3}));
    }
    return {
        .name = "trackml-pixel",
        .bz = 2,
        .beam = {.sigma_xy = 0.015F, .sigma_z = 55},
        .passives = {beryllium_pipe(19, 0.8F)},
        .layers = with_endcaps({barrel(32.3F, 491, pixels, {1.3F, 2.7F}), barrel(72.1F, 491, pixels, {1.1F, 1.9F}),
                                barrel(116.1F, 491, pixels, {2.1F, 1.9F}), barrel(172.1F, 491, pixels, {2.1F, 1.9F})},
                               disks)};
  }
};

/// The whole TrackML detector: the pixels, which seed, inside short and long strips. Disks are ordered by |z|, then
/// radius, so that the three kinds interleave. The same numbers are estimates as in TrackmlPixel.
struct Trackml {
  static constexpr LayerMask pixel_barrels = 0b1111;
  static constexpr LayerMask pixel_disks = 0b1'1001'1111;  ///< of one side; two strip disks lie at 1220 mm
  static constexpr Topology topology{
      .barrels = 10, .disks_per_side = 19, .seeding = pixel_barrels | pixel_disks << 10 | pixel_disks << 29};

  static Geometry geometry() {
    constexpr Sensors short_strips{.x_over_x0 = 0.02F, .sigma_u = 0.024F, .sigma_v = 0.35F, .frame_length = 25};
    constexpr Sensors long_strips{.x_over_x0 = 0.02F, .sigma_u = 0.035F, .sigma_v = 3.12F, .frame_length = 25};
    Geometry whole = TrackmlPixel::geometry();
    const auto first_disk = whole.layers.begin() + TrackmlPixel::topology.barrels;
    std::vector<Layer> barrels(whole.layers.begin(), first_disk);
    std::vector<Layer> disks(first_disk, first_disk + TrackmlPixel::topology.disks_per_side);
    for (const float radius : {260.F, 360.F, 500.F, 660.F})
      barrels.push_back(barrel(radius, 1084, short_strips, {5, 6.5F}));
    for (const float radius : {820.F, 1020.F}) barrels.push_back(barrel(radius, 1084, long_strips, {5, 5.5F}));
    for (const float z : {1220.F, 1500.F, 1800.F, 2150.F, 2550.F, 2950.F}) {
      disks.push_back(disk(z, 240, 702, short_strips, {4.5F, 4.5F}));
      disks.push_back(disk(z, 750, 1023, long_strips, {5.5F, 5.5F}));
    }
    std::ranges::sort(disks, {}, [](const Layer& layer) { return std::pair{layer.position, layer.r_min}; });
    whole.name = "trackml";
    whole.layers = with_endcaps(barrels, disks);
    return whole;
  }
};

}  // namespace trellis

#pragma once

#include <simulate/patch.hpp>
#include <support/edit_sample.hpp>
#include <tracking/fixtures.hpp>

/// Input that the simulator does not make.
namespace trellis::test {

/// Straight tracks from the origin through the seven barrels, which turn in dip by an angle between the fourth and the
/// fifth.
inline LabelledSample kinked_tracks(int count, float kink) {
  constexpr float kink_radius = 220;  // mm
  LabelledSample sample{Its2::geometry()};
  sample.geometry.bz = 0;
  for (int i = 0; i < count; ++i) {
    const auto phi = static_cast<float>(golden_angle * i);
    const float slope = 0.02F * static_cast<float>(i);
    for (int layer = 0; layer < 7; ++layer) {
      const float r = sample.geometry.layers[layer].position;
      sample.hits.push_back({.id = sample.hits.size(),
                             .layer = layer,
                             .x = r * std::cos(phi),
                             .y = r * std::sin(phi),
                             .z = slope * r + kink * std::max(r - kink_radius, 0.F),
                             .alpha = phi});
    }
  }
  return sample;
}

/// They find the inner and the outer part of such a track apart.
inline std::vector<Pass> passes_for_both_pieces() {
  return {Pass{.seeding_depth = 4}, Pass{.pointing = Pointing::luminous_region, .displacement = 30, .min_layers = 3}};
}

/// ITS2 with frames of two lengths that never start together.
inline Geometry staggered_its2() {
  Geometry geometry = Its2::geometry();
  for (int layer = 0; layer < 7; ++layer) {
    geometry.layers[layer].frame_length = layer < 3 ? 2000 : 4000;
    geometry.layers[layer].frame_offset = 570 * layer;
  }
  return geometry;
}

}  // namespace trellis::test

#pragma once

#include <algorithm>
#include <cmath>
#include <io/sample_truth.hpp>
#include <numbers>
#include <random>

namespace trellis {

/// Dense noise on each barrel, about z = 0: a shower, a stripe of halo or a hot column.
struct Patch {
  int hits = 0;                   ///< on each
  float width = 15, length = 30;  ///< mm, across z and along it; by default one chip
  float phi = 1;
  std::int64_t frame = 0;
};

/// For a simulated sample, whose hits have their index as their id.
inline LabelledSample with_patch(LabelledSample sample, const Patch& patch) {
  std::mt19937 random(patch.frame);
  const auto within = [&](float extent) {
    return extent * (static_cast<float>(random()) / static_cast<float>(std::mt19937::max()) - 0.5F);
  };
  for (int index = 0; index < count_layers(sample.geometry).barrels; ++index) {
    const Layer& layer = sample.geometry.layers[index];
    for (int i = 0; i < patch.hits; ++i) {
      const float r = layer.position,
                  phi = patch.phi + within(std::min(patch.width / r, 2 * std::numbers::pi_v<float>));
      sample.hits.push_back({.id = sample.hits.size(),
                             .frame = patch.frame,
                             .layer = index,
                             .x = r * std::cos(phi),
                             .y = r * std::sin(phi),
                             .z = within(std::min(patch.length, layer.z_max - layer.z_min)),
                             .alpha = phi});
      sample.truth.push_back(0);
    }
  }
  return sample;
}

}  // namespace trellis

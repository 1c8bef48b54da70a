#pragma once

#include <algorithm>
#include <cmath>
#include <geometry/description.hpp>
#include <span>

/// The envelopes of layers, from their modules as drawn.
namespace trellis {
namespace detail {

/// How near a module comes to the z axis. Seen along z, its corners, which go round it, make a parallelogram.
inline float least_radius(const std::array<std::array<float, 3>, 4>& corners) {
  double least = HUGE_VAL;
  int left_turns = 0, right_turns = 0;
  for (int i = 0; i < 4; ++i) {
    const double x = corners[i][0], y = corners[i][1];
    const double dx = corners[(i + 1) % 4][0] - x, dy = corners[(i + 1) % 4][1] - y, length2 = dx * dx + dy * dy;
    const double along = length2 > 0 ? std::clamp(-(x * dx + y * dy) / length2, 0.0, 1.0) : 0;
    least = std::min(least, (x + along * dx) * (x + along * dx) + (y + along * dy) * (y + along * dy));
    left_turns += x * dy > y * dx ? 1 : 0;
    right_turns += x * dy < y * dx ? 1 : 0;
  }
  return left_turns == 4 || right_turns == 4 ? 0 : static_cast<float>(std::sqrt(least));
}

}  // namespace detail

/// Widens a layer's envelope until it holds a module.
inline void enclose(Layer& layer, const Module& module) {
  const auto corner = [&](float u, float v) { return module.point_at(u * module.half_u, v * module.half_v); };
  const std::array corners{corner(-1, -1), corner(1, -1), corner(1, 1), corner(-1, 1)};
  layer.r_min = std::min(layer.r_min, detail::least_radius(corners));
  for (const auto& [x, y, z] : corners) {
    layer.r_max = std::max(layer.r_max, std::sqrt(x * x + y * y));
    layer.z_min = std::min(layer.z_min, z);
    layer.z_max = std::max(layer.z_max, z);
  }
}

/// Gives the layer of an index the tightest envelope about its modules, and their mean radius or z as its position.
/// If it has none, it is left alone, and the result is false.
inline bool take_envelope_from_modules(Layer& layer, int index, std::span<const Module> modules) {
  Layer tight{.r_min = HUGE_VALF, .z_min = HUGE_VALF, .z_max = -HUGE_VALF};
  double sum = 0, count = 0;
  for (const Module& module : modules) {
    if (module.layer != index) continue;
    enclose(tight, module);
    sum += layer.kind == LayerKind::disk ? module.centre[2] : std::hypot(module.centre[0], module.centre[1]);
    ++count;
  }
  if (count == 0) return false;
  layer.r_min = tight.r_min;
  layer.r_max = tight.r_max;
  layer.z_min = tight.z_min;
  layer.z_max = tight.z_max;
  const auto mean = static_cast<float>(sum / count);
  layer.position = layer.kind == LayerKind::disk ? std::clamp(mean, layer.z_min, layer.z_max)
                                                 : std::clamp(mean, layer.r_min, layer.r_max);
  return true;
}

}  // namespace trellis

#pragma once

#include <geometry/geometry.hpp>
#include <vector>

/// Short ways to write down the layers of a detector.
namespace trellis {

/// What the layers of one technology have in common. The fields are those of Layer.
struct Sensors {
  float x_over_x0 = 0;
  float g_per_cm2 = 0;
  float sigma_u = 0, sigma_v = 0;
  double frame_length = 1;
};

/// How far flat sensors reach on either side of a layer's nominal radius or |z|.
struct Depth {
  float inward = 0, outward = 0;
};

namespace detail {

inline Layer equipped(Layer layer, const Sensors& sensors) {
  layer.x_over_x0 = sensors.x_over_x0;
  layer.g_per_cm2 = sensors.g_per_cm2;
  layer.sigma_u = sensors.sigma_u;
  layer.sigma_v = sensors.sigma_v;
  layer.frame_length = sensors.frame_length;
  return layer;
}

}  // namespace detail

/// A barrel centred on z = 0; without a depth it is a perfect cylinder.
inline Layer barrel(float radius, float half_length, const Sensors& sensors, Depth depth = {}) {
  return detail::equipped(
      {LayerKind::barrel, radius, radius - depth.inward, radius + depth.outward, -half_length, half_length}, sensors);
}

/// A disk at positive z; `with_endcaps` adds its mirror image.
inline Layer disk(float z, float r_min, float r_max, const Sensors& sensors, Depth depth = {}) {
  return detail::equipped({LayerKind::disk, z, r_min, r_max, z - depth.inward, z + depth.outward}, sensors);
}

/// A disk's image on the other side of z = 0.
inline Layer mirrored(const Layer& layer) {
  Layer image = layer;
  image.position = -layer.position;
  image.z_min = -layer.z_max;
  image.z_max = -layer.z_min;
  return image;
}

/// The barrels, the disks at +z and their mirror images at -z: the order that Geometry wants.
inline std::vector<Layer> with_endcaps(std::vector<Layer> barrels, const std::vector<Layer>& disks) {
  barrels.insert(barrels.end(), disks.begin(), disks.end());
  for (const Layer& forward : disks) barrels.push_back(mirrored(forward));
  return barrels;
}

inline Passive beryllium_pipe(float radius, float thickness) {
  constexpr float radiation_length = 352.8F;  // mm
  constexpr float density = 0.1848F;          // g/cm^2 per mm
  return {radius, thickness / radiation_length, thickness * density};
}

}  // namespace trellis

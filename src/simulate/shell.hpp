#pragma once

#include <algorithm>
#include <cmath>
#include <geometry/geometry.hpp>
#include <limits>
#include <simulate/material.hpp>
#include <vector>

/// The shapes that the simulator gives to layers and passive material.
namespace trellis::simulation {

/// A cylinder or a cone, a flat stave of a barrel, or a disk or a wedge of one.
struct Surface {
  enum class Shape : std::uint8_t { cylinder, stave, disk };

  Shape shape = Shape::cylinder;
  double position = 0;     ///< distance from the axis, or z of a disk
  double phi = 0;          ///< of its middle
  double half_angle = pi;  ///< that it covers on either side
  double flare = 0;        ///< dr/dz, which makes a cylinder a cone; `position` is then its radius at z = 0
  Vector facing{std::cos(phi), std::sin(phi), 0};

  [[nodiscard]] Vector normal(const Vector& point) const {
    if (shape == Shape::cylinder) return Vector{point.x(), point.y(), -flare * transverse(point)}.normalized();
    return shape == Shape::stave ? facing : Vector::UnitZ();
  }

  [[nodiscard]] double signed_distance(const Vector& point) const {
    if (shape != Shape::cylinder) return normal(point).dot(point) - position;
    return (transverse(point) - position - flare * point.z()) / std::sqrt(1 + flare * flare);
  }
};

/// A layer or a piece of passive material.
struct Shell {
  static constexpr int passive = -1;

  int index = passive;  ///< in Geometry::layers
  Layer layer;          ///< with the material of one sensor, which excludes the overlaps
  std::vector<Surface> surfaces;

  /// A lower bound.
  [[nodiscard]] double distance(double radius, double z) const {
    return std::max({layer.r_min - radius, radius - layer.r_max, layer.z_min - z, z - layer.z_max});
  }

  /// Whether a point of the unbounded surface lies within its edges.
  [[nodiscard]] bool covers(const Surface& surface, const Vector& point) const {
    const bool along = layer.kind == LayerKind::barrel
                           ? layer.z_min <= point.z() && point.z() <= layer.z_max
                           : layer.r_min <= transverse(point) && transverse(point) <= layer.r_max;
    return along && std::abs(std::remainder(azimuth_of(point) - surface.phi, 2 * pi)) <= surface.half_angle;
  }
};

inline constexpr double sensor_overlap = 0.05;  // in azimuth; real detectors have 3 to 7%

/// Sensors that lie in turn at the inner and the outer side of the layer's envelope; none if that is too thin.
inline std::vector<Surface> staggered_sensors(const Layer& layer) {
  constexpr int wedges = 24, fewest_staves = 8, most_staves = 256;
  const bool is_disk = layer.kind == LayerKind::disk;
  if (is_disk && layer.z_min == layer.z_max) return {};
  int count = wedges;
  if (!is_disk) {
    // A flat stave's edges stand out by half the envelope's depth, so that the two rings do not touch.
    const double widest = std::acos(2.0 * layer.r_min / (double{layer.r_min} + layer.r_max)) / (1 + sensor_overlap);
    if (widest * most_staves < pi) return {};
    count = std::max(fewest_staves, 2 * static_cast<int>(std::ceil(pi / widest / 2)));
  }
  const double half_angle = pi / count * (1 + sensor_overlap);
  const double inner = is_disk ? layer.z_min : layer.r_min;
  const double outer = is_disk ? layer.z_max : layer.r_max * std::cos(half_angle);
  std::vector<Surface> sensors;
  sensors.reserve(count);
  for (int i = 0; i < count; ++i) {
    sensors.push_back({is_disk ? Surface::Shape::disk : Surface::Shape::stave, i % 2 == 0 ? inner : outer,
                       std::remainder(2 * pi * i / count, 2 * pi), half_angle});
  }
  return sensors;
}

inline Shell make_shell(int index, Layer layer, bool staves) {
  if (layer.g_per_cm2 == 0) layer.g_per_cm2 = static_cast<float>(layer.x_over_x0 * silicon_radiation_length);
  std::vector<Surface> sensors = staves ? staggered_sensors(layer) : std::vector<Surface>{};
  if (sensors.empty()) {
    sensors.push_back(
        {layer.kind == LayerKind::disk ? Surface::Shape::disk : Surface::Shape::cylinder, layer.position});
  } else {
    layer.x_over_x0 /= static_cast<float>(1 + sensor_overlap);
    layer.g_per_cm2 /= static_cast<float>(1 + sensor_overlap);
  }
  return {index, layer, sensors};
}

inline Shell make_shell(const PassiveSurface& passive) {
  const auto& [z_start, r_start, z_end, r_end, x_over_x0, g_per_cm2] = passive;
  const auto [r_min, r_max] = std::minmax(r_start, r_end);
  const auto [z_min, z_max] = std::minmax(z_start, z_end);
  const bool is_disk = z_start == z_end;
  const LayerKind kind = is_disk ? LayerKind::disk : LayerKind::barrel;
  Shell shell = make_shell(Shell::passive, {kind, z_start, r_min, r_max, z_min, z_max, x_over_x0, g_per_cm2}, false);
  if (!is_disk) {
    Surface& cone = shell.surfaces.front();
    cone.flare = (double{r_end} - r_start) / (double{z_end} - z_start);
    cone.position = r_start - cone.flare * z_start;
  }
  return shell;
}

/// The layers in their order, then the passive cylinders, which have no ends, then the passive surfaces.
inline std::vector<Shell> make_shells(const Geometry& geometry, bool staves) {
  constexpr float endless = std::numeric_limits<float>::infinity();
  std::vector<Shell> shells;
  shells.reserve(geometry.layers.size() + geometry.passives.size() + geometry.passive_surfaces.size());
  for (const Layer& layer : geometry.layers)
    shells.push_back(make_shell(static_cast<int>(shells.size()), layer, staves));
  for (const auto& [radius, x_over_x0, g_per_cm2] : geometry.passives) {
    const Layer pipe{LayerKind::barrel, radius, radius, radius, -endless, endless, x_over_x0, g_per_cm2};
    shells.push_back(make_shell(Shell::passive, pipe, false));
  }
  for (const PassiveSurface& passive : geometry.passive_surfaces) shells.push_back(make_shell(passive));
  return shells;
}

}  // namespace trellis::simulation

#pragma once

#include <algorithm>
#include <cmath>
#include <geometry/geometry.hpp>
#include <limits>
#include <simulate/material.hpp>
#include <simulate/placed_module.hpp>
#include <span>
#include <vector>

/// The shapes that the simulator gives to layers and passive material.
namespace trellis::simulation {

/// A cylinder or a cone, a flat stave of a barrel, a disk or a wedge of one, or a module.
struct Surface {
  enum class Shape : std::uint8_t { cylinder, stave, disk, module };

  Shape shape = Shape::cylinder;
  double position = 0;     ///< distance from the axis, z of a disk, or distance of a module's plane from the origin
  double phi = 0;          ///< of its middle
  double half_angle = pi;  ///< that it covers on either side
  double flare = 0;        ///< dr/dz, which makes a cylinder a cone; `position` is then its radius at z = 0
  Vector facing{std::cos(phi), std::sin(phi), 0};
  PlacedModule module{};

  [[nodiscard]] Vector normal(const Vector& point) const {
    if (shape == Shape::cylinder) return Vector{point.x(), point.y(), -flare * transverse(point)}.normalized();
    return shape == Shape::disk ? Vector::UnitZ() : facing;
  }

  [[nodiscard]] double signed_distance(const Vector& point) const {
    if (shape != Shape::cylinder) return normal(point).dot(point) - position;
    return (transverse(point) - position - flare * point.z()) / std::sqrt(1 + flare * flare);
  }
};

/// A layer or a piece of passive material.
struct Shell {
  static constexpr int passive = -1;

  int index = passive;            ///< in Geometry::layers
  Layer layer;                    ///< with the material of one sensor, which excludes the overlaps
  std::vector<Surface> surfaces;  ///< modules are sorted by phi
  double module_radius = 0;       ///< mm; the largest, if it has modules

  /// Calls `visit(surface)` for all that may lie within a distance of a point.
  template <class Visit>
  void for_each_near(const Vector& point, double reach, Visit visit) const {
    if (module_radius == 0) return void(std::ranges::for_each(surfaces, visit));
    const double ratio = (reach + module_radius) / transverse(point), swing = ratio < 1 ? std::asin(ratio) : pi;
    const double first_phi = std::remainder(azimuth_of(point) - swing, 2 * pi);
    const std::size_t first = std::ranges::lower_bound(surfaces, first_phi, {}, &Surface::phi) - surfaces.begin();
    for (std::size_t i = first; i < first + surfaces.size(); ++i) {
      const bool has_wrapped = i >= surfaces.size();
      const Surface& surface = surfaces[has_wrapped ? i - surfaces.size() : i];
      if (surface.phi + (has_wrapped ? 2 * pi : 0) > first_phi + 2 * swing) break;
      if ((surface.module.centre - point).norm() <= reach + surface.module.radius) visit(surface);
    }
  }

  /// A lower bound.
  [[nodiscard]] double distance(double radius, double z) const {
    // A module that is out of place may leave the envelope.
    return std::max({layer.r_min - radius, radius - layer.r_max, layer.z_min - z, z - layer.z_max}) - module_radius;
  }

  /// Whether a point of the unbounded surface lies within its edges.
  [[nodiscard]] bool covers(const Surface& surface, const Vector& point) const {
    if (surface.shape == Surface::Shape::module) return surface.module.covers(point);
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

/// Those of a layer's modules. They refer to the modules.
inline std::vector<Surface> module_sensors(std::span<const Module> modules, int layer) {
  std::vector<Surface> sensors;
  for (int index = 0; index < std::ssize(modules); ++index) {
    if (modules[index].layer != layer) continue;
    const PlacedModule module = PlacedModule::of(modules[index], index);
    const Vector normal = module.u.cross(module.v).normalized();
    sensors.push_back({.shape = Surface::Shape::module,
                       .position = normal.dot(module.centre),
                       .phi = azimuth_of(module.centre),
                       .facing = normal,
                       .module = module});
  }
  std::ranges::stable_sort(sensors, {}, &Surface::phi);
  return sensors;
}

/// How many of its modules a track crosses in a layer that they cover, on average.
inline double module_coverage(const Layer& layer, int index, std::span<const Module> modules) {
  const bool is_disk = layer.kind == LayerKind::disk;
  double area = 0;  // as seen along z on a disk, and in azimuth and z on a barrel
  for (const Module& module : modules) {
    if (module.layer != index) continue;
    const PlacedModule placed = PlacedModule::of(module, 0);
    const Vector normal = 4 * module.half_u * module.half_v * placed.u.cross(placed.v);
    area += std::abs(is_disk ? normal.z()
                             : normal.head<2>().dot(placed.centre.head<2>()) / placed.centre.head<2>().squaredNorm());
  }
  return area / (is_disk ? pi * (layer.r_max * layer.r_max - layer.r_min * layer.r_min)
                         : 2 * pi * (layer.z_max - layer.z_min));
}

inline Shell make_shell(int index, Layer layer, bool staves, std::span<const Module> modules = {}) {
  if (layer.g_per_cm2 == 0) layer.g_per_cm2 = static_cast<float>(layer.x_over_x0 * silicon_radiation_length);
  std::vector<Surface> sensors = module_sensors(modules, index);
  double module_radius = 0;
  for (const Surface& sensor : sensors) module_radius = std::max(module_radius, sensor.module.radius);
  if (sensors.empty() && staves) sensors = staggered_sensors(layer);
  if (sensors.empty()) {
    sensors.push_back(
        {layer.kind == LayerKind::disk ? Surface::Shape::disk : Surface::Shape::cylinder, layer.position});
  } else {
    // A layer's material includes its overlaps.
    const auto crossings = static_cast<float>(std::max(1 + sensor_overlap, module_coverage(layer, index, modules)));
    layer.x_over_x0 /= crossings;
    layer.g_per_cm2 /= crossings;
  }
  return {index, layer, sensors, module_radius};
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
    shells.push_back(make_shell(static_cast<int>(shells.size()), layer, staves, geometry.modules));
  for (const auto& [radius, x_over_x0, g_per_cm2] : geometry.passives) {
    const Layer pipe{LayerKind::barrel, radius, radius, radius, -endless, endless, x_over_x0, g_per_cm2};
    shells.push_back(make_shell(Shell::passive, pipe, false));
  }
  for (const PassiveSurface& passive : geometry.passive_surfaces) shells.push_back(make_shell(passive));
  return shells;
}

}  // namespace trellis::simulation

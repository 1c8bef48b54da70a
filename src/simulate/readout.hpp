#pragma once

#include <algorithm>
#include <cmath>
#include <optional>
#include <simulate/shell.hpp>
#include <tracking/hit.hpp>

namespace trellis::simulation {

inline std::int64_t frame_at(const Layer& layer, double time) {
  return static_cast<std::int64_t>(std::floor((time - layer.frame_offset) / layer.frame_length));
}

/// The directions in which a sensor measures.
struct SensorAxes {
  Vector u, v;
  double alpha = 0;  ///< as in a Hit
};

inline SensorAxes sensor_axes(const Layer& layer, const Surface& surface, const Vector& point) {
  if (surface.module.drawn != nullptr) return {surface.module.u, surface.module.v};
  const Vector normal = surface.normal(point);
  Vector along_u = Vector::UnitZ().cross(normal);
  double alpha = azimuth_of(normal);
  if (layer.kind == LayerKind::disk) {
    // Elongated cells point at the axis, unless their plane covers it; square ones need no direction.
    alpha = layer.sigma_u == layer.sigma_v || layer.r_min == 0 ? 0 : std::remainder(azimuth_of(point) + pi / 2, 2 * pi);
    along_u = {std::cos(alpha), std::sin(alpha), 0};
  }
  return {along_u, normal.cross(along_u), alpha};
}

/// Turns points on sensors into hits.
class Readout {
 public:
  explicit Readout(const SimulationSettings& settings)
      : efficiency_{settings.efficiency},
        smearing_{settings.smearing && !settings.digits},
        random_{settings.seed, Random::Stream::readout} {}

  std::optional<Hit> detect(const Shell& shell, const Surface& surface, const Vector& point, double time) {
    if (!random_.chance(efficiency_) || is_dead(shell.layer, surface, point)) return std::nullopt;
    return measure(shell, surface, point, frame_at(shell.layer, time));
  }

  /// Calls `record(Hit)` for the noise of one frame, spread evenly over the live sensors.
  template <class Record>
  void add_noise(const Shell& shell, std::int64_t frame, double mean, Record record) {
    const Layer& layer = shell.layer;
    for (auto left = random_.poisson(mean); left > 0; --left) {
      const auto choice = static_cast<std::size_t>(random_.uniform() * static_cast<double>(shell.surfaces.size()));
      const Surface& surface = shell.surfaces[choice];
      const Vector point = random_point(layer, surface);
      if (!is_dead(layer, surface, point)) record(measure(shell, surface, point, frame));
    }
  }

  static bool is_dead(const Layer& layer, const Surface& surface, const Vector& point) {
    if (surface.module.drawn != nullptr && surface.module.drawn->dead) return true;
    return std::ranges::any_of(layer.dead, [&](const DeadRegion& region) {
      const auto phi = static_cast<float>(azimuth_of(point));
      const auto z = static_cast<float>(point.z());
      const auto radius = static_cast<float>(transverse(point));
      const bool in_phi = region.phi_min <= region.phi_max ? region.phi_min <= phi && phi <= region.phi_max
                                                           : region.phi_min <= phi || phi <= region.phi_max;
      return in_phi && within(z, region.z_min, region.z_max) && within(radius, region.r_min, region.r_max);
    });
  }

 private:
  Vector random_point(const Layer& layer, const Surface& surface) {
    if (const PlacedModule& module = surface.module; module.drawn != nullptr) {
      const Vector on_u = module.centre + random_.uniform(-1, 1) * module.drawn->half_u * module.u;
      return on_u + random_.uniform(-1, 1) * module.drawn->half_v * module.v;
    }
    const double from_middle = random_.uniform(-surface.half_angle, surface.half_angle);
    double radius = surface.position;
    double z = surface.position;
    if (surface.shape == Surface::Shape::disk) {
      radius = std::sqrt(random_.uniform(layer.r_min * layer.r_min, layer.r_max * layer.r_max));
    } else {
      z = random_.uniform(layer.z_min, layer.z_max);
      if (surface.shape == Surface::Shape::stave) radius /= std::cos(from_middle);
    }
    const double phi = surface.phi + from_middle;
    return {radius * std::cos(phi), radius * std::sin(phi), z};
  }

  /// A dead region's range with both ends at 0 has no limits.
  static bool within(float value, float low, float high) {
    return (low == 0 && high == 0) || (low <= value && value <= high);
  }

  /// A module knows only its own coordinates, so the hit is where they are drawn.
  Hit measure(const Layer& layer, const PlacedModule& module, const Vector& point, std::int64_t frame) {
    Eigen::Vector2d local = module.local(point);
    if (smearing_) {
      local.x() += layer.sigma_u * random_.normal();
      local.y() += layer.sigma_v * random_.normal();
    }
    const auto [x, y, z] = module.drawn->point_at(static_cast<float>(local.x()), static_cast<float>(local.y()));
    return {.frame = frame, .layer = module.drawn->layer, .x = x, .y = y, .z = z, .module = module.index};
  }

  Hit measure(const Shell& shell, const Surface& surface, Vector point, std::int64_t frame) {
    const Layer& layer = shell.layer;
    if (surface.module.drawn != nullptr) return measure(layer, surface.module, point, frame);
    const auto [u, v, alpha] = sensor_axes(layer, surface, point);
    if (smearing_) {
      point += layer.sigma_u * random_.normal() * u;
      point += layer.sigma_v * random_.normal() * v;
    }
    const Eigen::Vector3f measured = point.cast<float>();
    return {0, frame, shell.index, measured.x(), measured.y(), measured.z(), static_cast<float>(alpha)};
  }

  double efficiency_;
  bool smearing_;
  Random random_;
};

}  // namespace trellis::simulation

#pragma once

#include <cmath>
#include <geometry/maps.hpp>
#include <numbers>

namespace trellis {

/// A thin coil about the z axis, without iron.
struct Solenoid {
  double radius = 0, half_length = 0;
  double central_field = 0;
};

/// The field of a solenoid by the law of Biot and Savart, at nodes that must lie inside its radius.
inline FieldMap field_map_of(const Solenoid& coil, const Axis& r, const Axis& z) {
  constexpr int angles = 64;  // the integrand is smooth and periodic, so few suffice
  const double scale = coil.central_field * std::hypot(coil.radius, coil.half_length) / (2 * coil.half_length * angles);
  const auto node = [](const Axis& axis, int i) { return axis.low + (axis.high - axis.low) * i / (axis.count - 1.0); };
  FieldMap map{true, {r, Axis{}, z}};
  for (int i = 0; i < r.count * z.count; ++i) {
    const double radius = node(r, i / z.count);
    double radial = 0, axial = 0;
    for (int angle = 0; angle < angles; ++angle) {
      const double cosine = std::cos((angle + 0.5) * std::numbers::pi / angles);
      const double across2 = coil.radius * coil.radius + radius * radius - 2 * coil.radius * radius * cosine;
      for (const double end : {1.0, -1.0}) {
        const double along = node(z, i % z.count) + end * coil.half_length;
        const double weight = end * scale * coil.radius / std::sqrt(along * along + across2);
        radial -= weight * cosine;
        axial += weight * along * (coil.radius - radius * cosine) / across2;
      }
    }
    map.tesla.push_back({static_cast<float>(radial), 0, static_cast<float>(axial)});
  }
  return map;
}

}  // namespace trellis

#pragma once

#include <algorithm>
#include <geometry/geometry.hpp>
#include <simulate/particle.hpp>

namespace trellis::simulation {

/// The mean of the eight nodes around a point, each weighted by its nearness along every axis.
inline Triple interpolate(const FieldMap& map, const Triple& point) {
  const Vector position = to_vector(point);
  const Triple place = map.cylindrical ? Triple{transverse(position), 0, position.z()} : point;
  Vector field = Vector::Zero();
  for (unsigned corner = 0; corner < 8; ++corner) {
    std::size_t node = 0;
    double weight = 1;
    for (unsigned i = 0; i < 3; ++i) {
      const auto [low, high, count] = map.axes[i];
      const double steps = count == 1 ? 0 : std::clamp((place[i] - low) / (high - low), 0.0, 1.0) * (count - 1);
      const int index = static_cast<int>(steps) + static_cast<int>((corner >> i) & 1U);
      weight *= 1 - std::abs(steps - index);
      node = node * count + std::min(index, count - 1);
    }
    if (weight > 0) field += weight * Eigen::Vector3f{map.tesla[node].data()}.cast<double>();
  }
  if (!map.cylindrical || place[0] == 0) return to_triple(field);
  const double cosine = position.x() / place[0], sine = position.y() / place[0];
  return {cosine * field.x() - sine * field.y(), sine * field.x() + cosine * field.y(), field.z()};
}

/// The field of the settings, or else the detector's map; empty for a uniform one.
inline FieldFunction choose_field(const Geometry& geometry, const SimulationSettings& settings) {
  if (settings.field || geometry.field_map.tesla.empty()) return settings.field;
  return [map = geometry.field_map](const Triple& point) { return interpolate(map, point); };
}

}  // namespace trellis::simulation

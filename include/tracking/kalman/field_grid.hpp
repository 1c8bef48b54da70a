#pragma once

#include <array>
#include <geometry/maps.hpp>
#include <tracking/kalman/helix.hpp>
#include <tracking/kokkos_ext/view.hpp>

namespace trellis::detail::inline TRELLIS_TARGET {

/// A FieldMap as kernels see it. Positions are about the beam line.
template <class Space>
struct FieldGrid {
  View<const std::array<float, 3>, Space> tesla;  ///< empty for a uniform field
  std::array<Axis, 3> axes;
  bool cylindrical = true;
  float beam_x = 0, beam_y = 0;

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION bool is_mapped() const { return tesla.size() != 0; }

  [[nodiscard]] TRELLIS_OUT_OF_LINE Point<float> at(float beam_dx, float beam_dy, float z) const {
    const float x = beam_dx + beam_x, y = beam_dy + beam_y;
    const float radius = sqrt(square(x) + square(y) + tiny);
    const std::array<float, 3> position{cylindrical ? radius : x, cylindrical ? 0 : y, z};
    std::array<int, 3> nodes{};
    std::array<float, 3> parts{};
    for (int i = 0; i < 3; ++i) {
      const auto last = static_cast<float>(axes[i].count - 1);
      const float place = clamp(last * (position[i] - axes[i].low) / nonzero(axes[i].high - axes[i].low), 0, last);
      nodes[i] = static_cast<int>(place);
      parts[i] = place - static_cast<float>(nodes[i]);
    }
    Point<float> field{0, 0, 0};
    for (int corner = 0; corner < 8; ++corner) {
      float weight = 1;
      int index = 0;
      for (int i = 0; i < 3; ++i) {
        const int upper = (corner >> i) & 1;
        weight *= upper != 0 ? parts[i] : 1 - parts[i];
        index = index * axes[i].count + nodes[i] + upper;
      }
      if (weight == 0) continue;
      const std::array<float, 3>& node = tesla(index);
      field = {field.x + weight * node[0], field.y + weight * node[1], field.z + weight * node[2]};
    }
    if (!cylindrical) return field;
    return {(field.x * x - field.y * y) / radius, (field.x * y + field.y * x) / radius, field.z};
  }

  template <class Real>
  [[nodiscard]] KOKKOS_FUNCTION Point<Real> at(const Point<Real>& position) const {
    Point<float> fields[width<Real>];
    for (int i = 0; i < width<Real>; ++i) fields[i] = at(lane(position.x, i), lane(position.y, i), lane(position.z, i));
    return gather<Point>(fields, consecutive<Real>(0, width<Real>));
  }
};

}  // namespace trellis::detail::inline TRELLIS_TARGET

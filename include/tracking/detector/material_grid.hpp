#pragma once

#include <geometry/maps.hpp>
#include <tracking/kalman/helix.hpp>
#include <tracking/kokkos_ext/view.hpp>

namespace trellis::detail::inline TRELLIS_TARGET {

/// The material along a straight stretch.
struct MaterialSum {
  float x_over_x0 = 0, g_per_cm2 = 0;
  float centre = 0, spread = 0;  ///< its mean and standard deviation, as fractions of the stretch
};

/// A MaterialMap as kernels see it.
template <class Space>
struct MaterialGrid {
  View<const MaterialCell, Space> cells;  ///< empty unless the fit uses a map
  Axis r, z;

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION bool is_mapped() const { return seldom(cells.size() != 0); }

  /// Along the straight line between two points about the detector's axis.
  [[nodiscard]] TRELLIS_OUT_OF_LINE MaterialSum between(const Point<float>& from, const Point<float>& to) const {
    constexpr float samples_per_cell = 4;  // so that no thin ring is stepped over
    constexpr float cm_per_mm = 0.1F;
    const float rings_per_mm = static_cast<float>(r.count) / (r.high - r.low);
    const float slabs_per_mm = static_cast<float>(z.count) / (z.high - z.low);
    const Point<float> d{to.x - from.x, to.y - from.y, to.z - from.z};
    const float chord2 = square(d.x) + square(d.y);
    const int samples =
        1 + static_cast<int>(samples_per_cell * (sqrt(chord2) * rings_per_mm + abs(d.z) * slabs_per_mm));
    const float length = sqrt(chord2 + square(d.z)) / static_cast<float>(samples);
    MaterialSum sum;
    for (int i = 0; i < samples; ++i) {
      const float part = (static_cast<float>(i) + 0.5F) / static_cast<float>(samples);
      const float ring = (sqrt(square(from.x + part * d.x) + square(from.y + part * d.y)) - r.low) * rings_per_mm;
      const float slab = (from.z + part * d.z - z.low) * slabs_per_mm;
      if (ring < 0 || ring >= static_cast<float>(r.count) || slab < 0 || slab >= static_cast<float>(z.count)) continue;
      const MaterialCell cell = cells(static_cast<int>(ring) * z.count + static_cast<int>(slab));
      sum.x_over_x0 += length * cell.x0_per_mm;
      sum.g_per_cm2 += length * cm_per_mm * cell.g_per_cm3;
      sum.centre += length * cell.x0_per_mm * part;
      sum.spread += length * cell.x0_per_mm * square(part);
    }
    sum.centre /= max(sum.x_over_x0, float{tiny});
    sum.spread = sqrt(max(sum.spread / max(sum.x_over_x0, float{tiny}) - square(sum.centre), 0.F));
    return sum;
  }
};

}  // namespace trellis::detail::inline TRELLIS_TARGET

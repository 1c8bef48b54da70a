#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <geometry/description.hpp>
#include <iterator>
#include <tracking/kalman/helix.hpp>
#include <tracking/kokkos_ext/back_end.hpp>
#include <tracking/kokkos_ext/index_range.hpp>
#include <tracking/kokkos_ext/view.hpp>
#include <tracking/simd/math.hpp>
#include <tracking/simd/memory.hpp>
#include <vector>

namespace trellis::detail::inline TRELLIS_TARGET {

/// The dead regions of all layers, listed by sector of azimuth, so that a point is compared with only those near it.
namespace dead {
inline constexpr int sectors = 64;
/// A layer's list goes round twice, so that the sectors about any azimuth are consecutive.
inline constexpr int listed_sectors = 2 * sectors;
/// The columns of the table. The middle and half the span are fractions of the circle, counted from phi = -pi.
enum Column : int { middle, half_span, z_min, z_max, r_min, r_max, columns };
}  // namespace dead

template <class Space>
struct DeadAreas {
  View<const int, Space> first_of_sector;  ///< by layer and sector; empty if no layer has a dead region
  View<const float, Space> table;          ///< column by column, each padded

  /// Those of some lanes whose point of a layer, about the detector's axis, lies within `margin` mm of one of its dead
  /// regions.
  template <class Real>
  [[nodiscard]] TRELLIS_LARGE_STEP unsigned cover(const Index<Real>& layer, const Point<Real>& point,
                                                  const Real& margin, unsigned lanes) const {
    const Real radius = sqrt(square(point.x) + square(point.y)),
               turn = azimuth_of(point.x, point.y) * (0.5F / pi) + 0.5F;
    const Real turn_margin = min(margin / (2 * pi * radius + tiny), Real{0.5F});
    const Real start = turn - turn_margin + select(turn < turn_margin, Real{1.F}, Real{0.F});
    const auto first_at = [&](Real fraction, int further) {
      const Real sector = clamp(fraction * as_real(dead::sectors), 0.F, as_real(dead::listed_sectors - 1));
      return gather(first_of_sector, layer * dead::listed_sectors + truncated(sector) + further);
    };
    const IndexRanges<Real> near{first_at(start, 0), first_at(start + 2.F * turn_margin, 1)};
    unsigned covered = 0;
    for_each_lane<Real>(lanes & bits(near.begin < near.end), [&](int i) {
      const bool is_covered = any_covers({lane(near.begin, i), lane(near.end, i)}, lane(turn, i), lane(point.z, i),
                                         lane(radius, i), lane(turn_margin, i), lane(margin, i));
      covered |= unsigned{is_covered} << i;
    });
    return covered;
  }

 private:
  /// The same for one point, and some rows of the table.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION bool any_covers(IndexRange rest, float turn, float z, float radius,
                                                            float turn_margin, float margin) const {
    using Real = RealOn<Space>;
    const int rows = size_of(table) / dead::columns;
    for (; !rest.empty(); rest.begin += width<Real>) {
      const auto own = [&](dead::Column column) { return load<Real>(&table(column * rows + rest.begin)); };
      const Real apart = 0.5F - abs(abs(own(dead::middle) - turn) - 0.5F);
      const Mask<Real> is_off = either(apart > own(dead::half_span) + turn_margin,
                                       max(max(own(dead::z_min) - z, z - own(dead::z_max)),
                                           max(own(dead::r_min) - radius, radius - own(dead::r_max))) > Real{margin});
      if ((bits(!is_off) & first_lanes<Real>(rest.size())) != 0) return true;
    }
    return false;
  }
};

/// The tables of DeadAreas, on the host.
struct DeadAreaTables {
  std::vector<int> first_of_sector;
  std::vector<float> table;

  /// `regions` has those of each layer.
  [[gnu::cold]] static DeadAreaTables of(const std::vector<std::vector<DeadRegion>>& regions) {
    DeadAreaTables tables;
    std::vector<Row> listed;
    for (const std::vector<DeadRegion>& of_layer : regions) {
      std::vector<Row> rows(of_layer.size());
      std::ranges::transform(of_layer, rows.begin(), row_of);
      for (int sector = 0; sector < dead::listed_sectors; ++sector) {
        tables.first_of_sector.push_back(static_cast<int>(listed.size()));
        std::ranges::copy_if(rows, std::back_inserter(listed), [&](const Row& row) {
          const float apart = std::remainder((as_real(sector) + 0.5F) / dead::sectors - row[dead::middle], 1.F);
          return abs(apart) <= row[dead::half_span] + 0.5F / dead::sectors;
        });
      }
    }
    if (listed.empty()) return {};
    tables.first_of_sector.push_back(static_cast<int>(listed.size()));
    listed.resize(listed.size() + view_padding);
    for (int column = 0; column < dead::columns; ++column) {
      for (const Row& row : listed) tables.table.push_back(row[column]);
    }
    return tables;
  }

 private:
  using Row = std::array<float, dead::columns>;

  static Row row_of(const DeadRegion& region) {
    const float span = region.phi_max - region.phi_min + (region.phi_min > region.phi_max ? 2 * pi : 0);
    const float middle = (region.phi_min + 0.5F * span) * (0.5F / pi) + 0.5F;
    const bool any_z = region.z_min == 0 && region.z_max == 0, any_r = region.r_min == 0 && region.r_max == 0;
    return {middle - std::floor(middle), span * (0.25F / pi), any_z ? -huge : region.z_min,
            any_z ? huge : region.z_max, region.r_min,        any_r ? huge : region.r_max};
  }
};

}  // namespace trellis::detail::inline TRELLIS_TARGET

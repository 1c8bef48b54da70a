#pragma once

#include <algorithm>
#include <cmath>
#include <geometry/maps.hpp>
#include <simulate/material.hpp>

namespace trellis::simulation {

/// A step along one axis of a map, counted in cells from the map's edge. `part` runs from 0 to 1 along it.
class CellWalk {
 public:
  CellWalk(const Axis& axis, double from, double to)
      : cells_{static_cast<double>(axis.count)},
        start_{(from - axis.low) / (axis.high - axis.low) * cells_},
        change_{(to - from) / (axis.high - axis.low) * cells_} {}

  /// -1 outside the map.
  [[nodiscard]] int cell_at(double part) const {
    const double place = start_ + part * change_;
    return place >= 0 && place < cells_ ? static_cast<int>(place) : -1;
  }

  /// The part at which the step enters another cell, or 1.
  [[nodiscard]] double next_edge(double part) const {
    constexpr double rounding = 1e-6;  // cells; an edge that is this near has been passed
    const double place = start_ + part * change_;
    const double edge = change_ > 0 ? std::max(std::floor(place + rounding) + 1, 0.0)
                                    : std::min(std::ceil(place - rounding) - 1, cells_);
    return change_ == 0 || edge < 0 || edge > cells_ ? 1 : std::min((edge - start_) / change_, 1.0);
  }

 private:
  double cells_, start_, change_;
};

struct MappedMaterial {
  Material sum{};
  double centre = 0.5;  ///< where it lies on average, as a part of the step
};

/// For a step of length `path` that is short enough for its radius to change evenly.
inline MappedMaterial material_along(const MaterialMap& map, const Vector& from, const Vector& to, double path) {
  constexpr double cm_per_mm = 0.1;
  const CellWalk rings{map.r, transverse(from), transverse(to)}, slabs{map.z, from.z(), to.z()};
  MappedMaterial found;
  double moment = 0;
  for (double part = 0, next = 0; part < 1; part = next) {
    next = std::min(rings.next_edge(part), slabs.next_edge(part));
    const double middle = (part + next) / 2, length = (next - part) * path;
    const int ring = rings.cell_at(middle), slab = slabs.cell_at(middle);
    if (ring < 0 || slab < 0) continue;
    const MaterialCell& cell = map.cells[static_cast<std::size_t>(ring) * map.z.count + slab];
    found.sum.x_over_x0 += length * cell.x0_per_mm;
    found.sum.g_per_cm2 += length * cm_per_mm * cell.g_per_cm3;
    moment += length * cell.x0_per_mm * middle;
  }
  if (found.sum.x_over_x0 > 0) found.centre = moment / found.sum.x_over_x0;
  return found;
}

}  // namespace trellis::simulation

#pragma once

#include <tracking/grid/sites.hpp>

namespace trellis::detail {

/// A region of a layer.
struct Window {
  float low, high;   ///< in z on a barrel, in r on a disk
  float turn;        ///< its centre in azimuth, as in Site
  float half_angle;  ///< rad
};

struct GridEntry {
  int site, slice, layer;
  float turn;
};

/// The hits that are still free, with coordinates in arrays of their own so that they can be read in lanes.
struct Grid {
  Schedule schedule;
  Array<float> x, y, z, r;
  Array<GridEntry> entries;
  Array<int> first_of_cell;

  [[nodiscard]] KOKKOS_FUNCTION int size() const { return size_of(entries); }
  [[nodiscard]] KOKKOS_FUNCTION Point<float> position(int hit) const { return {x(hit), y(hit), z(hit)}; }
  [[nodiscard]] KOKKOS_FUNCTION const Slice& slice_of(int hit) const { return schedule.slices(entries(hit).slice); }

  /// Calls `visit(first, count)` for runs of at most width<Real> hits that together cover a window, each hit once.
  template <class Real, class Visit>
  KOKKOS_FORCEINLINE_FUNCTION void for_each_run(const Slice& slice, const Window& window, Visit visit) const {
    const auto columns = static_cast<float>(slice.columns);
    const float half_width = min(window.half_angle * (0.5F / pi), 0.5F);
    // One turn is added so that truncation rounds down.
    int left = static_cast<int>((1 + window.turn - half_width) * columns) - slice.columns;
    int right = static_cast<int>((1 + window.turn + half_width) * columns) - slice.columns + 1;
    right = min(right, left + slice.columns);
    if (left < 0) {
      left += slice.columns;
      right += slice.columns;
    }
    const int last_row = slice.row_of(window.high);
    for (int row = slice.row_of(window.low); row <= last_row; ++row) {
      const int row_cell = slice.first_cell + row * slice.columns;
      Span run{first_of_cell(row_cell + left), first_of_cell(row_cell + min(right, slice.columns))};
      for (bool wraps = right > slice.columns;; wraps = false) {
        for (; run.begin < run.end; run.begin += width<Real>) visit(run.begin, run.size());
        if (!wraps) break;
        run = {first_of_cell(row_cell), first_of_cell(row_cell + right - slice.columns)};
      }
    }
  }

  /// Hits in the rows that a window touches.
  [[nodiscard]] KOKKOS_FUNCTION int hits_in_rows(const Slice& slice, float low, float high) const {
    return first_of_cell(slice.first_cell + (slice.row_of(high) + 1) * slice.columns) -
           first_of_cell(slice.first_cell + slice.row_of(low) * slice.columns);
  }

  /// How many hits a window holds, if they are spread evenly over its rows.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION float hits_in(const Slice& slice, const Window& window) const {
    const auto rows = static_cast<float>(slice.row_of(window.high) - slice.row_of(window.low) + 1);
    return static_cast<float>(hits_in_rows(slice, window.low, window.high)) * min(window.half_angle * (1 / pi), 1.F) *
           min((window.high - window.low) * slice.rows_per_mm / rows, 1.F);
  }

  /// Free hits per mm^2 about a hit, in the plane of the parameters of a track from the beam.
  [[nodiscard]] KOKKOS_FUNCTION float density(int hit, bool disk) const {
    const Slice& slice = slice_of(hit);
    const float coordinate = disk ? r(hit) : z(hit);
    const float hits_per_mm = static_cast<float>(hits_in_rows(slice, coordinate, coordinate)) * slice.rows_per_mm;
    return hits_per_mm / (2 * pi * (disk ? abs(z(hit)) : r(hit)));
  }
};

/// The grid of the hits that no track has claimed, in frames open to a `use`.
template <class Space>
Grid build_grid(Executor<Space>& executor, const Schedule& schedule, const Sites& sites, Use use) {
  const int count = sites.size();
  const Array<int> places = executor.template array<int>(count + 1);
  const Array<Slice> slices = schedule.slices;
  executor.for_each(
      "trellis::grids::select", count + 1, KOKKOS_LAMBDA(int i) {
        places(i) = i < count && sites.is_free(i) && (slices(sites(i).slice).uses & use) != 0 ? 1 : 0;
      });
  const int size = static_cast<int>(exclusive_scan(executor.space, places));
  const auto coordinates = [&] { return executor.template array<float>(size + widest); };
  const Grid grid{schedule,
                  coordinates(),
                  coordinates(),
                  coordinates(),
                  coordinates(),
                  executor.template array<GridEntry>(size),
                  executor.template array<int>(schedule.cells + 1)};
  executor.for_each(
      "trellis::grids::fill", count + widest, KOKKOS_LAMBDA(int i) {
        if (i >= count) {
          const int padding = size + i - count;
          grid.x(padding) = grid.y(padding) = grid.z(padding) = grid.r(padding) = 1;
        } else if (const int place = places(i); places(i + 1) != place) {
          const Site& site = sites(i);
          const auto [x, y, z] = site.position();
          grid.x(place) = x;
          grid.y(place) = y;
          grid.z(place) = z;
          grid.r(place) = sqrt(square(x) + square(y));
          grid.entries(place) = {i, site.slice, site.layer, site.turn};
        }
      });
  executor.for_each(
      "trellis::grids::cells", schedule.cells + 1,
      KOKKOS_LAMBDA(int cell) { grid.first_of_cell(cell) = places(sites.first_of_cell(cell)); });
  return grid;
}

}  // namespace trellis::detail

#pragma once

#include <tracking/detail/matches.hpp>
#include <tracking/grid/sites.hpp>
#include <tracking/time/schedule.hpp>

namespace trellis::detail {

/// A region of a layer.
template <class Real>
struct Window {
  Real low, high;   ///< in z on a barrel, in r on a disk
  Real turn;        ///< its centre in azimuth, as in turn_of
  Real half_angle;  ///< rad
};

/// The hits that a pass may use, in the order of their sites.
struct Grid {
  Schedule schedule;
  Array<int> sites;
  Array<float> turns, lengthwise;
  Array<int> first_of_cell;

  [[nodiscard]] KOKKOS_FUNCTION int size() const { return size_of(sites); }

  /// Finds the hits in a window for each of `lanes`, and gives them to `visit` as Matches of a lane and a site.
  /// `expect(site)` is told early where some of them are.
  template <class Real, class Expect, class Visit>
  KOKKOS_FORCEINLINE_FUNCTION void for_each_match(const Raster<Real>& raster, const Window<Real>& window,
                                                  unsigned lanes, const Expect& expect, const Visit& visit) const {
    const Real columns = as_real(raster.columns);
    const Real half_width = min(window.half_angle * (0.5F / pi), Real{0.5F});
    // One turn is added so that truncation rounds down.
    Index<Real> left = truncated((1.F + window.turn - half_width) * columns);
    const Index<Real> span = min(truncated((1.F + window.turn + half_width) * columns) + 1 - left, raster.columns);
    left = select(left < raster.columns, left, left - raster.columns);
    const Index<Real> right = min(left + span, raster.columns), wrapped = left + span - right;
    const Index<Real> first_row = raster.first_cell_of(raster.row_of(window.low));
    const Index<Real> last_row = raster.first_cell_of(raster.row_of(window.high));

    Matches<Real, Visit> matches{visit};
    for_each_lane<Real>(lanes, [&](int seeker) {
      const Real low = lane(window.low, seeker), high = lane(window.high, seeker), centre = lane(window.turn, seeker);
      const Real nearest_opposite = 0.5F - lane(half_width, seeker) - tiny;
      for (int row = lane(first_row, seeker); row <= lane(last_row, seeker); row += lane(raster.columns, seeker)) {
        Span run{first_of_cell(row + lane(left, seeker)), first_of_cell(row + lane(right, seeker))};
        for (bool wraps = lane(wrapped, seeker) > 0;; wraps = false) {
          // Lanes read on past a run, even an empty one: a test for that would be a branch that no CPU can predict.
          for (bool more = has_lanes<Real> || !run.empty(); more; more = (run.begin += width<Real>) < run.end) {
            const Real along = load<Real>(lengthwise.data() + run.begin);
            const Real from_opposite = abs(abs(load<Real>(turns.data() + run.begin) - centre) - 0.5F);
            expect(sites.data()[run.begin]);
            const Mask<Real> inside = all_of(along > low, high > along, from_opposite > nearest_opposite);
            matches.add(seeker, load<Index<Real>>(sites.data() + run.begin),
                        bits(inside) & first_lanes<Real>(run.size()));
          }
          if (!wraps) break;
          run = {first_of_cell(row), first_of_cell(row + lane(wrapped, seeker))};
        }
      }
    });
    matches.flush();
  }

  /// The mean number of hits in the rows that a range touches, per mm.
  template <class Real>
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Real hits_per_mm(const Raster<Real>& raster, Real low, Real high) const {
    const Index<Real> first = raster.row_of(low), end = max(raster.row_of(high), first) + 1;
    const Index<Real> hits =
        gather(first_of_cell, raster.first_cell_of(end)) - gather(first_of_cell, raster.first_cell_of(first));
    return as_real(max(hits, Index<Real>{1})) * raster.rows_per_mm / as_real(end - first);
  }

  /// Hits per mm^2 about a spot, in the plane of the parameters of a track from the beam.
  template <class Real>
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Real density(const Raster<Real>& raster, const Spot<Real>& spot,
                                                         Mask<Real> on_disk) const {
    const Real coordinate = spot.lengthwise(on_disk);
    return hits_per_mm(raster, coordinate, coordinate) / (2 * pi * select(on_disk, abs(spot.position.z), spot.r));
  }
};

/// A grid whose hits are yet to be filled in.
template <class Space>
Grid make_grid(Executor<Space>& executor, const Schedule& schedule, int hits) {
  Grid grid{schedule, {}, {}, {}, executor.template array<int>(schedule.cells + 1)};
  executor.make_padded(hits, grid.sites, grid.turns, grid.lengthwise);
  return grid;
}

/// Those hits of a grid that no track has claimed, in frames open to a `use`.
template <class Space>
TRELLIS_LAUNCHER Grid free_hits(Executor<Space>& executor, const Grid& all, const Sites& sites, Use use) {
  const int count = all.size();
  const Array<int> places = executor.template array<int>(count + 1);
  const Array<Slice> slices = all.schedule.slices;
  executor.for_each(
      "trellis::grids::select", count + 1, KOKKOS_LAMBDA(int i) {
        if (i == count) return void(places(i) = 0);
        const int site = all.sites(i);
        places(i) = (slices(sites.slices(site)).uses & use) != 0 ? static_cast<int>(sites.is_free(site)) : 0;
      });
  const Grid grid = make_grid(executor, all.schedule, static_cast<int>(exclusive_scan(executor.space, places)));
  executor.for_each(
      "trellis::grids::fill", count, KOKKOS_LAMBDA(int i) {
        // In sequence, the next free hit overwrites a claimed one, and no branch is needed.
        const int place = places(i);
        if (!is_sequential<Space> && places(i + 1) == place) return;
        grid.sites.data()[place] = all.sites(i);
        grid.turns.data()[place] = all.turns(i);
        grid.lengthwise.data()[place] = all.lengthwise(i);
      });
  executor.for_each(
      "trellis::grids::cells", all.schedule.cells + 1,
      KOKKOS_LAMBDA(int cell) { grid.first_of_cell(cell) = places(all.first_of_cell(cell)); });
  return grid;
}

}  // namespace trellis::detail

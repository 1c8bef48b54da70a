#pragma once

#include <tracking/edm/hits.hpp>
#include <tracking/simd/compaction_queue.hpp>

namespace trellis::detail::inline TRELLIS_TARGET {

/// A region of a layer.
template <class Real>
struct Window {
  Real low, high;     ///< mm; in z on a barrel, in r on a disk
  Real phi_fraction;  ///< of its centre
  Real half_angle;    ///< rad
};

/// The bins that a window touches. In each row they are one run of columns, and a second if it wraps through phi = pi.
template <class Real>
struct WindowBins {
  Index<Real> left, right;  ///< the columns of the first run
  Index<Real> wrapped;      ///< the length of the second, which starts at column 0
  Index<Real> first_bin;    ///< of its first row
  Index<Real> columns;
  Index<Real> runs;  ///< in all rows

  /// `half_width` is a fraction of the circle.
  KOKKOS_FORCEINLINE_FUNCTION static WindowBins of(const Binning<Real>& binning, const Window<Real>& window,
                                                   Real half_width) {
    const Real columns = as_real(binning.columns);
    // One turn is added so that truncation rounds down.
    Index<Real> left = truncated((1.F + window.phi_fraction - half_width) * columns);
    const Index<Real> count =
        min(truncated((1.F + window.phi_fraction + half_width) * columns) + 1 - left, binning.columns);
    left = select(left < binning.columns, left, left - binning.columns);
    const Index<Real> right = min(left + count, binning.columns), wrapped = left + count - right;
    const Index<Real> first_row = binning.row_of(window.low), rows = binning.row_of(window.high) + 1 - first_row;
    return {.left = left,
            .right = right,
            .wrapped = wrapped,
            .first_bin = binning.first_bin_of(first_row),
            .columns = binning.columns,
            .runs = select(wrapped > 0, rows + rows, rows)};
  }

  /// The first bin of a run, and the one behind its last.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Kokkos::pair<Index<Real>, Index<Real>> run(Index<Real> index) const {
    const Index<Real> wraps = min(wrapped, Index<Real>{1}), row = first_bin + (index >> wraps) * columns;
    const Mask<Real> is_second = (index & wraps) > 0;
    return {select(is_second, row, row + left), row + select(is_second, wrapped, right)};
  }
};

/// The hits that a pass may use, binned in z (or r) and azimuth. The first three Views are padded.
template <class Space>
struct HitGrid {
  View<const int, Space> hits;  ///< in rising order
  View<const float, Space> phi_fractions, z_or_r;
  View<const int, Space> first_of_bin;  ///< where each bin starts in `hits`, and where the last one ends

  [[nodiscard]] KOKKOS_FUNCTION int size() const { return size_of(hits); }

  /// Finds the hits in a window for each of `lanes`, but for its `excluded` one, and gives them to `visit` as a
  /// CompactionQueue does, with the lane as the query. `prefetch_hit(hit)` is told early where some of them are.
  template <Deferred When = Deferred::in_lanes, class Real, class Prefetch, class Visit>
  KOKKOS_FORCEINLINE_FUNCTION void for_each_match(const Binning<Real>& binning, const Window<Real>& window,
                                                  unsigned lanes, const Prefetch& prefetch_hit, const Visit& visit,
                                                  const Index<Real>& excluded = -1) const {
    const Real half_width = min(window.half_angle * (0.5F / pi), Real{0.5F});
    const Real least_from_opposite = 0.5F - half_width - tiny;
    const auto bins = WindowBins<Real>::of(binning, window, half_width);
    QueueStorage<Real, When> for_matches;
    CompactionQueue matches{for_matches, visit};
    // The runs of all windows are looked up in lanes, so that an empty one costs a CPU no branch.
    const auto scan_runs = [&](Index<Real> queries, Index<Real> runs, unsigned used) {
      const auto [first_bin, end_bin] = permuted(bins, queries).run(runs);
      const Index<Real> begin = gather(first_of_bin, first_bin), end = gather(first_of_bin, end_bin);
      for_each_lane<Real>(used & bits(begin < end), [&](int i) {
        const int query = lane(queries, i);
        const WindowTest<Real> test{.low = lane(window.low, query),
                                    .high = lane(window.high, query),
                                    .centre = lane(window.phi_fraction, query),
                                    .least_from_opposite = lane(least_from_opposite, query),
                                    .excluded = lane(excluded, query)};
        scan({lane(begin, i), lane(end, i)}, test, query, prefetch_hit, matches);
      });
    };
    QueueStorage<Real> for_runs;
    CompactionQueue runs{for_runs, scan_runs};
    for_each_lane<Real>(lanes, [&](int query) { runs.add_first(query, lane(bins.runs, query)); });
    runs.flush();
    matches.flush();
  }

  /// The places of a ROF's hits.
  [[nodiscard]] KOKKOS_FUNCTION IndexRange places_of(const Binning<float>& rof) const {
    return {first_of_bin(rof.first_bin), first_of_bin(rof.first_bin_of(truncated(rof.last_row) + 1))};
  }

  /// Those of its row that has a place. They are sorted in azimuth.
  [[nodiscard]] KOKKOS_FUNCTION IndexRange row_at(const Binning<float>& rof, int place) const {
    const auto start_of = [&](int row) { return first_of_bin(rof.first_bin_of(row)); };
    const int next = partition_point({1, truncated(rof.last_row) + 1}, [&](int row) { return start_of(row) <= place; });
    return {start_of(next - 1), start_of(next)};
  }

  /// The mean number of hits in the rows that a range touches, per mm.
  template <class Real>
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Real hits_per_mm(const Binning<Real>& binning, Real low, Real high) const {
    const Index<Real> first = binning.row_of(low), end = max(binning.row_of(high), first) + 1;
    const Index<Real> count =
        gather(first_of_bin, binning.first_bin_of(end)) - gather(first_of_bin, binning.first_bin_of(first));
    return as_real(max(count, Index<Real>{1})) * binning.rows_per_mm / as_real(end - first);
  }

  /// Hits per mm^2 about a point, in the plane of the parameters of a track there. It is a mean over azimuth, which
  /// SortedHits::crowding corrects for each hit.
  template <class Real>
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Real density(const Binning<Real>& binning, const SpacePoint<Real>& point,
                                                         Mask<Real> on_disk, Real tan_lambda) const {
    const Real coordinate = point.z_or_r(on_disk);
    return hits_per_mm(binning, coordinate, coordinate) /
           (2 * pi * point.r * select(on_disk, abs(tan_lambda), Real{1.F}) + tiny);
  }

 private:
  /// One window, the same in all lanes. Measuring azimuth from the opposite side of the circle needs no wrapping.
  template <class Real>
  struct WindowTest {
    Real low, high, centre, least_from_opposite;
    Index<Real> excluded;

    KOKKOS_FORCEINLINE_FUNCTION Mask<Real> operator()(Index<Real> hit, Real coordinate, Real phi_fraction) const {
      return all_of(coordinate > low, high > coordinate, abs(abs(phi_fraction - centre) - 0.5F) > least_from_opposite,
                    !(hit == excluded));
    }
  };

  /// Lanes read on past the end of a run, which must not be empty.
  template <class Real, class Prefetch, class Queue>
  KOKKOS_FORCEINLINE_FUNCTION void scan(IndexRange run, const WindowTest<Real>& test, int query,
                                        const Prefetch& prefetch_hit, Queue& matches) const {
    do {
      prefetch_hit(hits(run.begin));
      const auto own = load<Index<Real>>(&hits(run.begin));
      const Mask<Real> inside = test(own, load<Real>(&z_or_r(run.begin)), load<Real>(&phi_fractions(run.begin)));
      matches.add(query, own, bits(inside) & first_lanes<Real>(run.size()));
    } while ((run.begin += width<Real>) < run.end);
  }
};

}  // namespace trellis::detail::inline TRELLIS_TARGET

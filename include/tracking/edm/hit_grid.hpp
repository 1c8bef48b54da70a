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
  Real half_width;                  ///< as a fraction of the circle
  Index<Real> left, right;          ///< the columns of the first run
  Index<Real> wrapped;              ///< the length of the second, which starts at column 0
  Index<Real> first_row, last_row;  ///< as the first bin of each

  KOKKOS_FORCEINLINE_FUNCTION WindowBins(const Binning<Real>& binning, const Window<Real>& window)
      : half_width{min(window.half_angle * (0.5F / pi), Real{0.5F})},
        first_row{binning.first_bin_of(binning.row_of(window.low))},
        last_row{binning.first_bin_of(binning.row_of(window.high))} {
    const Real columns = as_real(binning.columns);
    // One turn is added so that truncation rounds down.
    left = truncated((1.F + window.phi_fraction - half_width) * columns);
    const Index<Real> count =
        min(truncated((1.F + window.phi_fraction + half_width) * columns) + 1 - left, binning.columns);
    left = select(left < binning.columns, left, left - binning.columns);
    right = min(left + count, binning.columns);
    wrapped = left + count - right;
  }
};

/// The hits that a pass may use, binned in z (or r) and azimuth. The first three Views are padded.
template <class Space>
struct HitGrid {
  View<const int, Space> hits;  ///< in rising order
  View<const float, Space> phi_fractions, z_or_r;
  View<const int, Space> first_of_bin;  ///< where each bin starts in `hits`, and where the last one ends

  [[nodiscard]] KOKKOS_FUNCTION int size() const { return size_of(hits); }

  /// Finds the hits in a window for each of `lanes`, and gives them to `visit` as a CompactionQueue does, with the lane
  /// as the query. `prefetch_hit(hit)` is told early where some of them are.
  template <class Real, class Prefetch, class Visit>
  KOKKOS_FORCEINLINE_FUNCTION void for_each_match(const Binning<Real>& binning, const Window<Real>& window,
                                                  unsigned lanes, const Prefetch& prefetch_hit,
                                                  const Visit& visit) const {
    const WindowBins<Real> bins{binning, window};
    CompactionQueue<Real, Visit> matches{visit};
    for_each_lane<Real>(lanes, [&](int query) {
      const WindowTest<Real> test{.low = lane(window.low, query),
                                  .high = lane(window.high, query),
                                  .centre = lane(window.phi_fraction, query),
                                  .least_from_opposite = 0.5F - lane(bins.half_width, query) - tiny};
      for (int row = lane(bins.first_row, query); row <= lane(bins.last_row, query);
           row += lane(binning.columns, query)) {
        IndexRange run{first_of_bin(row + lane(bins.left, query)), first_of_bin(row + lane(bins.right, query))};
        // This loop runs once or twice. With a second call in its place, the scan's code would be there twice.
        for (bool wraps = lane(bins.wrapped, query) > 0;; wraps = false) {
          scan(run, test, query, prefetch_hit, matches);
          if (!wraps) break;
          run = {first_of_bin(row), first_of_bin(row + lane(bins.wrapped, query))};
        }
      }
    });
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

    KOKKOS_FORCEINLINE_FUNCTION Mask<Real> operator()(Real coordinate, Real phi_fraction) const {
      return all_of(coordinate > low, high > coordinate, abs(abs(phi_fraction - centre) - 0.5F) > least_from_opposite);
    }
  };

  template <class Real, class Prefetch, class Queue>
  KOKKOS_FORCEINLINE_FUNCTION void scan(IndexRange run, const WindowTest<Real>& test, int query,
                                        const Prefetch& prefetch_hit, Queue& matches) const {
    // Lanes read on past a run, even an empty one: a test for that would be a branch that no CPU can predict.
    for (bool more = has_lanes<Real> || !run.empty(); more; more = (run.begin += width<Real>) < run.end) {
      const int* const first = padded_element(hits, run.begin);
      prefetch_hit(*first);
      const Mask<Real> inside =
          test(load<Real>(padded_element(z_or_r, run.begin)), load<Real>(padded_element(phi_fractions, run.begin)));
      matches.add(query, load<Index<Real>>(first), bits(inside) & first_lanes<Real>(run.size()));
    }
  }
};

}  // namespace trellis::detail::inline TRELLIS_TARGET

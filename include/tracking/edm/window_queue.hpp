#pragma once

#include <tracking/edm/window_bins.hpp>
#include <tracking/kokkos_ext/range_queue.hpp>

namespace trellis::detail::inline TRELLIS_TARGET {

/// So many vectors of windows are searched together.
template <class Real>
inline constexpr int queued_vectors = has_lanes<Real> ? 16 : 1;

/// Wide windows give their hits window by window, each in rising order. Narrow ones, which hold a hit or two, are
/// quicker to search side by side, and give them in no fixed order.
enum class Windows { wide, narrow };

template <template <class> class Query, class Real, Windows Kind>
struct WindowStorage {
  Query<Real> queries[queued_vectors<Real>];
  WindowBins<Real> bins[queued_vectors<Real>];
  WindowLimits<Real> limits[queued_vectors<Real>];
  unsigned lanes[queued_vectors<Real>];
};

/// Finds the hits in windows, and calls `visit(query, hits, lanes)` with one in each lane that has its bit set, beside
/// the query of its window. A CPU takes many windows through one step after another, so that its lanes are full and it
/// waits for their memory only once. `prefetch(hit)` is told of the hits early.
template <template <class> class Query, class Real, Windows Kind, class Space, class Prefetch, class Visit>
class WindowQueue {
 public:
  KOKKOS_FORCEINLINE_FUNCTION WindowQueue(WindowStorage<Query, Real, Kind>& storage, const HitGrid<Space>& grid,
                                          const Prefetch& prefetch, const Visit& visit)
      : storage_{storage}, grid_{grid}, prefetch_{prefetch}, visit_{visit} {
    // Reading a short row whole is quicker than finding a wide window's part of it.
    constexpr float few_hits = 0.75F * width<Real>;
    if constexpr (has_lanes<Real> && Kind == Windows::wide)
      few_columns_ = few_hits * as_real(size_of(grid.first_of_bin)) / as_real(grid.size() + 1);
  }

  /// Adds the windows of some `lanes`. A narrow one does not find its `excluded` hit.
  KOKKOS_FORCEINLINE_FUNCTION void add(const Query<Real>& query, const Binning<Real>& binning,
                                       const Window<Real>& window, unsigned lanes, const Index<Real>& excluded = -1) {
    if (lanes == 0) return;
    const Real half_width = min(window.half_angle * (0.5F / pi), Real{0.5F});
    const auto bins = WindowBins<Real>::of(binning, window, half_width, few_columns_);
    const WindowLimits<Real> limits{window.low, window.high, window.phi_fraction, 0.5F - half_width - tiny, excluded};
    if constexpr (has_lanes<Real>) {
      const int vector = size_;
      storage_.queries[vector] = query;
      storage_.bins[vector] = bins;
      storage_.limits[vector] = limits;
      storage_.lanes[vector] = lanes;
      if (seldom((size_ = vector + 1) == queued_vectors<Real>)) search();
    } else {
      search_one(query, bins, limits);
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION void flush() {
    if constexpr (has_lanes<Real>) {
      if (size_ > 0) search();
    }
  }

 private:
  static constexpr bool side_by_side = Kind == Windows::narrow;
  static constexpr int short_run = 4;  // hits; so many of each run are taken side by side

  /// A GPU's thread has one window at a time, and keeps it in registers.
  KOKKOS_FORCEINLINE_FUNCTION void search_one(const Query<Real>& query, const WindowBins<Real>& bins,
                                              const WindowLimits<Real>& limits) const {
    const auto places_of = [&](int run) {
      const IndexRanges<Real> own = bins.run(run);
      return IndexRanges<Real>{grid_.first_of_bin(own.begin), grid_.first_of_bin(own.end)};
    };
    const auto test = [&](int place) {
      const auto at = [&](const auto& view) { return aligned_for_tests(view.data())[place]; };
      const int hit = at(grid_.hits);
      const float along = at(grid_.z_or_r), around = at(grid_.phi_fractions);
      return Tested<Real>{hit, side_by_side ? limits.hold(hit, along, around) : limits.hold(along, around)};
    };
    search_ranges(
        bins.runs, places_of, test, [&](int hit) { visit_(query, hit, 1U); }, prefetch_);
  }

  /// Of one window against consecutive places of the grid.
  struct Test {
    const WindowLimits<Real>* limits;
    const int* hits;
    const float *z_or_r, *phi_fractions;

    KOKKOS_FORCEINLINE_FUNCTION Tested<Real> operator()(unsigned window, int place) const {
      const auto own = load<Index<Real>>(hits + place);
      const WindowLimits<Real> one = limits[window / width<Real>].broadcast(window % width<Real>);
      const Real along = load<Real>(z_or_r + place), around = load<Real>(phi_fractions + place);
      return {own, side_by_side ? one.hold(own, along, around) : one.hold(along, around)};
    }
  };

  /// Windows become runs of bins, those become places of the grid, and the hits there are tested and visited.
  TRELLIS_LARGE_STEP void search() {
    const auto visit_hits = [&](Index<Real> windows, Index<Real> hits, unsigned lanes) {
      visit_(gather_lanes(storage_.queries, windows), hits, lanes);
    };
    RangeStorage<Real> for_ranges;
    const Test test{storage_.limits, grid_.hits.data(), grid_.z_or_r.data(), grid_.phi_fractions.data()};
    RangeQueue ranges{for_ranges, test, visit_hits, prefetch_};

    const auto test_places = [&](Index<Real> windows, Index<Real> places, unsigned lanes) {
      const EachIndex place{places};
      const Index<Real> hits = gather(grid_.hits, place);
      const Mask<Real> is_inside = gather_lanes(storage_.limits, windows)
                                       .hold(hits, gather(grid_.z_or_r, place), gather(grid_.phi_fractions, place));
      ranges.add_passed(windows, hits, lanes & bits(is_inside));
    };
    QueueStorage<Real> for_places;
    CompactionQueue places{for_places, test_places};

    const auto look_up_runs = [&](Index<Real> windows, Index<Real> runs, unsigned lanes) {
      const IndexRanges<Real> bins = gather_lanes(storage_.bins, windows).run(runs);
      const Index<Real> begin = gather(grid_.first_of_bin, bins.begin), end = gather(grid_.first_of_bin, bins.end);
      lanes &= bits(begin < end);
      if constexpr (side_by_side) {
        const unsigned is_short = lanes & bits(end < begin + (short_run + 1));
        unrolled<short_run>(
            [&](int i) TRELLIS_INLINE { places.add_each(windows, begin + i, is_short & bits(begin + i < end)); });
        lanes &= ~is_short;
      }
      ranges.add_each(windows, {begin, end}, lanes);
    };
    QueueStorage<Real> for_runs;
    CompactionQueue runs{for_runs, look_up_runs};

    for (int vector = 0; vector < size_; ++vector) list_runs(vector, runs);
    runs.flush();
    if constexpr (side_by_side) places.flush();
    ranges.flush();
    size_ = 0;
  }

  template <class Queue>
  KOKKOS_FORCEINLINE_FUNCTION void list_runs(int vector, Queue& runs) const {
    const Index<Real>& counts = storage_.bins[vector].runs;
    const int first = vector * width<Real>;
    unsigned lanes = storage_.lanes[vector];
    if constexpr (!side_by_side) {
      if ((lanes & bits(counts > 1)) != 0)
        return for_each_lane<Real>(lanes, [&](int i) { runs.add_first(first + i, lane(counts, i)); });
    }
    for (int run = 0; (lanes &= bits(counts > run)) != 0; ++run)
      runs.add_each(lane_numbers<Real>() + first, run, lanes);
  }

  WindowStorage<Query, Real, Kind>& storage_;
  const HitGrid<Space>& grid_;
  Prefetch prefetch_;
  const Visit& visit_;
  float few_columns_ = 0;
  int size_ = 0;  ///< vectors
};

}  // namespace trellis::detail::inline TRELLIS_TARGET

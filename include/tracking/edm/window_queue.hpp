#pragma once

#include <tracking/edm/hit_grid.hpp>
#include <tracking/kokkos_ext/compatibility.hpp>
#include <tracking/kokkos_ext/range_queue.hpp>

namespace trellis::detail::inline TRELLIS_TARGET {

/// The bins that a window touches. In each row they are one run of columns, and two if it wraps through phi = pi.
template <class Real>
struct WindowBins {
  Index<Real> left, right;  ///< the columns of a row's last run
  Index<Real> wrapped;      ///< the length of the run before it, which starts at column 0
  Index<Real> first_bin;    ///< of its first row
  Index<Real> columns;
  Index<Real> runs;  ///< in all rows

  /// `half_width` is a fraction of the circle. Rows of fewer than `few_columns` become one run, with all between them.
  KOKKOS_FORCEINLINE_FUNCTION static WindowBins of(const Binning<Real>& binning, const Window<Real>& window,
                                                   Real half_width, float few_columns) {
    const Real columns = as_real(binning.columns);
    // One turn is added so that truncation rounds down.
    Index<Real> left = truncated((1.F + window.phi_fraction - half_width) * columns);
    const Index<Real> count =
        min(truncated((1.F + window.phi_fraction + half_width) * columns) + 1 - left, binning.columns);
    left = select(left < binning.columns, left, left - binning.columns);
    const Index<Real> right = min(left + count, binning.columns), wrapped = left + count - right, none = 0;
    const Index<Real> first_row = binning.row_of(window.low), rows = binning.row_of(window.high) + 1 - first_row;
    const Mask<Real> is_one = columns<Real{few_columns}, wraps = wrapped> 0;
    return {.left = select(both(is_one, wraps), none, left),
            .right = select(is_one, right + (rows - 1) * binning.columns, right),
            .wrapped = select(is_one, none, wrapped),
            .first_bin = binning.first_bin_of(first_row),
            .columns = binning.columns,
            .runs = select(is_one, min(rows, Index<Real>{1}), select(wraps, rows + rows, rows))};
  }

  /// The bins of a run.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION IndexRanges<Real> run(Index<Real> index) const {
    const Index<Real> wraps = min(wrapped, Index<Real>{1}), row = first_bin + (index >> wraps) * columns;
    const Mask<Real> is_last = (index & wraps) == wraps;
    return {select(is_last, row + left, row), row + select(is_last, right, wrapped)};
  }
};

/// So many vectors of windows are searched together.
template <class Real>
inline constexpr int queued_vectors = has_lanes<Real> ? 8 : 1;

template <template <class> class Query, class Real, Deferred When = Deferred::in_lanes>
struct WindowStorage {
  static constexpr int capacity = queued_vectors<Real> * width<Real>;
  Query<Real> queries[queued_vectors<Real>];
  WindowBins<Real> bins[queued_vectors<Real>];
  unsigned lanes[queued_vectors<Real>];
  // Measuring azimuth from the opposite side of the circle needs no wrapping.
  float low[capacity], high[capacity], centre[capacity], least_from_opposite[capacity];
  int excluded[capacity];
};

/// Finds the hits in windows, and calls `visit(query, hits, lanes)` with one in each lane that has its bit set, beside
/// the query of its window. They come window by window, each in rising order. A CPU takes many windows through one
/// step after another, so that it waits for their memory only once. `prefetch(hit)` is told early of some of the hits.
template <template <class> class Query, class Real, Deferred When, class Space, class Prefetch, class Visit>
class WindowQueue {
 public:
  KOKKOS_FORCEINLINE_FUNCTION WindowQueue(WindowStorage<Query, Real, When>& storage, const HitGrid<Space>& grid,
                                          const Prefetch& prefetch, const Visit& visit)
      : storage_{storage}, grid_{grid}, prefetch_{prefetch}, visit_{visit} {
    // Reading a short row whole is quicker than finding the window's part of it.
    constexpr float few_hits = 0.75F * width<Real>;
    if constexpr (has_lanes<Real>)
      few_columns_ = few_hits * as_real(size_of(grid.first_of_bin)) / as_real(grid.size() + 1);
  }

  /// Adds the windows of some `lanes`. None of them finds its `excluded` hit.
  KOKKOS_FORCEINLINE_FUNCTION void add(const Query<Real>& query, const Binning<Real>& binning,
                                       const Window<Real>& window, unsigned lanes, const Index<Real>& excluded = -1) {
    if (lanes == 0) return;
    const Real half_width = min(window.half_angle * (0.5F / pi), Real{0.5F});
    const int vector = has_lanes<Real> ? size_ : 0, first = vector * width<Real>;
    storage_.queries[vector] = query;
    storage_.bins[vector] = WindowBins<Real>::of(binning, window, half_width, few_columns_);
    storage_.lanes[vector] = lanes;
    store(window.low, storage_.low + first);
    store(window.high, storage_.high + first);
    store(window.phi_fraction, storage_.centre + first);
    store(0.5F - half_width - tiny, storage_.least_from_opposite + first);
    store(excluded, storage_.excluded + first);
    if ((size_ = vector + 1) == queued_vectors<Real>) search();
  }

  KOKKOS_FORCEINLINE_FUNCTION void flush() {
    if constexpr (has_lanes<Real>) {
      if (size_ > 0) search();
    }
  }

 private:
  /// Seeing that it has one window, a GPU keeps that in registers.
  template <class Indices>
  KOKKOS_FORCEINLINE_FUNCTION static Indices known(const Indices& window) {
    return has_lanes<Real> ? window : Indices{0};
  }

  struct Test {
    const WindowStorage<Query, Real, When>* windows;
    const int* hits;
    const float *z_or_r, *phi_fractions;
    Prefetch prefetch;

    KOKKOS_FORCEINLINE_FUNCTION Tested<Real> operator()(int window, int place) const {
      const int i = known(window);
      const auto own = load<Index<Real>>(hits + place);
      const Real coordinate = load<Real>(z_or_r + place), turn = load<Real>(phi_fractions + place) - windows->centre[i];
      prefetch(hits[place]);
      return {own,
              all_of(coordinate > Real{windows->low[i]}, Real{windows->high[i]} > coordinate,
                     abs(abs(turn) - 0.5F) > Real{windows->least_from_opposite[i]}, !(own == windows->excluded[i]))};
    }
  };

  TRELLIS_LARGE_STEP void search() {
    const auto visit_hits = [&](Index<Real> windows, Index<Real> hits, unsigned lanes) {
      visit_(gather_lanes(storage_.queries, known(windows)), hits, lanes);
    };
    RangeStorage<Real, When> for_ranges;
    RangeQueue ranges{for_ranges,
                      Test{&storage_, grid_.hits.data(), grid_.z_or_r.data(), grid_.phi_fractions.data(), prefetch_},
                      visit_hits};
    const auto look_up_runs = [&](Index<Real> windows, Index<Real> runs, unsigned lanes) {
      const IndexRanges<Real> bins = gather_lanes(storage_.bins, known(windows)).run(runs);
      const EachIndex window{windows}, begin{bins.begin}, end{bins.end};
      const View<const int, Space> first_of_bin = grid_.first_of_bin;
      for (int i = 0; i < count_bits(lanes); ++i)
        ranges.add(window.values[i], {first_of_bin(begin.values[i]), first_of_bin(end.values[i])});
    };
    QueueStorage<Real> for_runs;
    CompactionQueue runs{for_runs, look_up_runs};
    for (int vector = 0; vector < (has_lanes<Real> ? size_ : 1); ++vector) {
      for_each_lane<Real>(storage_.lanes[vector], [&](int i) {
        runs.add_first(vector * width<Real> + i, lane(storage_.bins[vector].runs, i));
      });
    }
    runs.flush();
    ranges.flush();
    size_ = 0;
  }

  WindowStorage<Query, Real, When>& storage_;
  const HitGrid<Space>& grid_;
  Prefetch prefetch_;
  const Visit& visit_;
  float few_columns_ = 0;
  int size_ = 0;  ///< vectors
};

}  // namespace trellis::detail::inline TRELLIS_TARGET

#pragma once

#include <tracking/kokkos_ext/search_ranges.hpp>
#include <tracking/simd/compaction_queue.hpp>

namespace trellis::detail::inline TRELLIS_TARGET {

/// Ranges of consecutive items, cut into pieces of at most a vector.
template <class Real>
struct RangeStorage {
  static constexpr int capacity = has_lanes<Real> ? 256 : 0, room = capacity + 2 * width<Real>;
  int queries[room], firsts[room];
  int lanes[room];  ///< a bit for each item of a piece
  QueueStorage<Real> matches;
};

/// Starts to bring the elements of an array into a CPU's cache.
template <class T>
struct ElementPrefetch {
  const T* elements;
  KOKKOS_FORCEINLINE_FUNCTION void operator()(int index) const { prefetch(elements + index); }
};

/// Puts ranges of items to a cheap test, and hands those that pass to `visit` as a CompactionQueue does. A CPU cannot
/// predict the length of a range, so it first cuts many into vectors, and then tests those in one loop.
/// `test(query, first item)` gives a Tested, and may read beyond the end of a range.
template <class Real, class Test, class Visit, class Prefetch>
class RangeQueue {
 public:
  KOKKOS_FORCEINLINE_FUNCTION RangeQueue(RangeStorage<Real>& storage, const Test& test, const Visit& visit,
                                         const Prefetch& prefetch)
      : test_{test}, storage_{&storage}, matches_{storage.matches, visit, prefetch} {}

  /// Adds the ranges of some lanes, none of them empty, each for its own query.
  KOKKOS_FORCEINLINE_FUNCTION void add_each(Index<Real> queries, IndexRanges<Real> items, unsigned lanes) {
    if constexpr (has_lanes<Real>) {
      if (lanes == 0) return;
      if ((lanes & bits(items.begin + 2 * width<Real> < items.end)) == 0) return add_pairs(queries, items, lanes);
      for_each_lane<Real>(lanes, [&](int i) {
        for (IndexRange rest{lane(items.begin, i), lane(items.end, i)}; !rest.empty();
             rest.begin += width<Real> * width<Real>) {
          append(lane(queries, i), lane_numbers<Real>() * width<Real> + rest.begin, rest.end,
                 min((rest.size() - 1) / width<Real> + 1, width<Real>));
        }
      });
    } else if (lanes != 0) {
      search_range(
          items, [&](int item) { return test_(queries, item); }, [&](int item) { matches_.add(queries, item, 1); });
    }
  }

  /// Adds items that have passed the test elsewhere.
  KOKKOS_FORCEINLINE_FUNCTION void add_passed(Index<Real> queries, Index<Real> items, unsigned lanes) {
    matches_.add_each(queries, items, lanes);
  }

  KOKKOS_FORCEINLINE_FUNCTION void flush() {
    if constexpr (has_lanes<Real>) test_pieces();
    matches_.flush();
  }

 private:
  using Matches = CompactionQueue<Real, Visit, Prefetch>;

  /// For ranges of at most two pieces.
  KOKKOS_FORCEINLINE_FUNCTION void add_pairs(Index<Real> queries, IndexRanges<Real> items, unsigned lanes) {
    items.end = select(mask_of_lanes<Real>(lanes), items.end, items.begin);
    unrolled<2>([&](int half) TRELLIS_INLINE {
      const Index<Real> from = (lane_numbers<Real>() >> 1) + half * (width<Real> / 2);
      const Index<Real> first = permuted(items.begin, from) + (lane_numbers<Real>() & 1) * width<Real>,
                        end = permuted(items.end, from);
      const unsigned used = bits(first < end);
      append(packed(permuted(queries, from), used), packed(first, used), packed(end, used), __builtin_popcount(used));
    });
  }

  KOKKOS_FORCEINLINE_FUNCTION void append(Index<Real> queries, Index<Real> firsts, Index<Real> ends, int count) {
    const Index<Real> sizes = min(max(ends - firsts, Index<Real>{0}), Index<Real>{width<Real>});
    const int size = size_;
    store(queries, storage_->queries + size);
    store(firsts, storage_->firsts + size);
    store((Index<Real>{1} << sizes) - 1, storage_->lanes + size);
    if (seldom((size_ = size + count) >= RangeStorage<Real>::capacity)) test_pieces();
  }

  TRELLIS_LARGE_STEP void test_pieces() {
    RangeQueue own = *this;  // a copy stays in registers
    RangeStorage<Real>& pieces = *storage_;
    // No address in this loop depends on a test, so a CPU can run many of them at once.
    for (int i = 0; i < own.size_; ++i) pieces.lanes[i] &= bits(own.test_(pieces.queries[i], pieces.firsts[i]).passed);
    for (int first = 0; first < own.size_; first += width<Real>) {
      const unsigned all = first_lanes<Real>(own.size_ - first),
                     filled = bits(load<Index<Real>>(pieces.lanes + first) > 0) & all;
      // Where few are empty, skipping them costs more than a loop of a predictable length.
      for_each_lane<Real>(2 * count_bits(filled) > width<Real> ? all : filled, [&](int i) TRELLIS_INLINE {
        const int query = pieces.queries[first + i];
        own.matches_.add(query, own.test_(query, pieces.firsts[first + i]).items, pieces.lanes[first + i]);
      });
    }
    matches_ = own.matches_;
    size_ = 0;
  }

  Test test_;
  RangeStorage<Real>* storage_;
  int size_ = 0;
  Matches matches_;
};

}  // namespace trellis::detail::inline TRELLIS_TARGET

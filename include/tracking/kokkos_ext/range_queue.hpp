#pragma once

#include <cstddef>
#include <tracking/kokkos_ext/index_range.hpp>
#include <tracking/simd/compaction_queue.hpp>

namespace trellis::detail::inline TRELLIS_TARGET {

/// Consecutive items that a query has to test. Only the first vector of them counts.
struct RangePiece {
  int query;
  IndexRange items;
};

template <class Real, Deferred When = Deferred::in_lanes>
struct RangeStorage {
  static constexpr int capacity = has_lanes<Real> ? 256 : 0;
  RangePiece pieces[capacity + 2];
  QueueStorage<Real, When> matches;
};

/// What a test makes of a vector of consecutive items.
template <class Real>
struct Tested {
  Index<Real> items;  ///< as they are to be visited
  Mask<Real> passed;
};

/// Puts ranges of items to a cheap test, and hands those that pass to `visit` as a CompactionQueue does. A CPU cannot
/// predict the length of a range, so it first cuts many into vectors, and then tests those in one loop.
/// `test(query, first item)` gives a Tested, and may read beyond the end of a range.
template <class Real, class Test, class Visit, Deferred When>
class RangeQueue {
 public:
  KOKKOS_FORCEINLINE_FUNCTION RangeQueue(RangeStorage<Real, When>& storage, const Test& test, const Visit& visit)
      : test_{test}, pieces_{storage.pieces}, matches_{storage.matches, visit} {}

  KOKKOS_FORCEINLINE_FUNCTION void add(int query, IndexRange items) {
    if constexpr (has_lanes<Real>) {
      do {
        RangePiece* const next = pieces_ + size_;
        next[0] = {query, items};
        next[1] = {query, {items.begin + width<Real>, items.end}};
        size_ += int{items.size() > 0} + int{items.size() > width<Real>};
        if (size_ >= RangeStorage<Real, When>::capacity) test_pieces();
      } while ((items.begin += 2 * width<Real>) < items.end);
    } else {
      for (; !items.empty(); ++items.begin) test({query, items}, matches_);
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION void flush() {
    if constexpr (has_lanes<Real>) test_pieces();
    matches_.flush();
  }

 private:
  using Matches = CompactionQueue<Real, Visit, When>;

  KOKKOS_FORCEINLINE_FUNCTION void test(const RangePiece& piece, Matches& matches) const {
    const Tested<Real> tested = test_(piece.query, piece.items.begin);
    matches.add(piece.query, tested.items, bits(tested.passed) & first_lanes<Real>(piece.items.size()));
  }

  TRELLIS_LARGE_STEP void test_pieces() {
    RangeQueue own = *this;  // a copy stays in registers
    for (const RangePiece* piece = pieces_; piece < own.pieces_ + own.size_; ++piece) own.test(*piece, own.matches_);
    matches_ = own.matches_;
    size_ = 0;
  }

  Test test_;
  RangePiece* pieces_;
  std::ptrdiff_t size_ = 0;
  Matches matches_;
};

}  // namespace trellis::detail::inline TRELLIS_TARGET

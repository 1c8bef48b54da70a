#pragma once

#include <tracking/simd/memory.hpp>
#include <utility>

namespace trellis::detail::inline TRELLIS_TARGET {

/// A single lane needs no queue.
template <class Real>
struct QueueStorage {
  /// Long enough for prefetched items to arrive.
  static constexpr int capacity = has_lanes<Real> ? 32 * width<Real> : 0;

  int queries[capacity + 2 * width<Real>], items[capacity + 2 * width<Real>];
};

struct NoPrefetch {
  KOKKOS_FORCEINLINE_FUNCTION void operator()(int /*item*/) const {}
};

/// Collects the (query, item) pairs that a cheap test lets through until they fill whole lanes, which spares a CPU both
/// idle lanes and branches. `visit(queries, items, lanes)` gets them in their order, with a bit for each lane in use.
/// `prefetch(item)` is told of them a little earlier.
template <class Real, class Visit, class Prefetch = NoPrefetch>
class CompactionQueue {
 public:
  KOKKOS_FORCEINLINE_FUNCTION CompactionQueue(QueueStorage<Real>& storage, const Visit& visit,
                                              const Prefetch& prefetch = {})
      : visit_{&visit}, prefetch_{prefetch}, queries_{storage.queries}, items_{storage.items} {}

  /// Adds those of `items` whose bits are set in `lanes`.
  KOKKOS_FORCEINLINE_FUNCTION void add(int query, Index<Real> items, unsigned lanes) {
    if constexpr (has_lanes<Real>) {
      append(query, packed(items, lanes), __builtin_popcount(lanes));
    } else if (lanes != 0) {
      append(query, items, 1);
    }
  }

  /// The same, each for its own query.
  KOKKOS_FORCEINLINE_FUNCTION void add_each(Index<Real> queries, Index<Real> items, unsigned lanes) {
    if constexpr (has_lanes<Real>) {
      append(packed(queries, lanes), packed(items, lanes), __builtin_popcount(lanes));
    } else {
      add(queries, items, lanes);
    }
  }

  /// Adds one item, if it is wanted.
  KOKKOS_FORCEINLINE_FUNCTION void add_one(int query, int item, bool wanted) {
    if constexpr (has_lanes<Real>) {
      queries_[size_] = query;
      items_[size_] = item;
      if (seldom((size_ += wanted ? 1 : 0) >= capacity)) flush();
    } else {
      add(query, item, bits(wanted));
    }
  }

  /// Adds the items from 0 up to a count.
  KOKKOS_FORCEINLINE_FUNCTION void add_first(int query, int count) {
    for (int first = 0; first < count; first += width<Real>)
      append(query, lane_numbers<Real>() + first, min(count - first, width<Real>));
  }

  KOKKOS_FORCEINLINE_FUNCTION void flush() {
    if constexpr (capacity > 0) {
      if (size_ > 0) visit_all(*visit_, prefetch_, queries_, items_, std::exchange(size_, 0));
    }
  }

 private:
  static constexpr int capacity = QueueStorage<Real>::capacity;

  /// It does not see the queue, which can so stay in registers.
  TRELLIS_LARGE_STEP static void visit_all(const Visit& visit, Prefetch prefetch, int* queries, int* items, int size) {
    store(Index<Real>{queries[size - 1]}, queries + size);
    store(Index<Real>{items[size - 1]}, items + size);
    const auto announce = [&](int first) TRELLIS_INLINE {
      if (first < size) unrolled<width<Real>>([&](int i) { prefetch(items[first + i]); });
    };
    announce(width<Real>);
    for (int first = 0; first < size; first += width<Real>) {
      announce(first + 2 * width<Real>);
      visit(load<Index<Real>>(queries + first), load<Index<Real>>(items + first), first_lanes<Real>(size - first));
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION void append(Index<Real> queries, Index<Real> items, int count) {
    if constexpr (capacity == 0) {
      (*visit_)(queries, items, 1U);
    } else {
      const int size = size_;
      store(queries, queries_ + size);
      store(items, items_ + size);
      if (seldom((size_ = size + count) >= capacity)) flush();
    }
  }

  const Visit* visit_;
  Prefetch prefetch_;
  int *queries_, *items_;
  int size_ = 0;
};

}  // namespace trellis::detail::inline TRELLIS_TARGET

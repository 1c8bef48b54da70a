#pragma once

#include <tracking/simd/memory.hpp>
#include <utility>

namespace trellis::detail::inline TRELLIS_TARGET {

/// Whether a single lane also collects its items. The threads of a GPU then visit theirs in step, but the code of the
/// visit is there twice.
enum class Deferred { in_lanes, always };

/// It lies apart from its queue, since a GPU keeps an object with such arrays in memory, and all that it refers to.
template <class Real, Deferred When = Deferred::in_lanes>
struct QueueStorage {
  /// On a CPU, long enough for prefetched items to arrive.
  static constexpr int capacity = has_lanes<Real> || When == Deferred::always ? 32 * width<Real> : 0;

  int queries[capacity + 2 * width<Real>], items[capacity + 2 * width<Real>];
};

/// Collects the (query, item) pairs that a cheap test lets through until they fill whole lanes, which spares a CPU both
/// idle lanes and branches. `visit(queries, items, lanes)` gets them in their order, with a bit for each lane in use.
template <class Real, class Visit, Deferred When>
class CompactionQueue {
 public:
  KOKKOS_FORCEINLINE_FUNCTION CompactionQueue(QueueStorage<Real, When>& storage, const Visit& visit)
      : visit_{&visit}, queries_{storage.queries}, items_{storage.items} {}

  /// Adds those of `items` whose bits are set in `lanes`.
  KOKKOS_FORCEINLINE_FUNCTION void add(int query, Index<Real> items, unsigned lanes) {
    if constexpr (has_lanes<Real>) {
      append(query, packed(items, lanes), __builtin_popcount(lanes));
    } else if (lanes != 0) {
      append(query, items, 1);
    }
  }

  /// Adds one item, if it is wanted.
  KOKKOS_FORCEINLINE_FUNCTION void add_one(int query, int item, bool wanted) {
    if constexpr (has_lanes<Real>) {
      queries_[size_] = query;
      items_[size_] = item;
      if ((size_ += wanted ? 1 : 0) >= capacity) flush();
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
      if (size_ > 0) visit_all(*visit_, queries_, items_, std::exchange(size_, 0));
    }
  }

 private:
  static constexpr int capacity = QueueStorage<Real, When>::capacity;

  /// It does not see the queue, which can so stay in registers.
  TRELLIS_LARGE_STEP static void visit_all(const Visit& visit, int* queries, int* items, int size) {
    if constexpr (has_lanes<Real>) {
      store(Index<Real>{queries[size - 1]}, queries + size);
      store(Index<Real>{items[size - 1]}, items + size);
    }
    for (int first = 0; first < size; first += width<Real>)
      visit(load<Index<Real>>(queries + first), load<Index<Real>>(items + first), first_lanes<Real>(size - first));
  }

  KOKKOS_FORCEINLINE_FUNCTION void append(int query, Index<Real> items, int count) {
    if constexpr (capacity == 0) {
      (*visit_)(query, items, 1U);
    } else {
      const int size = size_;
      store(Index<Real>{query}, queries_ + size);
      store(items, items_ + size);
      if ((size_ = size + count) >= capacity) flush();
    }
  }

  const Visit* visit_;
  int *queries_, *items_;
  int size_ = 0;
};

}  // namespace trellis::detail::inline TRELLIS_TARGET

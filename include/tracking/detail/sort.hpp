#pragma once

#include <algorithm>
#include <tracking/detail/executor.hpp>

namespace trellis::detail {

struct Buckets {
  Array<int> order;  ///< items, bucket by bucket
  Array<int> first;  ///< where each bucket starts in `order`, and where the last one ends

  [[nodiscard]] KOKKOS_FUNCTION Span span(int bucket) const { return {first(bucket), first(bucket + 1)}; }
};

struct ByIndex {
  KOKKOS_FUNCTION bool operator()(int a, int b) const { return a < b; }
};

struct ByKey {
  Array<float> keys;
  KOKKOS_FUNCTION bool operator()(int a, int b) const { return keys(a) < keys(b) || (keys(a) == keys(b) && a < b); }
};

/// Sorts items by `bucket_of(item)` and then by `less`, which must be a total order. A negative bucket drops the item.
template <class Space, class Less>
Buckets sort_into_buckets(Executor<Space>& executor, const Array<int>& bucket_of, int buckets, const Less& less) {
  const int items = size_of(bucket_of);
  const Array<int> first = executor.filled(buckets + 1, 0);
  const Array<int> order = executor.template array<int>(items);
  const typename Executor<Space>::Scope scope{executor};
  const Array<int> arrival = executor.template array<int>(items);
  executor.for_each(
      "trellis::sort::count", items, KOKKOS_LAMBDA(int item) {
        if (bucket_of(item) >= 0) arrival(item) = Kokkos::atomic_fetch_add(&first(bucket_of(item)), 1);
      });
  const int kept = static_cast<int>(exclusive_scan(executor.space, first));
  const Array<int> unsorted = on_host<Space> ? order : executor.template array<int>(items);
  executor.for_each(
      "trellis::sort::scatter", items, KOKKOS_LAMBDA(int item) {
        if (bucket_of(item) >= 0) unsorted(first(bucket_of(item)) + arrival(item)) = item;
      });
  // On a GPU, a thread per item that counts its predecessors beats a thread per bucket that sorts.
  const auto rank = KOKKOS_LAMBDA(int place) {
    const int item = unsorted(place);
    const int bucket = bucket_of(item);
    int sorted = first(bucket);
    for (int other = first(bucket); other < first(bucket + 1); ++other) sorted += less(unsorted(other), item) ? 1 : 0;
    order(sorted) = item;
  };
  if constexpr (on_host<Space>) {
    executor.for_each("trellis::sort::order", buckets, [=](int bucket) {
      int* const begin = order.data() + first(bucket);
      const int size = first(bucket + 1) - first(bucket);
      if (size == 2 && less(begin[1], begin[0])) std::swap(begin[0], begin[1]);
      if (size > 2) std::sort(begin, begin + size, less);
    });
  } else {
    executor.for_each("trellis::sort::order", kept, rank);
  }
  return {Array<int>(order.data(), kept), first};
}

}  // namespace trellis::detail

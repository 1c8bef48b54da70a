#pragma once

#include <algorithm>
#include <tracking/detail/executor.hpp>
#include <tracking/detail/lanes.hpp>

namespace trellis::detail {

/// What an item is sorted by. A negative bucket drops it.
struct SortKey {
  int bucket;
  float key;
};

struct SortedItem {
  float key;
  int index;
};

struct Buckets {
  Array<SortedItem> items;  ///< bucket by bucket
  Array<int> first;         ///< where each bucket starts in `items`, and where the last one ends

  [[nodiscard]] KOKKOS_FUNCTION int size() const { return size_of(items); }
  [[nodiscard]] KOKKOS_FUNCTION Span span(int bucket) const { return {first(bucket), first(bucket + 1)}; }
  /// The index of the item that comes at a place.
  KOKKOS_FUNCTION int operator()(int place) const { return items(place).index; }
};

struct ByIndex {
  KOKKOS_FUNCTION bool operator()(int a, int b) const { return a < b; }
};

template <class Tie>
struct ByKey {
  Tie tie;
  KOKKOS_FORCEINLINE_FUNCTION bool operator()(SortedItem a, SortedItem b) const {
    return a.key == b.key ? tie(a.index, b.index) : a.key < b.key;
  }
};

/// A CPU sorts bucket by bucket.
template <class Tie>
struct SortBucket {
  Buckets buckets;
  ByKey<Tie> less;

  void operator()(int bucket) const {
    const Span span = buckets.span(bucket);
    SortedItem* const items = buckets.items.data() + span.begin;
    if (span.size() < 2) return;
    const int lower = less(items[1], items[0]) ? 1 : 0;
    const SortedItem first = items[lower], second = items[1 - lower];
    items[0] = first;
    items[1] = second;
    constexpr int few = 16;
    if (span.size() > few) {
      if (!std::is_sorted(items, items + span.size(), less)) std::sort(items, items + span.size(), less);
      return;
    }
    for (int next = 2; next < span.size(); ++next) {
      const SortedItem item = items[next];
      int place = next;
      for (; place > 0 && less(item, items[place - 1]); --place) items[place] = items[place - 1];
      items[place] = item;
    }
  }
};

/// A GPU merges the sorted runs of a bucket, several at a time: each item counts its predecessors in them.
template <class Tie>
struct MergeRuns {
  static constexpr int ways = 16;

  Buckets from;
  Array<SortedItem> to;
  Array<SortKey> keys;
  ByKey<Tie> less;
  Array<int> unfinished;  ///< set to `run` if a bucket needs a further merge
  std::int64_t run;

  KOKKOS_FUNCTION void operator()(int place) const {
    const SortedItem item = from.items(place);
    const Span bucket = from.span(keys(item.index).bucket);
    const auto limited = [&](std::int64_t end) { return end < bucket.end ? static_cast<int>(end) : bucket.end; };
    const int begin = place - static_cast<int>((place - bucket.begin) % (run * ways)),
              end = limited(begin + run * ways);
    int merged = begin;
    for (Span other{begin, begin}; other.end < end;) {
      other = {other.end, limited(other.end + run)};
      merged +=
          (other.contains(place) ? place : partition_point(other, [&](int i) { return less(from.items(i), item); })) -
          other.begin;
    }
    to(merged) = item;
    if (place == begin && begin > bucket.begin) unfinished(0) = static_cast<int>(run);
  }
};

/// Sorts items by bucket, then by key, and then by `tie`, which must be a total order of their indices.
template <class Space, class Tie = ByIndex>
TRELLIS_LAUNCHER Buckets sort_into_buckets(Executor<Space>& executor, const Array<SortKey>& keys, int buckets,
                                           const Tie& tie = {}) {
  const int count = size_of(keys);
  const Array<int> first = executor.filled(buckets + 1, 0);
  const Array<SortedItem> items = executor.template array<SortedItem>(count);
  const typename Executor<Space>::Scope scope{executor};
  const Array<int> arrival = executor.template array<int>(count);
  executor.for_each(
      "trellis::sort::count", count, KOKKOS_LAMBDA(int i) {
        if (keys(i).bucket >= 0) arrival(i) = Kokkos::atomic_fetch_add(&first(keys(i).bucket), 1);
      });
  const Buckets sorted{{items.data(), exclusive_scan(executor.space, first)}, first};
  const Array<SortedItem> unsorted = on_host<Space> ? items : executor.template array<SortedItem>(count);
  executor.for_each(
      "trellis::sort::scatter", count, KOKKOS_LAMBDA(int i) {
        if (keys(i).bucket >= 0) unsorted(first(keys(i).bucket) + arrival(i)) = {keys(i).key, i};
      });
  if constexpr (on_host<Space>) {
    executor.for_each("trellis::sort::order", buckets, SortBucket<Tie>{sorted, {tie}});
  } else {
    MergeRuns<Tie> merge{{unsorted, first}, items, keys, {tie}, executor.filled(1, 0), 1};
    for (;; merge.run *= merge.ways) {
      executor.for_each("trellis::sort::merge", sorted.size(), merge);
      if (sorted.size() <= merge.run * merge.ways || executor.read(merge.unfinished) != merge.run) break;
      std::swap(merge.from.items, merge.to);
    }
    using Memory = typename Space::memory_space;
    if (merge.to.data() != items.data())
      executor.template copy<Memory, Memory>(items.data(), merge.to.data(), sorted.size());
  }
  return sorted;
}

}  // namespace trellis::detail

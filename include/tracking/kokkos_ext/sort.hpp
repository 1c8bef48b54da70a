#pragma once

#include <algorithm>
#include <functional>
#include <tracking/kokkos_ext/index_range.hpp>
#include <tracking/kokkos_ext/relaxed_atomics.hpp>
#include <tracking/kokkos_ext/scan.hpp>
#include <tracking/kokkos_ext/transfer.hpp>

/// A counting sort into buckets, and a sort within each. Unlike Kokkos::BinSort it breaks ties the same way every time.
namespace trellis::detail::inline TRELLIS_TARGET {

/// What an item is sorted by. A negative bucket drops it.
struct SortKey {
  int bucket;
  float key;
};

struct SortedItem {
  float key;
  int index;
};

template <class Space>
struct Buckets {
  View<const SortedItem, Space> items;  ///< bucket by bucket
  View<const int, Space> first;         ///< where each bucket starts in `items`, and where the last one ends

  [[nodiscard]] KOKKOS_FUNCTION int size() const { return size_of(items); }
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
template <class Tie, class Space>
struct SortBucket {
  View<SortedItem, Space> all;
  View<const int, Space> first;
  ByKey<Tie> less;

  void operator()(int bucket) const {
    constexpr int few = 16;  // items; up to here, sorting by insertion is fastest
    const int size = first(bucket + 1) - first(bucket);
    if (size < 2) return;
    SortedItem* const items = &all(first(bucket));
    const int lower = less(items[1], items[0]) ? 1 : 0;
    const SortedItem smaller = items[lower], larger = items[1 - lower];
    items[0] = smaller;
    items[1] = larger;
    if (size > few) {
      if (!std::is_sorted(items, items + size, std::cref(less))) std::sort(items, items + size, std::cref(less));
      return;
    }
    for (int next = 2; next < size; ++next) {
      const SortedItem item = items[next];
      int place = next;
      for (; place > 0 && less(item, items[place - 1]); --place) items[place] = items[place - 1];
      items[place] = item;
    }
  }
};

/// A GPU merges the sorted runs of a bucket, several at a time: each item counts its predecessors in them.
template <class Tie, class Space>
struct MergeRuns {
  static constexpr int ways = 16;  // most buckets then need one launch

  View<const SortedItem, Space> from;
  View<SortedItem, Space> to;
  View<const int, Space> first;
  View<const SortKey, Space> keys;
  ByKey<Tie> less;
  View<int, Space> unfinished;  ///< set to `run` if a bucket needs a further merge
  std::int64_t run;             ///< the length of the sorted runs

  KOKKOS_FUNCTION void operator()(int place) const {
    const SortedItem item = from(place);
    const IndexRange bucket{first(keys(item.index).bucket), first(keys(item.index).bucket + 1)};
    const auto limited = [&](std::int64_t end) { return end < bucket.end ? static_cast<int>(end) : bucket.end; };
    const int begin = place - static_cast<int>((place - bucket.begin) % (run * ways)),
              end = limited(begin + run * ways);
    int merged = begin;
    for (IndexRange other{begin, begin}; other.end < end;) {
      other = {other.end, limited(other.end + run)};
      merged += (other.contains(place) ? place : partition_point(other, [&](int i) { return less(from(i), item); })) -
                other.begin;
    }
    to(merged) = item;
    if (place == begin && begin > bucket.begin) store_relaxed(unfinished(0), static_cast<int>(run));
  }
};

/// Merges until each bucket is one run. The result is in `merge.to`; `spare` is the memory of `merge.from`.
template <class Tie, class Space>
void merge_buckets(Executor<Space>& executor, int count, MergeRuns<Tie, Space> merge, View<SortedItem, Space> spare) {
  SortedItem* const result = merge.to.data();
  for (;; merge.run *= merge.ways) {
    executor.for_each("trellis::sort::merge", count, merge);
    if (count <= merge.run * merge.ways || read(executor, merge.unfinished) != merge.run) break;
    std::swap(spare, merge.to);
    merge.from = spare;
  }
  using Memory = typename Space::memory_space;
  if (merge.to.data() != result) executor.template copy<Memory, Memory>(result, merge.to.data(), count);
}

/// Sorts items by bucket, then by key, and then by `tie`, which must be a total order of their indices.
template <class Space, class Tie = ByIndex>
TRELLIS_LAUNCHER Buckets<Space> sort_into_buckets(Executor<Space>& executor, const View<SortKey, Space>& keys,
                                                  int buckets, const Tie& tie = {}) {
  const int count = size_of(keys);
  const View<int, Space> first = allocate_padded<int>(executor, buckets + 1);
  fill(executor, first, 0);
  const View<SortedItem, Space> items = allocate<SortedItem>(executor, count);
  const WorkspaceScope scope{executor.workspace};
  const View<int, Space> arrival = allocate<int>(executor, count);
  executor.for_each(
      "trellis::sort::count", count, KOKKOS_LAMBDA(int i) {
        if (keys(i).bucket >= 0) arrival(i) = Kokkos::atomic_fetch_add(&first(keys(i).bucket), 1);
      });
  const ScanTotal<Space> total = exclusive_scan(executor, first);
  const View<SortedItem, Space> unsorted = like_gpu<Space> ? allocate<SortedItem>(executor, count) : items;
  executor.for_each(
      "trellis::sort::scatter", count, KOKKOS_LAMBDA(int i) {
        if (keys(i).bucket >= 0) unsorted(first(keys(i).bucket) + arrival(i)) = {keys(i).key, i};
      });
  const auto kept = static_cast<int>(total.get());
  if constexpr (like_gpu<Space>) {
    const MergeRuns<Tie, Space> merge{.from = unsorted,
                                      .to = items,
                                      .first = first,
                                      .keys = keys,
                                      .less = {tie},
                                      .unfinished = filled(executor, 1, 0),
                                      .run = 1};
    merge_buckets(executor, kept, merge, unsorted);
  } else {
    executor.for_each("trellis::sort::order", buckets, SortBucket<Tie, Space>{items, first, {tie}});
  }
  return {View<const SortedItem, Space>(items.data(), kept), first};
}

}  // namespace trellis::detail::inline TRELLIS_TARGET

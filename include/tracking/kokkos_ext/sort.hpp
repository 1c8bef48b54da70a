#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <functional>
#include <numeric>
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

/// A whole number that has the order of an item's key.
inline int rank_of_key(SortedItem item) {
  const auto bits = std::bit_cast<std::int32_t>(item.key);
  return bits ^ (bits >> 31 & INT32_MAX);
}

/// Sorts up to `Most` items by key alone, and keeps the order of equal ones: each counts those that come before it.
template <class Real, int Most>
void sort_by_rank(SortedItem* items, int size) {
  SortedItem unsorted[Most];
  int keys[Most]{}, places[Most];
  for (int i = 0; i < size; ++i) keys[i] = rank_of_key(unsorted[i] = items[i]);
  for (int first = 0; first < size; first += width<Real>) {
    const auto own = load<Index<Real>>(keys + first);
    Index<Real> before = 0;
    for (int other = 0; other < size; ++other)
      before = before + one_if<Real>(own + one_if<Real>(lane_numbers<Real>() + first > other) > keys[other]);
    store(before, places + first);
  }
  for (int i = 0; i < size; ++i) items[places[i]] = unsorted[i];
}

/// The same for any number, a byte at a time. `spare` has room for as many.
inline void radix_sort(SortedItem* items, SortedItem* spare, int size) {
  const auto digit = [](SortedItem item, int place) {
    return static_cast<unsigned>(rank_of_key(item) ^ INT32_MIN) >> 8 * place & 0xff;
  };
  std::array<std::array<int, 256>, sizeof(float)> firsts{};
  for (int i = 0; i < size; ++i) unrolled<sizeof(float)>([&](int place) { ++firsts[place][digit(items[i], place)]; });
  for (int place = 0; place < std::ssize(firsts); ++place, std::swap(items, spare)) {
    std::exclusive_scan(firsts[place].begin(), firsts[place].end(), firsts[place].begin(), 0);
    for (int i = 0; i < size; ++i) spare[firsts[place][digit(items[i], place)]++] = items[i];
  }
}

/// A CPU sorts bucket by bucket, and looks at a vector of them at a time: most have less than two items.
template <class Tie, class Space>
struct SortBuckets {
  using Real = RealOn<Space>;

  View<SortedItem, Space> all, spare;
  View<const int, Space> first;  ///< padded
  ByKey<Tie> less;

  [[nodiscard]] int groups() const { return Chunks<Real, 1>{size_of(first) - 1}.count(); }

  void operator()(int group) const {
    const int* const own = &first(group * width<Real>);
    const Index<Real> sizes = load<Index<Real>>(own + 1) - load<Index<Real>>(own);
    for_each_lane<Real>(bits(sizes > 1) & first_lanes<Real>(size_of(first) - 1 - group * width<Real>),
                        [&](int i) { sort(own[i], own[i + 1] - own[i]); });
  }

  void sort(int begin, int size) const {
    constexpr int few = 12, many = 96;  // items; up to these, insertion and ranking are the fastest ways to sort
    SortedItem* const items = &all(begin);
    const int lower = less(items[1], items[0]) ? 1 : 0;
    const SortedItem smaller = items[lower], larger = items[1 - lower];
    items[0] = smaller;
    items[1] = larger;
    if (size > few) {
      if (std::is_sorted(items, items + size, std::cref(less))) return;
      if (size > many) {
        radix_sort(items, &spare(begin), size);
      } else {
        sort_by_rank<Real, many>(items, size);
      }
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
    const SortBuckets<Tie, Space> sort{items, allocate<SortedItem>(executor, kept), first, {tie}};
    executor.for_each("trellis::sort::order", sort.groups(), sort);
  }
  return {View<const SortedItem, Space>(items.data(), kept), first};
}

}  // namespace trellis::detail::inline TRELLIS_TARGET

#pragma once

#include <tracking/kokkos_ext/expand.hpp>
#include <utility>

/// Output of unknown size from a search that is too costly to run twice. A GPU appends the items as they come, and then
/// scatters them to the places that `expand` would have given them.
namespace trellis::detail::inline TRELLIS_TARGET {

/// An item whose place is not known yet. A GPU moves 16 aligned bytes at a time.
template <class T>
struct alignas(16) StagedItem {
  T item;
  int source;
  int rank;        ///< among the items of its source
  int opened_key;  ///< the key whose range begins with this item, or -1
};

/// Takes a search's output. Until the scatter, the end of a key's range counts from the first item of its source.
template <class T, class Space>
struct AtomicAppender {
  const View<StagedItem<T>, Space>& staged;
  unsigned& total;
  int source, rank = 0, key = -1;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(const T& item, int item_key, const View<IndexRange, Space>& ranges) {
    const int opened_key = std::exchange(key, item_key) == item_key ? -1 : key;
    ranges(key).end = rank + 1;
    const unsigned place = Kokkos::atomic_fetch_add(&total, 1U);
    if (place < staged.size()) staged(place) = {item, source, rank, opened_key};
    ++rank;
  }
};

template <class T, class Search, class Space>
struct AppendKernel {
  Search search;
  View<StagedItem<T>, Space> staged;
  View<unsigned, Space> total;
  View<int, Space> counts;  ///< by source

  KOKKOS_FUNCTION void operator()(int source) const {
    AtomicAppender<T, Space> append{staged, total(0), source};
    search(source, append);
    counts(source) = append.rank;
    if (source == 0) counts(size_of(counts) - 1) = 0;
  }
};

/// Neighbouring threads take the words of one item, so that their writes coalesce.
template <class T, class Space>
struct ScatterKernel {
  static constexpr int words = sizeof(T) / sizeof(int);

  View<const StagedItem<T>, Space> staged;
  View<const int, Space> offsets;  ///< by source
  View<T, Space> output;
  View<IndexRange, Space> ranges;
  int first;  ///< the size of the output before

  KOKKOS_FUNCTION void operator()(int index) const {
    const StagedItem<T>& one = staged(index / words);
    const int word = index % words, offset = first + offsets(one.source);
    reinterpret_cast<int*>(&output(offset + one.rank))[word] = reinterpret_cast<const int*>(&one.item)[word];
    if (word == 0 && one.opened_key >= 0)
      ranges(one.opened_key) = {offset + one.rank, offset + ranges(one.opened_key).end};
  }
};

/// As `expand`, for a search whose items all have keys in `ranges`.
template <class T, class Space, class Search>
void expand_single_pass(Executor<Space>& executor, const char* label, int sources, const Search& search,
                        Buffer<T, Space>& output, const View<IndexRange, Space>& ranges) {
  if constexpr (like_gpu<Space>) {
    if (sources == 0) return;
    const View<int, Space> offsets = allocate_padded<int>(executor, sources + 1);
    const View<unsigned, Space> total = allocate<unsigned>(executor, 1);
    Buffer<StagedItem<T>, Space> staged{executor};
    for (bool fits = false; !fits;) {
      const View<StagedItem<T>, Space> room = staged.room();
      fill(executor, total, 0U);
      executor.for_each(label, sources, AppendKernel<T, Search, Space>{search, room, total, offsets});
      staged.resize(exclusive_scan(executor, offsets));
      fits = staged.size() <= size_of(room);
    }
    using Scatter = ScatterKernel<T, Space>;
    if (staged.size() > std::numeric_limits<int>::max() / Scatter::words) throw OutOfMemory{};
    const int first = output.size();
    output.resize(std::int64_t{first} + staged.size());
    executor.for_each(
        "trellis::scatter", staged.size() * Scatter::words,
        Scatter{
            .staged = staged.view(), .offsets = offsets, .output = output.view(), .ranges = ranges, .first = first});
  } else {
    expand(executor, label, sources, search, output);
  }
}

}  // namespace trellis::detail::inline TRELLIS_TARGET

#pragma once

#include <tracking/kokkos_ext/buffer.hpp>
#include <tracking/kokkos_ext/index_range.hpp>
#include <tracking/kokkos_ext/scan.hpp>

/// How a stage makes output of unknown size.
namespace trellis::detail::inline TRELLIS_TARGET {

/// Takes a search's output. Past its `end` it only counts.
template <class T>
struct Emitter {
  T* output;
  std::int64_t next, end;
  int key = -1, first_of_key = 0;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(const T& item) { when(true, item); }

  /// Costs a CPU no branch.
  KOKKOS_FORCEINLINE_FUNCTION void when(bool wanted, const T& item) {
    if (next < end) output[next] = item;
    next += wanted ? 1 : 0;
  }

  /// Also notes in `ranges(item_key)` where the items of a key went. They must come one after another, from one source.
  template <class Space>
  KOKKOS_FORCEINLINE_FUNCTION void operator()(const T& item, int item_key, const View<IndexRange, Space>& ranges) {
    first_of_key = item_key == key ? first_of_key : static_cast<int>(next);
    key = item_key;
    if (next < end) ranges(key) = {first_of_key, static_cast<int>(next + 1)};
    (*this)(item);
  }
};

template <class T, class Search>
struct FillInOrder {
  const Search& search;
  Emitter<T>& emit;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(int source) const { search(source, emit); }
};

/// Counting and filling are the same machine code, so they round alike and agree on every cut.
template <class T, class Search, class Space>
struct CountOrFill {
  enum class Phase { count, fill };

  Search search;
  View<int, Space> offsets;  ///< the number of each source's items; after the scan, where they go
  int first;                 ///< the size of the output before
  Phase phase = Phase::count;
  View<T, Space> output{};

  KOKKOS_FUNCTION void operator()(int source) const {
    Emitter<T> emit{output.data(), 0, 0};
    if (phase == Phase::fill) {
      emit.next = first + offsets(source);
      emit.end = first + offsets(source + 1);
      if (emit.next == emit.end) return;
    }
    search(source, emit);
    if (phase == Phase::fill) return;
    offsets(source) = static_cast<int>(emit.next);
    if (source == 0) offsets(size_of(offsets) - 1) = 0;
  }
};

/// Appends to `output` what `search(source, emit)` emits for each source, in the order of the sources. A search may run
/// twice, and must then do the same again.
template <class T, class Space, class Search>
void expand(Executor<Space>& executor, const char* label, int sources, const Search& search, Buffer<T, Space>& output) {
  const int first = output.size();
  if (sources == 0) return;
  if constexpr (is_sequential<Space>) {
    // One run suffices if the free memory behind the output does.
    for (bool fits = false; !fits;) {
      const View<T, Space> room = output.room();
      Emitter<T> emit{room.data(), first, size_of(room)};
      executor.for_each(label, sources, FillInOrder<T, Search>{search, emit});
      fits = emit.next <= emit.end;
      output.resize(emit.next);
    }
  } else {
    using Kernel = CountOrFill<T, Search, Space>;
    Kernel kernel{.search = search, .offsets = allocate_padded<int>(executor, sources + 1), .first = first};
    executor.for_each(label, sources, kernel);
    output.resize(first + exclusive_scan(executor, kernel.offsets));
    kernel.phase = Kernel::Phase::fill;
    kernel.output = output.view();
    if (output.size() > first) executor.for_each(label, sources, kernel);
  }
}

/// The same into a new View.
template <class T, class Space, class Search>
View<T, Space> expand(Executor<Space>& executor, const char* label, int sources, const Search& search) {
  Buffer<T, Space> output{executor};
  expand(executor, label, sources, search, output);
  return output.view();
}

template <class Predicate>
struct EmitIndexIf {
  Predicate predicate;
  KOKKOS_FUNCTION void operator()(int index, Emitter<int>& emit) const { emit.when(predicate(index), index); }
};

/// The indices below `count` that satisfy `predicate`, in order.
template <class Space, class Predicate>
View<int, Space> indices_where(Executor<Space>& executor, const char* label, int count, const Predicate& predicate) {
  return expand<int>(executor, label, count, EmitIndexIf<Predicate>{predicate});
}

/// A predicate: whether the element at an index has a value.
template <class T, class Space>
struct Equals {
  View<const T, Space> elements;
  T value;
  KOKKOS_FUNCTION bool operator()(int index) const { return elements(index) == value; }
};

}  // namespace trellis::detail::inline TRELLIS_TARGET

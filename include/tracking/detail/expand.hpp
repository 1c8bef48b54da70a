#pragma once

#include <tracking/detail/executor.hpp>

/// How a stage makes output of unknown size.
namespace trellis::detail {

/// Takes a search's output. Past its `end` it only counts.
template <class T>
struct Emitter {
  T* data;
  std::int64_t next, end;
  int key = -1, first_of_key = 0;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(const T& item) { when(true, item); }

  /// Costs a CPU no branch.
  KOKKOS_FORCEINLINE_FUNCTION void when(bool wanted, const T& item) {
    if (next < end) data[next] = item;
    next += wanted ? 1 : 0;
  }

  /// Also notes in `spans(item_key)` where the items of a key went. They must come one after another, from one source.
  KOKKOS_FORCEINLINE_FUNCTION void operator()(const T& item, int item_key, const Array<Span>& spans) {
    first_of_key = item_key == key ? first_of_key : static_cast<int>(next);
    key = item_key;
    if (next < end) spans(key) = {first_of_key, static_cast<int>(next + 1)};
    (*this)(item);
  }
};

template <class T, class Search>
struct InOrder {
  Search search;
  Emitter<T>* emit;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(int source) const { search(source, *emit); }
};

/// Counting and filling are the same machine code, so they round alike and agree on every cut.
template <class T, class Search>
struct CountOrFill {
  Search search;
  Array<int> offsets;  ///< where each source's items go, or their number while `data` is null
  T* data;
  int first;  ///< the size of the output before

  KOKKOS_FUNCTION void operator()(int source) const {
    Emitter<T> emit{data, 0, 0};
    if (data == nullptr && source == 0) offsets(size_of(offsets) - 1) = 0;
    if (data != nullptr) emit = {data, first + offsets(source), first + offsets(source + 1)};
    if (data != nullptr && emit.next == emit.end) return;
    search(source, emit);
    if (data == nullptr) offsets(source) = static_cast<int>(emit.next);
  }
};

/// Appends to `output` what `search(source, emit)` emits for each source, in the order of the sources. A search may run
/// twice, and must then do the same again.
template <class Space, class T, class Search>
void expand(Executor<Space>& executor, const char* label, int sources, const Search& search, Array<T>& output) {
  const int first = size_of(output);
  if (output.data() == nullptr) output = executor.template array<T>(0);
  if (sources == 0) return;
  if constexpr (is_sequential<Space>) {
    // One run suffices if the free memory behind the output does.
    for (bool fits = false; !fits;) {
      Emitter<T> emit{output.data(), first, executor.room(output)};
      executor.for_each(label, sources, InOrder<T, Search>{search, &emit});
      fits = emit.next <= emit.end;
      executor.resize(output, emit.next);
    }
  } else {
    CountOrFill<T, Search> kernel{search, executor.template array<int>(sources + 1), nullptr, first};
    executor.for_each(label, sources, kernel);
    executor.resize(output, first + exclusive_scan(executor.space, kernel.offsets));
    kernel.data = output.data();
    if (size_of(output) > first) executor.for_each(label, sources, kernel);
  }
}

template <class Predicate>
struct Selection {
  Predicate predicate;
  KOKKOS_FUNCTION void operator()(int index, Emitter<int>& emit) const { emit.when(predicate(index), index); }
};

struct IsSet {
  Array<bool> flags;
  KOKKOS_FUNCTION bool operator()(int index) const { return flags(index); }
};

template <class Space, class Predicate>
TRELLIS_LAUNCHER int count_where(Executor<Space>& executor, const char* label, int count, const Predicate& predicate) {
  int total = 0;
  const auto add = KOKKOS_LAMBDA(int index, int& sum) { sum += predicate(index) ? 1 : 0; };
  if constexpr (is_sequential<Space>) {
    for (int index = 0; index < count; ++index) add(index, total);
  } else {
    Kokkos::parallel_reduce(label, Kokkos::RangePolicy<Space>(executor.space, 0, count), add, total);
  }
  return total;
}

/// The indices below `count` that satisfy `predicate`, in order.
template <class Space, class Predicate>
Array<int> indices_where(Executor<Space>& executor, const char* label, int count, const Predicate& predicate) {
  Array<int> indices;
  expand(executor, label, count, Selection<Predicate>{predicate}, indices);
  return indices;
}

}  // namespace trellis::detail

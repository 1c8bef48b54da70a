#pragma once

#include <tracking/detail/executor.hpp>

/// The one way in which a stage makes output of unknown size.
namespace trellis::detail {

/// Takes a search's output. Past its `end` it only counts.
template <class T>
struct Emitter {
  T* data;
  std::int64_t next, end;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(const T& item) {
    if (next < end) data[next] = item;
    ++next;
  }
};

/// Runs the search of one source, and notes where its items went.
template <class T, class Search>
KOKKOS_FORCEINLINE_FUNCTION void emit_from(const Search& search, int source, Emitter<T>& emit,
                                           const Array<Span>& spans) {
  const std::int64_t begin = emit.next;
  search(source, emit);
  if (emit.next != begin && spans.data() != nullptr)
    spans(source) = {static_cast<int>(begin), static_cast<int>(emit.next)};
}

template <class T, class Search>
struct InOrder {
  Search search;
  Array<Span> spans;
  Emitter<T>* emit;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(int source) const { emit_from(search, source, *emit, spans); }
};

/// Counting and filling are the same machine code, so they round alike and agree on every cut.
template <class T, class Search>
struct CountOrFill {
  Search search;
  Array<Span> spans;
  Array<int> offsets;  ///< where each source's items go, or their number while `data` is null
  T* data;
  int first;  ///< the size of the output before

  KOKKOS_FUNCTION void operator()(int source) const {
    Emitter<T> emit{data, 0, 0};
    if (data != nullptr) emit = {data, first + offsets(source), first + offsets(source + 1)};
    if (data != nullptr && emit.next == emit.end) return;
    emit_from(search, source, emit, spans);
    if (data == nullptr) offsets(source) = static_cast<int>(emit.next);
  }
};

/// Appends to `output` what `search(source, emit)` emits for each source, in the order of the sources. A source that
/// emits has its items' place written to `spans`, if given. A search may run twice, and must then do the same again.
template <class Space, class T, class Search>
void expand(Executor<Space>& executor, const char* label, int sources, const Search& search, Array<T>& output,
            const Array<Span>& spans = {}) {
  const int first = size_of(output);
  if (output.data() == nullptr) output = executor.template array<T>(0);
  if constexpr (is_sequential<Space>) {
    // One run suffices if the free memory behind the output does.
    for (bool fits = false; !fits;) {
      Emitter<T> emit{output.data(), first, executor.room(output)};
      executor.for_each(label, sources, InOrder<T, Search>{search, spans, &emit});
      fits = emit.next <= emit.end;
      executor.resize(output, emit.next);
    }
  } else {
    CountOrFill<T, Search> kernel{search, {}, executor.filled(sources + 1, 0), nullptr, first};
    executor.for_each(label, sources, kernel);
    executor.resize(output, first + exclusive_scan(executor.space, kernel.offsets));
    kernel.spans = spans;
    kernel.data = output.data();
    if (size_of(output) > first) executor.for_each(label, sources, kernel);
  }
}

template <class Predicate>
struct Selection {
  Predicate predicate;
  KOKKOS_FUNCTION void operator()(int index, Emitter<int>& emit) const {
    if (predicate(index)) emit(index);
  }
};

struct IsSet {
  Array<bool> flags;
  KOKKOS_FUNCTION bool operator()(int index) const { return flags(index); }
};

template <class Space, class Predicate>
int count_where(Executor<Space>& executor, const char* label, int count, const Predicate& predicate) {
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

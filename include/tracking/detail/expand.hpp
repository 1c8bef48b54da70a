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

template <class T, class Search>
struct Expansion {
  Search search;
  T* data;
  Array<Span> spans;
  Array<int> offsets;    // where each source's items go, or their number while `data` is null
  int first;             // the size of the output before
  Emitter<T>* in_order;  // set if the sources run one after another

  // Counting and filling are the same machine code, so they round alike and agree on every cut.
  KOKKOS_FUNCTION void operator()(int source) const {
    Emitter<T> emit = in_order != nullptr ? *in_order
                      : data == nullptr   ? Emitter<T>{nullptr, 0, 0}
                                          : Emitter<T>{data, first + offsets(source), first + offsets(source + 1)};
    const std::int64_t begin = emit.next;
    if (in_order == nullptr && data != nullptr && begin == emit.end) return;
    search(source, emit);
    if (in_order != nullptr) in_order->next = emit.next;
    if (in_order == nullptr && data == nullptr) {
      offsets(source) = static_cast<int>(emit.next);
    } else if (emit.next != begin && spans.data() != nullptr) {
      spans(source) = {static_cast<int>(begin), static_cast<int>(emit.next)};
    }
  }
};

/// Appends to `output` what `search(source, emit)` emits for each source, in the order of the sources. A source that
/// emits has its items' place written to `spans`, if given. A search may run twice, and must then do the same again.
template <class Space, class T, class Search>
void expand(Executor<Space>& executor, const char* label, int sources, const Search& search, Array<T>& output,
            const Array<Span>& spans = {}) {
  const int first = size_of(output);
  if (output.data() == nullptr) output = executor.template array<T>(0);
  if (executor.sequential()) {
    // One run suffices if the free memory behind the output does.
    for (bool fits = false; !fits;) {
      Emitter<T> emit{output.data(), first, executor.room(output)};
      executor.for_each(label, sources, Expansion<T, Search>{search, nullptr, spans, {}, first, &emit});
      fits = emit.next <= emit.end;
      executor.resize(output, emit.next);
    }
    return;
  }
  const Array<int> offsets = executor.filled(sources + 1, 0);
  executor.for_each(label, sources, Expansion<T, Search>{search, nullptr, spans, offsets, first, nullptr});
  executor.resize(output, first + exclusive_scan(executor.space, offsets));
  if (size_of(output) == first) return;
  executor.for_each(label, sources, Expansion<T, Search>{search, output.data(), spans, offsets, first, nullptr});
}

template <class Predicate>
struct Selection {
  Predicate predicate;
  KOKKOS_FUNCTION void operator()(int index, Emitter<int>& emit) const {
    if (predicate(index)) emit(index);
  }
};

/// The indices below `count` that satisfy `predicate`, in order.
template <class Space, class Predicate>
Array<int> indices_where(Executor<Space>& executor, const char* label, int count, const Predicate& predicate) {
  Array<int> indices;
  expand(executor, label, count, Selection<Predicate>{predicate}, indices);
  return indices;
}

}  // namespace trellis::detail

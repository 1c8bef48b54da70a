#pragma once

#include <tracking/detail/expand.hpp>
#include <utility>

/// Output of unknown size from a search that is too costly to run twice.
namespace trellis::detail {

/// An item whose place is not known yet.
template <class T>
struct Parcel {
  T item;
  int source, rank;
  Span* opens;  ///< the span that begins with it, if any
};

/// Takes a search's output in the order of its arrival. Spans count from the first item of their source.
template <class T>
struct Poster {
  Array<Parcel<T>> parcels;
  unsigned* posted;
  int source, rank = 0, key = -1;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(const T& item, int item_key, const Array<Span>& spans) {
    Span* const opens = std::exchange(key, item_key) == item_key ? nullptr : &spans(item_key);
    if (opens != nullptr) opens->begin = rank;
    spans(key).end = rank + 1;
    const unsigned place = Kokkos::atomic_fetch_add(posted, 1U);
    if (place < parcels.size()) parcels(place) = {item, source, rank, opens};
    ++rank;
  }
};

template <class T, class Search>
struct PostAll {
  Search search;
  Array<Parcel<T>> parcels;
  unsigned* posted;
  Array<int> counts;

  KOKKOS_FUNCTION void operator()(int source) const {
    Poster<T> post{parcels, posted, source};
    search(source, post);
    counts(source) = post.rank;
    if (source == 0) counts(size_of(counts) - 1) = 0;
  }
};

template <class T>
struct Deliver {
  Array<Parcel<T>> parcels;
  Array<int> offsets;
  Array<T> output;
  int first;

  KOKKOS_FUNCTION void operator()(int index) const {
    const Parcel<T> parcel = parcels(index);
    const int offset = first + offsets(parcel.source);
    output(offset + parcel.rank) = parcel.item;
    if (parcel.opens != nullptr) *parcel.opens = {parcel.opens->begin + offset, parcel.opens->end + offset};
  }
};

/// As `expand`, for a costly search whose items all have keys: a GPU runs it once, and then sorts what it made.
template <class Space, class T, class Search>
void expand_costly(Executor<Space>& executor, const char* label, int sources, const Search& search, Array<T>& output) {
  if constexpr (on_host<Space>) {
    expand(executor, label, sources, search, output);
  } else {
    const int first = size_of(output);
    if (sources == 0) return;
    const Array<int> offsets = executor.template array<int>(sources + 1);
    Array<Parcel<T>> parcels;
    std::int64_t count = sources;
    do {
      parcels = executor.template array<Parcel<T>>(count);
      unsigned* const posted = executor.filled(1, 0U).data();
      executor.for_each(label, sources, PostAll<T, Search>{search, parcels, posted, offsets});
      count = exclusive_scan(executor.space, offsets);
    } while (count > size_of(parcels));
    executor.resize(output, first + count);
    executor.for_each("trellis::deliver", static_cast<int>(count), Deliver<T>{parcels, offsets, output, first});
  }
}

}  // namespace trellis::detail

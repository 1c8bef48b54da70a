#pragma once

#include <tracking/detail/expand.hpp>
#include <utility>

/// Output of unknown size from a search that is too costly to run twice.
namespace trellis::detail {

/// An item whose place is not known yet. A GPU moves 16 aligned bytes at a time.
template <class T>
struct alignas(16) Parcel {
  T item;
  int source, rank;
  int opens;  ///< the key whose span begins with it, or -1
};

/// Takes a search's output in the order of its arrival. The end of a span counts from the first item of its source.
template <class T>
struct Poster {
  Array<Parcel<T>> parcels;
  unsigned* posted;
  int source, rank = 0, key = -1;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(const T& item, int item_key, const Array<Span>& spans) {
    const int opens = std::exchange(key, item_key) == item_key ? -1 : key;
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

/// Neighbouring threads take the words of one item, which makes their writes one.
template <class T>
struct Deliver {
  static constexpr int words = sizeof(T) / sizeof(int);

  Array<Parcel<T>> parcels;
  Array<int> offsets;
  Array<T> output;
  Array<Span> spans;
  int first;

  KOKKOS_FUNCTION void operator()(int index) const {
    const Parcel<T>& parcel = parcels(index / words);
    const int word = index % words, offset = first + offsets(parcel.source);
    reinterpret_cast<int*>(&output(offset + parcel.rank))[word] = reinterpret_cast<const int*>(&parcel.item)[word];
    if (word == 0 && parcel.opens >= 0) spans(parcel.opens) = {offset + parcel.rank, offset + spans(parcel.opens).end};
  }
};

/// As `expand`, for a costly search whose items all have keys in `spans`: a GPU runs it once, and then sorts what it
/// made.
template <class Space, class T, class Search>
void expand_costly(Executor<Space>& executor, const char* label, int sources, const Search& search, Array<T>& output,
                   const Array<Span>& spans) {
  if constexpr (on_host<Space>) {
    expand(executor, label, sources, search, output);
  } else {
    const int first = size_of(output);
    if (sources == 0) return;
    const Array<int> offsets = executor.template array<int>(sources + 1);
    const Array<unsigned> posted = executor.template array<unsigned>(1);
    Array<Parcel<T>> parcels = executor.template array<Parcel<T>>(0);
    for (bool fits = false; !fits;) {
      const Array<Parcel<T>> room{parcels.data(), executor.room(parcels)};
      executor.fill(posted, 0U);
      executor.for_each(label, sources, PostAll<T, Search>{search, room, posted.data(), offsets});
      executor.resize(parcels, exclusive_scan(executor.space, offsets));
      fits = parcels.size() <= room.size();
    }
    const int count = size_of(parcels);
    if (count > std::numeric_limits<int>::max() / Deliver<T>::words) throw OutOfMemory{};
    executor.resize(output, std::int64_t{first} + count);
    executor.for_each("trellis::deliver", count * Deliver<T>::words,
                      Deliver<T>{parcels, offsets, output, spans, first});
  }
}

}  // namespace trellis::detail

#pragma once

#include <Kokkos_Core.hpp>
#include <cstddef>
#include <cstdint>

namespace trellis::detail {

/// A part of the View that holds the working memory. Kernels capture dozens of these; unlike even an unmanaged View it
/// is trivially copyable, which spares the compiler a quarter of its time.
template <class T>
class Array {
 public:
  Array() = default;
  KOKKOS_FUNCTION Array(T* data, std::int64_t size) : data_{data}, size_{static_cast<int>(size)} {}

  template <class Index>
  KOKKOS_FORCEINLINE_FUNCTION T& operator()(Index index) const {
#ifdef KOKKOS_ENABLE_DEBUG_BOUNDS_CHECK
    if (static_cast<std::size_t>(index) >= size()) Kokkos::abort("Trellis: an index is out of bounds");
#endif
    return data_[index];
  }
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION T* data() const { return data_; }
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION std::size_t size() const { return size_; }

 private:
  T* data_ = nullptr;
  int size_ = 0;
};

template <class T>
KOKKOS_FORCEINLINE_FUNCTION int size_of(const Array<T>& array) {
  return static_cast<int>(array.size());
}

/// Indices from `begin` up to `end`.
struct Span {
  int begin, end;

  [[nodiscard]] KOKKOS_FUNCTION int size() const { return end - begin; }
  [[nodiscard]] KOKKOS_FUNCTION bool empty() const { return end <= begin; }
  [[nodiscard]] KOKKOS_FUNCTION bool contains(int index) const { return begin <= index && index < end; }
  [[nodiscard]] KOKKOS_FUNCTION bool overlaps(Span other) const { return begin < other.end && other.begin < end; }
  KOKKOS_FUNCTION Span operator&(Span other) const {
    return {begin > other.begin ? begin : other.begin, end < other.end ? end : other.end};
  }
};

/// The first index of `span` for which `is_before` is false; it must be true for all earlier ones.
template <class IsBefore>
KOKKOS_FORCEINLINE_FUNCTION int partition_point(Span span, IsBefore is_before) {
  while (!span.empty()) {
    const int middle = span.begin + span.size() / 2;
    if (is_before(middle)) {
      span.begin = middle + 1;
    } else {
      span.end = middle;
    }
  }
  return span.begin;
}

/// The items of highest `score` among those offered, best first. Of equal ones the earlier wins.
template <class Item, int Capacity>
struct Best {
  Item items[Capacity];
  int size, limit, offered;

  Best() = default;
  KOKKOS_FUNCTION explicit Best(int most) { restart(most); }

  KOKKOS_FORCEINLINE_FUNCTION void restart(int most) {
    size = offered = 0;
    limit = most;
  }

  KOKKOS_FORCEINLINE_FUNCTION void offer(const Item& item) {
    ++offered;
    if (size == limit && !(item.score > items[size - 1].score)) return;
    int place = size < limit ? size++ : size - 1;
    for (; Capacity > 1 && place > 0 && item.score > items[place - 1].score; --place) items[place] = items[place - 1];
    items[place] = item;
  }
};

}  // namespace trellis::detail

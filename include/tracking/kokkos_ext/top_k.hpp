#pragma once

#include <tracking/simd/target.hpp>

namespace trellis::detail::inline TRELLIS_TARGET {

/// The greatest items among those offered, best first. Of equal ones the earlier wins.
template <class Item, int Capacity>
struct TopK {
  Item items[Capacity];
  int size, limit, offered;

  TopK() = default;
  KOKKOS_FUNCTION explicit TopK(int most) { restart(most); }

  KOKKOS_FORCEINLINE_FUNCTION void restart(int most) {
    size = offered = 0;
    limit = most;
  }

  KOKKOS_FORCEINLINE_FUNCTION void offer(const Item& item) {
    ++offered;
    if (size == limit && !(item > items[size - 1])) return;
    int place = size < limit ? size++ : size - 1;
    for (; Capacity > 1 && place > 0 && item > items[place - 1]; --place) items[place] = items[place - 1];
    items[place] = item;
  }
};

}  // namespace trellis::detail::inline TRELLIS_TARGET

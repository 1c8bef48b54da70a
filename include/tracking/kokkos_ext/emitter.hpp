#pragma once

#include <cstdint>
#include <tracking/simd/records.hpp>

namespace trellis::detail::inline TRELLIS_TARGET {

/// Takes a search's output. Past its `end` it only counts.
template <class T>
struct Emitter {
  T* output;
  std::int64_t next, end;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(const T& item) { when(true, item); }

  /// Takes what `write(item)` makes of an item in its place.
  template <class Write>
  KOKKOS_FORCEINLINE_FUNCTION void in_place(Write write) {
    if (next < end) write(output[next]);
    ++next;
  }

  /// Costs a CPU no branch.
  KOKKOS_FORCEINLINE_FUNCTION void when(bool wanted, const T& item) {
    if (next < end && (has_lanes<NativeSimd> || wanted)) output[next] = item;
    next += wanted ? 1 : 0;
  }

  /// Takes the lanes of a record whose bits are set.
  template <template <class> class Record, class Real>
  KOKKOS_FORCEINLINE_FUNCTION void from_lanes(const Record<Real>& items, unsigned lanes) {
    if constexpr (has_lanes<Real>) {
      prefetch_ahead<width<Real>>(output + next);
      if (next + width<Real> <= end)
        return unpack(packed(items, lanes), output + std::exchange(next, next + __builtin_popcount(lanes)));
    }
    for_each_lane<Real>(lanes, [&](int i) { (*this)(lane(items, i)); });
  }
};

}  // namespace trellis::detail::inline TRELLIS_TARGET

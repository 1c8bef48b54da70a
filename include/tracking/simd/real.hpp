#pragma once

#include <tracking/simd/scalar.hpp>
#include <tracking/simd/simd_float.hpp>
#include <utility>

/// Physics is written once, over a type `Real`: a float on a GPU, and on a CPU several floats side by side. Each of
/// these lanes holds another doublet, cell or track. Where scalar code would branch, such code selects.
namespace trellis::detail::inline TRELLIS_TARGET {

template <class Real>
inline constexpr int width = sizeof(Real) / sizeof(float);
template <class Real>
inline constexpr bool has_lanes = sizeof(Real) > sizeof(float);

/// What goes with a Real: an int and a bool for each lane.
template <class Real>
using Index = decltype(truncated(Real{}));
template <class Real>
using Mask = decltype(Real{} < Real{});
template <class Indices>
using RealOf = decltype(as_real(Indices{}));

template <class Flags>
KOKKOS_FORCEINLINE_FUNCTION bool any(Flags mask) {
  return bits(mask) != 0;
}

/// A condition that is rarely true. A compiler then keeps the usual way free of the other's spills.
KOKKOS_FORCEINLINE_FUNCTION bool seldom(bool condition) { return __builtin_expect(condition, false); }

template <class Flags, class... More>
KOKKOS_FORCEINLINE_FUNCTION Flags all_of(Flags first, More... more) {
  ((first = both(first, more)), ...);
  return first;
}

/// 1 where a mask is set, and otherwise 0.
template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Index<Real> one_if(Mask<Real> mask) {
  return select(mask, Index<Real>{1}, Index<Real>{0});
}

/// Calls `visit(0)` to `visit(Count - 1)`, with no loop for the compiler to keep.
template <int Count, class Visit>
KOKKOS_FORCEINLINE_FUNCTION void unrolled(const Visit& visit) {
  if constexpr (Count > 0) {
    unrolled<Count - 1>(visit);
    visit(Count - 1);
  }
}

/// The Real, Index or Mask whose lanes are the floats, ints or bools that `value_of(lane)` gives.
template <class Real, class ValueOf>
KOKKOS_FORCEINLINE_FUNCTION auto generate(ValueOf value_of) {
  if constexpr (width<Real> == 1) {
    return value_of(0);
  } else {
    return [&]<int... Lane>(std::integer_sequence<int, Lane...>) TRELLIS_INLINE {
      using Value = decltype(value_of(0));
      using Integers = decltype(Index<Real>::values);
      if constexpr (std::is_same_v<Value, float>) return Real{decltype(Real::values){value_of(Lane)...}};
      if constexpr (std::is_same_v<Value, int>) return Index<Real>{Integers{value_of(Lane)...}};
      if constexpr (std::is_same_v<Value, bool>) return Mask<Real>::of(((unsigned{value_of(Lane)} << Lane) | ...));
    }
    (std::make_integer_sequence<int, width<Real>>{});
  }
}

template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Index<Real> lane_numbers() {
  return generate<Real>([](int i) { return i; });
}

template <class Real>
KOKKOS_FORCEINLINE_FUNCTION float sum_of(const Real& terms) {
  Real sums = terms;
  if constexpr (has_lanes<Real>) {
    for (int half = width<Real> / 2; half > 0; half /= 2) sums += permuted(sums, lane_numbers<Real>() + half);
  }
  return lane(sums, 0);
}

/// The indices from `begin`. Lanes at or beyond `end` repeat the last, so that they hold sound numbers.
template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Index<Real> consecutive(int begin, int end) {
  return min(lane_numbers<Real>() + begin, Index<Real>{end - 1});
}

template <class Real>
inline constexpr unsigned all_lanes = (1U << width<Real>)-1;

/// The bits of the first `count` lanes.
template <class Real>
KOKKOS_FORCEINLINE_FUNCTION unsigned first_lanes(int count) {
  return (1U << min(count, int{width<Real>})) - 1;
}

KOKKOS_FORCEINLINE_FUNCTION bool has_lane(unsigned lanes, int index) { return (lanes >> index & 1U) != 0; }

/// The reverse of `bits`.
template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Mask<Real> mask_of_lanes(unsigned lanes) {
  if constexpr (has_lanes<Real>) {
    return Mask<Real>::of(lanes);
  } else {
    return lanes != 0;
  }
}

/// Calls `visit(lane)` for each set bit.
template <class Real, class Visit>
KOKKOS_FORCEINLINE_FUNCTION void for_each_lane(unsigned lanes, Visit visit) {
  if constexpr (width<Real> == 1) {
    if (lanes != 0) visit(0);
  } else {
    for (; lanes != 0; lanes &= lanes - 1) visit(__builtin_ctz(lanes));
  }
}

}  // namespace trellis::detail::inline TRELLIS_TARGET

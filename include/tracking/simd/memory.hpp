#pragma once

#include <Kokkos_Core.hpp>
#include <tracking/simd/real.hpp>

/// Moves numbers between memory and lanes.
namespace trellis::detail::inline TRELLIS_TARGET {

/// The elements that must follow a View whose last values are read or written in whole lanes or cache lines.
inline constexpr int view_padding = 16;

/// A Real or an Index from as many consecutive numbers. A GPU's memcpy would go byte by byte.
template <class Value, class Number>
KOKKOS_FORCEINLINE_FUNCTION Value load(const Number* from) {
  if constexpr (std::is_same_v<Value, Number>) {
    return *from;
  } else {
    Value value;
    memcpy(static_cast<void*>(&value), from, sizeof value);
    return value;
  }
}

template <class Value, class Number>
KOKKOS_FORCEINLINE_FUNCTION void store(const Value& value, Number* to) {
  if constexpr (std::is_same_v<Value, Number>) {
    *to = value;
  } else {
    memcpy(static_cast<void*>(to), static_cast<const void*>(&value), sizeof value);
  }
}

/// An Index from as many consecutive bytes.
template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Index<Real> load_bytes(const std::uint8_t* from) {
#ifdef TRELLIS_VECTOR_LANES
  if constexpr (has_lanes<Real>) return instructions::load_bytes(from);
#endif
  return *from;
}

/// The reverse.
template <class Indices>
KOKKOS_FORCEINLINE_FUNCTION void store_bytes(const Indices& values, std::uint8_t* to) {
#ifdef TRELLIS_VECTOR_LANES
  if constexpr (has_lanes<RealOf<Indices>>) {
    using Bytes = std::uint8_t __attribute__((vector_size(native_width)));
    return store(__builtin_convertvector(values.values, Bytes), to);
  }
#endif
  *to = lane(values, 0);
}

/// The address of an element of a padded View, which may be the first element of the padding.
template <class... Properties>
KOKKOS_FORCEINLINE_FUNCTION auto* padded_element(const Kokkos::View<Properties...>& view, int index) {
#ifdef KOKKOS_ENABLE_DEBUG_BOUNDS_CHECK
  if (index < 0 || index > view.extent_int(0)) Kokkos::abort("Trellis: an index is out of bounds");
#endif
  return view.data() + index;
}

/// The same as `gather` for consecutive indices in a padded View. Lanes that repeat the last index read on instead.
template <class Indices, class... Properties>
KOKKOS_FORCEINLINE_FUNCTION auto load_from(const Kokkos::View<Properties...>& numbers, const Indices& indices) {
  using Number = typename Kokkos::View<Properties...>::non_const_value_type;
  return load<std::conditional_t<std::is_same_v<Number, float>, RealOf<Indices>, Indices>>(&numbers(lane(indices, 0)));
}

/// As `store`, for indices that are about to be read one by one.
template <class Indices>
KOKKOS_FORCEINLINE_FUNCTION void store_for_lanes(const Indices& indices, int* to) {
#ifdef TRELLIS_VECTOR_LANES
  if constexpr (has_lanes<RealOf<Indices>>) return instructions::store_for_lanes(recast(indices).values, to);
#endif
  store(indices, to);
}

/// Indices for reading lane by lane. A CPU takes them from memory much faster than from a vector register.
template <class Indices>
struct EachIndex {
  alignas(Indices) int values[width<RealOf<Indices>>];

  KOKKOS_FORCEINLINE_FUNCTION explicit EachIndex(const Indices& indices) {
    store_for_lanes(indices, values);
#ifdef TRELLIS_VECTOR_LANES
    if constexpr (has_lanes<RealOf<Indices>>) asm("" : "+m"(values));
#endif
  }
};

/// The numbers at some indices.
template <class Number, class Indices>
KOKKOS_FORCEINLINE_FUNCTION auto gather(const Number* numbers, const Indices& indices) {
  const EachIndex each{indices};
  return generate<RealOf<Indices>>([&](int i) TRELLIS_INLINE { return +numbers[each.values[i]]; });
}

template <class Indices, class... Properties>
KOKKOS_FORCEINLINE_FUNCTION auto gather(const Kokkos::View<Properties...>& numbers, const EachIndex<Indices>& each) {
  return generate<RealOf<Indices>>([&](int i) TRELLIS_INLINE { return +numbers(each.values[i]); });
}

template <class Indices, class... Properties>
KOKKOS_FORCEINLINE_FUNCTION auto gather(const Kokkos::View<Properties...>& numbers, const Indices& indices) {
  return gather(numbers, EachIndex{indices});
}

/// The same for the `consecutive` indices up to an end, which is quick unless they reach it.
template <class Indices, class... Properties>
KOKKOS_FORCEINLINE_FUNCTION auto load_up_to(const Kokkos::View<Properties...>& numbers, const Indices& indices,
                                            int end) {
  return lane(indices, 0) + width<RealOf<Indices>> <= end ? load_from(numbers, indices) : gather(numbers, indices);
}

}  // namespace trellis::detail::inline TRELLIS_TARGET

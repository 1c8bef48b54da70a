#pragma once

#include <Kokkos_Core.hpp>
#include <concepts>
#include <ranges>
#include <tracking/hit.hpp>

namespace trellis {

/// Specialise this to pass hits of your own type: `static KOKKOS_FUNCTION Hit get(const T&)`.
template <class T>
struct HitAccess;

/// A Hit is read as it is.
template <>
struct HitAccess<Hit> {
  static KOKKOS_FUNCTION const Hit& get(const Hit& hit) { return hit; }
};

/// A CompactHit is unpacked as it is read.
template <>
struct HitAccess<CompactHit> {
  static KOKKOS_FUNCTION Hit get(const CompactHit& hit) {
    return {.id = hit.id,
            .frame = hit.frame_and_layer / CompactHit::layers,
            .layer = static_cast<std::int32_t>(hit.frame_and_layer % CompactHit::layers),
            .x = hit.x,
            .y = hit.y,
            .z = hit.z,
            .alpha = hit.alpha};
  }
};

/// A type that can be copied byte by byte, and has a HitAccess.
template <class T>
concept HitType = std::is_trivially_copyable_v<T> && requires(const T& hit) {
  { HitAccess<T>::get(hit) } -> std::convertible_to<Hit>;
};

/// A Kokkos View of hits.
template <class T>
concept HitView = Kokkos::is_view<T>::value && HitType<typename T::non_const_value_type>;

/// A contiguous range of hits in host memory.
template <class T>
concept HitRange =
    !Kokkos::is_view<T>::value && std::ranges::contiguous_range<T> && HitType<std::ranges::range_value_t<T>>;

/// A one-dimensional View in any memory space, or a contiguous range on the host, such as a std::vector. The remark
/// stands on the one line that every compiler shows when this fails.
template <class T>
concept HitSource = HitView<T> || HitRange<T>;  // for hits of your own type, specialise trellis::HitAccess

}  // namespace trellis

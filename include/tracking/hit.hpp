#pragma once

#include <Kokkos_Core.hpp>
#include <concepts>
#include <cstdint>
#include <ranges>

namespace trellis {

/// A measured point on a sensor plane.
struct Hit {
  std::uint64_t id = 0;    ///< the caller's; only ever copied into the result
  std::int64_t frame = 0;  ///< readout frame, counted per layer
  std::int32_t layer = 0;
  float x = 0, y = 0, z = 0;
  /// On a barrel, the azimuth of the sensor's normal: u is across z and v along it.
  /// On a disk, the azimuth of u: with 0, u is x and v is y.
  float alpha = 0;
  float stereo = 0;  ///< on a barrel, the angle by which u and v are turned about the normal
  /// The hit's own errors; 0 takes the layer's. For a strip, sigma_v is its length over sqrt(12).
  float sigma_u = 0, sigma_v = 0;
};

/// Specialise this to pass hits of your own type: `static KOKKOS_FUNCTION Hit get(const T&)`.
template <class T>
struct HitAccess;

template <>
struct HitAccess<Hit> {
  static KOKKOS_FUNCTION const Hit& get(const Hit& hit) { return hit; }
};

template <class T>
concept HitType = std::is_trivially_copyable_v<T> && requires(const T& hit) {
  { HitAccess<T>::get(hit) } -> std::convertible_to<Hit>;
};

template <class T>
concept HitView = Kokkos::is_view<T>::value && HitType<typename T::non_const_value_type>;

template <class T>
concept HitRange =
    !Kokkos::is_view<T>::value && std::ranges::contiguous_range<T> && HitType<std::ranges::range_value_t<T>>;

/// A one-dimensional View in any memory space, or a contiguous range on the host, such as a std::vector.
template <class T>
concept HitSource = HitView<T> || HitRange<T>;

}  // namespace trellis

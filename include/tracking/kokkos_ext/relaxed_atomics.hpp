#pragma once

#include <Kokkos_Core.hpp>
#include <tracking/simd/target.hpp>
#include <type_traits>

/// For flags that several threads set to the same value. Kokkos::atomic_load and atomic_store are compare-and-swap
/// loops, and take a lock for a byte on a GPU; these are plain moves. On a GPU, volatile means a relaxed atomic.
namespace trellis::detail::inline TRELLIS_TARGET {

template <class T>
KOKKOS_FORCEINLINE_FUNCTION T load_relaxed(const T& shared) {
#if defined(__CUDA_ARCH__) || defined(__HIP_DEVICE_COMPILE__)
  return static_cast<const volatile T&>(shared);
#else
  T value;
  __atomic_load(&shared, &value, __ATOMIC_RELAXED);
  return value;
#endif
}

template <class T>
KOKKOS_FORCEINLINE_FUNCTION void store_relaxed(T& shared, std::type_identity_t<T> value) {
#if defined(__CUDA_ARCH__) || defined(__HIP_DEVICE_COMPILE__)
  static_cast<volatile T&>(shared) = value;
#else
  __atomic_store(&shared, &value, __ATOMIC_RELAXED);
#endif
}

/// Makes `shared` at least `value`; neither is negative. Such floats have the order of their bits, for whose maximum a
/// GPU needs no loop.
KOKKOS_FORCEINLINE_FUNCTION void raise_positive(float& shared, float value) {
#if defined(__CUDA_ARCH__) || defined(__HIP_DEVICE_COMPILE__)
  Kokkos::atomic_fetch_max(reinterpret_cast<int*>(&shared), __builtin_bit_cast(int, value));
#else
  Kokkos::atomic_fetch_max(&shared, value);
#endif
}

}  // namespace trellis::detail::inline TRELLIS_TARGET

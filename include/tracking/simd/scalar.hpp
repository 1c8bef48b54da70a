#pragma once

#include <cmath>
#include <cstdint>
#include <cstring>
#include <tracking/simd/target.hpp>
#include <type_traits>

#if defined(TRELLIS_VECTOR_LANES) && defined(__SSE2__)
#include <immintrin.h>
#endif

/// The operations of simd_float.hpp for a single lane: a float, an int and a bool.
namespace trellis::detail::inline TRELLIS_TARGET {

template <class Value>
KOKKOS_FORCEINLINE_FUNCTION Value select(bool mask, const Value& yes, const std::type_identity_t<Value>& no) {
  return mask ? yes : no;
}
KOKKOS_FORCEINLINE_FUNCTION float min(float a, float b) { return a < b ? a : b; }
KOKKOS_FORCEINLINE_FUNCTION float max(float a, float b) { return a > b ? a : b; }
KOKKOS_FORCEINLINE_FUNCTION int min(int a, int b) { return a < b ? a : b; }
KOKKOS_FORCEINLINE_FUNCTION int max(int a, int b) { return a > b ? a : b; }
KOKKOS_FORCEINLINE_FUNCTION float abs(float x) { return ::fabsf(x); }
KOKKOS_FORCEINLINE_FUNCTION bool both(bool a, bool b) { return a && b; }
KOKKOS_FORCEINLINE_FUNCTION bool either(bool a, bool b) { return a || b; }
/// A bit for each lane of a mask.
KOKKOS_FORCEINLINE_FUNCTION unsigned bits(bool mask) { return mask ? 1U : 0U; }
KOKKOS_FORCEINLINE_FUNCTION int truncated(float x) { return static_cast<int>(x); }
KOKKOS_FORCEINLINE_FUNCTION float as_real(int index) { return static_cast<float>(index); }
template <class Value>
KOKKOS_FORCEINLINE_FUNCTION const Value& lane(const Value& value, int /*index*/) {
  return value;
}
template <class Value>
KOKKOS_FORCEINLINE_FUNCTION const Value& permuted(const Value& value, int /*from*/) {
  return value;
}

KOKKOS_FORCEINLINE_FUNCTION int packed(int value, unsigned /*lanes*/) { return value; }

KOKKOS_FORCEINLINE_FUNCTION float sqrt(float x) {
#if defined(TRELLIS_VECTOR_LANES) && defined(__SSE2__)
  return _mm_cvtss_f32(_mm_sqrt_ss(_mm_set1_ps(x)));  // without the library call that sets errno
#else
  return ::sqrtf(x);
#endif
}

/// For a division by x, or its root, that may be off by 1e-4, as a margin or a variance may. Some CPUs are then
/// quicker.
KOKKOS_FORCEINLINE_FUNCTION float rough(float x) { return x; }

/// Starts to bring something into a CPU's cache.
KOKKOS_FORCEINLINE_FUNCTION void prefetch([[maybe_unused]] const void* address) {
#ifdef TRELLIS_VECTOR_LANES
  __builtin_prefetch(address);
  asm volatile("");  // GCC would take a function that only prefetches for one without effect, and drop its calls
#endif
}

/// A GPU mostly has other threads to run meanwhile, so it gains only in a kernel that has few.
KOKKOS_FORCEINLINE_FUNCTION void prefetch_on_gpu([[maybe_unused]] const void* address) {
#ifdef __CUDA_ARCH__
  asm volatile("prefetch.global.L1 [%0];" ::"l"(address));
#endif
}

/// As `prefetch`, for an object that may straddle two cache lines.
template <class T>
KOKKOS_FORCEINLINE_FUNCTION void prefetch_whole(const T& object) {
  prefetch(&object);
  prefetch(reinterpret_cast<const char*>(&object + 1) - 1);
}

/// Starts to fetch what lies some bytes behind an address. That may be past an array's end, where no pointer may be
/// formed by a sum.
KOKKOS_FORCEINLINE_FUNCTION void prefetch_behind(const void* address, std::size_t bytes) {
  const std::uintptr_t behind = reinterpret_cast<std::uintptr_t>(address) + bytes;
  prefetch(reinterpret_cast<const void*>(behind));  // NOLINT(performance-no-int-to-ptr)
}

/// For a loop that takes `Count` consecutive items at a time: starts to fetch those that it will take a little later.
/// A CPU's own guess begins anew on each page of memory.
template <int Count = 1, class T>
KOKKOS_FORCEINLINE_FUNCTION void prefetch_ahead(const T* items) {
  constexpr std::size_t distance = 2048, cache_line = 64;  // bytes
  for (std::size_t offset = 0; offset < Count * sizeof(T); offset += cache_line)
    prefetch_behind(items, distance + offset);
}

/// The same for a loop that reads only the first cache line of each of its large items.
template <class T>
KOKKOS_FORCEINLINE_FUNCTION void prefetch_head_ahead(const T* item) {
  constexpr std::size_t items = 16;
  prefetch_behind(item, items * sizeof(T));
}

inline constexpr std::int32_t bits_of_two_thirds = 0x3f2aaaab;  ///< as a float
inline constexpr int mantissa_bits = 23;                        ///< of a float

/// Splits a positive x into mantissa * 2^exponent, with the mantissa in [2/3, 4/3).
KOKKOS_FORCEINLINE_FUNCTION float split_exponent(float x, float& exponent) {
  std::int32_t pattern = 0;
  memcpy(&pattern, &x, sizeof x);
  const std::int32_t power = (pattern - bits_of_two_thirds) >> mantissa_bits;
  pattern -= power * (1 << mantissa_bits);
  memcpy(&x, &pattern, sizeof x);
  exponent = static_cast<float>(power);
  return x;
}

}  // namespace trellis::detail::inline TRELLIS_TARGET

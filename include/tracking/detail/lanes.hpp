#pragma once

#include <Eigen/Core>
#include <Kokkos_Core.hpp>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <type_traits>

#if defined(__GNUC__) && !defined(__CUDACC__) && !defined(__HIPCC__) && !defined(SYCL_LANGUAGE_VERSION)
#define TRELLIS_VECTOR_LANES
#if defined(__SSE2__)
#include <immintrin.h>
#endif
#endif

/// For code that is large or seldom run, which would cost its callers registers and compile time.
#define TRELLIS_OUT_OF_LINE __attribute__((noinline)) KOKKOS_FUNCTION

/// For the body of a kernel that most indices leave at once: on a CPU the test before it then stays in a tight loop.
#ifdef TRELLIS_VECTOR_LANES
#define TRELLIS_SELDOM_REACHED __attribute__((noinline, flatten))
#else
#define TRELLIS_SELDOM_REACHED KOKKOS_FUNCTION
#endif

/// Physics is written once, over a type `Real`: a float on a GPU, several floats side by side on a CPU.
/// This is the only header with code for particular processors; the float overloads are its portable twin.
namespace trellis::detail {

template <class Real>
inline constexpr int width = sizeof(Real) / sizeof(float);
inline constexpr int widest = 8;  ///< arrays that are read in lanes have this much padding

KOKKOS_FORCEINLINE_FUNCTION float select(bool mask, float yes, float no) { return mask ? yes : no; }
KOKKOS_FORCEINLINE_FUNCTION float min(float a, float b) { return a < b ? a : b; }
KOKKOS_FORCEINLINE_FUNCTION float max(float a, float b) { return a > b ? a : b; }
KOKKOS_FORCEINLINE_FUNCTION int min(int a, int b) { return a < b ? a : b; }
KOKKOS_FORCEINLINE_FUNCTION int max(int a, int b) { return a > b ? a : b; }
KOKKOS_FORCEINLINE_FUNCTION float abs(float x) { return ::fabsf(x); }
KOKKOS_FORCEINLINE_FUNCTION bool both(bool a, bool b) { return a && b; }
KOKKOS_FORCEINLINE_FUNCTION unsigned bits(bool mask) { return mask ? 1U : 0U; }
KOKKOS_FORCEINLINE_FUNCTION float lane(float x, int /*index*/) { return x; }
KOKKOS_FORCEINLINE_FUNCTION void set_lane(float& x, int /*index*/, float value) { x = value; }

KOKKOS_FORCEINLINE_FUNCTION float sqrt(float x) {
#if defined(TRELLIS_VECTOR_LANES) && defined(__SSE2__)
  return _mm_cvtss_f32(_mm_sqrt_ss(_mm_set1_ps(x)));  // without the library call that sets errno
#else
  return ::sqrtf(x);
#endif
}

/// Splits a positive x into mantissa * 2^exponent, with the mantissa in [2/3, 4/3).
KOKKOS_FORCEINLINE_FUNCTION float split_exponent(float x, float& exponent) {
  std::int32_t pattern = 0;
  memcpy(&pattern, &x, sizeof x);
  const std::int32_t power = (pattern - 0x3f2aaaab) >> 23;  // the bits of 2/3, and of a mantissa
  pattern -= power * (1 << 23);
  memcpy(&x, &pattern, sizeof x);
  exponent = static_cast<float>(power);
  return x;
}

template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Real load(const float* from) {
  Real value;
  memcpy(static_cast<void*>(&value), from, sizeof value);
  return value;
}

template <class Real>
KOKKOS_FORCEINLINE_FUNCTION unsigned first_lanes(unsigned mask, int count) {
  return mask & ((1U << min(count, int{width<Real>})) - 1);
}

/// Calls `visit(lane)` for the set bits of a mask among the first `count` lanes.
template <class Real, class Visit>
KOKKOS_FORCEINLINE_FUNCTION void for_each_lane(unsigned mask, [[maybe_unused]] int count, Visit visit) {
  if constexpr (width<Real> == 1) {
    if (mask != 0) visit(0);
  } else {
    for (mask = first_lanes<Real>(mask, count); mask != 0; mask &= mask - 1) visit(__builtin_ctz(mask));
  }
}

#ifdef TRELLIS_VECTOR_LANES

#ifdef __AVX__
inline constexpr int vector_bytes = 32;
#else
inline constexpr int vector_bytes = 16;
#endif
using FloatVector = float __attribute__((vector_size(vector_bytes)));
using IntVector = std::int32_t __attribute__((vector_size(vector_bytes)));

struct LaneMask {
  IntVector values;
};

struct Lanes {
  FloatVector values;

  Lanes() = default;
  Lanes(FloatVector vector) : values{vector} {}
  Lanes(float value) : values{value - FloatVector{}} {}

  friend Lanes operator-(Lanes a) { return -a.values; }
  friend Lanes operator+(Lanes a, Lanes b) { return a.values + b.values; }
  friend Lanes operator-(Lanes a, Lanes b) { return a.values - b.values; }
  friend Lanes operator*(Lanes a, Lanes b) { return a.values * b.values; }
  friend Lanes operator/(Lanes a, Lanes b) { return a.values / b.values; }
  friend LaneMask operator<(Lanes a, Lanes b) { return {a.values < b.values}; }
  friend LaneMask operator>(Lanes a, Lanes b) { return {a.values > b.values}; }
  Lanes& operator+=(Lanes other) { return *this = *this + other; }
  Lanes& operator-=(Lanes other) { return *this = *this - other; }
  Lanes& operator*=(Lanes other) { return *this = *this * other; }
};

inline Lanes select(LaneMask mask, Lanes yes, Lanes no) { return mask.values ? yes.values : no.values; }
inline Lanes min(Lanes a, Lanes b) { return a.values < b.values ? a.values : b.values; }
inline Lanes max(Lanes a, Lanes b) { return a.values > b.values ? a.values : b.values; }
inline Lanes abs(Lanes x) { return max(x, -x); }
inline LaneMask both(LaneMask a, LaneMask b) { return {a.values & b.values}; }
inline float lane(const Lanes& x, int index) { return x.values[index]; }
inline void set_lane(Lanes& x, int index, float value) { x.values[index] = value; }

inline Lanes sqrt(Lanes x) {
#if defined(__AVX__)
  return {_mm256_sqrt_ps(x.values)};
#elif defined(__SSE2__)
  return {_mm_sqrt_ps(x.values)};
#else
  for (int i = 0; i < width<Lanes>; ++i) x.values[i] = sqrt(x.values[i]);
  return x;
#endif
}

inline unsigned bits(LaneMask mask) {
#if defined(__AVX__)
  return _mm256_movemask_ps(reinterpret_cast<FloatVector>(mask.values));
#elif defined(__SSE2__)
  return _mm_movemask_ps(reinterpret_cast<FloatVector>(mask.values));
#else
  unsigned set = 0;
  for (int i = 0; i < width<Lanes>; ++i) set |= (mask.values[i] & 1U) << i;
  return set;
#endif
}

inline Lanes split_exponent(Lanes x, Lanes& exponent) {
  const auto pattern = reinterpret_cast<IntVector>(x.values);
  const IntVector power = (pattern - 0x3f2aaaab) >> 23;
  exponent = __builtin_convertvector(power, FloatVector);
  return reinterpret_cast<FloatVector>(pattern - power * (1 << 23));
}

/// The widest Real of this build.
using Wide = Lanes;
#else
using Wide = float;
#endif

}  // namespace trellis::detail

#ifdef TRELLIS_VECTOR_LANES
template <>
struct Eigen::NumTraits<trellis::detail::Lanes> : Eigen::NumTraits<float> {
  using Real = trellis::detail::Lanes;
  using NonInteger = Real;
  using Nested = Real;
  using Literal = Real;
};
#endif

#pragma once

#include <Eigen/Core>
#include <array>
#include <cstdint>
#include <tracking/simd/scalar.hpp>

/// Floats, ints and bools side by side in a CPU's vector registers. Kokkos 3.4 has no SIMD types, so these rest on the
/// vector extension of GCC and Clang. Each intrinsic has a portable alternative beside it.
namespace trellis::detail::inline TRELLIS_TARGET {

#ifdef TRELLIS_VECTOR_LANES

#ifdef __AVX__
inline constexpr int vector_bytes = 32;
#else
inline constexpr int vector_bytes = 16;
#endif
inline constexpr int native_width = vector_bytes / sizeof(float);
using FloatVector = float __attribute__((vector_size(vector_bytes)));
using IntVector = std::int32_t __attribute__((vector_size(vector_bytes)));

struct SimdMask {
  IntVector values;

  friend SimdMask operator!(SimdMask mask) { return {~mask.values}; }
};

struct SimdInt {
  IntVector values;

  SimdInt() = default;
  SimdInt(IntVector vector) : values{vector} {}
  SimdInt(int value) : values{value - IntVector{}} {}

  friend SimdInt operator+(SimdInt a, SimdInt b) { return a.values + b.values; }
  friend SimdInt operator-(SimdInt a, SimdInt b) { return a.values - b.values; }
  friend SimdInt operator*(SimdInt a, SimdInt b) { return a.values * b.values; }
  friend SimdMask operator<(SimdInt a, SimdInt b) { return {a.values < b.values}; }
  friend SimdMask operator>=(SimdInt a, SimdInt b) { return {a.values >= b.values}; }
  friend SimdMask operator==(SimdInt a, SimdInt b) { return {a.values == b.values}; }
};

struct SimdFloat {
  FloatVector values;

  SimdFloat() = default;
  SimdFloat(FloatVector vector) : values{vector} {}
  SimdFloat(float value) : values{value - FloatVector{}} {}

  friend SimdFloat operator-(SimdFloat a) { return -a.values; }
  friend SimdFloat operator+(SimdFloat a, SimdFloat b) { return a.values + b.values; }
  friend SimdFloat operator-(SimdFloat a, SimdFloat b) { return a.values - b.values; }
  friend SimdFloat operator*(SimdFloat a, SimdFloat b) { return a.values * b.values; }
  friend SimdFloat operator/(SimdFloat a, SimdFloat b) { return a.values / b.values; }
  friend SimdMask operator<(SimdFloat a, SimdFloat b) { return {a.values < b.values}; }
  friend SimdMask operator>(SimdFloat a, SimdFloat b) { return {a.values > b.values}; }
  SimdFloat& operator+=(SimdFloat other) { return *this = *this + other; }
  SimdFloat& operator-=(SimdFloat other) { return *this = *this - other; }
  SimdFloat& operator*=(SimdFloat other) { return *this = *this * other; }
};

inline SimdFloat select(SimdMask mask, SimdFloat yes, SimdFloat no) { return mask.values ? yes.values : no.values; }
inline SimdFloat min(SimdFloat a, SimdFloat b) { return a.values < b.values ? a.values : b.values; }
inline SimdFloat max(SimdFloat a, SimdFloat b) { return a.values > b.values ? a.values : b.values; }
inline SimdFloat abs(SimdFloat x) {
  return reinterpret_cast<FloatVector>(reinterpret_cast<IntVector>(x.values) & INT32_MAX);
}
inline SimdInt select(SimdMask mask, SimdInt yes, SimdInt no) { return mask.values ? yes.values : no.values; }
inline SimdInt min(SimdInt a, SimdInt b) { return a.values < b.values ? a.values : b.values; }
inline SimdInt max(SimdInt a, SimdInt b) { return a.values > b.values ? a.values : b.values; }
inline SimdInt truncated(SimdFloat x) { return __builtin_convertvector(x.values, IntVector); }
inline SimdFloat as_real(SimdInt index) { return __builtin_convertvector(index.values, FloatVector); }
inline SimdMask both(SimdMask a, SimdMask b) { return {a.values & b.values}; }
inline SimdMask either(SimdMask a, SimdMask b) { return {a.values | b.values}; }
inline float lane(const SimdFloat& x, int index) { return x.values[index]; }
inline int lane(const SimdInt& x, int index) { return x.values[index]; }
inline bool lane(const SimdMask& x, int index) { return x.values[index] != 0; }

inline SimdFloat sqrt(SimdFloat x) {
#if defined(__AVX__)
  return {_mm256_sqrt_ps(x.values)};
#elif defined(__SSE2__)
  return {_mm_sqrt_ps(x.values)};
#else
  for (int i = 0; i < native_width; ++i) x.values[i] = sqrt(x.values[i]);
  return x;
#endif
}

inline unsigned bits(SimdMask mask) {
#if defined(__AVX__)
  return _mm256_movemask_ps(reinterpret_cast<FloatVector>(mask.values));
#elif defined(__SSE2__)
  return _mm_movemask_ps(reinterpret_cast<FloatVector>(mask.values));
#else
  unsigned set = 0;
  for (int i = 0; i < native_width; ++i) set |= (mask.values[i] & 1U) << i;
  return set;
#endif
}

inline SimdFloat split_exponent(SimdFloat x, SimdFloat& exponent) {
  const auto pattern = reinterpret_cast<IntVector>(x.values);
  const IntVector power = (pattern - bits_of_two_thirds) >> mantissa_bits;
  exponent = __builtin_convertvector(power, FloatVector);
  return reinterpret_cast<FloatVector>(pattern - power * (1 << mantissa_bits));
}

/// Lane i of the result is lane `from[i]` of x.
inline SimdFloat permuted(SimdFloat x, SimdInt from) {
#if defined(__AVX2__)
  return {_mm256_permutevar8x32_ps(x.values, reinterpret_cast<__m256i>(from.values))};
#else
  FloatVector moved{};
  for (int i = 0; i < native_width; ++i) moved[i] = x.values[from.values[i]];
  return moved;
#endif
}

/// The lanes that a mask selects, moved to the front.
inline SimdInt packed(SimdInt x, unsigned mask) {
  static constexpr auto sources = [] {
    std::array<std::array<std::int32_t, native_width>, 1U << native_width> table{};
    for (unsigned set = 0; set < table.size(); ++set) {
      for (int i = 0, place = 0; i < native_width; ++i) {
        if (((set >> i) & 1U) != 0) table[set][place++] = i;
      }
    }
    return table;
  }();
  const SimdFloat moved =
      permuted(reinterpret_cast<FloatVector>(x.values), __builtin_bit_cast(IntVector, sources[mask]));
  return reinterpret_cast<IntVector>(moved.values);
}

/// The widest Real of this build.
using NativeSimd = SimdFloat;
#else
using NativeSimd = float;
#endif

}  // namespace trellis::detail::inline TRELLIS_TARGET

#ifdef TRELLIS_VECTOR_LANES
template <>
struct Eigen::NumTraits<trellis::detail::SimdFloat> : Eigen::NumTraits<float> {
  using Real = trellis::detail::SimdFloat;
  using NonInteger = Real;
  using Nested = Real;
  using Literal = Real;
};
#endif

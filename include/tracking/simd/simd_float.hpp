#pragma once

#include <Eigen/Core>
#include <cstdint>
#include <tracking/simd/few_lanes.hpp>
#include <tracking/simd/sixteen_lanes.hpp>

/// Floats, ints and bools side by side in a CPU's vector registers. Kokkos 3.4 has no SIMD types, so these rest on the
/// vector extension of GCC and Clang.
namespace trellis::detail::inline TRELLIS_TARGET {

#ifdef TRELLIS_VECTOR_LANES

using instructions::FloatVector;
using instructions::IntVector;

inline constexpr int native_width = sizeof(FloatVector) / sizeof(float);

struct SimdMask {
  instructions::MaskVector values;

  static SimdMask of(unsigned lanes) { return {instructions::mask_of(lanes)}; }
  friend SimdMask operator!(SimdMask mask) { return {instructions::opposite(mask.values)}; }
};

// GCC copies a large record of trivial members with a call of memcpy, across which no vector stays in a register. With
// copy operations of their own, the two types below are copied one by one.
// NOLINTBEGIN(modernize-use-equals-default)
struct SimdInt {
  IntVector values;

  SimdInt() = default;
  [[gnu::always_inline]] SimdInt(const SimdInt& other) : values{other.values} {}
  [[gnu::always_inline]] SimdInt& operator=(const SimdInt& other) {
    values = other.values;
    return *this;
  }
  SimdInt(IntVector vector) : values{vector} {}
  SimdInt(int value) : values{value - IntVector{}} {}

  friend SimdInt operator+(SimdInt a, SimdInt b) { return a.values + b.values; }
  friend SimdInt operator-(SimdInt a, SimdInt b) { return a.values - b.values; }
  friend SimdInt operator*(SimdInt a, SimdInt b) { return a.values * b.values; }
  friend SimdInt operator&(SimdInt a, SimdInt b) { return a.values & b.values; }
  friend SimdInt operator|(SimdInt a, SimdInt b) { return a.values | b.values; }
  friend SimdInt operator<<(SimdInt a, SimdInt b) { return a.values << b.values; }
  friend SimdInt operator>>(SimdInt a, SimdInt b) { return a.values >> b.values; }
  friend SimdMask operator<(SimdInt a, SimdInt b) { return {instructions::less(a.values, b.values)}; }
  friend SimdMask operator>(SimdInt a, SimdInt b) { return b < a; }
  friend SimdMask operator>=(SimdInt a, SimdInt b) { return !(a < b); }
  friend SimdMask operator==(SimdInt a, SimdInt b) { return {instructions::equal(a.values, b.values)}; }
};

struct SimdFloat {
  FloatVector values;

  SimdFloat() = default;
  [[gnu::always_inline]] SimdFloat(const SimdFloat& other) : values{other.values} {}
  [[gnu::always_inline]] SimdFloat& operator=(const SimdFloat& other) {
    values = other.values;
    return *this;
  }
  SimdFloat(FloatVector vector) : values{vector} {}
  SimdFloat(float value) : values{value - FloatVector{}} {}

  friend SimdFloat operator-(SimdFloat a) { return -a.values; }
  friend SimdFloat operator+(SimdFloat a, SimdFloat b) { return a.values + b.values; }
  friend SimdFloat operator-(SimdFloat a, SimdFloat b) { return a.values - b.values; }
  friend SimdFloat operator*(SimdFloat a, SimdFloat b) { return a.values * b.values; }
  friend SimdFloat operator/(SimdFloat a, SimdFloat b) { return a.values / b.values; }
  friend SimdMask operator<(SimdFloat a, SimdFloat b) { return {instructions::less(a.values, b.values)}; }
  friend SimdMask operator>(SimdFloat a, SimdFloat b) { return b < a; }
  SimdFloat& operator+=(SimdFloat other) { return *this = *this + other; }
  SimdFloat& operator-=(SimdFloat other) { return *this = *this - other; }
  SimdFloat& operator*=(SimdFloat other) { return *this = *this * other; }
};
// NOLINTEND(modernize-use-equals-default)

/// The same bits, as the other kind of number. Instructions that only move lanes serve both.
inline SimdFloat recast(SimdInt x) { return reinterpret_cast<FloatVector>(x.values); }
inline SimdInt recast(SimdFloat x) { return reinterpret_cast<IntVector>(x.values); }

inline SimdFloat select(SimdMask mask, SimdFloat yes, SimdFloat no) {
  return instructions::select(mask.values, yes.values, no.values);
}
inline SimdFloat min(SimdFloat a, SimdFloat b) { return instructions::min(a.values, b.values); }
inline SimdFloat max(SimdFloat a, SimdFloat b) { return instructions::max(a.values, b.values); }
inline SimdFloat abs(SimdFloat x) { return recast(recast(x) & INT32_MAX); }
inline SimdFloat sqrt(SimdFloat x) { return instructions::sqrt(x.values); }
inline SimdInt select(SimdMask mask, SimdInt yes, SimdInt no) { return recast(select(mask, recast(yes), recast(no))); }
inline SimdInt min(SimdInt a, SimdInt b) { return a.values < b.values ? a.values : b.values; }
inline SimdInt max(SimdInt a, SimdInt b) { return a.values > b.values ? a.values : b.values; }
inline SimdInt truncated(SimdFloat x) { return __builtin_convertvector(x.values, IntVector); }
inline SimdFloat as_real(SimdInt index) { return __builtin_convertvector(index.values, FloatVector); }
inline SimdMask both(SimdMask a, SimdMask b) { return {instructions::both(a.values, b.values)}; }
inline SimdMask either(SimdMask a, SimdMask b) { return {instructions::either(a.values, b.values)}; }
inline unsigned bits(SimdMask mask) { return instructions::bits(mask.values); }
inline float lane(const SimdFloat& x, int index) { return x.values[index]; }
inline int lane(const SimdInt& x, int index) { return x.values[index]; }
inline bool lane(const SimdMask& x, int index) { return (bits(x) >> index & 1U) != 0; }

inline SimdFloat split_exponent(SimdFloat x, SimdFloat& exponent) {
  const SimdInt power = (recast(x) - bits_of_two_thirds).values >> mantissa_bits;
  exponent = as_real(power);
  return recast(recast(x) - power * (1 << mantissa_bits));
}

/// Lane i of the result is lane `from[i]` of x, modulo the width.
inline SimdFloat permuted(SimdFloat x, SimdInt from) { return instructions::permuted(x.values, from.values); }
inline SimdInt permuted(SimdInt x, SimdInt from) { return recast(permuted(recast(x), from)); }

/// The lanes whose bits are set, moved to the front.
inline SimdFloat packed(SimdFloat x, unsigned lanes) { return instructions::packed(x.values, lanes); }
inline SimdInt packed(SimdInt x, unsigned lanes) { return recast(packed(recast(x), lanes)); }

#ifdef TRELLIS_SIXTEEN_LANES
struct Rough {
  SimdFloat value;

  friend SimdFloat operator/(SimdFloat a, Rough b) {
    return a * SimdFloat{instructions::rough_inverse(b.value.values)};
  }
  friend SimdFloat sqrt(Rough x) { return instructions::rough_sqrt(x.value.values); }
};
inline Rough rough(SimdFloat x) { return {x}; }
#else
inline SimdFloat rough(SimdFloat x) { return x; }
#endif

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

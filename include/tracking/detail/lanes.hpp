#pragma once

#include <Eigen/Core>
#include <Kokkos_Core.hpp>
#include <array>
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

/// For lambdas that must vanish.
#define TRELLIS_INLINE __attribute__((always_inline))

/// For a large step of a kernel. A CPU calls it, so that the loop about it stays tight; a GPU would pay for the call
/// with a copy of the kernel's arguments.
#ifdef TRELLIS_VECTOR_LANES
#define TRELLIS_LARGE_STEP __attribute__((noinline, flatten))
#else
#define TRELLIS_LARGE_STEP KOKKOS_FORCEINLINE_FUNCTION
#endif

/// Physics is written once, over a type `Real`: a float on a GPU, several floats side by side on a CPU.
/// This is the only header with code for particular processors; the float overloads are its portable twin.
namespace trellis::detail {

template <class Real>
inline constexpr int width = sizeof(Real) / sizeof(float);
template <class Real>
inline constexpr bool has_lanes = sizeof(Real) > sizeof(float);
inline constexpr int widest = 8;  ///< arrays that are read in lanes have this much padding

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
KOKKOS_FORCEINLINE_FUNCTION unsigned bits(bool mask) { return mask ? 1U : 0U; }
KOKKOS_FORCEINLINE_FUNCTION int truncated(float x) { return static_cast<int>(x); }
KOKKOS_FORCEINLINE_FUNCTION float as_real(int index) { return static_cast<float>(index); }
template <class Value>
KOKKOS_FORCEINLINE_FUNCTION const Value& lane(const Value& value, int /*index*/) {
  return value;
}

KOKKOS_FORCEINLINE_FUNCTION float sqrt(float x) {
#if defined(TRELLIS_VECTOR_LANES) && defined(__SSE2__)
  return _mm_cvtss_f32(_mm_sqrt_ss(_mm_set1_ps(x)));  // without the library call that sets errno
#else
  return ::sqrtf(x);
#endif
}

/// Starts to bring something into a CPU's cache.
KOKKOS_FORCEINLINE_FUNCTION void prefetch([[maybe_unused]] const void* address) {
#ifdef TRELLIS_VECTOR_LANES
  __builtin_prefetch(address);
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

  friend LaneMask operator!(LaneMask mask) { return {~mask.values}; }
};

struct LaneIndices {
  IntVector values;

  LaneIndices() = default;
  LaneIndices(IntVector vector) : values{vector} {}
  LaneIndices(int value) : values{value - IntVector{}} {}

  friend LaneIndices operator+(LaneIndices a, LaneIndices b) { return a.values + b.values; }
  friend LaneIndices operator-(LaneIndices a, LaneIndices b) { return a.values - b.values; }
  friend LaneIndices operator*(LaneIndices a, LaneIndices b) { return a.values * b.values; }
  friend LaneMask operator<(LaneIndices a, LaneIndices b) { return {a.values < b.values}; }
  friend LaneMask operator>=(LaneIndices a, LaneIndices b) { return {a.values >= b.values}; }
  friend LaneMask operator==(LaneIndices a, LaneIndices b) { return {a.values == b.values}; }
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
inline Lanes abs(Lanes x) { return reinterpret_cast<FloatVector>(reinterpret_cast<IntVector>(x.values) & INT32_MAX); }
inline LaneIndices select(LaneMask mask, LaneIndices yes, LaneIndices no) {
  return mask.values ? yes.values : no.values;
}
inline LaneIndices min(LaneIndices a, LaneIndices b) { return a.values < b.values ? a.values : b.values; }
inline LaneIndices max(LaneIndices a, LaneIndices b) { return a.values > b.values ? a.values : b.values; }
inline LaneIndices truncated(Lanes x) { return __builtin_convertvector(x.values, IntVector); }
inline Lanes as_real(LaneIndices index) { return __builtin_convertvector(index.values, FloatVector); }
inline LaneMask both(LaneMask a, LaneMask b) { return {a.values & b.values}; }
inline LaneMask either(LaneMask a, LaneMask b) { return {a.values | b.values}; }
inline float lane(const Lanes& x, int index) { return x.values[index]; }
inline int lane(const LaneIndices& x, int index) { return x.values[index]; }
inline bool lane(const LaneMask& x, int index) { return x.values[index] != 0; }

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

/// Lane i of the result is lane `from[i]` of x.
inline Lanes permuted(Lanes x, LaneIndices from) {
#if defined(__AVX2__)
  return {_mm256_permutevar8x32_ps(x.values, reinterpret_cast<__m256i>(from.values))};
#else
  FloatVector moved{};
  for (int i = 0; i < width<Lanes>; ++i) moved[i] = x.values[from.values[i]];
  return moved;
#endif
}

/// The lanes that a mask selects, moved to the front.
inline LaneIndices packed(LaneIndices x, unsigned mask) {
  static constexpr auto sources = [] {
    std::array<std::array<std::int32_t, width<Lanes>>, 1U << width<Lanes>> table{};
    for (unsigned set = 0; set < table.size(); ++set) {
      for (int i = 0, place = 0; i < width<Lanes>; ++i) {
        if (((set >> i) & 1U) != 0) table[set][place++] = i;
      }
    }
    return table;
  }();
  const Lanes moved = permuted(reinterpret_cast<FloatVector>(x.values), __builtin_bit_cast(IntVector, sources[mask]));
  return reinterpret_cast<IntVector>(moved.values);
}

/// A Lanes or a LaneIndices, whichever lies there.
struct [[gnu::may_alias]] Word {
  FloatVector values;
};

/// Reads words `first` to `first + 3` of each lane's record; `address(lane, word)` says where.
template <class Address>
[[gnu::always_inline]] inline void load_words(Address address, int first, Word* to) {
#if defined(__AVX__)
  const auto row = [&](int i) TRELLIS_INLINE { return _mm256_loadu2_m128(address(i + 4, first), address(i, first)); };
  const __m256 a = _mm256_unpacklo_ps(row(0), row(1)), b = _mm256_unpacklo_ps(row(2), row(3));
  const __m256 c = _mm256_unpackhi_ps(row(0), row(1)), d = _mm256_unpackhi_ps(row(2), row(3));
  to[first].values = _mm256_shuffle_ps(a, b, 0x44);
  to[first + 1].values = _mm256_shuffle_ps(a, b, 0xee);
  to[first + 2].values = _mm256_shuffle_ps(c, d, 0x44);
  to[first + 3].values = _mm256_shuffle_ps(c, d, 0xee);
#else
  float words[width<Lanes>][4];
  for (int i = 0; i < width<Lanes>; ++i) memcpy(words[i], address(i, first), sizeof words[i]);
  for (int i = 0; i < 4; ++i) to[first + i].values = FloatVector{words[0][i], words[1][i], words[2][i], words[3][i]};
#endif
}

/// The reverse of load_words.
template <class Address>
[[gnu::always_inline]] inline void store_words(const Word* from, int first, Address address) {
#if defined(__AVX__)
  const __m256 a = _mm256_unpacklo_ps(from[first].values, from[first + 1].values);
  const __m256 b = _mm256_unpacklo_ps(from[first + 2].values, from[first + 3].values);
  const __m256 c = _mm256_unpackhi_ps(from[first].values, from[first + 1].values);
  const __m256 d = _mm256_unpackhi_ps(from[first + 2].values, from[first + 3].values);
  const auto store = [&](int i, __m256 row) { _mm256_storeu2_m128(address(i + 4, first), address(i, first), row); };
  store(0, _mm256_shuffle_ps(a, b, 0x44));
  store(1, _mm256_shuffle_ps(a, b, 0xee));
  store(2, _mm256_shuffle_ps(c, d, 0x44));
  store(3, _mm256_shuffle_ps(c, d, 0xee));
#else
  for (int i = 0; i < width<Lanes>; ++i) {
    const FloatVector words{from[first].values[i], from[first + 1].values[i], from[first + 2].values[i],
                            from[first + 3].values[i]};
    memcpy(address(i, first), &words, sizeof words);
  }
#endif
}

/// The widest Real of this build.
using Wide = Lanes;
#else
using Wide = float;
#endif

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

template <class Flags, class... More>
KOKKOS_FORCEINLINE_FUNCTION Flags all_of(Flags first, More... more) {
  ((first = both(first, more)), ...);
  return first;
}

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

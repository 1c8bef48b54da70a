#pragma once

#include <array>
#include <cstdint>
#include <cstring>
#include <tracking/simd/scalar.hpp>

#if defined(TRELLIS_VECTOR_LANES) && !defined(TRELLIS_SIXTEEN_LANES)

/// What sixteen_lanes.hpp has, in eight lanes for AVX and otherwise in four. Each intrinsic has a portable alternative
/// beside it.
namespace trellis::detail::inline TRELLIS_TARGET {
namespace instructions {

#ifdef __AVX__
inline constexpr int count = 8;
#else
inline constexpr int count = 4;
#endif

using FloatVector = float __attribute__((vector_size(count * sizeof(float))));
using IntVector = std::int32_t __attribute__((vector_size(count * sizeof(float))));
using MaskVector = IntVector;

template <class Vector>
inline MaskVector less(Vector a, Vector b) {
  return a < b;
}
inline MaskVector equal(IntVector a, IntVector b) { return a == b; }
inline MaskVector opposite(MaskVector mask) { return ~mask; }
inline MaskVector both(MaskVector a, MaskVector b) { return a & b; }
inline MaskVector either(MaskVector a, MaskVector b) { return a | b; }

inline unsigned bits(MaskVector mask) {
#if defined(__AVX__)
  return _mm256_movemask_ps(reinterpret_cast<FloatVector>(mask));
#elif defined(__SSE2__)
  return _mm_movemask_ps(reinterpret_cast<FloatVector>(mask));
#else
  unsigned set = 0;
  for (int i = 0; i < count; ++i) set |= (mask[i] & 1U) << i;
  return set;
#endif
}

inline MaskVector mask_of(unsigned lanes) {
  constexpr std::array<std::int32_t, 8> bit_of_lane{1, 2, 4, 8, 16, 32, 64, 128};
  IntVector own;
  std::memcpy(&own, bit_of_lane.data(), sizeof own);
  return (own & static_cast<int>(lanes)) == own;
}

inline FloatVector select(MaskVector mask, FloatVector yes, FloatVector no) { return mask ? yes : no; }
inline FloatVector select(MaskVector mask, float yes, FloatVector no) {
  return mask ? reinterpret_cast<FloatVector>(__builtin_bit_cast(int, yes) - IntVector{}) : no;
}
inline FloatVector min(FloatVector a, FloatVector b) { return a < b ? a : b; }
inline FloatVector max(FloatVector a, FloatVector b) { return a > b ? a : b; }

inline FloatVector sqrt(FloatVector x) {
#if defined(__AVX__)
  return _mm256_sqrt_ps(x);
#elif defined(__SSE2__)
  return _mm_sqrt_ps(x);
#else
  for (int i = 0; i < count; ++i) x[i] = detail::sqrt(x[i]);
  return x;
#endif
}

inline FloatVector permuted(FloatVector x, IntVector from) {
#if defined(__AVX2__)
  return _mm256_permutevar8x32_ps(x, reinterpret_cast<__m256i>(from));
#else
  FloatVector moved{};
  for (int i = 0; i < count; ++i) moved[i] = x[from[i] & (count - 1)];
  return moved;
#endif
}

inline FloatVector packed(FloatVector x, unsigned lanes) {
  static constexpr auto sources = [] {
    std::array<std::array<std::int32_t, count>, 1U << count> table{};
    for (unsigned set = 0; set < table.size(); ++set) {
      for (int i = 0, place = 0; i < count; ++i) {
        if (((set >> i) & 1U) != 0) table[set][place++] = i;
      }
    }
    return table;
  }();
  return permuted(x, __builtin_bit_cast(IntVector, sources[lanes]));
}

inline IntVector load_bytes(const std::uint8_t* from) {
#if defined(__AVX2__)
  return reinterpret_cast<IntVector>(_mm256_cvtepu8_epi32(_mm_loadl_epi64(reinterpret_cast<const __m128i_u*>(from))));
#else
  IntVector values{};
  for (int i = 0; i < count; ++i) values[i] = from[i];
  return values;
#endif
}

inline void store_for_lanes(FloatVector x, void* to) { std::memcpy(to, &x, sizeof x); }

[[gnu::always_inline]] inline void transpose(FloatVector (&rows)[4]) {
#if defined(__AVX__)
  const __m256 a = _mm256_unpacklo_ps(rows[0], rows[1]), b = _mm256_unpacklo_ps(rows[2], rows[3]);
  const __m256 c = _mm256_unpackhi_ps(rows[0], rows[1]), d = _mm256_unpackhi_ps(rows[2], rows[3]);
  rows[0] = _mm256_shuffle_ps(a, b, 0x44);
  rows[1] = _mm256_shuffle_ps(a, b, 0xee);
  rows[2] = _mm256_shuffle_ps(c, d, 0x44);
  rows[3] = _mm256_shuffle_ps(c, d, 0xee);
#else
  const FloatVector a = rows[0], b = rows[1], c = rows[2], d = rows[3];
  rows[0] = FloatVector{a[0], b[0], c[0], d[0]};
  rows[1] = FloatVector{a[1], b[1], c[1], d[1]};
  rows[2] = FloatVector{a[2], b[2], c[2], d[2]};
  rows[3] = FloatVector{a[3], b[3], c[3], d[3]};
#endif
}

template <class Address>
[[gnu::always_inline]] inline FloatVector load_quarters(Address address) {
#if defined(__AVX__)
  return _mm256_loadu2_m128(address(4), address(0));
#else
  FloatVector row;
  std::memcpy(&row, address(0), sizeof row);
  return row;
#endif
}

template <class Address>
[[gnu::always_inline]] inline void store_quarters(FloatVector row, Address address) {
#if defined(__AVX__)
  _mm256_storeu2_m128(address(4), address(0), row);
#else
  std::memcpy(address(0), &row, sizeof row);
#endif
}

}  // namespace instructions
}  // namespace trellis::detail::inline TRELLIS_TARGET

#endif

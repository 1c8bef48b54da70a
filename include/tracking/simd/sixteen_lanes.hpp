#pragma once

#include <cstdint>
#include <tracking/simd/scalar.hpp>

#ifdef TRELLIS_SIXTEEN_LANES

/// The instructions of AVX-512 that the vector extension of GCC and Clang does not reach. few_lanes.hpp has the same
/// for all other processors.
namespace trellis::detail::inline TRELLIS_TARGET {
namespace instructions {

using FloatVector = float __attribute__((vector_size(64)));
using IntVector = std::int32_t __attribute__((vector_size(64)));
using MaskVector = __mmask16;

/// The forms without a mask make GCC 12 warn of the undefined vector that they start from.
inline constexpr MaskVector all = 0xffff;

inline __m512i raw(IntVector x) { return reinterpret_cast<__m512i>(x); }

inline MaskVector less(FloatVector a, FloatVector b) { return _mm512_cmp_ps_mask(a, b, _CMP_LT_OQ); }
inline MaskVector less(IntVector a, IntVector b) { return _mm512_cmplt_epi32_mask(raw(a), raw(b)); }
inline MaskVector equal(IntVector a, IntVector b) { return _mm512_cmpeq_epi32_mask(raw(a), raw(b)); }
inline MaskVector opposite(MaskVector mask) { return _knot_mask16(mask); }
inline MaskVector both(MaskVector a, MaskVector b) { return _kand_mask16(a, b); }
inline MaskVector either(MaskVector a, MaskVector b) { return _kor_mask16(a, b); }
inline unsigned bits(MaskVector mask) {
  asm("" : "+k"(mask));  // GCC 12 to 14 may spill a comparison as 16 bits and read it back as 32 (its bug 117159)
  return mask;
}
inline MaskVector mask_of(unsigned lanes) { return static_cast<MaskVector>(lanes); }

inline FloatVector select(MaskVector mask, FloatVector yes, FloatVector no) {
  return _mm512_mask_blend_ps(mask, no, yes);
}
inline FloatVector select(MaskVector mask, float yes, FloatVector no) {
  return _mm512_mask_broadcastss_ps(no, mask, _mm_set_ss(yes));
}
inline FloatVector min(FloatVector a, FloatVector b) { return _mm512_maskz_min_ps(all, a, b); }
inline FloatVector max(FloatVector a, FloatVector b) { return _mm512_maskz_max_ps(all, a, b); }
inline FloatVector sqrt(FloatVector x) { return _mm512_maskz_sqrt_ps(all, x); }
inline FloatVector rough_inverse(FloatVector x) { return _mm512_maskz_rcp14_ps(all, x); }
inline FloatVector rough_sqrt(FloatVector x) { return x * _mm512_maskz_rsqrt14_ps(less(FloatVector{}, x), x); }

inline FloatVector permuted(FloatVector x, IntVector from) { return _mm512_maskz_permutexvar_ps(all, raw(from), x); }
inline FloatVector packed(FloatVector x, unsigned lanes) { return _mm512_mask_compress_ps(x, mask_of(lanes), x); }

inline IntVector load_bytes(const std::uint8_t* from) {
  return reinterpret_cast<IntVector>(
      _mm512_maskz_cvtepu8_epi32(all, _mm_loadu_si128(reinterpret_cast<const __m128i_u*>(from))));
}

/// Stores a vector whose lanes are about to be read one by one. An Intel core cannot hand a load the upper half of a
/// whole vector that it is still storing: the load would wait until all earlier work is done.
[[gnu::always_inline]] inline void store_for_lanes(FloatVector x, void* to) {
  auto* const lanes = static_cast<float*>(to);
  _mm256_storeu_ps(lanes, _mm512_maskz_extractf32x8_ps(0xff, x, 0));
  asm("" : "+m"(*lanes));  // or the compiler might join the two
  _mm256_storeu_ps(lanes + 8, _mm512_maskz_extractf32x8_ps(0xff, x, 1));
}

/// Transposes each four words of four vectors.
[[gnu::always_inline]] inline void transpose(FloatVector (&rows)[4]) {
  const __m512 a = _mm512_maskz_unpacklo_ps(all, rows[0], rows[1]), b = _mm512_maskz_unpacklo_ps(all, rows[2], rows[3]);
  const __m512 c = _mm512_maskz_unpackhi_ps(all, rows[0], rows[1]), d = _mm512_maskz_unpackhi_ps(all, rows[2], rows[3]);
  rows[0] = _mm512_maskz_shuffle_ps(all, a, b, 0x44);
  rows[1] = _mm512_maskz_shuffle_ps(all, a, b, 0xee);
  rows[2] = _mm512_maskz_shuffle_ps(all, c, d, 0x44);
  rows[3] = _mm512_maskz_shuffle_ps(all, c, d, 0xee);
}

/// Four words from each of `address(0)`, `address(4)` and so on.
template <class Address>
[[gnu::always_inline]] inline FloatVector load_quarters(Address address) {
  __m512 row = _mm512_zextps128_ps512(_mm_loadu_ps(address(0)));
  row = _mm512_mask_broadcast_f32x4(row, 0x00f0, _mm_loadu_ps(address(4)));
  row = _mm512_mask_broadcast_f32x4(row, 0x0f00, _mm_loadu_ps(address(8)));
  return _mm512_mask_broadcast_f32x4(row, 0xf000, _mm_loadu_ps(address(12)));
}

template <class Address>
[[gnu::always_inline]] inline void store_quarters(FloatVector row, Address address) {
  _mm_storeu_ps(address(0), _mm512_maskz_extractf32x4_ps(0xf, row, 0));
  _mm_storeu_ps(address(4), _mm512_maskz_extractf32x4_ps(0xf, row, 1));
  _mm_storeu_ps(address(8), _mm512_maskz_extractf32x4_ps(0xf, row, 2));
  _mm_storeu_ps(address(12), _mm512_maskz_extractf32x4_ps(0xf, row, 3));
}

}  // namespace instructions
}  // namespace trellis::detail::inline TRELLIS_TARGET

#endif

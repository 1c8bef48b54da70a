#pragma once

#include <tracking/simd/simd_float.hpp>

/// Transposes four 32-bit words of each lane's record into four vectors, and back.
#ifdef TRELLIS_VECTOR_LANES
namespace trellis::detail::inline TRELLIS_TARGET {

/// A SimdFloat or a SimdInt, whichever lies there.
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
  float words[native_width][4];
  for (int i = 0; i < native_width; ++i) memcpy(words[i], address(i, first), sizeof words[i]);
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
  for (int i = 0; i < native_width; ++i) {
    const FloatVector words{from[first].values[i], from[first + 1].values[i], from[first + 2].values[i],
                            from[first + 3].values[i]};
    memcpy(address(i, first), &words, sizeof words);
  }
#endif
}

}  // namespace trellis::detail::inline TRELLIS_TARGET
#endif

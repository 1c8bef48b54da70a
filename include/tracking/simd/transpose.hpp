#pragma once

#include <tracking/simd/memory.hpp>

/// Transposes the 32-bit words of each lane's record into vectors, and back.
#ifdef TRELLIS_VECTOR_LANES
namespace trellis::detail::inline TRELLIS_TARGET {

/// A SimdFloat or a SimdInt, whichever lies there.
struct [[gnu::may_alias]] Word {
  FloatVector values;
};

/// Reads words `first` to `first + 3` of each lane's record; `address(lane, word)` says where.
template <class Address>
[[gnu::always_inline]] inline void load_words(Address address, int first, Word* to) {
  const auto row = [&](int i) TRELLIS_INLINE {
    return instructions::load_quarters([&](int quarter) TRELLIS_INLINE { return address(quarter + i, first); });
  };
  FloatVector rows[]{row(0), row(1), row(2), row(3)};
  instructions::transpose(rows);
  to[first].values = rows[0];
  to[first + 1].values = rows[1];
  to[first + 2].values = rows[2];
  to[first + 3].values = rows[3];
}

/// The reverse of load_words.
template <class Address>
[[gnu::always_inline]] inline void store_words(const Word* from, int first, Address address) {
  FloatVector rows[]{from[first].values, from[first + 1].values, from[first + 2].values, from[first + 3].values};
  instructions::transpose(rows);
  const auto store = [&](int i) TRELLIS_INLINE {
    instructions::store_quarters(rows[i], [&](int quarter) TRELLIS_INLINE { return address(quarter + i, first); });
  };
  store(0);
  store(1);
  store(2);
  store(3);
}

/// A vector of consecutive records of five words fills five vectors. As five is odd, each lane then has each word in
/// just one of them: a word is picked from the five by blending, and needs only one permutation.
inline constexpr int interleaved_words = 5;

/// The lanes in which one of the five vectors has a word.
[[gnu::always_inline]] inline SimdMask holds_word(int vector, int word) {
  return generate<SimdFloat>([&](int i)
                                 TRELLIS_INLINE { return (vector * native_width + i) % interleaved_words == word; });
}

[[gnu::always_inline]] inline void load_interleaved(const float* from, Word* to) {
  unrolled<interleaved_words>([&](int word) TRELLIS_INLINE {
    auto own = load<SimdFloat>(from);
    unrolled<interleaved_words - 1>([&](int i) TRELLIS_INLINE {
      own = select(holds_word(i + 1, word), load<SimdFloat>(from + (i + 1) * native_width), own);
    });
    to[word].values = permuted(own, lane_numbers<SimdFloat>() * interleaved_words + word).values;
  });
}

/// The reverse of load_interleaved.
[[gnu::always_inline]] inline void store_interleaved(const Word* from, float* to) {
  constexpr int inverse = 13;  // of five, modulo any width up to 16
  SimdFloat words[interleaved_words];
  unrolled<interleaved_words>([&](int word) TRELLIS_INLINE {
    words[word] = permuted(SimdFloat{from[word].values}, (lane_numbers<SimdFloat>() - word) * inverse);
  });
  unrolled<interleaved_words>([&](int vector) TRELLIS_INLINE {
    SimdFloat own = words[0];
    unrolled<interleaved_words - 1>([&](int i)
                                        TRELLIS_INLINE { own = select(holds_word(vector, i + 1), words[i + 1], own); });
    store(own, to + vector * native_width);
  });
}

}  // namespace trellis::detail::inline TRELLIS_TARGET
#endif

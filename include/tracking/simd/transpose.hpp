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

}  // namespace trellis::detail::inline TRELLIS_TARGET
#endif

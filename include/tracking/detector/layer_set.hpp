#pragma once

#include <geometry/description.hpp>
#include <tracking/simd/real.hpp>

namespace trellis::detail::inline TRELLIS_TARGET {

/// A LayerMask in each lane.
template <class Real>
struct LayerSet {
  Index<Real> low, high;  ///< 32 bits each

  KOKKOS_FORCEINLINE_FUNCTION static LayerSet of(LayerMask layers) {
    return {static_cast<int>(layers), static_cast<int>(layers >> 32)};
  }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION LayerMask of_lane(int i) const {
    return LayerMask{static_cast<unsigned>(lane(high, i))} << 32 | static_cast<unsigned>(lane(low, i));
  }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Mask<Real> has(Index<Real> layer) const {
    return (select(layer < 32, low, high) >> (layer & 31) & 1) > 0;
  }

  KOKKOS_FORCEINLINE_FUNCTION void add(Mask<Real> where, Index<Real> layer) {
    const Index<Real> bit = one_if<Real>(where) << (layer & 31);
    low = select(layer < 32, low | bit, low);
    high = select(layer < 32, high, high | bit);
  }
};

}  // namespace trellis::detail::inline TRELLIS_TARGET

#pragma once

#include <tracking/kalman/constants.hpp>
#include <tracking/simd/math.hpp>

namespace trellis::detail::inline TRELLIS_TARGET {

/// The density of a two-dimensional Student distribution over its peak value. It takes the place of exp(-chi2 / 2)
/// wherever odds are computed.
template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Real student_shape(Real chi2) {
  static_assert(kalman::tail_freedom == 6, "the power below is tail_freedom / 2 + 1");
  constexpr float largest_chi2 = 1e6F;  // keeps the result above zero, so that it has a logarithm
  return square(square(1.F / (1.F + min(chi2, Real{largest_chi2}) * (1 / kalman::tail_freedom))));
}

}  // namespace trellis::detail::inline TRELLIS_TARGET

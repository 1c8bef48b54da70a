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
  return square(square(1.F / rough(1.F + min(chi2, Real{largest_chi2}) * (1 / kalman::tail_freedom))));
}

/// The same for a hit that a track has reached through material. Single hard scatters add Rutherford's tail.
template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Real scattering_shape(Real chi2) {
  const Real tail = square(1.F / rough(1.F + chi2 * (1 / kalman::tail_freedom)));
  return tail * (tail + kalman::rutherford_weight);
}

/// The chi2 at which the Rutherford tail of that shape has fallen to a value.
template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Real chi2_of_tail(Real shape) {
  return kalman::tail_freedom * (sqrt(kalman::rutherford_weight / shape) - 1.F);
}

}  // namespace trellis::detail::inline TRELLIS_TARGET

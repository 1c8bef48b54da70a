#pragma once

#include <tracking/kalman/helix.hpp>
#include <tracking/kalman/material.hpp>

/// The variances that a Kalman filter starts with, and those that it gains on its way.
namespace trellis::detail::inline TRELLIS_TARGET {

/// What a thin scatterer adds. Derivation: docs/algorithm.md#material.
template <class Real>
struct ProcessNoise {
  Real azimuth, dip, inverse_pt;  ///< variances
  Real dip_inverse_pt;            ///< covariance

  KOKKOS_FORCEINLINE_FUNCTION ProcessNoise(const Helix<Real>& helix, const MaterialEffect<Real>& effect) {
    const Real tilt = helix.q_over_pt * helix.tan_lambda;
    azimuth = effect.angle_variance * helix.secant2();
    dip = azimuth * helix.secant2();
    dip_inverse_pt = azimuth * tilt;
    inverse_pt = effect.angle_variance * square(tilt) +
                 square(kalman::straggling * (effect.inverse_p_factor - 1.F) * helix.q_over_pt);
  }
};

/// The errors with which a filter starts: wide enough to forget the seed, narrow enough for single precision.
template <class Real>
struct Prior {
  Real position, azimuth, dip, inverse_pt;  ///< variances

  /// For hits `lever` mm apart with variance `hit_variance`, and scattering of `angle_variance` at each.
  KOKKOS_FORCEINLINE_FUNCTION Prior(const Helix<Real>& helix, float curvature_per_qopt, Real lever, Real hit_variance,
                                    Real angle_variance) {
    azimuth = kalman::prior_inflation * (angle_variance * helix.secant2() + hit_variance / square(lever));
    dip = azimuth * helix.secant2();
    position = azimuth * square(lever);
    inverse_pt = curvature_per_qopt == 0 ? square(helix.q_over_pt) : azimuth / square(curvature_per_qopt * lever);
  }
};

}  // namespace trellis::detail::inline TRELLIS_TARGET

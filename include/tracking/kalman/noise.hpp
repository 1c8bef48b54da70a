#pragma once

#include <tracking/kalman/helix.hpp>
#include <tracking/kalman/material.hpp>
#include <tracking/kalman/measurement.hpp>

/// The variances that a Kalman filter starts with, and those that it gains on its way.
namespace trellis::detail::inline TRELLIS_TARGET {

/// What a thin scatterer adds. Derivation: docs/kalman.md#material.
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

/// The errors with which a filter starts: wide enough to forget the seed, narrow enough for single precision. The
/// bending plane and z have their own, since strips measure one a thousand times better than the other.
/// Derivation: docs/kalman.md#priors.
template <class Real>
struct Prior {
  Real across, height, azimuth, dip, inverse_pt;  ///< variances

  /// For a seed from two hits `lever` mm apart, and scattering of `angle_variance` at each.
  KOKKOS_FORCEINLINE_FUNCTION Prior(const Helix<Real>& helix, float curvature_per_qopt, Real lever,
                                    const Residual<Real>& one, const Residual<Real>& other, Real angle_variance) {
    // The better hit says what the filter will reach, and the worse how far off the seed may be.
    const auto variance = [&](Real first, Real second) {
      return (kalman::prior_inflation * min(first, second) + kalman::seed_inflation * max(first, second)) /
             square(lever);
    };
    const Real scattering = kalman::prior_inflation * angle_variance * helix.secant2();
    azimuth = scattering + variance(one.across_variance, other.across_variance);
    dip = scattering * helix.secant2() + variance(one.height_variance, other.height_variance);
    across = azimuth * square(lever);
    height = dip * square(lever);
    inverse_pt = curvature_per_qopt == 0 ? square(helix.q_over_pt) : azimuth / square(curvature_per_qopt * lever);
  }
};

}  // namespace trellis::detail::inline TRELLIS_TARGET

#pragma once

#include <tracking/kalman/covariance.hpp>
#include <tracking/kalman/helix_jacobian.hpp>
#include <tracking/kalman/measurement.hpp>
#include <tracking/kalman/noise.hpp>
#include <tracking/result.hpp>

namespace trellis::detail::inline TRELLIS_TARGET {

/// The Kalman filter of the track fit: a helix and its full 5 x 5 covariance. The follower uses the cheaper
/// DecoupledState. Where a formula is spelled out to skip zeros, a test compares it with its dense Eigen form.
template <class Real>
struct KalmanState {
  Helix<Real> helix;
  Matrix5<Real> covariance;

  /// The prediction in a uniform field: C = J C J'. Derivation: docs/kalman.md#helix-step.
  KOKKOS_FORCEINLINE_FUNCTION void move(const Step<Real>& step, Real curvature_per_qopt) {
    const HelixJacobian<Real> jacobian{step, curvature_per_qopt};
    // Thirteen of the 25 derivatives are zero, so J is applied by hand, to the columns and then to the rows.
    const auto apply = [&](Real& u, Real& z, Real& phi, Real t, Real q) {
      const auto row = [&](const BendingVector<Real>& of) { return of.dot({u, phi, q}); };
      const Real new_u = row(jacobian.of_across), new_phi = row(jacobian.of_azimuth);
      z += jacobian.arc * t + helix.tan_lambda * row(jacobian.of_arc);
      u = new_u;
      phi = new_phi;
    };
    Matrix5<Real>& c = covariance;
    unrolled<5>([&](int i)
                    TRELLIS_INLINE { apply(c(across, i), c(height, i), c(azimuth, i), c(dip, i), c(inverse_pt, i)); });
    unrolled<5>([&](int i)
                    TRELLIS_INLINE { apply(c(i, across), c(i, height), c(i, azimuth), c(i, dip), c(i, inverse_pt)); });
    helix.move(step);
  }

  /// The material lies `ahead` by a short arc, along the flight. Derivation: docs/kalman.md#material.
  KOKKOS_FORCEINLINE_FUNCTION void apply_material(const MaterialEffect<Real>& effect, Real ahead = 0.F) {
    const ProcessNoise<Real> noise{helix, effect};
    covariance(across, across) += noise.azimuth * square(ahead);
    covariance(height, height) += noise.dip * square(ahead);
    covariance(azimuth, across) = covariance(across, azimuth) -= noise.azimuth * ahead;
    covariance(dip, height) = covariance(height, dip) -= noise.dip * ahead;
    covariance(inverse_pt, height) = covariance(height, inverse_pt) -= noise.dip_inverse_pt * ahead;
    covariance(azimuth, azimuth) += noise.azimuth;
    covariance(dip, dip) += noise.dip;
    covariance(dip, inverse_pt) += noise.dip_inverse_pt;
    covariance(inverse_pt, dip) += noise.dip_inverse_pt;
    covariance(inverse_pt, inverse_pt) += noise.inverse_pt;
    helix.q_over_pt *= effect.inverse_p_factor;
  }

  /// The Kalman update, in gain-matrix form; it returns the hit's chi2. It assumes Gaussian errors, and a track that is
  /// at its closest approach to the hit, so that the hit measures the first two parameters: H = (I 0).
  /// `weight` is 1, or 0 to leave the state as it is. So does a covariance that rounding has broken; the chi2 is then
  /// `huge`. Derivation: docs/kalman.md#kalman-update.
  KOKKOS_FORCEINLINE_FUNCTION Real update(const Residual<Real>& hit, Real weight) {
    Matrix5<Real>& c = covariance;
    // R = H C H' + V is the covariance of the residual, and w holds its inverse.
    const Real r00 = c(0, 0) + hit.across_variance, r01 = c(0, 1) + hit.covariance, r11 = c(1, 1) + hit.height_variance;
    const Real determinant = hit.determinant_with(c(0, 0), c(1, 1)) - c(0, 1) * (r01 + hit.covariance);
    const Mask<Real> is_sound = both(determinant > Real{square(tiny)}, r00 > Real{0.F});
    const Real penalty = select(is_sound, Real{0.F}, weight * huge);
    weight = select(is_sound, weight, Real{0.F});
    const Real scale = weight / select(is_sound, determinant, Real{1.F});
    const Real w00 = scale * r11, w01 = -scale * r01, w11 = scale * r00;

    // The gain is K = C H' R^-1, with a column for each of the two residuals.
    const Vector5<Real> across_gain = c.col(across) * w00 + c.col(height) * w01;
    const Vector5<Real> height_gain = c.col(across) * w01 + c.col(height) * w11;
    const Vector5<Real> change = across_gain * hit.across + height_gain * hit.height;
    reduce_covariance(across_gain, height_gain, hit, weight);
    helix.correct(change[across], change[height], change[azimuth], change[dip], change[inverse_pt]);
    helix.q_over_pt = clamp(helix.q_over_pt, -kalman::largest_parameter, kalman::largest_parameter);
    helix.tan_lambda = clamp(helix.tan_lambda, -kalman::largest_parameter, kalman::largest_parameter);
    return hit.across * (w00 * hit.across + 2.F * w01 * hit.height) + w11 * square(hit.height) + penalty;
  }

  /// Takes another state in the lanes of a mask.
  KOKKOS_FORCEINLINE_FUNCTION void take_where(Mask<Real> mask, const KalmanState& other) {
    helix = select(mask, other.helix, helix);
    for_lower_triangle<5>([&](int i, int j) TRELLIS_INLINE {
      covariance(j, i) = covariance(i, j) = select(mask, other.covariance(i, j), covariance(i, j));
    });
  }

 private:
  /// C = C - K H C, for one triangle. The measured columns are taken as K V, which is the same but does not cancel in
  /// single precision.
  KOKKOS_FORCEINLINE_FUNCTION void reduce_covariance(const Vector5<Real>& across_gain, const Vector5<Real>& height_gain,
                                                     const Residual<Real>& hit, Real weight) {
    Matrix5<Real>& c = covariance;
    for_lower_triangle<5>([&](int i, int j) TRELLIS_INLINE {
      if (j <= height) return;
      const Real gained = across_gain[i] * c(j, 0) + height_gain[i] * c(j, 1);
      c(j, i) = c(i, j) -= (i == j ? 1 - kalman::rounding_share : 1) * gained;
    });
    unrolled<5>([&](int from_last) TRELLIS_INLINE {
      const int i = 4 - from_last;
      const Real with_across =
          across_gain[i] * hit.across_variance + height_gain[i] * hit.covariance + (1.F - weight) * c(i, 0);
      const Real with_height =
          across_gain[i] * hit.covariance + height_gain[i] * hit.height_variance + (1.F - weight) * c(i, 1);
      c(0, i) = c(i, 0) = with_across;
      if (i > 0) c(1, i) = c(i, 1) = with_height;
    });
  }
};

}  // namespace trellis::detail::inline TRELLIS_TARGET

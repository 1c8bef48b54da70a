#pragma once

#include <Eigen/Core>
#include <tracking/propagation/material.hpp>
#include <tracking/propagation/measurement.hpp>
#include <tracking/propagation/runge_kutta.hpp>

namespace trellis::detail {

/// A vector over the parameters of the bending plane.
template <class Real>
struct Bending {
  Real across, azimuth, inverse_pt;

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Real dot(const Bending& other) const {
    return across * other.across + azimuth * other.azimuth + inverse_pt * other.inverse_pt;
  }
};

/// How a step changes small errors of (across, azimuth, q/pT), and the arc to the new plane. `bend` is curvature per
/// q/pT.
template <class Real>
struct HelixJacobian {
  Bending<Real> of_across, of_azimuth, of_arc;
  Real arc;

  KOKKOS_FORCEINLINE_FUNCTION HelixJacobian(const Step<Real>& step, Real bend) : arc{step.arc} {
    const Real angle2 = square(step.curvature * step.arc);
    // (a - sin a) / curvature^2 by its series, which does not cancel.
    const Real lag = step.curvature * arc * square(arc) * (1.F / 6 - angle2 * (1.F / 120 - angle2 * (1.F / 5040)));
    of_across = {step.cosine, step.forward, bend * step.sideways};
    of_azimuth = {-step.curvature * step.sine(), step.cosine, bend * step.forward};
    of_arc = {-step.sine(), -step.curvature * step.sideways, -bend * lag};
  }
};

/// The variances that a thin scatterer adds.
template <class Real>
struct ProcessNoise {
  Real azimuth, dip, dip_inverse_pt, inverse_pt;

  KOKKOS_FORCEINLINE_FUNCTION ProcessNoise(const Helix<Real>& helix, const MaterialEffect<Real>& effect) {
    constexpr float straggling = 0.3F;  // the spread of the energy loss over its mean
    const Real tilt = helix.q_over_pt * helix.tan_lambda;
    azimuth = effect.angle_variance * helix.secant2();
    dip = azimuth * helix.secant2();
    dip_inverse_pt = azimuth * tilt;
    inverse_pt =
        effect.angle_variance * square(tilt) + square(straggling * (effect.inverse_p_factor - 1.F) * helix.q_over_pt);
  }
};

/// The errors with which a filter starts: wide enough to forget the seed, narrow enough for single precision.
template <class Real>
struct Prior {
  Real position, azimuth, dip, inverse_pt;  ///< variances

  /// For hits `lever` mm apart with variance `hit_variance`, and scattering of `angle_variance` at each.
  KOKKOS_FORCEINLINE_FUNCTION Prior(const Helix<Real>& helix, float bend, Real lever, Real hit_variance,
                                    Real angle_variance) {
    constexpr float inflation = 1000;  // the seed then weighs a thousandth of the hits
    azimuth = inflation * (angle_variance * helix.secant2() + hit_variance / square(lever));
    dip = azimuth * helix.secant2();
    position = azimuth * square(lever);
    inverse_pt = bend == 0 ? square(helix.q_over_pt) : azimuth / square(bend * lever);
  }
};

/// A helix with its full covariance, for fitting.
template <class Real>
struct KalmanState {
  Helix<Real> helix;
  Matrix5<Real> covariance;

  KOKKOS_FORCEINLINE_FUNCTION void move(const Step<Real>& step, Real bend) {
    const HelixJacobian<Real> jacobian{step, bend};
    // Thirteen of the 25 derivatives are zero, so the product is spelled out, for columns and then for rows.
    const auto apply = [&](Real& u, Real& z, Real& phi, Real t, Real q) {
      const auto row = [&](const Bending<Real>& of) { return of.dot({u, phi, q}); };
      const Real new_u = row(jacobian.of_across), new_phi = row(jacobian.of_azimuth);
      z += jacobian.arc * t + helix.tan_lambda * row(jacobian.of_arc);
      u = new_u;
      phi = new_phi;
    };
    Matrix5<Real>& c = covariance;
    for (int i = 0; i < 5; ++i) apply(c(across, i), c(height, i), c(azimuth, i), c(dip, i), c(inverse_pt, i));
    for (int i = 0; i < 5; ++i) apply(c(i, across), c(i, height), c(i, azimuth), c(i, dip), c(i, inverse_pt));
    helix.move(step);
  }

  KOKKOS_FUNCTION void drift(const FieldGrid& field, Real arc) {
    // Copies keep the state itself in registers on the way through a uniform field.
    Helix<Real> moved = helix;
    covariance = transformed(Matrix5<Real>{covariance}, RungeKutta<Real>::drift(field, moved, arc));
    helix = moved;
  }

  KOKKOS_FORCEINLINE_FUNCTION void cross(const MaterialEffect<Real>& effect) {
    const ProcessNoise<Real> noise{helix, effect};
    covariance(azimuth, azimuth) += noise.azimuth;
    covariance(dip, dip) += noise.dip;
    covariance(dip, inverse_pt) += noise.dip_inverse_pt;
    covariance(inverse_pt, dip) += noise.dip_inverse_pt;
    covariance(inverse_pt, inverse_pt) += noise.inverse_pt;
    helix.q_over_pt *= effect.inverse_p_factor;
  }

  template <class Mask>
  KOKKOS_FORCEINLINE_FUNCTION void take_where(Mask mask, const KalmanState& other) {
    const Helix<Real>&h = helix, &o = other.helix;
    helix = {select(mask, o.x, h.x),
             select(mask, o.y, h.y),
             select(mask, o.z, h.z),
             select(mask, o.cos_phi, h.cos_phi),
             select(mask, o.sin_phi, h.sin_phi),
             select(mask, o.tan_lambda, h.tan_lambda),
             select(mask, o.q_over_pt, h.q_over_pt)};
    for (int i = 0; i < 25; ++i) covariance(i) = select(mask, other.covariance(i), covariance(i));
  }

  /// Filters a hit at the track's closest approach and returns its chi2. A `weight` of 0 leaves the state as it is.
  /// So does a covariance that rounding has broken; the chi2 is then `huge`.
  KOKKOS_FORCEINLINE_FUNCTION Real update(const Residual<Real>& hit, Real weight) {
    Matrix5<Real>& c = covariance;
    const Real s00 = c(0, 0) + hit.across_variance, s01 = c(0, 1) + hit.covariance, s11 = c(1, 1) + hit.height_variance;
    const Real determinant = s00 * s11 - square(s01);
    const Mask<Real> is_sound = both(determinant > Real{square(tiny)}, s00 > Real{0.F});
    const Real penalty = select(is_sound, Real{0.F}, weight * huge);
    weight = select(is_sound, weight, Real{0.F});
    const Real scale = weight / select(is_sound, determinant, Real{1.F});
    const Real w00 = scale * s11, w01 = -scale * s01, w11 = scale * s00;
    Vector5<Real> gain0, gain1, change;
    for (int i = 0; i < 5; ++i) {
      gain0[i] = c(i, 0) * w00 + c(i, 1) * w01;
      gain1[i] = c(i, 0) * w01 + c(i, 1) * w11;
      change[i] = gain0[i] * hit.across + gain1[i] * hit.height;
    }
    for (int i = 2; i < 5; ++i) {
      for (int j = 2; j <= i; ++j) c(j, i) = c(i, j) -= gain0[i] * c(j, 0) + gain1[i] * c(j, 1);
    }
    // The measured columns are gain times hit covariance. The usual difference would cancel in single precision.
    for (int i = 4; i >= 0; --i) {
      const Real with_across = gain0[i] * hit.across_variance + gain1[i] * hit.covariance + (1.F - weight) * c(i, 0);
      const Real with_height = gain0[i] * hit.covariance + gain1[i] * hit.height_variance + (1.F - weight) * c(i, 1);
      c(0, i) = c(i, 0) = with_across;
      if (i > 0) c(1, i) = c(i, 1) = with_height;
    }
    helix.correct(change[across], change[height], change[azimuth], change[dip], change[inverse_pt]);
    constexpr float wildest = 1000;  // pT of 1 MeV, eta of 7.6: a filter that wrong hits drive further would overflow
    helix.q_over_pt = clamp(helix.q_over_pt, -wildest, wildest);
    helix.tan_lambda = clamp(helix.tan_lambda, -wildest, wildest);
    return hit.across * (w00 * hit.across + 2.F * w01 * hit.height) + w11 * square(hit.height) + penalty;
  }
};

}  // namespace trellis::detail

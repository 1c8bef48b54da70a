#pragma once

#include <tracking/propagation/kalman.hpp>

namespace trellis::detail {

template <class Real, int Size>
struct Symmetric {
  Real triangle[Size * (Size + 1) / 2];

  KOKKOS_FORCEINLINE_FUNCTION Real& operator()(int row, int column) { return triangle[triangle_index(row, column)]; }
  KOKKOS_FORCEINLINE_FUNCTION Real operator()(int row, int column) const {
    return triangle[triangle_index(row, column)];
  }
};

/// A helix whose errors in the bending plane and along z are taken as independent. That is a third of the work of a
/// KalmanState, and good enough to choose hits.
template <class Real>
struct SplitState {
  Helix<Real> helix;
  Symmetric<Real, 3> bending;  ///< across, azimuth, q/pT
  Symmetric<Real, 2> rising;   ///< height, dip

  KOKKOS_FORCEINLINE_FUNCTION void move(const Step<Real>& step, Real bend) {
    const HelixJacobian<Real> jacobian{step, bend};
    const Bending<Real> with_across = covariance_with(jacobian.of_across),
                        with_azimuth = covariance_with(jacobian.of_azimuth);
    bending(0, 0) = jacobian.of_across.dot(with_across);
    bending(1, 1) = jacobian.of_azimuth.dot(with_azimuth);
    bending(1, 0) = jacobian.of_across.dot(with_azimuth);
    bending(2, 0) = with_across.inverse_pt;
    bending(2, 1) = with_azimuth.inverse_pt;
    const Real moved = rising(1, 0) + step.arc * rising(1, 1);
    rising(0, 0) += step.arc * (rising(1, 0) + moved);
    rising(1, 0) = moved;
    helix.move(step);
  }

  KOKKOS_FORCEINLINE_FUNCTION void drift(const FieldGrid& field, Real arc) { *this = drifted(*this, field, arc); }

  /// Takes a copy, which keeps the state itself in registers on the way through a uniform field.
  TRELLIS_OUT_OF_LINE static SplitState drifted(SplitState state, const FieldGrid& field, Real arc) {
    Matrix5<Real> covariance;
    covariance.fill(0.F);
    state.for_each_element(
        [&](Real element, int row, int column) { covariance(row, column) = covariance(column, row) = element; });
    state.take(transformed(covariance, RungeKutta<Real>::drift(field, state.helix, arc)));
    return state;
  }

  /// Takes the two blocks of a full covariance.
  KOKKOS_FUNCTION void take(const Matrix5<Real>& covariance) {
    for_each_element([&](Real& element, int row, int column) { element = covariance(row, column); });
  }

  /// Calls `visit(element, row, column)`, with the place of each element in a full covariance.
  template <class Visit>
  KOKKOS_FUNCTION void for_each_element(Visit visit) {
    for (int i = 0; i < 3; ++i) {
      for (int j = 0; j <= i; ++j) {
        visit(bending(i, j), 2 * i, 2 * j);
        if (i < 2) visit(rising(i, j), 2 * i + 1, 2 * j + 1);
      }
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION void cross(const MaterialEffect<Real>& effect) {
    const ProcessNoise<Real> noise{helix, effect};
    bending(1, 1) += noise.azimuth;
    bending(2, 2) += noise.inverse_pt;
    rising(1, 1) += noise.dip;
    helix.q_over_pt *= effect.inverse_p_factor;
  }

  /// Filters a hit at the track's closest approach and returns its chi2.
  KOKKOS_FORCEINLINE_FUNCTION Real update(const Residual<Real>& hit) {
    const Real across_weight = 1.F / (bending(0, 0) + hit.across_variance);
    const Real height_weight = 1.F / (rising(0, 0) + hit.height_variance);
    const Bending<Real> gain{bending(0, 0) * across_weight, bending(1, 0) * across_weight,
                             bending(2, 0) * across_weight};
    const Real height_gain = rising(0, 0) * height_weight, dip_gain = rising(1, 0) * height_weight;
    bending(1, 1) -= gain.azimuth * bending(1, 0);
    bending(2, 1) -= gain.inverse_pt * bending(1, 0);
    bending(2, 2) -= gain.inverse_pt * bending(2, 0);
    bending(0, 0) = gain.across * hit.across_variance;
    bending(1, 0) = gain.azimuth * hit.across_variance;
    bending(2, 0) = gain.inverse_pt * hit.across_variance;
    rising(1, 1) -= dip_gain * rising(1, 0);
    rising(0, 0) = height_gain * hit.height_variance;
    rising(1, 0) = dip_gain * hit.height_variance;
    helix.correct(gain.across * hit.across, height_gain * hit.height, gain.azimuth * hit.across, dip_gain * hit.height,
                  gain.inverse_pt * hit.across);
    return square(hit.across) * across_weight + square(hit.height) * height_weight;
  }

  /// The covariances of the bending parameters with a quantity that has these derivatives by them.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Bending<Real> covariance_with(const Bending<Real>& derivatives) const {
    const auto row = [&](int i) { return derivatives.dot({bending(i, 0), bending(i, 1), bending(i, 2)}); };
    return {row(0), row(1), row(2)};
  }
};

}  // namespace trellis::detail

#pragma once

#include <tracking/kalman/covariance.hpp>
#include <tracking/kalman/helix_jacobian.hpp>
#include <tracking/kalman/measurement.hpp>
#include <tracking/kalman/noise.hpp>
#include <tracking/result.hpp>

namespace trellis::detail::inline TRELLIS_TARGET {

/// The lower triangle of a symmetric matrix. Eigen would store all of it, and states are moved between lanes often.
template <class Real, int Size>
struct SymmetricMatrix {
  Real triangle[Size * (Size + 1) / 2];

  KOKKOS_FORCEINLINE_FUNCTION Real& operator()(int row, int column) { return triangle[triangle_index(row, column)]; }
  KOKKOS_FORCEINLINE_FUNCTION Real operator()(int row, int column) const {
    return triangle[triangle_index(row, column)];
  }
};

/// The Kalman filter of the follower. It takes a helix's errors in the bending plane and along z as independent, which
/// is a third of the work of a KalmanState, and good enough to choose hits. A test compares each step with its dense
/// Eigen form. Derivation: docs/finding.md#decoupled-filter.
template <class Real>
struct DecoupledState {
  Helix<Real> helix;
  SymmetricMatrix<Real, 3> cov_rphi;  ///< of across, azimuth and q/pT
  SymmetricMatrix<Real, 2> cov_sz;    ///< of height and tan lambda

  /// The prediction in a uniform field.
  KOKKOS_FORCEINLINE_FUNCTION void move(const Step<Real>& step, Real curvature_per_qopt) {
    const HelixJacobian<Real> jacobian{step, curvature_per_qopt};
    const BendingVector<Real> with_across = covariance_with(jacobian.of_across),
                              with_azimuth = covariance_with(jacobian.of_azimuth);
    cov_rphi(0, 0) = jacobian.of_across.dot(with_across);
    cov_rphi(1, 1) = jacobian.of_azimuth.dot(with_azimuth);
    cov_rphi(1, 0) = jacobian.of_across.dot(with_azimuth);
    cov_rphi(2, 0) = with_across.inverse_pt;
    cov_rphi(2, 1) = with_azimuth.inverse_pt;
    const Real moved = cov_sz(1, 0) + step.arc * cov_sz(1, 1);
    cov_sz(0, 0) += step.arc * (cov_sz(1, 0) + moved);
    cov_sz(1, 0) = moved;
    helix.move(step);
  }

  KOKKOS_FORCEINLINE_FUNCTION void apply_material(const MaterialEffect<Real>& effect) {
    const ProcessNoise<Real> noise{helix, effect};
    cov_rphi(1, 1) += noise.azimuth;
    cov_rphi(2, 2) += noise.inverse_pt;
    cov_sz(1, 1) += noise.dip;
    helix.q_over_pt *= effect.inverse_p_factor;
  }

  /// The same for material that lies an arc behind the track.
  KOKKOS_FORCEINLINE_FUNCTION void apply_material(const MaterialEffect<Real>& effect, Real arc) {
    const ProcessNoise<Real> noise{helix, effect};
    cov_rphi(0, 0) += noise.azimuth * square(arc);
    cov_rphi(1, 0) += noise.azimuth * arc;
    cov_sz(0, 0) += noise.dip * square(arc);
    cov_sz(1, 0) += noise.dip * arc;
    apply_material(effect);
  }

  /// The Kalman update; it returns the hit's chi2. It assumes a track that is at its closest approach to the hit. Both
  /// blocks get what the full update gives them, and only the correlation that it would make between them is dropped.
  KOKKOS_FORCEINLINE_FUNCTION Real update(const Residual<Real>& hit) {
    const Real of_across = cov_rphi(0, 0), of_height = cov_sz(0, 0);
    const Real per_determinant = 1.F / hit.determinant_with(of_across, of_height);
    // The diagonal of the inverse of the residual's covariance, and that inverse times the residual.
    const Real across_weight = (of_height + hit.height_variance) * per_determinant;
    const Real height_weight = (of_across + hit.across_variance) * per_determinant;
    const Real across_pull = across_weight * hit.across - hit.covariance * per_determinant * hit.height;
    const Real height_pull = height_weight * hit.height - hit.covariance * per_determinant * hit.across;
    helix.correct(of_across * across_pull, of_height * height_pull, cov_rphi(1, 0) * across_pull,
                  cov_sz(1, 0) * height_pull, cov_rphi(2, 0) * across_pull);

    // What is left of the measured columns is 1 - variance * weight, in a form that does not cancel.
    const Real across_left = (hit.determinant + of_height * hit.across_variance) * per_determinant;
    const Real height_left = (hit.determinant + of_across * hit.height_variance) * per_determinant;
    cov_rphi(1, 1) -= square(cov_rphi(1, 0)) * across_weight;
    cov_rphi(2, 1) -= cov_rphi(2, 0) * cov_rphi(1, 0) * across_weight;
    cov_rphi(2, 2) -= square(cov_rphi(2, 0)) * across_weight;
    unrolled<3>([&](int row) { cov_rphi(row, 0) *= across_left; });
    cov_sz(1, 1) -= square(cov_sz(1, 0)) * height_weight;
    unrolled<2>([&](int row) { cov_sz(row, 0) *= height_left; });
    return hit.across * across_pull + hit.height * height_pull;
  }

  /// A Kalman update by a quantity of the bending plane, which has these derivatives and was found `residual` off.
  KOKKOS_FORCEINLINE_FUNCTION void constrain(const BendingVector<Real>& derivatives, Real residual, Real variance) {
    const BendingVector<Real> with = covariance_with(derivatives);
    const Real weight = 1.F / (derivatives.dot(with) + variance), pull = weight * residual;
    helix.correct(with.across * pull, 0.F, with.azimuth * pull, 0.F, with.inverse_pt * pull);
    const Real column[]{with.across, with.azimuth, with.inverse_pt};
    for (int i = 0; i < 3; ++i) {
      for (int j = 0; j <= i; ++j) cov_rphi(i, j) -= column[i] * column[j] * weight;
    }
  }

  /// The covariances of the bending parameters with a quantity that has these derivatives by them.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION BendingVector<Real> covariance_with(
      const BendingVector<Real>& derivatives) const {
    const auto row = [&](int i) { return derivatives.dot({cov_rphi(i, 0), cov_rphi(i, 1), cov_rphi(i, 2)}); };
    return {row(0), row(1), row(2)};
  }

  /// Takes the two blocks of a full covariance.
  KOKKOS_FUNCTION void set_covariance(const Matrix5<Real>& covariance) {
    for_each_element(*this, [&](Real& element, int row, int column) { element = covariance(row, column); });
  }

  [[nodiscard]] KOKKOS_FUNCTION Matrix5<Real> full_covariance() const {
    Matrix5<Real> covariance;
    covariance.fill(0.F);
    for_each_element(
        *this, [&](Real element, int row, int column) { covariance(row, column) = covariance(column, row) = element; });
    return covariance;
  }

 private:
  /// Calls `visit(element, row, column)`, with the place of each element in a full covariance. There the parameters of
  /// the bending plane have the even indices.
  template <class State, class Visit>
  KOKKOS_FUNCTION static void for_each_element(State& state, Visit visit) {
    for (int i = 0; i < 3; ++i) {
      for (int j = 0; j <= i; ++j) {
        visit(state.cov_rphi(i, j), 2 * i, 2 * j);
        if (i < 2) visit(state.cov_sz(i, j), 2 * i + 1, 2 * j + 1);
      }
    }
  }
};

}  // namespace trellis::detail::inline TRELLIS_TARGET

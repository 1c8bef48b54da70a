#pragma once

#include <Eigen/Core>
#include <tracking/propagation/kalman.hpp>

namespace trellis::detail {

/// A helix whose errors in the bending plane and along z are taken as independent. That is a third of the work of a
/// KalmanState, and good enough to choose hits.
struct SplitState {
  Helix<float> helix;
  Eigen::Matrix3f bending;  ///< across, azimuth, q/pT
  Eigen::Matrix2f rising;   ///< height, dip

  KOKKOS_FORCEINLINE_FUNCTION void move(const Step<float>& step, float bend) {
    const HelixJacobian<float> jacobian{step, bend};
    const Eigen::Vector3f with_across = times(jacobian.of_across), with_azimuth = times(jacobian.of_azimuth);
    bending(0, 0) = jacobian.of_across.dot(with_across);
    bending(1, 1) = jacobian.of_azimuth.dot(with_azimuth);
    bending(1, 0) = jacobian.of_across.dot(with_azimuth);
    bending(2, 0) = with_across[2];
    bending(2, 1) = with_azimuth[2];
    const float moved = rising(1, 0) + step.arc * rising(1, 1);
    rising(0, 0) += step.arc * (rising(1, 0) + moved);
    rising(1, 0) = moved;
    helix.move(step);
  }

  TRELLIS_OUT_OF_LINE void drift(const FieldGrid& field, float arc) {
    Matrix5<float> covariance = Matrix5<float>::Zero();
    for_each_element(
        [&](float element, int row, int column) { covariance(row, column) = covariance(column, row) = element; });
    take(transformed(covariance, RungeKutta<float>::drift(field, helix, arc)));
  }

  /// Takes the two blocks of a full covariance.
  KOKKOS_FUNCTION void take(const Matrix5<float>& covariance) {
    for_each_element([&](float& element, int row, int column) { element = covariance(row, column); });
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

  KOKKOS_FORCEINLINE_FUNCTION void cross(const MaterialEffect<float>& effect) {
    const ProcessNoise<float> noise{helix, effect};
    bending(1, 1) += noise.azimuth;
    bending(2, 2) += noise.inverse_pt;
    rising(1, 1) += noise.dip;
    helix.q_over_pt *= effect.inverse_p_factor;
  }

  /// Filters a hit at the track's closest approach and returns its chi2.
  KOKKOS_FORCEINLINE_FUNCTION float update(const Residual<float>& hit) {
    const float across_weight = 1 / (bending(0, 0) + hit.across_variance);
    const float height_weight = 1 / (rising(0, 0) + hit.height_variance);
    const Eigen::Vector3f gain = bending.col(0) * across_weight;
    const float height_gain = rising(0, 0) * height_weight, dip_gain = rising(1, 0) * height_weight;
    bending(1, 1) -= gain[1] * bending(1, 0);
    bending(2, 1) -= gain[2] * bending(1, 0);
    bending(2, 2) -= gain[2] * bending(2, 0);
    bending.col(0) = gain * hit.across_variance;
    rising(1, 1) -= dip_gain * rising(1, 0);
    rising(0, 0) = height_gain * hit.height_variance;
    rising(1, 0) = dip_gain * hit.height_variance;
    helix.correct(gain[0] * hit.across, height_gain * hit.height, gain[1] * hit.across, dip_gain * hit.height,
                  gain[2] * hit.across);
    return square(hit.across) * across_weight + square(hit.height) * height_weight;
  }

  /// The bending covariance times a vector. Only the lower triangles are kept up to date.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Eigen::Vector3f times(const Eigen::Vector3f& v) const {
    const Eigen::Matrix3f& c = bending;
    return {c(0, 0) * v[0] + c(1, 0) * v[1] + c(2, 0) * v[2], c(1, 0) * v[0] + c(1, 1) * v[1] + c(2, 1) * v[2],
            c(2, 0) * v[0] + c(2, 1) * v[1] + c(2, 2) * v[2]};
  }
};

/// One coordinate of a track near a point, as a function of the distance along it.
struct Corridor {
  float offset, slope;  ///< from the helix
  float offset_variance, covariance, slope_variance;

  template <class Real>
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Real mean(Real along) const {
    return offset + along * slope;
  }
  template <class Real>
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Real variance(Real along) const {
    return max(offset_variance + along * (2 * covariance + along * slope_variance), Real{0.F});
  }

  /// Adds the knowledge of a quantity that is `residual` off, with `variance`, and with these covariances.
  KOKKOS_FORCEINLINE_FUNCTION void given(float residual, float variance, float with_offset, float with_slope) {
    const float weight = 1 / variance;
    offset += with_offset * weight * residual;
    slope += with_slope * weight * residual;
    offset_variance -= square(with_offset) * weight;
    covariance -= with_offset * with_slope * weight;
    slope_variance -= square(with_slope) * weight;
  }
};

/// Where a track's next hit should be.
struct Expectation {
  Corridor across, height;

  KOKKOS_FORCEINLINE_FUNCTION explicit Expectation(const SplitState& state)
      : across{0, 0, state.bending(0, 0), state.bending(1, 0), state.bending(1, 1)},
        height{0, 0, state.rising(0, 0), state.rising(1, 0), state.rising(1, 1)} {}
};

}  // namespace trellis::detail

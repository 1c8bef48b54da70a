#pragma once

#include <tracking/kalman/decoupled_state.hpp>

/// Where a branch expects its next hit. Derivation: docs/finding.md#search-window.
namespace trellis::detail::inline TRELLIS_TARGET {

/// One coordinate of a track near a point, as a linear function of the distance along it.
template <class Real>
struct PredictedCoordinate {
  Real offset, slope;  ///< mm and mm/mm, from the helix
  Real offset_variance, covariance, slope_variance;

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Real mean(Real along) const { return offset + along * slope; }
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Real variance(Real along) const {
    return max(offset_variance + along * (2.F * covariance + along * slope_variance), Real{0.F});
  }

  /// A Kalman update by some other quantity that was found `residual` off its prediction. `weight` is the inverse
  /// variance of that residual; the last two are the quantity's covariances with the offset and with the slope.
  KOKKOS_FORCEINLINE_FUNCTION void constrain(Real residual, Real weight, Real with_offset, Real with_slope) {
    offset += with_offset * weight * residual;
    slope += with_slope * weight * residual;
    offset_variance -= square(with_offset) * weight;
    covariance -= with_offset * with_slope * weight;
    slope_variance -= square(with_slope) * weight;
  }
};

/// How a hit agrees with a prediction.
template <class Real>
struct PredictedChi2 {
  Real chi2;
  Real area;  ///< mm^2; 2 pi times the root of the determinant of the residual's covariance
};

template <class Real>
struct PredictedState {
  Helix<Real> helix;
  PredictedCoordinate<Real> across, height;

  KOKKOS_FORCEINLINE_FUNCTION static PredictedState of(const DecoupledState<Real>& state) {
    const auto coordinate = [](const auto& covariance) {
      return PredictedCoordinate<Real>{.offset = 0.F,
                                       .slope = 0.F,
                                       .offset_variance = covariance(0, 0),
                                       .covariance = covariance(1, 0),
                                       .slope_variance = covariance(1, 1)};
    };
    return {.helix = state.helix, .across = coordinate(state.cov_rphi), .height = coordinate(state.cov_sz)};
  }

  /// The hit must be so near that a parabola stands for the helix.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION PredictedChi2<Real> compare(const Measurement<Real>& hit,
                                                                        float curvature_per_qopt) const {
    const Residual<Real> own{helix, hit};
    const Real along = hit.arc_from(helix);
    const Real r0 = own.across - 0.5F * curvature_per_qopt * helix.q_over_pt * square(along) - across.mean(along);
    const Real r1 = own.height - height.mean(along);
    const Real s00 = across.variance(along) + own.across_variance, s11 = height.variance(along) + own.height_variance;
    const Real determinant =
        max(own.determinant_with(across.variance(along), height.variance(along)), Real{square(tiny)});
    return {.chi2 = (square(r0) * s11 - 2.F * r0 * r1 * own.covariance + square(r1) * s00) / determinant,
            .area = 2 * pi * sqrt(determinant)};
  }
};

}  // namespace trellis::detail::inline TRELLIS_TARGET

#pragma once

#include <tracking/detector/propagate.hpp>
#include <tracking/finding/constants.hpp>
#include <tracking/kalman/decoupled_state.hpp>

namespace trellis::detail::inline TRELLIS_TARGET {

/// The track state of a branch, and the steps of its Kalman filter. Derivation: docs/algorithm.md#decoupled-filter.
template <class Real>
struct BranchState {
  DecoupledState<Real> state;
  Real inverse_pt;  ///< 1/GeV; the seed's, less energy losses. It is steadier than the filter's own, and sizes
                    ///< scattering.
  Real chi2, ndf;

  /// At one hit, heading for a point.
  template <class Space>
  KOKKOS_FORCEINLINE_FUNCTION static BranchState at(const DetectorView<Space>& detector,
                                                    const SurfaceParameters<Real>& layer, const Measurement<Real>& hit,
                                                    const Point<Real>& next, float direction, Real curvature) {
    const TrackModel& model = detector.model;
    const Helix<Real> helix = detector.seed_helix(hit.position, next, direction, curvature);
    const Real inverse_pt = model.inverse_pt(model.curvature_per_qopt * helix.q_over_pt);
    const Real lever = sqrt(square(next.x - helix.x) + square(next.y - helix.y) + 1.F);
    const Real angle_variance = model.theta2_per_x0(inverse_pt, helix.secant2()) * layer.upstream_x_over_x0;
    const Prior<Real> prior{helix, model.curvature_per_qopt, lever, layer.hit_variance, angle_variance};
    const Residual<Real> own{helix, hit};
    return {.state = {.helix = helix,
                      .cov_rphi = {own.across_variance, 0.F, prior.azimuth, 0.F, 0.F, prior.inverse_pt},
                      .cov_sz = {own.height_variance, 0.F, prior.dip}},
            .inverse_pt = inverse_pt,
            .chi2 = 0.F,
            .ndf = -3.F};  // two measurements, five parameters
  }

  /// `step` leads to the surface in the field where the track is now.
  template <class Space>
  KOKKOS_FORCEINLINE_FUNCTION void move_to(const DetectorView<Space>& detector, const SurfaceParameters<Real>& surface,
                                           const Step<Real>& step) {
    propagate(detector, state, [&](const Helix<Real>& helix, Real curvature) {
      return detector.field.is_mapped() ? step_onto(detector, surface, helix, curvature) : step;
    });
  }

  template <class Space>
  KOKKOS_FORCEINLINE_FUNCTION void filter(const DetectorView<Space>& detector, const Measurement<Real>& hit) {
    propagate_to(detector, state, hit.position.x, hit.position.y);
    chi2 += state.update({state.helix, hit});
    ndf += 2.F;
  }

  KOKKOS_FORCEINLINE_FUNCTION void apply_material(const TrackModel& model, const SurfaceParameters<Real>& surface,
                                                  float direction) {
    const Helix<Real>& helix = state.helix;
    const Real secant2 = helix.secant2();
    const Real normal =
        select(surface.is_disk(), helix.tan_lambda, helix.along(helix.x, helix.y) / nonzero(surface.position));
    const Real path = sqrt(secant2) / max(abs(normal), Real{finding::flattest_incidence});
    const MaterialEffect<Real> effect = material_effect(path * surface.effective_x_over_x0, path * surface.g_per_cm2,
                                                        square(inverse_pt) / secant2, model.mass, direction);
    state.apply_material(effect);
    inverse_pt *= effect.inverse_p_factor;
  }

  /// A track that has scattered a lot is expected to go on so, with variances this many times the model's.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Real variance_scale() const {
    return clamp((kalman::tail_freedom + chi2) / (kalman::tail_freedom + max(ndf, Real{0.F})), 1.F,
                 finding::largest_variance_scale);
  }

 private:
  TRELLIS_OUT_OF_LINE static Step<Real> step_onto(const DetectorConstants& detector, SurfaceParameters<Real> surface,
                                                  Helix<Real> helix, Real curvature) {
    const Real tan_half = detector.tan_half_to(surface, helix, curvature);
    return {curvature, select(tan_half < Real{huge}, tan_half, Real{0.F})};
  }
};

}  // namespace trellis::detail::inline TRELLIS_TARGET

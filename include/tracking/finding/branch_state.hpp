#pragma once

#include <tracking/detector/propagate.hpp>
#include <tracking/detector/seed_helix.hpp>
#include <tracking/finding/constants.hpp>
#include <tracking/kalman/decoupled_state.hpp>

namespace trellis::detail::inline TRELLIS_TARGET {

/// In the field that stands for all the way from a track to the beam line.
template <class Real, class Space>
KOKKOS_FORCEINLINE_FUNCTION Real curvature_per_qopt_to_beam(const DetectorView<Space>& detector,
                                                            const Helix<Real>& helix) {
  constexpr float part = finding::mean_field_fraction;
  return detector.curvature_per_qopt_at(
      Helix<Real>{part * helix.x, part * helix.y, part * helix.z, helix.cos_phi, helix.sin_phi, helix.tan_lambda, 0.F});
}

/// The track state of a branch, and the steps of its Kalman filter. Derivation: docs/finding.md#decoupled-filter.
template <class Real>
struct BranchState {
  DecoupledState<Real> state;
  Real inverse_pt;  ///< 1/GeV; the seed's, less energy losses. It is steadier than the filter's own, and sizes
                    ///< scattering.
  Real chi2, ndf;

  /// At one hit, heading for another.
  template <class Space>
  KOKKOS_FORCEINLINE_FUNCTION static BranchState at(const DetectorView<Space>& detector,
                                                    const SurfaceParameters<Real>& layer, const Measurement<Real>& hit,
                                                    const Measurement<Real>& next, float direction, Real curvature) {
    const TrackModel& model = detector.model;
    const Helix<Real> helix = seed_helix(detector, hit.position, next.position, direction, curvature);
    const Real inverse_pt = model.inverse_pt(model.curvature_per_qopt * helix.q_over_pt);
    const Real lever = sqrt(square(next.position.x - helix.x) + square(next.position.y - helix.y) + 1.F);
    const Real angle_variance = model.theta2_per_x0(inverse_pt, helix.secant2()) * layer.upstream_x_over_x0;
    const Residual<Real> own{helix, hit};
    const Prior<Real> prior{helix, model.curvature_per_qopt, lever, own, {helix, next}, angle_variance};
    return {.state = {.helix = helix,
                      .cov_rphi = {own.across_variance, 0.F, prior.azimuth, 0.F, 0.F, prior.inverse_pt},
                      .cov_sz = {own.height_variance, 0.F, prior.dip}},
            .inverse_pt = inverse_pt,
            .chi2 = 0.F,
            .ndf = -3.F};  // two measurements, five parameters
  }

  /// Uses the beam line as a hit. `layer` is the one that the track is on.
  template <class Space>
  TRELLIS_LARGE_STEP void constrain_to_beam(const DetectorView<Space>& detector, const SurfaceParameters<Real>& layer,
                                            float displacement) {
    const TrackModel& model = detector.model;
    const Real curvature_per_qopt = curvature_per_qopt_to_beam(detector, state.helix);
    const Step<Real> step = detector.step_to_beam(state.helix, curvature_per_qopt * state.helix.q_over_pt);
    Helix<Real> at_beam = state.helix;
    at_beam.move(step);
    const Real variance = upstream_angle_variance(model, layer) * at_beam.secant2() * square(step.arc);
    state.constrain(HelixJacobian<Real>{step, curvature_per_qopt}.of_across, -d0_of(detector.beam, at_beam),
                    variance + square(detector.beam.sigma_xy) + square(displacement));
    ndf += 1.F;
  }

  /// The variance of the scattering angle that stands for all material between the beam and a layer.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Real upstream_angle_variance(const TrackModel& model,
                                                                         const SurfaceParameters<Real>& layer) const {
    const Real secant2 = state.helix.secant2();
    return model.theta2_per_x0(inverse_pt, secant2) * layer.upstream_x_over_x0 * layer.typical_path(secant2);
  }

  /// `step` leads to the surface in the field where the track is now.
  template <class Space>
  KOKKOS_FORCEINLINE_FUNCTION void move_to(const DetectorView<Space>& detector, const SurfaceParameters<Real>& surface,
                                           const Step<Real>& step, float direction) {
    const Helix<Real> from = state.helix;
    propagate(detector, state, [&](const Helix<Real>& helix, Real curvature) {
      return detector.field.is_mapped() ? step_onto(detector, surface, helix, curvature) : step;
    });
    if (seldom(size_of(detector.services) != 0)) *this = after_services(detector, *this, from, direction);
  }

  template <class Space>
  KOKKOS_FORCEINLINE_FUNCTION void filter(const DetectorView<Space>& detector, const Measurement<Real>& hit,
                                          float direction) {
    const Helix<Real> from = state.helix;
    propagate_to(detector, state, hit);
    if (seldom(size_of(detector.services) != 0)) *this = after_services(detector, *this, from, direction);
    chi2 += state.update({state.helix, hit});
    ndf += 2.F;
  }

  KOKKOS_FORCEINLINE_FUNCTION void apply_material(const TrackModel& model, const SurfaceParameters<Real>& surface,
                                                  float direction) {
    const Helix<Real>& helix = state.helix;
    const Real secant2 = helix.secant2();
    const Real normal =
        select(surface.is_disk(), helix.tan_lambda, helix.along(helix.x, helix.y) / nonzero(surface.position));
    const Real path = sqrt(rough(secant2)) / rough(max(abs(normal), Real{finding::flattest_incidence}));
    const MaterialEffect<Real> effect = material_effect(path * surface.effective_x_over_x0, path * surface.g_per_cm2,
                                                        square(inverse_pt) / rough(secant2), model.mass, direction);
    state.apply_material(effect);
    inverse_pt *= effect.inverse_p_factor;
  }

  /// A track that has scattered a lot is expected to go on so, with variances this many times the model's.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Real variance_scale() const {
    return clamp((kalman::tail_freedom + chi2) / (kalman::tail_freedom + max(ndf, Real{0.F})), 1.F,
                 finding::largest_variance_scale);
  }

 private:
  /// Adds the material of the services on a step that began at `from`. Each turns the track where it lies, and so moves
  /// it by the rest of the step. This takes copies, which keeps its caller's in registers.
  template <class Space>
  TRELLIS_OUT_OF_LINE static BranchState after_services(const DetectorView<Space>& detector, BranchState branch,
                                                        Helix<Real> from, float direction) {
    DecoupledState<Real>& state = branch.state;
    const Helix<Real>& to = state.helix;
    const Real from_r = detector.radius_of(from.x, from.y);
    const Real way_r = detector.radius_of(to.x, to.y) - from_r, way_z = to.z - from.z;
    const Real chord = direction * sqrt(square(to.x - from.x) + square(to.y - from.y));
    for (int i = 0; i < size_of(detector.services); ++i) {
      const Service& service = detector.services(i);
      const Real part = service.part_of_way(from.z, from_r, way_z, way_r);
      const Mask<Real> crosses = part < Real{huge};
      if (!any(crosses)) continue;
      const Real path = select(crosses, service.path_of(way_z, way_r), Real{0.F});
      const MaterialEffect<Real> effect =
          material_effect(path * service.effective_x_over_x0, path * service.g_per_cm2,
                          square(branch.inverse_pt) / to.secant2(), detector.model.mass, direction);
      state.apply_material(effect, select(crosses, (1.F - part) * chord, Real{0.F}));
      branch.inverse_pt *= effect.inverse_p_factor;
    }
    return branch;
  }

  TRELLIS_OUT_OF_LINE static Step<Real> step_onto(const DetectorConstants& detector, SurfaceParameters<Real> surface,
                                                  Helix<Real> helix, Real curvature) {
    const Real tan_half = detector.tan_half_to(surface, helix, curvature);
    return {curvature, select(tan_half < Real{huge}, tan_half, Real{0.F})};
  }
};

}  // namespace trellis::detail::inline TRELLIS_TARGET

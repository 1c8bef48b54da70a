#pragma once

#include <tracking/finding/branch_state.hpp>
#include <tracking/finding/constants.hpp>
#include <tracking/finding/input.hpp>
#include <tracking/finding/predicted_state.hpp>
#include <tracking/kalman/student.hpp>

/// On the way in, a prediction is narrowed by where the track has to end: at a seed vertex, or else on the beam line.
/// The state itself stays free of the vertex. Derivation: docs/finding.md#vertex-constraint.
namespace trellis::detail::inline TRELLIS_TARGET {

/// The seed vertices that a track may end at, as one. Those that it cannot tell apart make it as wide as they are
/// spread.
template <class Real>
struct VertexPrior {
  Real weight = 0.F;                           ///< the sum of the vertices' probabilities; 0 if there is none
  Real z_sum = 0.F, z2_sum = 0.F;              ///< weighted sums of their distance from z0, and of its mean square
  Real x = 0.F, y = 0.F, transverse_variance;  ///< of the likeliest vertex, or else of the beam

  template <class Space>
  KOKKOS_FORCEINLINE_FUNCTION VertexPrior(const FindingInput<Space>& input, Index<Real> first, Index<Real> end,
                                          IndexRanges<Real> time, Real z0, Real z0_variance)
      : transverse_variance{square(input.detector.beam.sigma_xy)} {
    Real strongest = 0.F;
    input.vertices.for_each(first, end, [&](const VertexParameters<Real>& vertex, Index<Real> index, Mask<Real> valid) {
      const Real distance = vertex.position.z - z0, variance = z0_variance + vertex.z_variance;
      valid = both(valid, square(distance) < finding::vertex_chi2 * variance);
      if (!any(valid)) return;
      const auto time_of = [&](int i) { return in_one_lane(input.vertices.vertices(i).time); };
      valid = both(valid, time.overlaps(look_up<IndexRanges>(index, bits(valid), time_of)));
      // The odds of a far vertex would be subnormal, which is slow.
      const Real chi2 = min(square(distance) / variance, Real{finding::vertex_chi2});
      const Real own = select(valid, vertex.tracks * square(student_shape(chi2)), Real{0.F});
      weight += own;
      z_sum += own * distance;
      z2_sum += own * (square(distance) + vertex.z_variance);
      const Mask<Real> leads = own > strongest;
      strongest = max(strongest, own);
      x = select(leads, vertex.position.x, x);
      y = select(leads, vertex.position.y, y);
      transverse_variance = select(leads, vertex.transverse_variance, transverse_variance);
    });
  }
};

/// The inverse variance of a track's miss. A track that misses by much is likely the daughter of a short-lived
/// particle, and the constraint then lets go of it.
template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Real constraint_weight(Real miss, Real variance) {
  return 1.F / (variance + max(square(miss) - finding::primary_chi2 * variance, Real{0.F}));
}

/// The vertices from `first` up to `end` are those to consider. `upstream_variance` is that of the scattering angle
/// which stands for all material on the way to the beam.
template <class Real, class Space>
KOKKOS_FORCEINLINE_FUNCTION void apply_vertex_constraint(const FindingInput<Space>& input, Index<Real> first,
                                                         Index<Real> end, IndexRanges<Real> time,
                                                         const DecoupledState<Real>& state, Real upstream_variance,
                                                         PredictedState<Real>& predicted) {
  // The track at the beam line.
  const Helix<Real>& helix = state.helix;
  const Real curvature_per_qopt = curvature_per_qopt_to_beam(input.detector, helix);
  const Step<Real> step = input.detector.step_to_beam(helix, curvature_per_qopt * helix.q_over_pt);
  Helix<Real> at_beam = helix;
  at_beam.move(step);
  const Real ms_variance = upstream_variance * square(step.arc) * helix.secant2() + square(input.config.displacement);

  // Along z, a vertex measures z0.
  const Real with_height = state.cov_sz(0, 0) + step.arc * state.cov_sz(1, 0);
  const Real with_dip = state.cov_sz(1, 0) + step.arc * state.cov_sz(1, 1);
  const Real z0_variance = with_height + step.arc * with_dip + ms_variance * helix.secant2();
  const VertexPrior<Real> vertex{input, first, end, time, at_beam.z, z0_variance};
  const Mask<Real> has_vertex = vertex.weight > Real{0.F};
  const Real per_weight = 1.F / select(has_vertex, vertex.weight, Real{1.F}), z_miss = vertex.z_sum * per_weight;
  const Real variance = z0_variance + max(vertex.z2_sum * per_weight - square(z_miss), Real{0.F}) +
                        square(helix.tan_lambda) * vertex.transverse_variance;
  const Real along_z = z_miss - helix.tan_lambda * at_beam.along(vertex.x, vertex.y);
  predicted.height.constrain(along_z, select(has_vertex, constraint_weight(along_z, variance), Real{0.F}), with_height,
                             with_dip);

  // In the bending plane, the vertex or the beam measures d0.
  const BendingVector<Real> of_d0 = HelixJacobian<Real>{step, curvature_per_qopt}.of_across;
  const BendingVector<Real> with_d0 = state.covariance_with(of_d0);
  const Real sideways = at_beam.left(vertex.x, vertex.y) - d0_of(input.detector.beam, at_beam);
  predicted.across.constrain(sideways,
                             constraint_weight(sideways, of_d0.dot(with_d0) + ms_variance + vertex.transverse_variance),
                             with_d0.across, with_d0.azimuth);
}

}  // namespace trellis::detail::inline TRELLIS_TARGET

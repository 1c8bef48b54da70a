#pragma once

#include <tracking/automaton/scene.hpp>
#include <tracking/follower/split_state.hpp>

namespace trellis::detail {

/// One coordinate of a track near a point, as a function of the distance along it.
template <class Real>
struct Corridor {
  Real offset, slope;  ///< from the helix
  Real offset_variance, covariance, slope_variance;

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Real mean(Real along) const { return offset + along * slope; }
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Real variance(Real along) const {
    return max(offset_variance + along * (2.F * covariance + along * slope_variance), Real{0.F});
  }

  /// Adds the knowledge of a quantity that is `residual` off, with inverse variance `weight`, and these covariances.
  KOKKOS_FORCEINLINE_FUNCTION void given(Real residual, Real weight, Real with_offset, Real with_slope) {
    offset += with_offset * weight * residual;
    slope += with_slope * weight * residual;
    offset_variance -= square(with_offset) * weight;
    covariance -= with_offset * with_slope * weight;
    slope_variance -= square(with_slope) * weight;
  }
};

/// How a hit misses a track.
template <class Real>
struct Agreement {
  Real chi2;
  Real area;  ///< 2 pi sigma sigma
};

/// Where a track's next hit should be.
template <class Real>
struct Expectation {
  Helix<Real> helix;
  Corridor<Real> across, height;

  KOKKOS_FORCEINLINE_FUNCTION static Expectation of(const SplitState<Real>& state) {
    return {state.helix,
            {0.F, 0.F, state.bending(0, 0), state.bending(1, 0), state.bending(1, 1)},
            {0.F, 0.F, state.rising(0, 0), state.rising(1, 0), state.rising(1, 1)}};
  }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Agreement<Real> compare(const Measurement<Real>& hit, float bend) const {
    const Residual<Real> own{helix, hit};
    const Real along = helix.along(hit.position.x - helix.x, hit.position.y - helix.y);
    const Real r0 = own.across - 0.5F * bend * helix.q_over_pt * square(along) - across.mean(along);
    const Real r1 = own.height - height.mean(along);
    const Real s00 = across.variance(along) + own.across_variance, s11 = height.variance(along) + own.height_variance;
    const Real determinant = max(s00 * s11 - square(own.covariance), Real{square(tiny)});
    return {(square(r0) * s11 - 2.F * r0 * r1 * own.covariance + square(r1) * s00) / determinant,
            2 * pi * sqrt(determinant)};
  }
};

/// The seed vertices that a track may end at, as one. Those that it cannot tell apart make it as wide as they are
/// spread.
template <class Real>
struct Destination {
  Real weight = 0.F, miss = 0.F, spread = 0.F;  ///< sums over the vertices, in z
  Real x = 0.F, y = 0.F, transverse_variance;   ///< of the likeliest

  /// `is_timely(lane, origin)` says whether a lane's track may come from an origin.
  template <class IsTimely>
  KOKKOS_FORCEINLINE_FUNCTION Destination(const Scene& scene, Index<Real> first, Index<Real> end, IsTimely is_timely,
                                          Real z0, Real z0_variance)
      : transverse_variance{square(scene.layout.beam.sigma_xy)} {
    constexpr float gate = 25;  // chi2 beyond which a vertex is not this track's
    Real strongest = 0.F;
    scene.origins.for_each(first, end, [&](const Apex<Real>& origin, Index<Real> index, Mask<Real> valid) {
      const Real distance = origin.position.z - z0, variance = z0_variance + origin.z_variance;
      valid = both(valid, square(distance) < gate * variance);
      if (!any(valid)) return;
      valid = both(valid, each<Real>([&](int i) { return is_timely(i, scene.origins.during_slices(lane(index, i))); }));
      const Real own = select(valid, origin.tracks * square(student_shape(square(distance) / variance)), Real{0.F});
      weight += own;
      miss += own * distance;
      spread += own * (square(distance) + origin.z_variance);
      const Mask<Real> leads = own > strongest;
      strongest = max(strongest, own);
      x = select(leads, origin.position.x, x);
      y = select(leads, origin.position.y, y);
      transverse_variance = select(leads, origin.transverse_variance, transverse_variance);
    });
  }
};

/// Narrows an expectation by where an inward track has to end. The state itself stays free of the vertex.
template <class Real, class IsTimely>
KOKKOS_FORCEINLINE_FUNCTION void aim_at_origin(const Scene& scene, Index<Real> first, Index<Real> end,
                                               IsTimely is_timely, const SplitState<Real>& state,
                                               Real upstream_variance, Expectation<Real>& expected) {
  const Helix<Real>& helix = state.helix;
  // In a mapped field, one helix with the field of a third of the way in ends at about the right place.
  constexpr float part = 2.F / 3;
  const Real bend = scene.layout.bend_at(
      Helix<Real>{part * helix.x, part * helix.y, part * helix.z, helix.cos_phi, helix.sin_phi, helix.tan_lambda, 0.F});
  const Step<Real> step = helix.step_to_point(bend * helix.q_over_pt, 0.F, 0.F);
  Helix<Real> there = helix;
  there.move(step);
  const Real blur = upstream_variance * square(step.arc) * helix.secant2() + square(scene.plan.cuts.displacement);
  const Real with_height = state.rising(0, 0) + step.arc * state.rising(1, 0);
  const Real with_dip = state.rising(1, 0) + step.arc * state.rising(1, 1);
  const Real z0_variance = with_height + step.arc * with_dip + blur * helix.secant2();

  const Destination<Real> to{scene, first, end, is_timely, there.z, z0_variance};
  const Mask<Real> has_vertex = to.weight > Real{0.F};
  const Real per_weight = 1.F / select(has_vertex, to.weight, Real{1.F}), miss = to.miss * per_weight;
  const Real variance = z0_variance + max(to.spread * per_weight - square(miss), Real{0.F}) +
                        square(helix.tan_lambda) * to.transverse_variance;
  expected.height.given(miss - helix.tan_lambda * there.along(to.x, to.y),
                        select(has_vertex, 1.F / variance, Real{0.F}), with_height, with_dip);

  const Bending<Real> of_offset = HelixJacobian<Real>{step, bend}.of_across;
  const Bending<Real> with = state.covariance_with(of_offset);
  expected.across.given(there.left(to.x - there.x, to.y - there.y),
                        1.F / (of_offset.dot(with) + blur + to.transverse_variance), with.across, with.azimuth);
}

}  // namespace trellis::detail

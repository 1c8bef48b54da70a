#pragma once

#include <tracking/automaton/cuts.hpp>
#include <tracking/automaton/scene.hpp>

namespace trellis::detail {

/// The helix from the beam line through two hits. Its curvature gives the pair its own scattering.
template <class Real>
struct Pairing {
  Spot<Real> outer, inner;
  Real chord, curvature, inner_arc, tan_lambda, z0;
  Real origin_blur;  ///< variance of the distance from the origin due to scattering and resolution

  KOKKOS_FORCEINLINE_FUNCTION Pairing(const Scene& scene, const LinkShape<Real>& link, const Spot<Real>& outer_spot,
                                      const Spot<Real>& inner_spot)
      : outer{outer_spot}, inner{inner_spot} {
    const Point<Real>&a = outer.position, &b = inner.position;
    chord = sqrt(square(a.x - b.x) + square(a.y - b.y) + tiny);
    const Real per_sides = 2.F / (chord * inner.r * outer.r);
    curvature = (b.x * a.y - b.y * a.x) * per_sides;
    // A displaced track fakes a curvature; the more it can, the less the arcs rely on it.
    const Real doubt = scene.plan.cuts.displacement * chord * per_sides;
    const Real bending = 0.5F * max(abs(curvature) - doubt, Real{0.F});
    inner_arc = inner.r * asin_ratio(bending * inner.r);
    const Real per_arc = 1.F / (chord * asin_ratio(bending * chord));
    tan_lambda = (a.z - b.z) * per_arc;
    z0 = b.z - tan_lambda * inner_arc;
    const Real secant2 = 1.F + square(tan_lambda);
    const Real power = scattering_power(square(scene.inverse_pt(abs(curvature) + doubt)) / secant2, scene.layout.mass);
    const Real lever = inner_arc * per_arc;
    origin_blur =
        secant2 * square(inner_arc) * power * (link.inner.upstream + link.between) * link.inner.typical_path(secant2) +
        link.inner.hit_variance * square(1.F + lever) + link.outer_variance * square(lever);
  }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Real z0_variance(const Scene& scene) const {
    return (origin_blur + scene.origin_variance()) * (1.F + square(tan_lambda));
  }

  /// Whether the pair comes from one of some origins, or from the luminous region if there are none.
  template <class Judge>
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Mask<Real> points_at(const Scene& scene, Index<Real> first_origin,
                                                                 Index<Real> end_origin, Real largest_curvature,
                                                                 const Judge& judge) const {
    const float sigmas2 = square(scene.plan.cuts.doublet_sigmas);
    Real miss = select(first_origin < end_origin, Real{huge}, abs(z0) - scene.luminous_reach());
    scene.origins.for_each(first_origin, end_origin, [&](const Apex<Real>& origin, Index<Real>, Mask<Real> valid) {
      miss = select(valid, min(miss, abs(z0 - origin.position.z) - origin.z_reach), miss);
    });
    // The distance from the beam that is left once the softest allowed track has bent as far as it can.
    const Real offset = max(abs(curvature) - largest_curvature, Real{0.F}) * inner.r * (0.5F * outer.r);
    const auto is_stiff =
        judge.within(Cause::offset, offset, sigmas2 * (0.25F * origin_blur + scene.origin_variance()));
    const auto heads_out =
        judge.within(Cause::outward, chord, square(outer.r) - square(inner.r) + sigmas2 * scene.origin_variance());
    return all_of(is_stiff, heads_out, judge.within(Cause::z0, miss, sigmas2 * z0_variance(scene)));
  }
};

}  // namespace trellis::detail

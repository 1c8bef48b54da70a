#pragma once

#include <tracking/edm/automaton.hpp>
#include <tracking/edm/cut_policy.hpp>
#include <tracking/kalman/student.hpp>
#include <tracking/seeding/constants.hpp>
#include <tracking/seeding/input.hpp>

namespace trellis::detail::inline TRELLIS_TARGET {

/// Whether two doublets that meet at a hit belong to one track. It needs no track state: the two kinks at the middle
/// hit are compared with what scattering and resolution let one expect. It assumes the central field, small kinks, and
/// no energy loss. Derivation: docs/seeding.md#cell-kinks.
template <class Real>
struct TripletCompatibility {
  Real azimuth, azimuth_variance;  ///< rad; the kink in the bending plane
  Real dip, dip_variance;          ///< the change of tan lambda
  Real azimuth_per_d0;             ///< rad/mm; the kink that a track shows because it misses the beam line
  Real own_variance;               ///< the part of azimuth_variance that arises between the three hits
  Real chi2;
  Real score;                          ///< log odds that the innermost hit belongs to the other two
  Real curvature, curvature_variance;  ///< 1/mm, of the three hits alone

  template <class Detector, class Space>
  KOKKOS_FORCEINLINE_FUNCTION TripletCompatibility(const SeedingInput<Detector, Space>& input,
                                                   const Doublet<Real>& outer, const Doublet<Real>& inner) {
    const SeedingConfig& config = input.config;
    // The hits from the outside in.
    const SpacePoint<Real> a = input.point(outer.outer), b = input.point(outer.inner), c = input.point(inner.inner);
    const LinkParameters<Real> outer_link = input.link(outer.link), inner_link = input.link(inner.link);
    const SurfaceParameters<Real>&middle = outer_link.inner, &innermost = inner_link.inner;
    const Real outer_per_chord = 1.F / rough(sqrt(rough(chord2(a, b)))),
               inner_per_chord = 1.F / rough(sqrt(rough(chord2(b, c))));
    // The cosine is that of the incidence on the middle layer.
    const Real per_cosine2 =
        1.F / max(1.F - square(0.25F * (outer.curvature + inner.curvature) * b.r), Real{seeding::smallest_cosine2});
    const Real per_cosine = sqrt(rough(per_cosine2));
    azimuth = 0.5F * (outer.curvature - inner.curvature) * b.r * per_cosine;
    dip = outer.tan_lambda - inner.tan_lambda;
    azimuth_per_d0 = (a.r - c.r) / (a.r * c.r);
    curvature = curvature_through(c.position, b.position, a.position);

    // For a displaced track the doublets' curvature is wrong, and that of the three hits is better.
    const Real inverse_pt = config.inverse_pt(config.displacement > 0 ? curvature : outer.curvature);
    const Real secant2 = 1.F + square(outer.tan_lambda);
    const Real theta2_per_x0 = config.model.theta2_per_x0(inverse_pt, secant2) * middle.typical_path(secant2);
    const Real x_over_x0 = middle.effective_x_over_x0 * select(middle.is_disk(), Real{1.F}, per_cosine);
    const Real scattering =
        theta2_per_x0 * secant2 * (x_over_x0 + outer_link.jumped_x_over_x0 + inner_link.jumped_x_over_x0);
    // The errors of the three hits, as angles at the middle one.
    const Real from_outer = outer_link.outer_variance * square(outer_per_chord),
               from_inner = innermost.hit_variance * square(inner_per_chord),
               from_middle = middle.hit_variance * square(outer_per_chord + inner_per_chord);
    const Real resolution = from_outer + from_inner + from_middle;
    const Real d0_variance =
        theta2_per_x0 * secant2 * innermost.upstream_x_over_x0 * square(c.r) + config.origin_variance;
    // The two circles also pass through the beam line, which changes the lever of the end hits.
    own_variance =
        scattering + from_outer * square(b.r / rough(a.r)) + from_inner * square(b.r / rough(c.r)) + from_middle;
    azimuth_variance = own_variance + d0_variance * square(azimuth_per_d0) * per_cosine2;
    dip_variance = scattering * secant2 + resolution * select(middle.is_disk(), secant2, Real{1.F});

    // Without a field the track is straight, however far it misses the beam line.
    const bool bends = config.model.has_field();
    const Real kink = bends ? azimuth : 0.5F * curvature * (1.F / outer_per_chord + 1.F / inner_per_chord);
    const Real kink_variance = bends ? azimuth_variance : scattering + resolution;
    chi2 = square(kink) / rough(kink_variance) + square(dip) / rough(dip_variance);

    const Real area = 2 * pi * chord2(b, c) * sqrt(rough(kink_variance * dip_variance));
    const Real density = input.density_at(inner.inner, c, innermost.is_disk(), inner.tan_lambda);
    score = log(student_shape(chi2) / rough(area * density));
    curvature_variance = 4.F * (scattering + resolution) / rough(chord2(a, c));
  }

  template <class Policy>
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Mask<Real> passes_cuts(const SeedingConfig& config,
                                                                   const Policy& cuts) const {
    const auto is_smooth = cuts.below(LossReason::cell_chi2, chi2, config.cell_chi2);
    return both(is_smooth, cuts.at_least(LossReason::cell_score, score, config.min_cell_score));
  }

 private:
  KOKKOS_FORCEINLINE_FUNCTION static Real chord2(const SpacePoint<Real>& from, const SpacePoint<Real>& to) {
    return square(from.position.x - to.position.x) + square(from.position.y - to.position.y) + tiny;
  }
};

}  // namespace trellis::detail::inline TRELLIS_TARGET

#pragma once

#include <tracking/seeding/doublet_query.hpp>

namespace trellis::detail::inline TRELLIS_TARGET {

/// The doublet window: where the tracks through an outer hit cross a link's inner layer. It assumes the central field,
/// and tracks with 1/pT below `inverse_pt` that come from a range of the beam line, head outward, and scatter by less
/// than `doublet_sigmas`. The caller centres it on the outer hit's azimuth.
/// Derivation: docs/seeding.md#doublet-window.
template <class Real>
TRELLIS_LARGE_STEP Window<Real> window_toward(const SeedingConfig& config, const LinkParameters<Real>& link,
                                              const SpacePoint<Real>& outer, const ZRange<Real>& origins,
                                              const Real& inverse_pt) {
  const SurfaceParameters<Real>& layer = link.inner;
  const Mask<Real> disk = layer.is_disk();
  const Real r = outer.r, z = outer.position.z, per_r = 1.F / r;

  // The arcs of the softest track, from the beam line to the outer hit and to the inner layer.
  const Real half_curvature =
      min(0.5F * abs(config.model.curvature_per_qopt) * inverse_pt, seeding::steepest_incidence * per_r);
  const Real arc = r * asin_ratio(half_curvature * r), per_arc = 1.F / arc;
  Real inner_r = layer.r_min, inner_arc = inner_r * asin_ratio(half_curvature * inner_r);

  // The least and the greatest ratio of the inner hit's arc to the outer one's.
  Real near = inner_arc * per_arc, far = layer.r_max * per_r;
  if (any(disk)) {
    const Real side = with_sign_of(z - layer.position, Real{1.F});
    const auto fraction = [&](Real depth, Real z0) {
      return (side * (layer.position - z0) + depth) / max(side * (z - z0), Real{1.F});
    };
    near = select(disk, min(fraction(-layer.depth, origins.low), fraction(-layer.depth, origins.high)), near);
    far = select(disk, max(fraction(layer.depth, origins.low), fraction(layer.depth, origins.high)), far);
    near = clamp(near, layer.r_min * per_arc, 1.F);
    inner_r = select(disk, max(inner_r, near * r), inner_r);
    inner_arc = select(disk, inner_r * asin_ratio(half_curvature * inner_r), inner_arc);
  }
  near = min(near, Real{1.F});
  far = clamp(far, near, 1.F);

  // The margin for scattering, the spread of the origin and the resolution.
  const Real secant2 = 1.F + square(max(abs(z - origins.low), abs(z - origins.high)) * per_r);
  const Real theta2_per_x0 = config.model.theta2_per_x0(inverse_pt + config.model.least_inverse_pt, secant2);
  const Real ms_variance = secant2 * square(far * arc) * theta2_per_x0 *
                           (layer.upstream_x_over_x0 + link.jumped_x_over_x0) * layer.typical_path(secant2);
  const Real margin = config.doublet_sigmas * sqrt(rough((ms_variance + config.origin_variance) * square(1.F - near) +
                                                         layer.hit_variance + link.outer_variance));

  const Real z_margin = margin * sqrt(rough(secant2));
  const Real z_low = origins.low + min(near * (z - origins.low), far * (z - origins.low)) - z_margin;
  const Real z_high = origins.high + max(near * (z - origins.high), far * (z - origins.high)) + z_margin;
  return {.low = max(select(disk, near * r - seeding::disk_margin_factor * margin, z_low), link.low),
          .high = min(select(disk, min(far * arc, r) + seeding::disk_margin_factor * margin, z_high), link.high),
          .phi_fraction = 0.F,
          .half_angle = max(half_curvature * (arc - inner_arc), Real{0.F}) + margin / rough(inner_r)};
}

/// The window of a query. One that would hold more than `max_partners` hits narrows to stiffer tracks. Its rows are
/// taken to be as crowded as the outer hit's, since a shower goes through neighbouring layers.
template <class Real>
struct DoubletWindow {
  SpacePoint<Real> outer;
  LinkParameters<Real> link;
  Binning<Real> binning;
  Window<Real> window;
  Real inverse_pt;  ///< of the softest track that the window holds

  template <class Detector, class Space>
  KOKKOS_FORCEINLINE_FUNCTION DoubletWindow(const SeedingInput<Detector, Space>& input, Index<Real> outer_hit,
                                            const DoubletQuery<Real>& query)
      : outer{input.point(outer_hit)},
        link{input.link(query.link)},
        binning{look_up<Binning>(input.hits.rof_table.rofs, query.rof)},
        inverse_pt{input.config.largest_inverse_pt} {
    window = window_toward(input.config, link, outer, query.origins, inverse_pt);
    const Real crowding = input.hits.crowding_at(outer_hit);
    // A ROF has at least as many bins as hits.
    const Mask<Real> may_be_full =
        (binning.last_row + 1.F) * as_real(binning.columns) * crowding * window.half_angle > pi * query.max_partners;
    const auto allowed_share = [&] {
      // However crowded its rows are, a window holds no more than all their hits.
      const Real partners = input.grid.hits_per_mm(binning, window.low, window.high) * (window.high - window.low) *
                            min(crowding * window.half_angle, Real{pi}) * (1 / pi);
      return select(may_be_full, min(query.max_partners / max(partners, Real{tiny}), Real{1.F}), Real{1.F});
    };
    // Both sides of a window grow with 1/pT, at most in proportion. What is then still too much goes in azimuth.
    if (const Real share = any(may_be_full) ? allowed_share() : Real{1.F}; any(share < Real{1.F})) {
      inverse_pt *= sqrt(share);
      window = select(share < Real{1.F}, window_toward(input.config, link, outer, query.origins, inverse_pt), window);
      const Real rest = allowed_share();
      inverse_pt *= rest;
      window.half_angle = select(rest < Real{1.F}, min(window.half_angle, Real{pi}) * rest, window.half_angle);
    }
    window.phi_fraction = gather(input.hits.phi_fractions, outer_hit);
  }
};

}  // namespace trellis::detail::inline TRELLIS_TARGET

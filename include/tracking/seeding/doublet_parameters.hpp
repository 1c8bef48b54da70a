#pragma once

#include <tracking/detector/detector_view.hpp>
#include <tracking/edm/cut_policy.hpp>
#include <tracking/edm/hits.hpp>
#include <tracking/edm/vertices.hpp>
#include <tracking/seeding/constants.hpp>
#include <tracking/seeding/plan.hpp>

namespace trellis::detail::inline TRELLIS_TARGET {

/// The helix from the beam line through two hits. It assumes the central field, and a track that has turned by less
/// than half a circle. Its curvature gives the pair its own scattering. Derivation:
/// docs/seeding.md#doublet-parameters.
template <class Real>
struct DoubletParameters {
  SpacePoint<Real> outer, inner;
  Real chord;      ///< mm, between the hits in the transverse plane
  Real curvature;  ///< 1/mm
  Real inner_arc;  ///< mm, from the beam line to the inner hit
  Real tan_lambda, z0;
  Real ms_variance;  ///< mm^2; of the distance from the origin, due to multiple scattering and resolution

  KOKKOS_FORCEINLINE_FUNCTION DoubletParameters(const SeedingConfig& config, const DoubletErrors<Real>& link,
                                                const SpacePoint<Real>& outer_point,
                                                const SpacePoint<Real>& inner_point)
      : outer{outer_point}, inner{inner_point} {
    const Point<Real>&a = outer.position, &b = inner.position;
    chord = chord_between(b, a);
    const Real per_radii = 1.F / (inner.r * outer.r), per_chord = 1.F / chord;
    const Real sine = (b.x * a.y - b.y * a.x) * per_radii;  // of the difference in azimuth
    curvature = 2.F * sine * per_chord;
    // A displaced track fakes a curvature; the more it can, the less the arcs rely on it.
    const Real curvature_margin = 2 * config.displacement * per_radii;
    const Real sure_sine =
        (config.model.has_field() ? 1.F : 0.F) * max(abs(sine) - config.displacement * per_radii * chord, Real{0.F});
    inner_arc = inner.r * asin_ratio(sure_sine * (inner.r * per_chord));
    const Real per_arc = per_chord / asin_ratio(sure_sine);
    tan_lambda = (a.z - b.z) * per_arc;
    z0 = b.z - tan_lambda * inner_arc;
    const Real secant2 = 1.F + square(tan_lambda);
    const Real theta2_per_x0 =
        config.model.theta2_per_x0(config.inverse_pt(abs(curvature) + curvature_margin), secant2);
    const Real lever = inner_arc * per_arc;
    ms_variance = secant2 * square(inner_arc) * theta2_per_x0 * link.x_over_x0 * typical_path(link.disk, secant2) +
                  link.inner_variance * square(1.F + lever) + link.outer_variance * square(lever);
  }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Real z0_variance(const SeedingConfig& config) const {
    return (ms_variance + config.origin_variance) * (1.F + square(tan_lambda));
  }

  /// How far z0 lies beyond the reach of the nearest of some vertices, or of the luminous region if there are none.
  template <class Space>
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Real z0_miss(const Beam& beam, const SeedVertexTable<Space>& table,
                                                         Index<Real> first, Index<Real> end) const {
    Real miss = select(first < end, Real{huge}, abs(z0 - beam.z) - luminous_reach(beam));
    table.for_each(first, end, [&](const VertexParameters<Real>& vertex, Index<Real>, Mask<Real> valid) {
      miss = select(valid, min(miss, abs(z0 - vertex.position.z) - vertex.z_reach), miss);
    });
    return miss;
  }

  /// Whether the two hits make a doublet: stiff enough, heading outward, and pointing at an origin that they miss by
  /// `z_miss`. Derivation: docs/seeding.md#doublet-cuts.
  template <class Policy>
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Mask<Real> passes_cuts(const SeedingConfig& config, Real z_miss,
                                                                   Real largest_curvature, const Policy& cuts) const {
    const float sigmas2 = square(config.doublet_sigmas);
    // The distance from the beam that is left once the softest allowed track has bent as far as it can.
    const Real offset = max(abs(curvature) - largest_curvature, Real{0.F}) * inner.r * (0.5F * outer.r);
    const auto is_stiff = cuts.within(
        LossReason::offset, offset, sigmas2 * (seeding::offset_variance_share * ms_variance + config.origin_variance));
    const auto heads_out =
        cuts.within(LossReason::outward, chord, square(outer.r) - square(inner.r) + sigmas2 * config.origin_variance);
    return all_of(is_stiff, heads_out, cuts.within(LossReason::z0, z_miss, sigmas2 * z0_variance(config)));
  }
};

}  // namespace trellis::detail::inline TRELLIS_TARGET

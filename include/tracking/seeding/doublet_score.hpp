#pragma once

#include <tracking/edm/automaton.hpp>
#include <tracking/kalman/student.hpp>
#include <tracking/seeding/constants.hpp>
#include <tracking/seeding/doublet_parameters.hpp>
#include <tracking/seeding/input.hpp>

namespace trellis::detail::inline TRELLIS_TARGET {

/// The density in z0, per mm, of the tracks from the seed vertices of some doublets' time, or from the luminous region.
template <class Real, class Detector, class Space>
KOKKOS_FORCEINLINE_FUNCTION Real z0_density(const SeedingInput<Detector, Space>& input, Index<Real> outer_hit,
                                            const DoubletParameters<Real>& pair) {
  const auto peak = [&](Real z, Real z_variance) {
    const Real weight = 1.F / (pair.z0_variance(input.config) + z_variance);
    return student_shape(square(pair.z0 - z) * weight) * sqrt(weight * (0.5F / pi));
  };
  const auto vertices = look_up<IndexRanges>(gather(input.hits.rofs, outer_hit), all_lanes<Real>,
                                             [&](int rof) { return in_one_lane(input.vertices.of_rof(rof)); });
  Real density = 0.F, tracks = 0.F;
  input.vertices.for_each(vertices.begin, vertices.end,
                          [&](const VertexParameters<Real>& vertex, Index<Real>, Mask<Real> valid) {
                            const Real weight = select(valid, vertex.tracks, Real{0.F});
                            density += weight * peak(vertex.position.z, vertex.z_variance);
                            tracks += weight;
                          });
  return select(tracks > Real{0.F}, density / max(tracks, Real{tiny}),
                peak(input.config.beam.z, square(input.config.beam.sigma_z)));
}

/// The log odds that a doublet's inner hit belongs to its outer one: priors in pT and z0 against the density of hits.
/// Derivation: docs/seeding.md#road-score.
template <class Real, class Detector, class Space>
KOKKOS_FORCEINLINE_FUNCTION Real doublet_score(const SeedingInput<Detector, Space>& input,
                                               const Doublet<Real>& doublet) {
  const SeedingConfig& config = input.config;
  const LinkParameters<Real> link = input.link(doublet.link);
  const DoubletParameters<Real> pair{config, link.errors(), input.point(doublet.outer), input.point(doublet.inner)};
  // The inner hit moves by `lever` for each mm that the origin moves, and by `sagitta` for each 1/mm of curvature.
  const Real lever = pair.chord / (pair.chord + pair.inner_arc);
  const Real sagitta = 0.5F * pair.inner_arc * pair.chord;
  const Real spread = seeding::typical_inverse_pt * abs(config.model.curvature_per_qopt) * sagitta +
                      lever * sqrt(pair.ms_variance + config.origin_variance);
  const Real falloff = 1.F / (1.F + abs(pair.curvature) * sagitta / spread);
  const Real across_density = falloff * square(falloff) / spread;
  const Real along_density = z0_density<Real>(input, doublet.outer, pair);
  const Real hit_density = input.density_at(doublet.inner, pair.inner, link.inner.is_disk(), pair.tan_lambda);
  // Most hits of a dense patch are on no track, so an outer hit there is that much less likely to start one.
  const Real prior = 1.F / input.hits.crowding_at(doublet.outer);
  return log(prior * across_density * along_density / (lever * hit_density) + tiny);
}

}  // namespace trellis::detail::inline TRELLIS_TARGET

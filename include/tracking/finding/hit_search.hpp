#pragma once

#include <tracking/edm/window_queue.hpp>
#include <tracking/finding/branching.hpp>
#include <tracking/finding/constants.hpp>
#include <tracking/finding/input.hpp>
#include <tracking/finding/predicted_state.hpp>
#include <tracking/kalman/student.hpp>

namespace trellis::detail::inline TRELLIS_TARGET {

/// What a branch judges the hits in its window by. The chi2 and the odds take all variances as some factor larger.
/// Derivation: docs/finding.md#branch-score.
template <class Real>
struct HitQuery {
  Index<Real> branch;
  Real score;  ///< of the branch
  PredictedState<Real> predicted;
  Real gate;                       ///< the largest chi2
  Real per_scale, scaled_density;  ///< 1 over that factor; hits per mm^2, times the factor

  /// Calls `offer(branch, hit, score of the child)` for the free hits within the gate.
  template <class Space, class Offer>
  KOKKOS_FORCEINLINE_FUNCTION void weigh(const FindingInput<Space>& input, Index<Real> hits, unsigned lanes,
                                         Offer offer) const {
    const PredictedChi2<Real> match =
        predicted.compare(input.hits.measurement(hits), input.detector.model.curvature_per_qopt);
    const Real chi2 = match.chi2 * per_scale;
    lanes &= bits(chi2 < gate);
    if (width<Real> == 1 && lanes == 0) return;
    const Real density = scaled_density * input.hits.crowding_at(hits);
    const Real child = score + log(scattering_shape(max(chi2, Real{0.F})) / rough(match.area * density));
    for_each_lane<Real>(lanes, [&](int i) {
      if (input.hits.is_free(lane(hits, i))) offer(lane(branch, i), lane(hits, i), lane(child, i));
    });
  }
};

/// The surroundings of the point where a branch is expected to cross a layer.
/// Derivation: docs/finding.md#search-window.
template <class Real, class Space>
struct HitSearch {
  const FindingInput<Space>& input;
  Index<Real> layer_index;
  SurfaceParameters<Real> layer;
  PredictedState<Real> predicted;
  SpacePoint<Real> centre;
  Real per_radius;
  Real slope;         ///< |tan lambda|
  Real cosine, sine;  ///< of the angle between the track and the radial direction

  KOKKOS_FORCEINLINE_FUNCTION HitSearch(const FindingInput<Space>& finding_input, Index<Real> index,
                                        const SurfaceParameters<Real>& surface, const PredictedState<Real>& prediction)
      : input{finding_input}, layer_index{index}, layer{surface}, predicted{prediction} {
    const Helix<Real>& helix = predicted.helix;
    const Real x = helix.x - predicted.across.offset * helix.sin_phi,
               y = helix.y + predicted.across.offset * helix.cos_phi;
    centre = {{x, y, helix.z + predicted.height.offset}, sqrt(square(x) + square(y) + tiny)};
    per_radius = 1.F / centre.r;
    slope = abs(helix.tan_lambda) + tiny;
    cosine = max(abs(helix.along(x, y)) * per_radius, Real{finding::flattest_incidence});
    sine = abs(helix.left(x, y)) * per_radius;
  }

  /// Where each lane is expected, and how surely.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Expectation<Real> expectation() const {
    return {centre.position, finding::edge_sigmas * sqrt(predicted.across.variance(0.F)),
            finding::edge_sigmas * sqrt(predicted.height.variance(0.F))};
  }

  /// Whether that is surely inside the layer's edges.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Mask<Real> is_inside(const Expectation<Real>& expected) const {
    const Mask<Real> disk = layer.is_disk();
    Real margin = expected.height + 0.5F * layer.depth * slope, z_or_r = centre.position.z;
    if (any(disk)) {
      margin = select(disk, (expected.height + layer.depth) / slope + expected.across * sine, margin);
      z_or_r = select(disk, input.detector.radius_of(centre.position.x, centre.position.y), z_or_r);
    }
    return both(layer.low + margin < z_or_r, z_or_r < layer.high - margin);
  }

  /// The region of the layer that holds all hits below a chi2, if they have no larger variances than these.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Window<Real> window(Real chi2, const HitVariances<Real>& hits) const {
    const Mask<Real> disk = layer.is_disk();
    const Real across = predicted.across.variance(0.F), height = predicted.height.variance(0.F);
    // The arc by which the crossing moves for each mm of the sensors' depth, and how far that takes it along the layer.
    const Real per_depth = 1.F / select(disk, slope, cosine);
    const Real around = per_depth * sine, onward = per_depth * select(disk, cosine, slope);
    // An offset of the track has a part along the layer's normal, which acts as depth does.
    const Real azimuthal = select(disk, across * square(cosine) + height * square(around), across * square(per_depth));
    const Real lengthwise =
        select(disk, across * square(sine) + height * square(onward), height + across * square(sine * onward));
    const Real middle = centre.z_or_r(disk),
               half_length = sqrt(rough(chi2 * (lengthwise + hits.z_or_r))) + layer.depth * onward;
    const Real half_width = sqrt(rough(chi2 * (azimuthal + hits.azimuthal))) + layer.depth * around;
    return {.low = middle - half_length,
            .high = middle + half_length,
            .phi_fraction = phi_fraction_of(centre.position.x, centre.position.y),
            .half_angle = half_width * per_radius};
  }

  /// Adds a window to a WindowQueue for each of a lane's ROFs. `first` is the number of the first lane's branch.
  template <class Queue>
  KOKKOS_FORCEINLINE_FUNCTION void open_windows(Index<Real> rof, Index<Real> end_rof, int first, Real score,
                                                Real variance_scale, Queue& queue) const {
    const float enough_hits = finding::chance_hits_per_branch * as_real(input.config.follower.branches_per_layer + 1);
    for (; any(rof < end_rof); rof = rof + 1) {
      const unsigned open = bits(rof < end_rof);
      const Binning<Real> binning = look_up<Binning>(input.hits.rof_table.rofs, rof, open);
      const Real scaled_density = variance_scale * input.grid.density(binning, centre, layer.is_disk(), slope);
      // Beyond the core, the search goes only as far as a hit could still be likelier its own than by chance.
      const auto hits_variances = look_up<HitVariances>(input.hits.largest_variances, rof, open);
      const Real area = 2 * pi *
                        sqrt((predicted.across.variance(0.F) + hits_variances.azimuthal) *
                             (predicted.height.variance(0.F) + hits_variances.z_or_r));
      const Real by_chance = area * scaled_density + tiny;  // hits, for each 2 of chi2
      const Real worthwhile = max(chi2_of_tail(by_chance * finding::least_tail_odds), Real{finding::core_chi2});
      // Only the best few hits are tried, and where many lie within the gate those are the nearest.
      const Real gate = min(min(worthwhile, Real{input.config.follower.max_chi2}), 2 * enough_hits / rough(by_chance));
      queue.add({lane_numbers<Real>() + first, score, predicted, gate, 1.F / variance_scale, scaled_density}, binning,
                window(gate * variance_scale, hits_variances), open);
    }
  }
};

}  // namespace trellis::detail::inline TRELLIS_TARGET

#pragma once

#include <tracking/detector/detector_view.hpp>
#include <tracking/detector/telescope.hpp>
#include <tracking/edm/tracks.hpp>
#include <tracking/kalman/track_state.hpp>
#include <tracking/kokkos_ext/sort.hpp>
#include <tracking/monitoring/hit_monitor.hpp>

/// What the tracks show of the detector. Method: docs/warnings.md#the-figures.
namespace trellis::detail::inline TRELLIS_TARGET {

namespace monitoring {
/// The share of the tracks that is sampled for each GeV of pT, and at most. Stiff tracks show the most, and fitting
/// about one in twelve again costs one percent of the time.
inline constexpr float share_per_gev = 0.15F, largest_share = 0.15F;
/// The chi2 to the beam line within which a track has crossed the inner layers: five standard deviations.
inline constexpr float primary_chi2 = 25;
/// rad; the most that a track may turn on its way to a layer. After more, its crossing is too uncertain.
inline constexpr float largest_turn = 1;
/// The share of a layer's extent, at each end, in which no crossing is counted: a track may have missed it.
inline constexpr float edge_share = 0.05F;
/// rad; as seen from the beam, how far from a dead region a crossing must be.
inline constexpr float dead_margin = 0.03F;
/// rad; the same for a gap between modules, of which there are far more. It is about the scattering of a stiff track.
inline constexpr float gap_margin = 0.005F;
}  // namespace monitoring

/// Enters each reported track in the histograms.
template <class Space>
struct TrackMonitor {
  View<const FitResult, Space> fits;
  View<const SortKey, Space> keys;  ///< with a negative bucket for a track that is not reported
  Beam beam;
  View<TrackHealth, Space> health;  ///< one

  KOKKOS_FUNCTION void operator()(int index) const {
    prefetch_head_ahead(&fits(index));
    if (keys(index).bucket < 0) return;
    const FitResult& fit = fits(index);
    const TrackState& state = fit.at_beam;
    const float root = 1 - 2 / (9 * as_real(fit.ndf)), median = root * square(root);  // Wilson and Hilferty
    const int side = state.z > beam.z ? TrackHealth::sectors : 0;
    TrackHealth& own = health(0);
    enter(own.chi2[TrackHealth::PtHistogram::bin_of(1 / abs(state.q_over_pt))],
          fit.nominal_chi2 / (as_real(fit.ndf) * median));
    enter(own.d0[side + sector_of(state.phi, TrackHealth::sectors)], fit.d0);
    enter(own.d0_pulls, sqrt(fit.beam_chi2(beam.sigma_xy)));
  }

 private:
  template <class Histogram>
  KOKKOS_FUNCTION static void enter(Histogram& histogram, float value) {
    add_to(histogram.counts[Histogram::bin_of(value)], 1);
  }
};

/// Whether a track is in the sample for the layers. The far digits of its azimuth decide, which are as good as random,
/// and the same in any batch.
template <class Space>
struct IsMonitored {
  View<const FitResult, Space> fits;
  View<const SortKey, Space> keys;

  KOKKOS_FUNCTION bool operator()(int index) const {
    constexpr float stripes_per_rad = 1000;
    prefetch_head_ahead(&fits(index));
    if (keys(index).bucket < 0) return false;
    const TrackState& state = fits(index).at_beam;
    const float stripes = stripes_per_rad * abs(state.phi);
    return stripes - as_real(truncated(stripes)) <
           min(monitoring::share_per_gev / abs(state.q_over_pt), monitoring::largest_share);
  }
};

/// Enters each track of that sample in the regions of the layers that it crosses.
template <int Layers, class Space>
struct LayerMonitor {
  DetectorView<Space> detector;
  SortedHits<Space> hits;
  View<const Candidate<Layers>, Space> candidates;
  View<const FitResult, Space> fits;
  View<const int, Space> sample;                            ///< candidates
  View<const TrackInnovations<Layers>, Space> innovations;  ///< by place in the sample
  View<LayerHealth, Space> layers;

  KOKKOS_FUNCTION void operator()(int place) const {
    const Candidate<Layers>& candidate = candidates(sample(place));
    const TrackInnovations<Layers>& own = innovations(place);
    for (int i = 0; i < candidate.size; ++i) {
      RegionHealth& region = region_at(hits.layers(candidate.hits[i]), hits.position(candidate.hits[i]));
      for (const Parameter axis : {across, height})
        enter_residual(own.outward[i][axis], own.inward[candidate.size - 1 - i][axis], axis, region);
    }
    const FitResult& fit = fits(sample(place));
    if (!detector.shear.is_used() && fit.beam_chi2(detector.beam.sigma_xy) > monitoring::primary_chi2) return;
    const Helix<float> helix =
        helix_of(detector.shear.is_used() ? sheared(fit.at_beam, detector.shear, +1) : fit.at_beam, detector.beam);
    for (int layer = 0; layer < detector.layers; ++layer)
      enter_crossing(helix, layer, has_layer(candidate.layers, layer));
  }

 private:
  [[nodiscard]] KOKKOS_FUNCTION RegionHealth& region_at(int layer, const Point<float>& point) const {
    const Surface& surface = detector.surfaces(layer);
    const float z_or_r = surface.is_disk() ? detector.radius_of(point.x, point.y) : point.z;
    const int half = 2 * z_or_r > surface.low + surface.high ? LayerHealth::sectors : 0;
    const float phi = azimuth_of(point.x - surface.shift + detector.beam.x, point.y + detector.beam.y);
    return layers(layer).regions[half + sector_of(phi, LayerHealth::sectors)];
  }

  /// The two directions of the fit know different hits, so their weighted mean is the track without this one.
  KOKKOS_FUNCTION static void enter_residual(const Innovation& outward, const Innovation& inward, Parameter axis,
                                             RegionHealth& region) {
    const float weight = inward.predicted_variance / (outward.predicted_variance + inward.predicted_variance);
    const float residual = weight * outward.residual + (1 - weight) * inward.residual;
    const float variance = weight * outward.predicted_variance + outward.hit_variance;
    if (!(variance > 0 && abs(residual) < huge)) return;
    enter(region.residuals[axis], residual, RegionHealth::largest_residual);
    enter(region.pulls[axis], residual / sqrt(variance), RegionHealth::largest_pull);
  }

  template <class Moments>
  KOKKOS_FUNCTION static void enter(Moments& moments, float value, float largest) {
    const std::int64_t steps = Moments::steps_of(clamp(value, -largest, largest));
    add_to(moments.count, 1);
    add_to(moments.sum, steps);
    add_to(moments.squares, steps * steps);
  }

  /// The helix is that of the central field.
  KOKKOS_FUNCTION void enter_crossing(Helix<float> helix, int layer, bool has_hit) const {
    const Surface& surface = detector.surfaces(layer);
    const float curvature = detector.model.curvature_per_qopt * helix.q_over_pt;
    const float tan_half = detector.tan_half_to(surface, helix, curvature);
    if (!(tan_half > 0 && tan_half < huge && abs(2 * tan_half * curvature) < monitoring::largest_turn)) return;
    helix.move({curvature, tan_half});
    const Point<float> point{helix.x, helix.y, helix.z};
    const float r = detector.radius_of(point.x, point.y), z_or_r = surface.is_disk() ? r : point.z;
    const float edge = monitoring::edge_share * (surface.high - surface.low);
    if (z_or_r < surface.low + edge || z_or_r > surface.high - edge ||
        detector.dead_lanes(layer, point, monitoring::dead_margin * r, 1) != 0 ||
        detector.blind_lanes(layer, helix, monitoring::gap_margin * r, monitoring::gap_margin * r, 1) != 0)
      return;
    RegionHealth& region = region_at(layer, point);
    add_to(region.crossings, 1);
    add_to(region.with_hit, has_hit ? 1 : 0);
  }
};

}  // namespace trellis::detail::inline TRELLIS_TARGET

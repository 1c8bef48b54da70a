#pragma once

#include <tracking/detector/detector_view.hpp>
#include <tracking/detector/telescope.hpp>
#include <tracking/edm/fit_stop.hpp>
#include <tracking/edm/tracks.hpp>
#include <tracking/kalman/track_state.hpp>
#include <tracking/monitoring/constants.hpp>
#include <tracking/monitoring/hit_monitor.hpp>

/// What a sample of the tracks shows of the regions of each layer. Method: docs/warnings.md#the-figures.
namespace trellis::detail::inline TRELLIS_TARGET {

/// A hit against what one direction of the fit predicts for it, in one coordinate.
template <class Real>
struct Innovation {
  Real residual;                          ///< mm; the hit minus the prediction
  Real predicted_variance, hit_variance;  ///< mm^2

  KOKKOS_FORCEINLINE_FUNCTION static Innovation at(const FitStop<Real>& stop, Parameter axis) {
    return {axis == across ? stop.hit.across : stop.hit.height, stop.predicted.covariance(axis, axis),
            axis == across ? stop.hit.across_variance : stop.hit.height_variance};
  }
};

/// What cuts a layer into regions.
template <class Real>
struct LayerHalves {
  Real middle, shift, disk;  ///< mm, along z or r; the other two are those of its Surface
};

/// Fits the tracks that a KalmanFitter has selected again, a group at a time, and enters their residuals and their
/// crossings of the layers.
template <class Fitter, class Space>
struct LayerMonitor {
  using Real = RealOn<Space>;

  Fitter fitter;  ///< it writes no fits
  View<const FitResult, Space> fits;
  View<LayerHealth, Space> layers;

  KOKKOS_FUNCTION void operator()(int group) const {
    const unsigned used = first_lanes<Real>(size_of(fitter.selected) - group * width<Real>);
    Innovation<Real> outward[Fitter::Sequence::most_nodes][2];
    (void)fitter.filter_both_ways(group, [&](const FitStop<Real>& stop) {
      const Innovation<Real> own[]{Innovation<Real>::at(stop, across), Innovation<Real>::at(stop, height)};
      if (stop.direction > 0) {
        unrolled<2>([&](int axis) { outward[stop.node][axis] = own[axis]; });
      } else if (const unsigned lanes = used & bits(stop.has_hit); lanes != 0) {
        enter_residuals(group, truncated(stop.hits_passed), outward[stop.node], own, lanes);
      }
    });
    enter_crossings(group, used);
  }

 private:
  /// Calls `visit(lane, region)` for the points of some lanes.
  template <class Visit>
  KOKKOS_FORCEINLINE_FUNCTION void for_each_region(Index<Real> layer, const Point<Real>& point, unsigned lanes,
                                                   Visit visit) const {
    const DetectorView<Space>& detector = fitter.detector;
    const auto halves = look_up<LayerHalves>(layer, lanes, [&](int index) {
      const Surface& surface = detector.surfaces(index);
      return LayerHalves<float>{(surface.low + surface.high) / 2, surface.shift, surface.disk};
    });
    const Real z_or_r = select(halves.disk > Real{0.F}, detector.radius_of(point.x, point.y), point.z);
    const unsigned in_second_half = bits(z_or_r > halves.middle);
    const Real phi = azimuth_of(point.x - halves.shift + detector.beam.x, point.y + detector.beam.y);
    for_each_lane<Real>(lanes, [&](int i) {
      const int half = has_lane(in_second_half, i) ? LayerHealth::sectors : 0;
      visit(i, layers(lane(layer, i)).regions[half + sector_of(lane(phi, i), LayerHealth::sectors)]);
    });
  }

  /// The two directions of the fit know different hits, so their weighted mean is the track without this one.
  TRELLIS_LARGE_STEP void enter_residuals(int group, const Index<Real>& from_last, const Innovation<Real>* outward,
                                          const Innovation<Real>* inward, unsigned lanes) const {
    Real residuals[2], pulls[2];
    unsigned sound[2];
    unrolled<2>([&](int axis) {
      const Innovation<Real>&out = outward[axis], &in = inward[axis];
      const Real weight = in.predicted_variance / (out.predicted_variance + in.predicted_variance);
      const Real residual = weight * out.residual + (1.F - weight) * in.residual;
      const Real variance = weight * out.predicted_variance + out.hit_variance;
      sound[axis] = bits(both(variance > Real{0.F}, abs(residual) < Real{huge}));
      residuals[axis] = clamp(residual, -RegionHealth::largest_residual, +RegionHealth::largest_residual);
      pulls[axis] = clamp(residual / sqrt(variance), -RegionHealth::largest_pull, +RegionHealth::largest_pull);
    });
    const EachIndex passed{from_last};
    const Index<Real> hits = generate<Real>([&](int i) {
      const auto& candidate = fitter.candidate_of(group, i);
      return candidate.hits[max(candidate.size - 1 - passed.values[i], 0)];
    });
    const auto enter_both = [&](int i, RegionHealth& region) {
      unrolled<2>([&](int axis) {
        if (!has_lane(sound[axis], i)) return;
        enter(region.residuals[axis], lane(residuals[axis], i));
        enter(region.pulls[axis], lane(pulls[axis], i));
      });
    };
    for_each_region(gather(fitter.hits.layers, hits), fitter.hits.position(hits), lanes, enter_both);
  }

  template <class Moments>
  KOKKOS_FORCEINLINE_FUNCTION static void enter(Moments& moments, float value) {
    const std::int64_t steps = Moments::steps_of(value);
    add_to(moments.count, 1);
    add_to(moments.sum, steps);
    add_to(moments.squares, steps * steps);
  }

  /// Of the primaries among some lanes, along their helices in the central field.
  TRELLIS_LARGE_STEP void enter_crossings(int group, unsigned lanes) const {
    const DetectorView<Space>& detector = fitter.detector;
    const bool is_telescope = detector.shear.is_used();
    Helix<float> helices[width<Real>]{};
    for_each_lane<Real>(lanes, [&](int i) {
      const FitResult& fit = fits(fitter.selected(group * width<Real> + i));
      if (!is_telescope && fit.beam_chi2(detector.beam.sigma_xy) > monitoring::primary_chi2) lanes &= ~(1U << i);
      helices[i] = helix_of(is_telescope ? sheared(fit.at_beam, detector.shear, +1) : fit.at_beam, detector.beam);
    });
    const Helix<Real> at_beam = gather<Helix>(helices, lane_numbers<Real>());
    for (int layer = 0; layer < detector.layers; ++layer) {
      Helix<Real> helix = at_beam;
      const unsigned crossing = move_to_live_part(helix, layer, lanes);
      if (crossing == 0) continue;
      for_each_region(layer, {helix.x, helix.y, helix.z}, crossing, [&](int i, RegionHealth& region) {
        add_to(region.crossings, 1);
        add_to(region.with_hit, has_layer(fitter.candidate_of(group, i).layers, layer) ? 1 : 0);
      });
    }
  }

  /// Returns those of some lanes that surely cross a layer where it works.
  KOKKOS_FORCEINLINE_FUNCTION unsigned move_to_live_part(Helix<Real>& helix, Index<Real> layer, unsigned lanes) const {
    const DetectorView<Space>& detector = fitter.detector;
    const auto surface = look_up<SurfaceParameters>(detector.surfaces, layer);
    const Real curvature = detector.model.curvature_per_qopt * helix.q_over_pt;
    const Real tan_half = detector.tan_half_to(surface, helix, curvature);
    const Mask<Real> arrives = all_of(tan_half > Real{0.F}, tan_half < Real{huge},
                                      abs(2.F * tan_half * curvature) < Real{monitoring::largest_turn});
    if ((lanes &= bits(arrives)) == 0) return 0;
    helix.move({curvature, select(arrives, tan_half, Real{0.F})});
    const Real r = detector.radius_of(helix.x, helix.y), z_or_r = select(surface.is_disk(), r, helix.z);
    const Real edge = monitoring::edge_share * (surface.high - surface.low);
    lanes &= ~bits(either(z_or_r<surface.low + edge, z_or_r> surface.high - edge));
    lanes &= ~detector.dead_lanes(layer, Point<Real>{helix.x, helix.y, helix.z}, monitoring::dead_margin * r, lanes);
    return lanes & ~detector.blind_lanes(layer, helix, monitoring::gap_margin * r, monitoring::gap_margin * r, lanes);
  }
};

}  // namespace trellis::detail::inline TRELLIS_TARGET

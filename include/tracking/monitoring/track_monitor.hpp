#pragma once

#include <tracking/detector/detector_view.hpp>
#include <tracking/edm/tracks.hpp>
#include <tracking/kalman/track_state.hpp>
#include <tracking/kokkos_ext/sort.hpp>
#include <tracking/monitoring/constants.hpp>
#include <tracking/monitoring/hit_monitor.hpp>

/// What the tracks show of the detector. Method: docs/warnings.md#the-figures.
namespace trellis::detail::inline TRELLIS_TARGET {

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

}  // namespace trellis::detail::inline TRELLIS_TARGET

#pragma once

#include <geometry/geometry.hpp>
#include <tracking/propagation/kalman.hpp>
#include <tracking/result.hpp>

/// Between a TrackState, about the detector's axis, and a KalmanState, about the beam line.
namespace trellis::detail {

KOKKOS_INLINE_FUNCTION KalmanState<float> kalman_state_of(const TrackState& from, const Beam& beam) {
  const auto [sine, cosine] = SineCosine{from.phi};
  KalmanState<float> state{{from.x - beam.x, from.y - beam.y, from.z, cosine, sine, from.tan_lambda, from.q_over_pt},
                           {}};
  for (int i = 0; i < 5; ++i) {
    for (int j = 0; j < 5; ++j) state.covariance(i, j) = from.covariance[triangle_index(i, j)];
  }
  return state;
}

/// The state of one lane.
template <class Real>
KOKKOS_FUNCTION TrackState track_state_of(const KalmanState<Real>& from, int track, const Beam& beam) {
  const Helix<Real>& helix = from.helix;
  TrackState state{lane(helix.x, track) + beam.x, lane(helix.y, track) + beam.y,
                   lane(helix.z, track),          azimuth_of(lane(helix.cos_phi, track), lane(helix.sin_phi, track)),
                   lane(helix.tan_lambda, track), nonzero(lane(helix.q_over_pt, track))};
  for (int i = 0; i < 5; ++i) {
    for (int j = 0; j <= i; ++j) state.covariance[triangle_index(i, j)] = lane(from.covariance(i, j), track);
  }
  return state;
}

}  // namespace trellis::detail

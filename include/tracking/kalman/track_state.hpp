#pragma once

#include <geometry/geometry.hpp>
#include <tracking/kalman/kalman_state.hpp>
#include <tracking/result.hpp>

/// Between a TrackState, about the detector's axis, and a KalmanState, about the beam line.
namespace trellis::detail::inline TRELLIS_TARGET {

KOKKOS_INLINE_FUNCTION Helix<float> helix_of(const TrackState& from, const Beam& beam) {
  const auto [sine, cosine] = SineCosine{from.phi};
  return {from.x - beam.x, from.y - beam.y, from.z, cosine, sine, from.tan_lambda, from.q_over_pt};
}

KOKKOS_INLINE_FUNCTION KalmanState<float> kalman_state_of(const TrackState& from, const Beam& beam) {
  KalmanState<float> state{helix_of(from, beam), {}};
  for (int i = 0; i < 5; ++i) {
    for (int j = 0; j < 5; ++j) state.covariance(i, j) = from.covariance[triangle_index(i, j)];
  }
  return state;
}

/// A TrackState in lanes.
template <class Real>
struct TrackStateLanes {
  Real x, y, z, phi, tan_lambda, q_over_pt;
  Real covariance[15];
};

/// Writes the state of each lane to the TrackState that `place_of(lane)` points at.
template <class Real, class PlaceOf>
KOKKOS_FORCEINLINE_FUNCTION void store_track_states(const KalmanState<Real>& from, const Beam& beam, PlaceOf place_of) {
  const Helix<Real>& helix = from.helix;
  TrackStateLanes<Real> state{
      helix.x + beam.x, helix.y + beam.y,         helix.z, azimuth_of(helix.cos_phi, helix.sin_phi),
      helix.tan_lambda, nonzero(helix.q_over_pt), {}};
  for_lower_triangle<5>([&](int i, int j)
                            TRELLIS_INLINE { state.covariance[triangle_index(i, j)] = from.covariance(i, j); });
  static_assert(sizeof(TrackStateLanes<float>) == sizeof(TrackState));
  if constexpr (has_lanes<Real>) {
    scatter_to(state, place_of);
  } else {
    // A GPU's memcpy would go byte by byte.
    auto* const to = reinterpret_cast<float*>(place_of(0));
    unrolled<sizeof state / sizeof(float)>([&](int word) { to[word] = reinterpret_cast<const float*>(&state)[word]; });
  }
}

KOKKOS_INLINE_FUNCTION TrackState track_state_of(const KalmanState<float>& from, const Beam& beam) {
  TrackState state;
  store_track_states(from, beam, [&](int /*lane*/) { return &state; });
  return state;
}

}  // namespace trellis::detail::inline TRELLIS_TARGET

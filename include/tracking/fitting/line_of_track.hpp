#pragma once

#include <tracking/edm/vertices.hpp>
#include <tracking/fitting/constants.hpp>
#include <tracking/result.hpp>

namespace trellis::detail::inline TRELLIS_TARGET {

/// The relative error of a track's pT, as far as its scattering depends on it.
KOKKOS_INLINE_FUNCTION float pt_error_of(const TrackState& state) {
  return sqrt(state.covariance[triangle_index(inverse_pt, inverse_pt)]) /
         max(abs(state.q_over_pt), fitting::stiff_inverse_pt);
}

/// Few tracks are stiff, so an unsure pT that comes out so is likely wrong, and the track's errors far too small.
KOKKOS_INLINE_FUNCTION bool has_usable_pt(const TrackState& state) {
  const bool is_stiff = abs(state.q_over_pt) < fitting::stiff_inverse_pt;
  return pt_error_of(state) <= (is_stiff ? fitting::good_pt_error : fitting::largest_pt_error);
}

/// A fitted track as the vertex finder takes it, during some time bins.
KOKKOS_INLINE_FUNCTION TrackAtBeam<float> line_of(const TrackState& state, float d0, float chi2, int ndf,
                                                  bool has_field, IndexRange time) {
  // The errors of d0 and z0 are only as good as the momentum that they were worked out for.
  const bool is_unsure = has_field && pt_error_of(state) > fitting::good_pt_error;
  float scale = is_unsure ? square(1 + pt_error_of(state)) : 1;
  // Without a field, only its chi2 shows how much a track scatters.
  if (!has_field)
    scale = fitting::unknown_momentum_scale *
            max((fitting::nominal_freedom + chi2) / (fitting::nominal_freedom + as_real(ndf)), 1.F);
  const auto [sine, cosine] = SineCosine{state.phi};
  return {.z0 = state.z,
          .z0_variance = scale * state.covariance[triangle_index(height, height)],
          .d0 = d0,
          .d0_variance = scale * state.covariance[triangle_index(across, across)],
          .cos_phi = cosine,
          .sin_phi = sine,
          .tan_lambda = state.tan_lambda,
          .pt2 = is_unsure ? 0 : square(min(1 / abs(state.q_over_pt), fitting::largest_vertex_pt)),
          .first_time_bin = time.begin,
          .end_time_bin = time.end,
          .track = -1};
}

}  // namespace trellis::detail::inline TRELLIS_TARGET

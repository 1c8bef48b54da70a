#pragma once

#include <geometry/geometry.hpp>
#include <tracking/kalman/helix.hpp>

namespace trellis::detail::inline TRELLIS_TARGET {

/// How far from its centre the luminous region reaches, in mm.
KOKKOS_INLINE_FUNCTION float luminous_reach(const Beam& beam) {
  constexpr float sigmas = 3.8F;  // one collision in 7,000 lies beyond
  return sigmas * beam.sigma_z;
}

KOKKOS_INLINE_FUNCTION bool is_tilted(const Beam& beam) { return beam.slope_x != 0 || beam.slope_y != 0; }

/// Where the beam is at some z. Like all points in the kernels it has x and y about the beam's centre.
template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Point<Real> beam_at(const Beam& beam, Real z) {
  return {beam.slope_x * (z - beam.z), beam.slope_y * (z - beam.z), z};
}

/// The variance of a collision's distance from the line along z through the beam's centre.
KOKKOS_INLINE_FUNCTION float transverse_variance_of(const Beam& beam) {
  return square(beam.sigma_xy) + (square(beam.slope_x) + square(beam.slope_y)) * square(beam.sigma_z);
}

/// The arc after which a track's tangent is beside the beam line, at the z that it has there. A tilted beam moves on
/// while the track follows it.
template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Real arc_to_beam(const Beam& beam, const Helix<Real>& helix) {
  constexpr float least_gain = 0.1F;  // a track that runs along the beam has no closest approach to it
  const Point<Real> line = beam_at(beam, helix.z);
  const Real gain = 1.F - helix.tan_lambda * helix.along(beam.slope_x, beam.slope_y);
  return helix.along(line.x - helix.x, line.y - helix.y) / with_sign_of(gain, max(abs(gain), Real{least_gain}));
}

/// A track's signed distance from the beam line, at its closest approach.
template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Real d0_of(const Beam& beam, const Helix<Real>& at_beam) {
  const Point<Real> line = beam_at(beam, at_beam.z);
  return at_beam.left(at_beam.x - line.x, at_beam.y - line.y);
}

}  // namespace trellis::detail::inline TRELLIS_TARGET

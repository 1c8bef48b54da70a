#pragma once

#include <algorithm>
#include <geometry/geometry.hpp>
#include <tracking/detector/beam_line.hpp>
#include <tracking/detector/shear.hpp>
#include <tracking/kalman/track_model.hpp>
#include <tracking/kalman/track_state.hpp>

namespace trellis::detail::inline TRELLIS_TARGET {

/// Between a telescope's own coordinates and the sheared ones. Derivation: docs/kalman.md#telescopes.

/// Small enough to change scattering angles by only 4%, and twice the steepest track that is searched.
inline constexpr float telescope_slope = 0.2F;

/// The shear for a geometry. A telescope has no field, and only planes that cover the beam. A small source in front of
/// them is a target, whose tracks fan out and need none.
[[gnu::cold]] inline Shear shear_for(const Geometry& geometry) {
  constexpr float largest_target = 0.02F;  // of the planes' radius across the beam, and of their distance along it
  constexpr float radii_from_axis = 4;     // where the first plane comes to lie, so that all its tracks head outward
  const Beam& beam = geometry.beam;
  const auto covers_beam = [&](const Layer& layer) {
    return layer.kind == LayerKind::disk && layer.r_min <= std::hypot(beam.x, beam.y);
  };
  if (std::abs(geometry.bz) >= weakest_field || !std::ranges::all_of(geometry.layers, covers_beam)) return {};
  const auto [lowest, highest] = std::ranges::minmax(geometry.layers, {}, &Layer::position);
  const float direction = highest.position > beam.z ? 1 : -1;
  const float first = direction > 0 ? lowest.position : highest.position;
  const float radius = std::ranges::max(geometry.layers, {}, &Layer::r_max).r_max;
  if (beam.sigma_xy < largest_target * radius && beam.sigma_z < largest_target * direction * (first - beam.z))
    return {};
  return {.slope = direction * telescope_slope,
          .origin = first - direction * radii_from_axis * radius / telescope_slope,
          .beam_x = beam.x,
          .beam_y = beam.y,
          .beam_z = beam.z};
}

/// Each plane becomes the ring that encloses it. Of the passive material, only disks lie in the beam's way.
[[gnu::cold]] inline Geometry sheared(Geometry geometry, const Shear& shear) {
  constexpr float divergence = 0.015F;  // rad; the windows then hold tracks up to 50 mrad from the axis
  for (Layer& layer : geometry.layers) {
    layer.r_min = shear.shift_at(layer.position) - layer.r_max;
    layer.r_max += shear.shift_at(layer.position);
  }
  geometry.passives.clear();
  std::erase_if(geometry.passive_surfaces, [](const PassiveSurface& passive) {
    return passive.z_start != passive.z_end || std::min(passive.r_start, passive.r_end) > 0;
  });
  for (PassiveSurface& disk : geometry.passive_surfaces) {
    disk.r_end = std::max(disk.r_start, disk.r_end) + std::abs(shear.shift_at(disk.z_start));
    disk.r_start = 0;
  }
  const Beam& beam = geometry.beam;
  const float spread = (divergence + std::hypot(beam.slope_x, beam.slope_y)) * (beam.z - shear.origin);
  geometry.beam = {.x = beam.x, .y = beam.y, .sigma_xy = std::hypot(beam.sigma_xy, spread), .z = shear.origin};
  return geometry;
}

/// A straight track with the shear added (sign +1) or removed (-1). Its momentum stays the same.
TRELLIS_OUT_OF_LINE inline TrackState sheared(const TrackState& from, const Shear& shear, float sign) {
  constexpr float least_slope = 1e-6F;  // rad; a track exactly along z has no finite parameters
  KalmanState<float> state = kalman_state_of(from, {});
  const Helix<float> old = state.helix;
  const float per_tan = 1 / nonzero(old.tan_lambda);
  const float slope_x = nonzero(old.cos_phi * per_tan + sign * shear.slope), slope_y = old.sin_phi * per_tan;
  const float length = with_sign_of(per_tan, sqrt(square(slope_x) + square(slope_y)));
  Helix<float>& now = state.helix;
  now.x += sign * shear.shift_at(now.z);
  now.cos_phi = slope_x / length;
  now.sin_phi = slope_y / length;
  now.tan_lambda = with_sign_of(length, 1 / max(abs(length), least_slope));
  now.q_over_pt *= sqrt(now.secant2() / old.secant2());

  // The offsets and the slopes in a plane of constant z are the same on both sides.
  const float cosine = now.along(old.cos_phi, old.sin_phi), sine = now.left(old.cos_phi, old.sin_phi);
  const float ratio = now.tan_lambda * per_tan;
  Matrix5<float> jacobian = Matrix5<float>::Zero();
  jacobian(across, across) = cosine;
  jacobian(across, height) = -sine * per_tan;
  jacobian(height, across) = sine * now.tan_lambda;
  jacobian(height, height) = cosine * ratio;
  jacobian.block<2, 2>(azimuth, azimuth) = ratio * jacobian.block<2, 2>(across, across);
  jacobian(inverse_pt, inverse_pt) = now.q_over_pt / nonzero(old.q_over_pt);
  state.covariance = transported(state.covariance, jacobian);
  return track_state_of(state, {});
}

}  // namespace trellis::detail::inline TRELLIS_TARGET

#pragma once

#include <tracking/analysis/constants.hpp>
#include <tracking/analysis/transport.hpp>

/// A track at its first hit. The track fit takes every track back to the beam, through material that the daughter of a
/// decay never crossed, and that is undone here. Method: docs/analysis.md#method.
namespace trellis::detail::inline TRELLIS_TARGET {

/// The layer of a track that it reaches first from the beam, or -1 if it reaches none.
template <class Memory>
KOKKOS_FUNCTION int first_layer_of(const DetectorView<Memory>& detector, LayerMask layers, const Helix<float>& helix) {
  const float curvature = curvature_of(detector, helix, 1);
  int first = -1;
  float nearest = huge;
  for (int layer = 0; layer < detector.layers; ++layer) {
    if (!has_layer(layers, layer)) continue;
    const float tan_half = detector.tan_half_to(detector.surfaces(layer), helix, curvature);
    first = tan_half < nearest ? layer : first;
    nearest = min(tan_half, nearest);
  }
  return first;
}

/// To just before a layer, without material. It stays where it is if it does not get there.
template <class Memory>
TRELLIS_OUT_OF_LINE void move_to_layer(const DetectorView<Memory>& detector, KalmanState<float>& state,
                                       const Surface& layer) {
  Helix<float> there = state.helix;
  const float curvature = curvature_of(detector, there, 1), tan_half = detector.tan_half_to(layer, there, curvature);
  if (!(tan_half < huge)) return;
  there.move({curvature, tan_half - 0.5F * analysis::layer_clearance});
  move_to_point(detector, state, position_of(there));
}

/// Lowers the variance of one parameter to a limit, by shrinking the errors that look like those of `excess`. Unlike a
/// subtraction, this keeps the covariance positive definite.
KOKKOS_INLINE_FUNCTION void limit_variance(Matrix5<float>& covariance, int row, float limit,
                                           const Matrix5<float>& excess) {
  if (!(covariance(row, row) > limit && excess(row, row) > 0)) return;
  const float shrinking = (1 - sqrt(limit / covariance(row, row))) / excess(row, row);
  Matrix5<float> jacobian = Matrix5<float>::Identity();
  for (int i = 0; i < 5; ++i) jacobian(i, row) -= shrinking * excess(i, row);
  covariance = transported(covariance, jacobian);
}

/// What a layer's hit says of a track on the layer's nominal surface, from which the sensor lies up to a depth away.
KOKKOS_INLINE_FUNCTION Residual<float> typical_hit(const Surface& layer, const KalmanState<float>& state) {
  const Helix<float>& helix = state.helix;
  // The track's direction stands in for that of the sensor's normal, or of its axes on a disk.
  const float worse = max(layer.sigma_u, layer.sigma_v), u = layer.is_disk() ? worse : layer.sigma_u;
  const Point<float> v = layer.is_disk() ? Point<float>{worse * helix.cos_phi, worse * helix.sin_phi, 0}
                                         : Point<float>{0, 0, layer.sigma_v};
  Residual<float> hit{helix, {position_of(helix), {{-u * helix.sin_phi, u * helix.cos_phi, 0}, v}}};
  const float arc2 = square(layer.is_disk() ? layer.depth / nonzero(helix.tan_lambda) : layer.depth) / 3;  // uniform
  hit.across_variance += square(layer.alignment_error) + arc2 * state.covariance(azimuth, azimuth);
  hit.height_variance += square(layer.alignment_error) + arc2 * state.covariance(dip, dip);
  return hit;
}

/// With the mass of the track's fit. The scattering before the first hit is known to a few percent only, and can be a
/// thousand times the variance of that hit. A little is then left in, and the position is limited to the hit's.
template <class Memory>
TRELLIS_OUT_OF_LINE KalmanState<float> state_at_first_hit(const DetectorView<Memory>& detector, const Track& track) {
  KalmanState<float> at_beam = kalman_state_of(track.at_beam, detector.beam);
  const int first = first_layer_of(detector, track.layers, at_beam.helix);
  if (first < 0) return at_beam;
  const Surface& layer = detector.surfaces(first);
  KalmanState<float> in_vacuum = at_beam;
  move_to_layer(detector, in_vacuum, layer);
  const Helix<float>& hit = in_vacuum.helix;
  // This is the way that the fit has taken its material from.
  const Passage<Memory> passage{
      detector, {0, 0, hit.z - hit.tan_lambda * hit.along(hit.x, hit.y)}, position_of(hit), track.layers};
  const auto without = [&](float share) {
    KalmanState<float> state = at_beam;
    passage.cross(state, track.mass, +1, -share);
    // In a mapped field, the first move may fall short.
    for (int round = 0; round < 2; ++round) move_to_layer(detector, state, layer);
    return state;
  };
  const Matrix5<float> least = without(1 + analysis::scattering_doubt).covariance;
  if (is_positive_definite(least) > 0) return without(1);
  KalmanState<float> state = without(1 - analysis::scattering_doubt);
  if (is_positive_definite(state.covariance) == 0) state = without(0);
  const Residual<float> measured = typical_hit(layer, state);
  const Matrix5<float> excess = state.covariance - least;
  limit_variance(state.covariance, across, max(measured.across_variance, least(across, across)), excess);
  limit_variance(state.covariance, height, max(measured.height_variance, least(height, height)), excess);
  return state;
}

/// Makes a state at the first hit about what a fit with another mass would give. The mass only matters for slow tracks,
/// whose direction and momentum are limited by scattering.
template <class Memory>
TRELLIS_OUT_OF_LINE ParticleState with_mass(const DetectorView<Memory>& detector, const Track& track,
                                            KalmanState<float> state, float mass, int charges = 1) {
  Helix<float>& helix = state.helix;
  const Passage<Memory> passage{detector, position_of(helix), position_of(helix_of(track.outermost, detector.beam))};
  Scatterer<float> scatterer{};
  float g_per_cm2 = 0;
  for (int i = 0; i < passage.find(i, scatterer); ++i)
    g_per_cm2 += analysis::material_before_sagitta * scatterer.g_per_cm2 * scatterer.plane.axes.path_factor(helix);
  const float z = as_real(charges), inverse_p2 = inverse_p2_of(helix);
  helix.q_over_pt *= material_effect(0.F, z * g_per_cm2, inverse_p2, mass / z, -1).inverse_p_factor /
                     material_effect(0.F, g_per_cm2, inverse_p2, track.mass, -1).inverse_p_factor;
  const float wider =
      sqrt(scattering_variance_per_x0(inverse_p2, mass / z) / scattering_variance_per_x0(inverse_p2, track.mass));
  for (int i = 0; i < 5; ++i) {
    for (int j = 0; j < 5; ++j) state.covariance(i, j) *= (i < azimuth ? 1 : wider) * (j < azimuth ? 1 : wider);
  }
  return {
      .state = track_state_of(state, detector.beam), .charge = helix.q_over_pt < 0 ? -charges : charges, .mass = mass};
}

}  // namespace trellis::detail::inline TRELLIS_TARGET

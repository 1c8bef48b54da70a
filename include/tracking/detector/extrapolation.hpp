#pragma once

#include <algorithm>
#include <optional>
#include <tracking/detector/host_detector.hpp>
#include <tracking/detector/material_between.hpp>
#include <tracking/detector/propagate.hpp>
#include <tracking/kalman/runge_kutta.hpp>
#include <tracking/kalman/track_state.hpp>
#include <vector>

/// What the Propagator does. A target is a function `(helix, curvature)` that gives the `tan_half` of the step to it,
/// or `huge` if the helix does not get there.
namespace trellis::detail::inline TRELLIS_TARGET {

inline constexpr int extrapolation_rounds = 20;          ///< of an iteration; a handful usually do
inline constexpr float extrapolation_tolerance = 1e-3F;  ///< mm

/// The `tan_half` of the step to a plane of any orientation, by Newton's method along the helix.
inline float tan_half_to_tilted_plane(const Helix<float>& helix, float curvature, const Point<float>& point,
                                      const Point<float>& normal) {
  float arc = 0;
  for (int round = 0; round < extrapolation_rounds; ++round) {
    const float tan_half = Helix<float>::tan_half_of_arc(curvature, arc);
    if (tan_half == huge) break;
    Helix<float> there = helix;
    there.move({curvature, tan_half});
    const float distance =
        (point.x - there.x) * normal.x + (point.y - there.y) * normal.y + (point.z - there.z) * normal.z;
    const float change = distance / nonzero(there.along(normal.x, normal.y) + there.tan_lambda * normal.z);
    if (std::abs(change) < extrapolation_tolerance) return tan_half;
    arc += change;
  }
  return huge;
}

/// As `propagate`, with Runge-Kutta steps through a mapped field. Their Jacobian also has its transverse part.
template <class StepToTarget>
void propagate_precisely(const HostDetectorView& detector, KalmanState<float>& state, StepToTarget step_to_target) {
  const auto step = [&] {
    return step_to_target(state.helix, detector.curvature_per_qopt_at(state.helix) * state.helix.q_over_pt);
  };
  if (detector.field.is_mapped()) {
    const Matrix5<float> jacobian = RungeKutta<Kokkos::HostSpace>::integrate(detector.field, state.helix, step().arc);
    state.covariance = transported(state.covariance, jacobian);
  }
  state.move(step(), detector.curvature_per_qopt_at(state.helix));
}

/// Moves a state to a target, without material. A mapped field takes several steps. Returns whether it got there.
template <class Target>
bool approach(const HostDetectorView& detector, KalmanState<float>& state, Target target) {
  bool reaches = true;
  float arc = huge;
  for (int round = 0; round < extrapolation_rounds && reaches && std::abs(arc) > extrapolation_tolerance; ++round) {
    propagate_precisely(detector, state, [&](const Helix<float>& helix, float curvature) {
      const float tan_half = target(helix, curvature);
      reaches = std::abs(tan_half) < huge;
      const Step<float> step{curvature, reaches ? tan_half : 0};
      arc = step.arc;
      return step;
    });
  }
  return reaches;
}

/// Goes without material to see what lies on the way, then again through it.
template <class Target>
std::optional<TrackState> extrapolate(const HostDetectorView& detector, const TrackState& from, Target target) {
  KalmanState<float> state = kalman_state_of(from, detector.beam), in_vacuum = state;
  if (!approach(detector, in_vacuum, target)) return std::nullopt;
  const Helix<float>&start = state.helix, &end = in_vacuum.helix;
  const bool is_forward = start.along(end.x - start.x, end.y - start.y) > 0;

  // Material is listed outward, so a way that passes the axis is taken in two legs, which meet nearest to it.
  const float curvature = detector.curvature_per_qopt_at(start) * start.q_over_pt;
  const Step<float> to_axis = start.step_to_point(curvature, -detector.beam.x, -detector.beam.y);
  const float arc = start.step_to_point(curvature, end.x, end.y).arc;
  Helix<float> nearest = start;
  nearest.move(to_axis);
  const auto radius = [&](const Helix<float>& helix) { return detector.radius_of(helix.x, helix.y); };
  if (to_axis.arc * (arc - to_axis.arc) <= 0) nearest = radius(start) < radius(end) ? start : end;
  std::vector<Scatterer<float>> scatterers;
  const auto add_leg = [&](const Helix<float>& to) {
    for_each_scatterer_between(detector, {nearest.x, nearest.y, nearest.z}, {to.x, to.y, to.z}, 0,
                               [&](const Scatterer<float>& scatterer) { scatterers.push_back(scatterer); });
  };
  add_leg(start);
  std::ranges::reverse(scatterers);
  add_leg(end);
  for (const Scatterer<float>& scatterer : scatterers) {
    propagate_precisely(detector, state, [&](const Helix<float>& helix, float local_curvature) {
      return helix.step_to_point(local_curvature, scatterer.plane.position.x, scatterer.plane.position.y);
    });
    const float inverse_p2 = square(state.helix.q_over_pt) / state.helix.secant2();
    state.apply_material(scatterer.effect_on(scatterer.plane.axes.path_factor(state.helix), inverse_p2,
                                             detector.model.mass, is_forward ? 1 : -1));
  }
  if (!approach(detector, state, target)) return std::nullopt;
  return track_state_of(state, detector.beam);
}

}  // namespace trellis::detail::inline TRELLIS_TARGET

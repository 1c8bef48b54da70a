#pragma once

#include <tracking/detector/detector_view.hpp>
#include <tracking/kalman/measurement.hpp>

/// The one way in which a Kalman state moves: a closed-form helix step in a uniform field; in a mapped one, a
/// Runge-Kutta integration to about the right place first.
namespace trellis::detail::inline TRELLIS_TARGET {

/// `step_to_target(helix, curvature)` gives the Step to where the state is to go.
template <class Space, class State, class StepToTarget>
KOKKOS_FORCEINLINE_FUNCTION void propagate(const DetectorView<Space>& detector, State& state,
                                           StepToTarget step_to_target) {
  auto per_qopt = detector.curvature_per_qopt_at(state.helix);
  if (detector.field.is_mapped()) {
    state.integrate(detector.field, step_to_target(state.helix, per_qopt * state.helix.q_over_pt).arc);
    per_qopt = detector.curvature_per_qopt_at(state.helix);
  }
  state.move(step_to_target(state.helix, per_qopt * state.helix.q_over_pt), per_qopt);
}

/// To the closest approach to a line along z.
template <class Space, class State, class Real>
KOKKOS_FORCEINLINE_FUNCTION void propagate_to(const DetectorView<Space>& detector, State& state, Real x, Real y) {
  propagate(detector, state,
            [&](const Helix<Real>& helix, Real curvature) { return helix.step_to_point(curvature, x, y); });
}

/// To where a filter takes a hit.
template <class Space, class State, class Real>
KOKKOS_FORCEINLINE_FUNCTION void propagate_to(const DetectorView<Space>& detector, State& state,
                                              const Measurement<Real>& hit) {
  propagate(detector, state, [&](const Helix<Real>& helix, Real curvature) {
    const Point<Real> stop = hit.stop_for(helix, curvature);
    return helix.step_to_point(curvature, stop.x, stop.y);
  });
}

/// To the closest approach to the beam line.
template <class Space, class State>
KOKKOS_FORCEINLINE_FUNCTION void propagate_to_beam(const DetectorView<Space>& detector, State& state) {
  propagate(detector, state,
            [&](const auto& helix, auto curvature) { return detector.step_to_beam(helix, curvature); });
}

}  // namespace trellis::detail::inline TRELLIS_TARGET

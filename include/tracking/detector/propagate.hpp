#pragma once

#include <tracking/detector/detector_view.hpp>
#include <tracking/kalman/mapped_step.hpp>
#include <tracking/kalman/measurement.hpp>

/// The one way in which the state of a filter moves: a closed-form helix step; in a mapped field, after other steps
/// that take it to about the right place.
namespace trellis::detail::inline TRELLIS_TARGET {

/// `step_to_target(helix, curvature)` gives the Step to where the state is to go.
template <class Space, class State, class StepToTarget>
KOKKOS_FORCEINLINE_FUNCTION void propagate(const DetectorView<Space>& detector, State& state,
                                           StepToTarget step_to_target) {
  using Real = decltype(state.helix.x);
  Bending<Real> bending{.turn = detector.model.curvature_per_qopt, .lift = 0.F};
  if (detector.field.is_mapped()) {
    bending = Bending<Real>::at(detector.field, state.helix);
    const Real arc = step_to_target(state.helix, bending.turn * state.helix.q_over_pt).arc;
    const auto arrival = cross_map(detector.field, detector.model.curvature_per_qopt, state, bending, arc);
    state = arrival.state;
    bending = arrival.bending;
  }
  const Step<Real> step = step_to_target(state.helix, bending.turn * state.helix.q_over_pt);
  state.move(step, bending.turn);
  if (detector.field.is_mapped()) lift(state.helix, bending.lift * state.helix.q_over_pt * step.arc);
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

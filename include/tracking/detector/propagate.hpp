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
  Real per_qopt = detector.model.curvature_per_qopt;
  if (detector.field.is_mapped()) {
    const auto local = Bending<Real>::at(detector.field, state.helix);
    const Real arc = step_to_target(state.helix, local.turn * state.helix.q_over_pt).arc;
    const auto arrival = cross_map(detector.field, detector.model.curvature_per_qopt, state, local, arc);
    state = arrival.state;
    per_qopt = arrival.curvature_per_qopt;
  }
  state.move(step_to_target(state.helix, per_qopt * state.helix.q_over_pt), per_qopt);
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

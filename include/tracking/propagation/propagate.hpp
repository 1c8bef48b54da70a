#pragma once

#include <tracking/propagation/layout.hpp>

/// The one way in which a state moves: a closed-form helix step in a uniform field; in a mapped one, a Runge-Kutta
/// drift to about the right place first.
namespace trellis::detail {

/// `aim(helix, curvature)` gives the Step to the target.
template <class State, class Aim>
KOKKOS_FORCEINLINE_FUNCTION void propagate(const Layout& layout, State& state, Aim aim) {
  auto bend = layout.bend_at(state.helix);
  if (layout.field.is_mapped()) {
    state.drift(layout.field, aim(state.helix, bend * state.helix.q_over_pt).arc);
    bend = layout.bend_at(state.helix);
  }
  state.move(aim(state.helix, bend * state.helix.q_over_pt), bend);
}

/// To the closest approach to a vertical line.
template <class State, class Real>
KOKKOS_FORCEINLINE_FUNCTION void propagate_to(const Layout& layout, State& state, Real x, Real y) {
  propagate(layout, state,
            [&](const Helix<Real>& helix, Real curvature) { return helix.step_to_point(curvature, x, y); });
}

}  // namespace trellis::detail

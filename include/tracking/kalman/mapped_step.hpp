#pragma once

#include <tracking/kalman/field_grid.hpp>

/// How the filters cross a mapped field: by a helix in the local field, and a correction of first order from the field
/// at its middle and its end. Derivation: docs/kalman.md#mapped-fields.
namespace trellis::detail::inline TRELLIS_TARGET {

namespace mapped {

/// mm of path. Over a shorter one the field is taken as constant.
inline constexpr float shortest_path = 10;
/// mm of arc; bounds the work on a track that has gone wrong.
inline constexpr float longest_arc = 1e4F;
/// rad; the most that a track turns in one step. Simpson's rule then holds to 3 parts in 10,000.
inline constexpr float largest_turn = 1;
/// The share by which one step may change pT.
inline constexpr float largest_lift = 0.3F;
/// The share of the central field by which the field may change over a step, and depart from a straight line.
inline constexpr float largest_change = 0.1F, largest_curve = 0.02F;

}  // namespace mapped

/// Tilts a track by a small amount, given as the change of tan lambda over 1 + tan^2 lambda. Its momentum stays.
template <class Real>
KOKKOS_FORCEINLINE_FUNCTION void lift(Helix<Real>& helix, Real amount) {
  // Keeps a track that has gone wrong from passing the pole.
  const Real most = mapped::largest_lift / (1.F + abs(helix.tan_lambda));
  amount = clamp(amount, -most, most);
  const Real middle = helix.tan_lambda + 0.5F * helix.secant2() * amount;
  helix.q_over_pt *= 1.F + middle * amount;
  helix.tan_lambda += (1.F + square(middle)) * amount;
}

template <class State, class Real>
struct MappedArrival {
  State state;
  Bending<Real> bending;  ///< where it has arrived
};

/// Moves the state of a filter by about an arc. `start` is the bending where it is, and `central` that of the central
/// field. It takes copies, which keeps its caller's in registers on the way through a uniform field.
template <class Space, class State, class Real>
TRELLIS_FLATTEN TRELLIS_OUT_OF_LINE MappedArrival<State, Real> cross_map(const FieldGrid<Space>& field, float central,
                                                                         State state, Bending<Real> start, Real arc) {
  Helix<Real>& helix = state.helix;
  const Real shortest = mapped::shortest_path / sqrt(helix.secant2());
  Real remaining = clamp(arc, -mapped::longest_arc, mapped::longest_arc), length = mapped::longest_arc;
  // Each lane has its own steps, so that no track depends on its neighbours.
  for (Mask<Real> open; any(open = abs(remaining) > shortest);) {
    const Real w = helix.q_over_pt, t = helix.tan_lambda, curvature = start.turn * w;
    length = min(min(length, abs(remaining)), mapped::largest_turn / (abs(curvature) + tiny));
    Real s = select(open, with_sign_of(remaining, length), Real{0.F});
    const Step<Real> half{curvature, Helix<Real>::tan_half_of_arc(curvature, 0.5F * s)};
    Helix<Real> probe = helix;
    probe.move(half);
    const auto middle = Bending<Real>::at(field, probe);
    probe.move(half);
    const auto end = Bending<Real>::at(field, probe);

    const Real change = abs(end.turn - start.turn) + abs(end.lift - start.lift);
    const Real curve = abs(start.turn - 2.F * middle.turn + end.turn) + abs(start.lift - 2.F * middle.lift + end.lift);
    const Mask<Real> is_smooth =
        both(change < Real{mapped::largest_change * abs(central)}, curve < Real{mapped::largest_curve * abs(central)});
    const Mask<Real> goes = both(open, either(is_smooth, !(length > shortest)));
    s = select(goes, s, Real{0.F});
    length = select(goes, 2.F * length, 0.5F * length);
    remaining -= s;

    // Simpson's rule sums what the field does beyond the helix. The momentum is constant, so q/pT follows the dip.
    const Real lift_to_middle = w * s * (5.F * start.lift + 8.F * middle.lift - end.lift) * (1.F / 24);
    const Real lift_to_end = w * s * (start.lift + 4.F * middle.lift + end.lift) * (1.F / 6);
    const Real from_middle = w * s * (middle.turn * (1.F + t * lift_to_middle) - start.turn) * (4.F / 6);
    const Real from_end = w * s * (end.turn * (1.F + t * lift_to_end) - start.turn) * (1.F / 6);
    const Real ahead = from_middle * curvature * half.sideways, secant2 = helix.secant2();
    const Real rise = secant2 * w * square(s) * (start.lift + 2.F * middle.lift) * (1.F / 6);
    state.move(Step<Real>{curvature, Helix<Real>::tan_half_of_arc(curvature, s)},
               (start.turn + 2.F * middle.turn) * (1.F / 3));
    helix.correct(from_middle * half.forward, rise - t * ahead, from_middle + from_end - curvature * ahead, 0.F, 0.F);
    lift(helix, lift_to_end);
    start = select(goes, end, start);
  }
  return {state, start};
}

}  // namespace trellis::detail::inline TRELLIS_TARGET

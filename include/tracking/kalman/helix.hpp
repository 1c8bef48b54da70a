#pragma once

#include <geometry/description.hpp>
#include <tracking/simd/math.hpp>
#include <tracking/simd/records.hpp>

/// Tracks in a field along z. Lengths called `arc` are measured in the transverse plane.
/// Derivation: docs/kalman.md#track-parameters and #helix-step.
namespace trellis::detail::inline TRELLIS_TARGET {

template <class Real>
struct Point {
  Real x, y, z;
};

/// A move along a circle by an angle a = curvature * arc. All of it is rational in `tan_half`, which is
/// tan(a / 2) / curvature in mm, so only the arc needs a series, and a straight line is no special case.
template <class Real>
struct Step {
  Real curvature;  ///< 1/mm; positive to the left
  Real forward;    ///< sin(a) / curvature
  Real sideways;   ///< (1 - cos(a)) / curvature^2
  Real cosine;     ///< cos(a)
  Real arc;        ///< mm

  Step() = default;
  KOKKOS_FORCEINLINE_FUNCTION Step(Real signed_curvature, Real tan_half) : curvature{signed_curvature} {
    const Real tangent = curvature * tan_half;
    forward = 2.F * tan_half / (1.F + square(tangent));
    sideways = forward * tan_half;
    cosine = 1.F - square(curvature) * sideways;
    arc = 2.F * tan_half * atan_ratio(tangent);
  }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Real sine() const { return curvature * forward; }
};

/// A point of a track, with its direction and q/pT there.
template <class Real>
struct Helix {
  Real x, y, z;
  Real cos_phi, sin_phi;
  Real tan_lambda;
  Real q_over_pt;

  /// The components of a transverse vector along the track, and to its left.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Real along(Real dx, Real dy) const { return dx * cos_phi + dy * sin_phi; }
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Real left(Real dx, Real dy) const { return dy * cos_phi - dx * sin_phi; }
  /// 1 / cos^2 lambda, which is (p / pT)^2.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Real secant2() const { return 1.F + square(tan_lambda); }

  /// To the closest approach to a line along z, within half a turn.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Step<Real> step_to_point(Real curvature, Real to_x, Real to_y) const {
    constexpr float shortest = 1e-3F;  // keeps `tan_half` finite at exactly half a turn
    const Real ahead = along(to_x - x, to_y - y);
    const Real inward = 1.F - curvature * left(to_x - x, to_y - y);
    return {curvature, ahead / max(sqrt(square(curvature * ahead) + square(inward)) + inward, Real{shortest})};
  }

  /// `tan_half` of the outward crossing of a cylinder along z, or `huge`.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Real tan_half_to_cylinder(Real curvature, Real axis_x, Real axis_y,
                                                                      Real radius) const {
    const Real dx = x - axis_x, dy = y - axis_y;
    const Real gap = square(dx) + square(dy) - square(radius);
    const Real radial = 2.F * along(dx, dy);
    const Real discriminant = square(radial) - gap * (4.F + curvature * (4.F * left(dx, dy) + gap * curvature));
    const Real root = sqrt(max(discriminant, Real{tiny}));
    return select(discriminant > 0.F, -gap / nonzero(radial + root), Real{huge});
  }

  /// `tan_half` of the crossing of a plane of constant z, or `huge` if that is about half a turn away or more.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Real tan_half_to_plane(Real curvature, Real plane_z) const {
    return tan_half_of_arc(curvature, (plane_z - z) / nonzero(tan_lambda));
  }

  KOKKOS_FORCEINLINE_FUNCTION static Real tan_half_of_arc(Real curvature, Real arc) {
    constexpr float largest_half_angle = 1.5F;  // rad; just under pi / 2, where the tangent diverges
    const Real angle = min(abs(0.5F * curvature * arc), Real{largest_half_angle});
    const Real ratio = sin_ratio(angle);
    return select(angle < largest_half_angle, 0.5F * arc * ratio / sqrt(1.F - square(ratio * angle)), Real{huge});
  }

  KOKKOS_FORCEINLINE_FUNCTION void move(const Step<Real>& step) {
    const Real sideways = step.curvature * step.sideways;
    x += step.forward * cos_phi - sideways * sin_phi;
    y += step.forward * sin_phi + sideways * cos_phi;
    z += step.arc * tan_lambda;
    turn(step.cosine, step.sine());
  }

  KOKKOS_FORCEINLINE_FUNCTION void turn(Real cosine, Real sine) {
    const Real turned = cos_phi * cosine - sin_phi * sine;
    sin_phi = sin_phi * cosine + cos_phi * sine;
    cos_phi = turned;
  }

  /// Adds a small change of the five parameters; see trellis::Parameter.
  KOKKOS_FORCEINLINE_FUNCTION void correct(Real across, Real height, Real azimuth, Real dip, Real inverse_pt) {
    x -= across * sin_phi;
    y += across * cos_phi;
    z += height;
    const Real scale = 1.F / (1.F + 0.25F * square(azimuth));  // a rational turn keeps the direction's length
    turn(2.F * scale - 1.F, azimuth * scale);
    tan_lambda += dip;
    q_over_pt += inverse_pt;
  }
};

/// The transverse distance between two points; never zero.
template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Real chord_between(const Point<Real>& a, const Point<Real>& b) {
  return sqrt(square(b.x - a.x) + square(b.y - a.y) + tiny);
}

/// The signed curvature of the circle through three points, in their order; positive to the left.
template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Real curvature_through(const Point<Real>& a, const Point<Real>& b, const Point<Real>& c) {
  const Real x1 = b.x - a.x, y1 = b.y - a.y, x2 = c.x - b.x, y2 = c.y - b.y;
  const Real sides2 = (square(x1) + square(y1)) * (square(x2) + square(y2)) * (square(x1 + x2) + square(y1 + y2));
  return 2.F * (x1 * y2 - y1 * x2) / sqrt(sides2 + tiny);
}

/// The helix of a given curvature at `from` that passes through `to`, which lies ahead (direction +1) or behind (-1).
template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Helix<Real> helix_through(const Point<Real>& from, const Point<Real>& to, Real direction,
                                                      Real curvature, Real q_over_pt) {
  constexpr float largest_sine = 0.999F;  // the points may lie a little more than a diameter apart
  const Real dx = to.x - from.x, dy = to.y - from.y;
  const Real chord = direction * chord_between(from, to);
  const Real sine = clamp(0.5F * curvature * chord, -largest_sine, largest_sine);
  const Real cosine = sqrt(1.F - square(sine));
  const Real per_chord = 1.F / chord;
  const Real tan_lambda = (to.z - from.z) * per_chord * cosine / atan_ratio(sine / cosine);
  Helix<Real> helix{from.x, from.y, from.z, dx * per_chord, dy * per_chord, tan_lambda, q_over_pt};
  helix.turn(cosine, -sine);
  return helix;
}

}  // namespace trellis::detail::inline TRELLIS_TARGET

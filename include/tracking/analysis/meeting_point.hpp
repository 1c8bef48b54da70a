#pragma once

#include <tracking/analysis/constants.hpp>
#include <tracking/analysis/transport.hpp>

/// Where two particles come closest, in closed form: the start of a decay fit, and a cheap cut before one.
namespace trellis::detail::inline TRELLIS_TARGET {

/// A particle in its local field, with rough errors.
struct Trajectory {
  Helix<float> helix;
  float curvature;           ///< 1/mm
  float position_variance;   ///< mm^2, across the particle in space
  float direction_variance;  ///< what each mm^2 of arc adds to that

  template <class Memory>
  KOKKOS_FUNCTION static Trajectory of(const DetectorView<Memory>& detector, const ParticleState& particle) {
    const Helix<float> helix = helix_of(particle.state, detector.beam);
    const auto variance = [&](int row) { return particle.state.covariance[triangle_index(row, row)]; };
    return {helix, curvature_of(detector, helix, particle.charge),
            variance(across) + variance(height) / helix.secant2(), variance(azimuth) + variance(dip) / helix.secant2()};
  }
};

KOKKOS_INLINE_FUNCTION bool is_within(const Point<float>& point, float radius) {
  return square(point.x) + square(point.y) < square(radius);
}

struct Meeting {
  Helix<float> first, second;  ///< there
  float variance;              ///< mm^2; the sum of their rough ones there
  float chi2;                  ///< of the distance between their tangents, with the rough errors
  float lateness;              ///< mm of arc; the most that either has gone forward to get there
  float cost;                  ///< minus twice the log of the odds that they come from there

  /// Where the first is after a step.
  KOKKOS_FUNCTION Meeting(const Trajectory& one, const Trajectory& other, float tan_half)
      : first{one.helix}, second{other.helix} {
    const Step<float> step{one.curvature, tan_half};
    first.move(step);
    const Step<float> other_step = second.step_to_point(other.curvature, first.x, first.y);
    second.move(other_step);
    const Point<float> normal = ErrorAxes<float>{
        {first.cos_phi, first.sin_phi, first.tan_lambda},
        {second.cos_phi, second.sin_phi,
         second.tan_lambda}}.normal();
    const float distance2 =
        square((first.x - second.x) * normal.x + (first.y - second.y) * normal.y + (first.z - second.z) * normal.z) /
        (square(normal.x) + square(normal.y) + square(normal.z) + tiny);
    variance = one.position_variance + one.direction_variance * square(step.arc) + other.position_variance +
               other.direction_variance * square(other_step.arc) + tiny;
    chi2 = distance2 / variance;
    lateness = max(step.arc, other_step.arc);
    const float behind_beam = -max(first.along(first.x, first.y), second.along(first.x, first.y));
    const float disorder = max(max(lateness, behind_beam), 0.F) / analysis::stave_depth;
    const float apart2 = square(first.x - second.x) + square(first.y - second.y);
    cost = chi2 + apart2 / variance + log(variance) + min(square(disorder), analysis::largest_order_penalty);
  }

  [[nodiscard]] KOKKOS_FUNCTION Point<float> position() const {
    return {0.5F * (first.x + second.x), 0.5F * (first.y + second.y), 0.5F * (first.z + second.z)};
  }
};

/// The likelier crossing of two circles, or where they come closest. Either may be a straight line. Errors grow without
/// bound, so all tracks seem to meet far away; a crossing within `reach` mm of the beam comes first.
/// The second is k d^2 / 2 = left(d) for an offset d from its point, which is a quadratic in the first's `tan_half`.
TRELLIS_OUT_OF_LINE inline Meeting meeting_of(const Trajectory& one, const Trajectory& other, float reach) {
  constexpr float furthest = 1e4F;  // mm; keeps the crossing of parallel lines finite
  const Helix<float>&p = one.helix, &q = other.helix;
  const float dx = p.x - q.x, dy = p.y - q.y;
  const float gradient_x = other.curvature * dx + q.sin_phi, gradient_y = other.curvature * dy - q.cos_phi;
  const float c = 0.5F * other.curvature * (square(dx) + square(dy)) - q.left(dx, dy);
  const float b = p.along(gradient_x, gradient_y);
  const float a = c * square(one.curvature) + 2 * (one.curvature * p.left(gradient_x, gradient_y) + other.curvature);
  const float sum = -b - with_sign_of(b, sqrt(max(square(b) - a * c, 0.F)));
  const Meeting near{one, other, clamp(c / nonzero(sum), -furthest, furthest)},
      far{one, other, clamp(sum / nonzero(a), -furthest, furthest)};
  const bool has_far = is_within(far.position(), reach), has_near = is_within(near.position(), reach);
  return has_far && (!has_near || far.cost < near.cost) ? far : near;
}

}  // namespace trellis::detail::inline TRELLIS_TARGET

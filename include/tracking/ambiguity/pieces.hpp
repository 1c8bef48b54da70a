#pragma once

#include <Eigen/Core>
#include <tracking/ambiguity/constants.hpp>
#include <tracking/edm/tracks.hpp>
#include <tracking/kalman/helix.hpp>

namespace trellis::detail::inline TRELLIS_TARGET {

/// Whether two fitted tracks are pieces of one particle. Each test returns a mismatch, which is below 1 if they are.
/// Method: docs/fitting.md#pieces.

/// A track's helices at its two ends, about the beam line.
struct Piece {
  Helix<float> at_beam, outermost;
  Point<float> first_hit;
  float q_over_pt_variance;
  float dip_variance;  ///< at the outermost hit, with the scattering there
};

/// rad
KOKKOS_INLINE_FUNCTION float largest_kink_of(const Helix<float>& helix) {
  return min(joining::largest_kink, joining::largest_kick * abs(helix.q_over_pt) / sqrt(helix.secant2()));
}

/// What a track has at its outermost hit, for another piece to go on with.
template <class Real>
struct MomentumAtEnd {
  Real q_over_p;
  Real q_over_pt_variance, cos2_lambda;

  KOKKOS_FORCEINLINE_FUNCTION static MomentumAtEnd of(const Piece& piece) {
    const float cos2 = 1 / piece.outermost.secant2();
    return {piece.outermost.q_over_pt * sqrt(cos2), piece.q_over_pt_variance, cos2};
  }
};

template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Real momentum_mismatch(const MomentumAtEnd<Real>& inner, const Piece& outer) {
  const Real error = sqrt((inner.q_over_pt_variance + outer.q_over_pt_variance) * inner.cos2_lambda);
  return abs(inner.q_over_p - outer.at_beam.q_over_pt / sqrt(outer.at_beam.secant2())) /
         (joining::momentum_change * abs(inner.q_over_p) + joining::momentum_sigmas * error + tiny);
}

/// For a particle that scattered hard, or crossed a gap: `outer` goes on where `inner` ends, with the same momentum,
/// and the two helices meet in between.
KOKKOS_INLINE_FUNCTION float kink_mismatch(const Piece& inner, const Piece& outer, float curvature_per_qopt) {
  const Helix<float>& before = inner.outermost;
  const float momentum = momentum_mismatch(MomentumAtEnd<float>::of(inner), outer);
  if (momentum > 1) return huge;

  const auto moved = [&](Helix<float> helix, float x, float y) {
    helix.move(helix.step_to_point(curvature_per_qopt * helix.q_over_pt, x, y));
    return helix;
  };
  const Point<float>& start = outer.first_hit;
  const float ahead = before.along(start.x - before.x, start.y - before.y);
  if (ahead <= 0) return huge;
  const Helix<float> after = moved(outer.at_beam, before.x, before.y), arrived = moved(before, start.x, start.y);
  const float cos_lambda = 1 / sqrt(before.secant2());
  const float cos_kink = (before.along(after.cos_phi, after.sin_phi) + before.tan_lambda * after.tan_lambda) *
                         cos_lambda / sqrt(after.secant2());
  if (cos_kink < 1 - 0.5F * square(largest_kink_of(outer.at_beam))) return huge;

  // How far the outer piece lies to the left of the inner one and above it, at either end of the gap.
  const auto offset = [&](const Helix<float>& from, float x, float y, float z) {
    return Eigen::Vector2f{from.left(x - from.x, y - from.y),
                           (z - from.z - from.tan_lambda * from.along(x - from.x, y - from.y)) * cos_lambda};
  };
  const Eigen::Vector2f first = offset(before, after.x, after.y, after.z);
  const Eigen::Vector2f spread = offset(arrived, start.x, start.y, start.z) - first;
  const float part = clamp(-first.dot(spread) / (spread.squaredNorm() + tiny), 0.F, 1.F);
  const float angle_error = sqrt(inner.dip_variance + outer.dip_variance) * square(cos_lambda);
  const float allowed =
      joining::miss_sigmas * angle_error * ahead / cos_lambda + joining::miss_per_spread * sqrt(spread.squaredNorm());
  return max(momentum, sqrt((first + part * spread).squaredNorm()) / allowed);
}

/// Whether a track with this curvature turns round within reach of a detector, and may cross it again.
KOKKOS_INLINE_FUNCTION bool comes_back(float curvature, float outer_radius) {
  return abs(curvature) * outer_radius * joining::reach_of_field > 2;
}

/// Of the radii of two tracks with these values of 1/pT.
template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Real size_mismatch(Real one, Real other) {
  return abs(one - other) / (0.5F * joining::radius_change * (one + other));
}

/// For a particle that curls: both tracks lie on one circle, a whole number of turns apart. A leg that flies toward the
/// beam has been fitted backward, with the opposite charge and dip.
KOKKOS_INLINE_FUNCTION float turn_mismatch(const Piece& one, const Piece& other, float curvature_per_qopt,
                                           float outer_radius) {
  const Helix<float>&a = one.at_beam, &b = other.at_beam;
  const bool is_reversed = a.q_over_pt * b.q_over_pt < 0;
  const float dip =
      abs(a.tan_lambda - (is_reversed ? -b.tan_lambda : b.tan_lambda)) / (joining::dip_change * sqrt(a.secant2()));
  if (dip > 1) return huge;

  const float radius_a = 1 / nonzero(curvature_per_qopt * a.q_over_pt),
              radius_b = 1 / nonzero(curvature_per_qopt * b.q_over_pt);
  const float radius = 0.5F * (abs(radius_a) + abs(radius_b));
  const float size = size_mismatch(abs(a.q_over_pt), abs(b.q_over_pt));
  const float shift = sqrt(square(a.x - radius_a * a.sin_phi - b.x + radius_b * b.sin_phi) +
                           square(a.y + radius_a * a.cos_phi - b.y - radius_b * b.cos_phi)) /
                      (joining::centre_shift * radius);

  const float circumference = 2 * pi * radius, rise = abs(b.z - a.z);
  const float pitch = 0.5F * circumference * (abs(a.tan_lambda) + abs(b.tan_lambda));
  const float turns = as_real(truncated(clamp(rise / (pitch + tiny) + 0.5F, 1.F, joining::most_turns)));
  const float mismatch = max(dip, max(size, shift));
  const float later_turn =
      !comes_back(1 / radius, outer_radius)
          ? huge
          : max(mismatch, abs(rise - turns * pitch) / (turns * (0.5F * joining::dip_change * circumference +
                                                                0.5F * joining::radius_change * pitch)));
  if (!is_reversed) return later_turn;
  const float gap = sqrt(square(a.x - b.x) + square(a.y - b.y) + square(rise));
  return min(later_turn, max(mismatch / joining::same_turn_share, gap / (joining::leg_gap * radius)));
}

}  // namespace trellis::detail::inline TRELLIS_TARGET

#pragma once

#include <tracking/kalman/constants.hpp>
#include <tracking/kalman/helix.hpp>

namespace trellis::detail::inline TRELLIS_TARGET {

/// `u` and `v` span a sensor's plane; their lengths are the hit's errors.
template <class Real>
struct ErrorAxes {
  Point<Real> u, v;

  /// Not of unit length.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Point<Real> normal() const {
    return {u.y * v.z - u.z * v.y, u.z * v.x - u.x * v.z, u.x * v.y - u.y * v.x};
  }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Real transverse_variance() const {
    return square(u.x) + square(u.y) + square(v.x) + square(v.y);
  }

  /// Whether the hit may lie so far from the track's crossing, across the field, that the track bends in between.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Mask<Real> is_long_across_z() const {
    return transverse_variance() > Real{square(kalman::point_like_error)};
  }

  /// The path through the sensor in units of its thickness.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Real path_factor(const Helix<Real>& helix) const {
    const Point<Real> normal = this->normal();
    const Real lengths = sqrt(rough((square(normal.x) + square(normal.y) + square(normal.z)) * helix.secant2()));
    return lengths / rough(max(abs(helix.along(normal.x, normal.y) + helix.tan_lambda * normal.z),
                               lengths * (1 / kalman::longest_path)));
  }
};

/// A point on a sensor, about the beam line.
template <class Real>
struct Measurement {
  Point<Real> position;
  ErrorAxes<Real> axes;

  /// The arc after which a track's tangent meets the sensor's plane.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Real arc_to_plane(const Helix<Real>& helix) const {
    const Point<Real> normal = axes.normal();
    const Real least = sqrt(square(normal.x) + square(normal.y) + square(normal.z)) * (1 / kalman::longest_path);
    const Real approach = helix.along(normal.x, normal.y) + helix.tan_lambda * normal.z;
    return ((position.x - helix.x) * normal.x + (position.y - helix.y) * normal.y + (position.z - helix.z) * normal.z) /
           with_sign_of(approach, max(abs(approach), least));
  }

  /// The arc after which a track that is near this hit makes it.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Real arc_from(const Helix<Real>& helix) const {
    const Real to_point = helix.along(position.x - helix.x, position.y - helix.y);
    const Mask<Real> is_long = axes.is_long_across_z();
    return seldom(any(is_long)) ? select(is_long, arc_to_plane(helix), to_point) : to_point;
  }

  /// Where a filter stops for this hit. That is the hit itself, but for a strip that is long across z it is where the
  /// track crosses the sensor.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Point<Real> stop_for(const Helix<Real>& helix, Real curvature) const {
    const Mask<Real> is_long = axes.is_long_across_z();
    return seldom(any(is_long)) ? select(is_long, crossing(*this, helix, curvature), position) : position;
  }

 private:
  /// Newton's method, from the closest approach to the hit. It takes copies, which keeps its caller's in registers.
  TRELLIS_OUT_OF_LINE static Point<Real> crossing(Measurement hit, Helix<Real> helix, Real curvature) {
    helix.move(helix.step_to_point(curvature, hit.position.x, hit.position.y));
    for (int round = 0; round < 2; ++round) helix.move({curvature, 0.5F * hit.arc_to_plane(helix)});
    return {helix.x, helix.y, helix.z};
  }
};

/// A hit as a track at its closest approach sees it: slid along the track into the plane of the track's parameters.
/// Barrels, disks, tilted sensors and strips all become the same two numbers.
/// Derivation: docs/kalman.md#measurements.
template <class Real>
struct Residual {
  Real across, height;                                ///< mm; the hit minus the track, to its left and along z
  Real across_variance, covariance, height_variance;  ///< mm^2, of the hit alone
  Real determinant;  ///< mm^4, of that covariance; from its elements it would cancel for a stereo strip

  KOKKOS_FORCEINLINE_FUNCTION Residual(const Helix<Real>& helix, const Measurement<Real>& hit) {
    const auto across_of = [&](const Point<Real>& d) { return helix.left(d.x, d.y); };
    const auto height_of = [&](const Point<Real>& d) { return d.z - helix.tan_lambda * helix.along(d.x, d.y); };
    const Point<Real> offset{hit.position.x - helix.x, hit.position.y - helix.y, hit.position.z - helix.z};
    const auto& [u, v] = hit.axes;
    across = across_of(offset);
    height = height_of(offset);
    across_variance = square(across_of(u)) + square(across_of(v));
    covariance = across_of(u) * height_of(u) + across_of(v) * height_of(v);
    height_variance = square(height_of(u)) + square(height_of(v));
    determinant = square(across_of(u) * height_of(v) - across_of(v) * height_of(u));
  }

  /// The determinant of the covariance of the hit minus a track with these variances, and no correlation.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Real determinant_with(Real of_across, Real of_height) const {
    return determinant + of_across * (of_height + height_variance) + of_height * across_variance;
  }
};

}  // namespace trellis::detail::inline TRELLIS_TARGET

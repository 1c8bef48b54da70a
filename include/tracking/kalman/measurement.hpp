#pragma once

#include <tracking/kalman/constants.hpp>
#include <tracking/kalman/helix.hpp>

namespace trellis::detail::inline TRELLIS_TARGET {

/// `u` and `v` span a sensor's plane; their lengths are the hit's errors.
template <class Real>
struct ErrorAxes {
  Point<Real> u, v;

  /// The path through the sensor in units of its thickness.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Real path_factor(const Helix<Real>& helix) const {
    const Point<Real> normal{u.y * v.z - u.z * v.y, u.z * v.x - u.x * v.z, u.x * v.y - u.y * v.x};
    const Real lengths = sqrt((square(normal.x) + square(normal.y) + square(normal.z)) * helix.secant2());
    return lengths / max(abs(helix.along(normal.x, normal.y) + helix.tan_lambda * normal.z),
                         lengths * (1 / kalman::longest_path));
  }
};

/// A point on a sensor, about the beam line.
template <class Real>
struct Measurement {
  Point<Real> position;
  ErrorAxes<Real> axes;
};

/// A hit as a track at its closest approach sees it: slid along the track into the plane of the track's parameters.
/// Barrels, disks, tilted sensors and strips all become the same two numbers.
/// Derivation: docs/algorithm.md#measurements.
template <class Real>
struct Residual {
  Real across, height;                                ///< mm; the hit minus the track, to its left and along z
  Real across_variance, covariance, height_variance;  ///< mm^2, of the hit alone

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
  }
};

}  // namespace trellis::detail::inline TRELLIS_TARGET

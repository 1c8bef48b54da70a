#pragma once

#include <tracking/vertex/origins.hpp>

namespace trellis::detail {

/// A track near the beam line: all that a vertex needs of it.
template <class Real>
struct Line {
  Real z0, z0_variance;
  Real d0, d0_variance;
  Real cos_phi, sin_phi, tan_lambda;
  Real pt2;
  Index<Real> first_instant, end_instant;
  Index<Real> track;

  [[nodiscard]] KOKKOS_FUNCTION Span time() const { return {first_instant, end_instant}; }
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Mask<Real> is_during(Span other) const {
    return both(first_instant < other.end, Index<Real>{other.begin} < end_instant);
  }
};

/// How a line misses a vertex.
template <class Real>
struct Miss {
  Real across, height;
  Real across_variance, height_variance;
  Real weight;  ///< the inverse of their product

  KOKKOS_FORCEINLINE_FUNCTION Miss(const Line<Real>& line, const Origin& origin) {
    const Point<float>& at = origin.position;
    across = line.d0 - (at.y * line.cos_phi - at.x * line.sin_phi);
    height = line.z0 + line.tan_lambda * (at.x * line.cos_phi + at.y * line.sin_phi) - at.z;
    across_variance = line.d0_variance + origin.transverse_variance;
    height_variance = line.z0_variance + origin.z_variance + square(line.tan_lambda) * origin.transverse_variance;
    weight = 1.F / (across_variance * height_variance);
  }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Real chi2() const {
    return (square(across) * height_variance + square(height) * across_variance) * weight;
  }

  /// The density in (d0, z0), per mm^2, of one track of the vertex.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Real density() const {
    return student_shape(chi2()) * sqrt(weight) * (0.5F / pi);
  }

  /// The same for its halo of decay daughters and tracks with a wrong hit, which must not pass for small vertices.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Real halo_density(const Line<Real>& line) const {
    constexpr float share = 0.04F;
    constexpr float narrowest = 0.1F;  // mm
    constexpr float sigmas = 3;
    const Real cosine2 = 1.F / (1.F + square(line.tan_lambda));
    const Real width2 = square(narrowest) + square(sigmas) * height_variance * cosine2;
    const Real per_distance2 = 1.F / (width2 + square(across) + square(height) * cosine2);
    return (share * 0.5F / pi) * per_distance2 * sqrt(width2 * per_distance2 * cosine2);
  }
};

}  // namespace trellis::detail

#pragma once

#include <tracking/vertex/origins.hpp>

namespace trellis::detail {

/// A track near the beam line: all that a vertex needs of it.
struct Line {
  float z0, z0_variance;
  float d0, d0_variance;
  float cos_phi, sin_phi, tan_lambda;
  float pt2;
  Span time;
  int track;
};

/// How a line misses a vertex.
struct Miss {
  float across, height;
  float across_variance, height_variance;

  KOKKOS_FORCEINLINE_FUNCTION Miss(const Line& line, const Origin& origin) {
    const Point<float>& at = origin.position;
    across = line.d0 - (at.y * line.cos_phi - at.x * line.sin_phi);
    height = line.z0 + line.tan_lambda * (at.x * line.cos_phi + at.y * line.sin_phi) - at.z;
    across_variance = line.d0_variance + origin.transverse_variance;
    height_variance = line.z0_variance + origin.z_variance + square(line.tan_lambda) * origin.transverse_variance;
  }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION float chi2() const {
    return (square(across) * height_variance + square(height) * across_variance) / (across_variance * height_variance);
  }

  /// The density in (d0, z0), per mm^2, of one track of the vertex.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION float density() const {
    return student_shape(chi2()) / (2 * pi * sqrt(across_variance * height_variance));
  }

  /// The same for its halo of decay daughters and tracks with a wrong hit, which must not pass for small vertices.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION float halo_density(const Line& line) const {
    constexpr float share = 0.04F;
    constexpr float narrowest = 0.1F;  // mm
    constexpr float sigmas = 3;
    const float secant2 = 1 + square(line.tan_lambda);
    const float width2 = square(narrowest) + square(sigmas) * height_variance / secant2;
    const float distance2 = width2 + square(across) + square(height) / secant2;
    return share / (2 * pi * distance2) * sqrt(width2 / (distance2 * secant2));
  }
};

}  // namespace trellis::detail

#pragma once

#include <tracking/edm/vertices.hpp>
#include <tracking/kalman/student.hpp>
#include <tracking/vertexing/constants.hpp>

namespace trellis::detail::inline TRELLIS_TARGET {

/// How a line misses a vertex. It takes the track as straight between the beam line and the vertex, and its errors in
/// d0 and z0 as independent. Derivation: docs/vertexing.md#vertex-mixture.
template <class Real>
struct ImpactParameters {
  Real across, height;  ///< mm; in the bending plane and along z
  Real across_variance, height_variance;
  Real weight;  ///< the inverse of the product of the variances

  /// The lanes share a vertex, or have one each.
  template <class Number>
  KOKKOS_FORCEINLINE_FUNCTION ImpactParameters(const TrackAtBeam<Real>& line, const VertexParameters<Number>& vertex) {
    const Point<Number>& at = vertex.position;
    across = line.d0 - (at.y * line.cos_phi - at.x * line.sin_phi);
    height = line.z0 + line.tan_lambda * (at.x * line.cos_phi + at.y * line.sin_phi) - at.z;
    across_variance = line.d0_variance + vertex.transverse_variance;
    height_variance = line.z0_variance + vertex.z_variance + square(line.tan_lambda) * vertex.transverse_variance;
    weight = 1.F / rough(across_variance * height_variance);
  }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Real chi2() const {
    return (square(across) * height_variance + square(height) * across_variance) * weight;
  }

  /// The density in (d0, z0), per mm^2, of one track of the vertex.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Real density() const {
    return student_shape(chi2()) * sqrt(rough(weight)) * (0.5F / pi);
  }

  /// The same for its halo of decay daughters and tracks with a wrong hit, which must not pass for small vertices.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Real halo_density(const TrackAtBeam<Real>& line) const {
    const Real cosine2 = 1.F / rough(1.F + square(line.tan_lambda));
    const Real width2 =
        square(vertexing::halo_least_width) + square(vertexing::halo_sigmas) * height_variance * cosine2;
    const Real per_distance2 = 1.F / rough(width2 + square(across) + square(height) * cosine2);
    return (vertexing::halo_share * 0.5F / pi) * per_distance2 * sqrt(rough(width2 * per_distance2 * cosine2));
  }
};

}  // namespace trellis::detail::inline TRELLIS_TARGET

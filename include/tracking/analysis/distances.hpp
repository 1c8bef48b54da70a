#pragma once

#include <tracking/analysis/transport.hpp>

/// From a vertex to a particle, and to a decay.
namespace trellis::detail::inline TRELLIS_TARGET {

KOKKOS_INLINE_FUNCTION Point<float> position_of(const Vertex& vertex, const Beam& beam) {
  return {vertex.x - beam.x, vertex.y - beam.y, vertex.z};
}

KOKKOS_INLINE_FUNCTION Doubles<3, 3> covariance_of(const Vertex& vertex) {
  Doubles<3, 3> covariance;
  for (int i = 0; i < 3; ++i) {
    for (int j = 0; j < 3; ++j) covariance(i, j) = vertex.covariance[triangle_index(i, j)];
  }
  return covariance;
}

/// The standard deviation of a weighted sum.
template <int Size>
KOKKOS_FUNCTION float sigma_along(const Doubles<Size, Size>& covariance, const Doubles<Size>& weights) {
  return sqrt(static_cast<float>(weights.dot(covariance.lazyProduct(weights))));
}

template <class Memory>
TRELLIS_OUT_OF_LINE VertexDistance distance_between(const DetectorView<Memory>& detector, const ParticleState& particle,
                                                    const Vertex& vertex) {
  const Arrival arrival = arrival_at(detector, particle, position_of(vertex, detector.beam));
  const Doubles<2, 2> covariance =
      arrival.position_covariance() + propagated(covariance_of(vertex), offset_derivatives(arrival.helix));
  const Doubles<2, 2> weight = covariance.inverse();
  const float d0 = -arrival.offset[0], dz = -arrival.offset[1], cosine2 = 1 / arrival.helix.secant2();
  const float distance = sqrt(square(d0) + square(dz) * cosine2);
  const Doubles<2> slope = distance > 0 ? Doubles<2>{d0 / distance, dz * cosine2 / distance} : Doubles<2>{1.0, 0.0};
  return {.d0 = d0,
          .dz = dz,
          .sigma_d0 = sqrt(static_cast<float>(covariance(across, across))),
          .sigma_dz = sqrt(static_cast<float>(covariance(height, height))),
          .distance = distance,
          .sigma_distance = sigma_along(covariance, slope),
          .chi2 = square(sigma_along(weight, arrival.offset))};
}

/// A charged parent bends, and its momentum half way is what lies along the line between the vertices.
template <class Memory>
TRELLIS_OUT_OF_LINE DecayLength decay_length_of(const DetectorView<Memory>& detector, const DecayVertex& decay,
                                                const Vertex& origin) {
  Helix<float> helix = helix_of(decay.parent.state, detector.beam);
  const Point<float> from = position_of(origin, detector.beam);
  const Doubles<3> way{helix.x - from.x, helix.y - from.y, helix.z - from.z};
  const float curvature = curvature_of(detector, helix, decay.parent.charge);
  const float arc = helix.step_to_point(curvature, from.x, from.y).arc;
  helix.move({curvature, Helix<float>::tan_half_of_arc(curvature, 0.5F * arc)});
  const double cosine = 1 / sqrt(helix.secant2());
  const Doubles<3> direction{helix.cos_phi * cosine, helix.sin_phi * cosine, helix.tan_lambda * cosine};
  const double length = way.dot(direction);
  const Doubles<3> aside = way - length * direction;
  return {.length = static_cast<float>(length),
          .sigma_length = sigma_along<3>(covariance_of(decay.vertex) + covariance_of(origin), direction),
          .pointing_angle = azimuth_of(static_cast<float>(length), sqrt(static_cast<float>(aside.dot(aside))))};
}

}  // namespace trellis::detail::inline TRELLIS_TARGET

#pragma once

#include <algorithm>
#include <geometry/geometry.hpp>
#include <tracking/result.hpp>
#include <tracking/settings.hpp>
#include <utility>
#include <vector>

namespace trellis {

/// The beam of a geometry, moved to the median of a result's vertices, each weighted by its tracks.
/// Throws std::invalid_argument if there is no vertex.
inline Beam estimate_beam(const Geometry& geometry, const Result& result) {
  detail::require(!result.vertices.empty(), "the beam position cannot be estimated: no vertex was found");
  const auto median = [&](float Vertex::*coordinate) {
    std::vector<std::pair<float, int>> values;
    std::int64_t half = 0;
    for (const Vertex& vertex : result.vertices) {
      values.emplace_back(vertex.*coordinate, vertex.contributors);
      half += vertex.contributors;
    }
    std::ranges::sort(values);
    half /= 2;
    return std::ranges::find_if(values, [&](const auto& value) { return (half -= value.second) < 0; })->first;
  };
  return {median(&Vertex::x), median(&Vertex::y), geometry.beam.sigma_xy, geometry.beam.sigma_z};
}

/// Finds the beam when it may be a few mm from where a geometry has it. `reconstruct(geometry, settings)` returns the
/// Result of some typical hits.
template <class Reconstruct>
Beam find_beam(Geometry geometry, Reconstruct reconstruct) {
  const Beam nominal = geometry.beam;
  Settings settings;
  settings.passes = {Pass{.pointing = Pointing::luminous_region, .min_pt = 0.5F, .road_layers = 4, .min_score = 10}};
  // A beam as wide as the doubt about it leaves the vertices free.
  for (const float doubt : {1.5F, 0.3F}) {
    geometry.beam.sigma_xy = std::max(nominal.sigma_xy, doubt);
    geometry.beam = estimate_beam(geometry, reconstruct(geometry, settings));
  }
  return {geometry.beam.x, geometry.beam.y, nominal.sigma_xy, nominal.sigma_z};
}

}  // namespace trellis

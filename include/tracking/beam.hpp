#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <geometry/geometry.hpp>
#include <tracking/result.hpp>
#include <tracking/settings.hpp>
#include <utility>
#include <vector>

namespace trellis {

/// The beam of a geometry, moved to the median of a result's vertices, each weighted by its tracks.
/// If no vertex has a track, they weigh equally. Throws std::invalid_argument if there is no vertex.
inline Beam estimate_beam(const Geometry& geometry, const Result& result) {
  detail::require(!result.vertices.empty(), "the beam position cannot be estimated: no vertex was found");
  std::int64_t tracks = 0;
  for (const Vertex& vertex : result.vertices) tracks += vertex.contributors;
  const bool has_tracks = tracks > 0;
  const auto median = [&](float Vertex::*coordinate, float slope) {
    std::vector<std::pair<float, int>> values;  // with their weights
    for (const Vertex& vertex : result.vertices) {
      values.emplace_back(vertex.*coordinate - slope * (vertex.z - geometry.beam.z),
                          has_tracks ? vertex.contributors : 1);
    }
    std::ranges::sort(values);
    std::int64_t half = (has_tracks ? tracks : std::ssize(values)) / 2;
    return std::ranges::find_if(values, [&](const auto& value) { return (half -= value.second) < 0; })->first;
  };
  Beam beam = geometry.beam;
  beam.x = median(&Vertex::x, beam.slope_x);
  beam.y = median(&Vertex::y, beam.slope_y);
  return beam;
}

/// Finds the beam when it may be a few mm from where a geometry has it. `reconstruct(geometry, settings)` returns the
/// Result of some typical hits.
template <class Reconstruct>
Beam find_beam(Geometry geometry, Reconstruct reconstruct) {
  constexpr float min_pt = 0.5F;   // GeV; stiff tracks scatter little, so they point back well
  constexpr int road_layers = 4;   // one more than usual, to make up for the weak constraint of a wide beam
  constexpr float min_score = 10;  // log odds; a few sure tracks are enough
  // The beam is widened to the uncertainty of its position, so that it does not pull the vertices. The first round
  // reaches a beam a few mm away, and the second removes the pull that the first one left.
  constexpr std::array position_uncertainties{1.5F, 0.3F};  // mm

  const Beam nominal = geometry.beam;
  Settings settings;
  settings.passes = {Pass{
      .pointing = Pointing::luminous_region, .min_pt = min_pt, .road_layers = road_layers, .min_score = min_score}};
  for (const float uncertainty : position_uncertainties) {
    geometry.beam.sigma_xy = std::max(nominal.sigma_xy, uncertainty);
    geometry.beam = estimate_beam(geometry, reconstruct(geometry, settings));
  }
  geometry.beam.sigma_xy = nominal.sigma_xy;
  return geometry.beam;
}

}  // namespace trellis

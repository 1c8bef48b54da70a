#pragma once

#include <tracking/automaton/scene.hpp>
#include <tracking/follower/candidate.hpp>

namespace trellis::detail {

/// The second hit that a track left where a layer's sensors overlap, or -1. `helix` is the track at the first.
template <class Real>
KOKKOS_FORCEINLINE_FUNCTION int find_twin(const Scene& scene, const Site& site, const Helix<float>& helix,
                                          float angle_variance) {
  constexpr float gate = 30;
  constexpr float closest = 0.05F;        // mm along the track: nearer hits are on one sensor
  constexpr float overlap_share = 0.05F;  // of crossings
  const Grid& grid = scene.grid;
  const Surface& layer = scene.layout.surfaces(site.layer);
  const float radius = sqrt(square(helix.x) + square(helix.y));
  const float slope = abs(helix.tan_lambda);
  const float reach = 2 * layer.depth / (layer.disk ? slope : max(abs(helix.along(helix.x, helix.y)) / radius, 0.3F));
  const float secant2 = helix.secant2();
  const float across_variance = 2 * layer.hit_variance(), per_along2 = angle_variance * secant2;
  const float height_variance = across_variance * (layer.disk ? secant2 : 1);
  const float margin = sqrt(gate * (across_variance + per_along2 * square(reach)));
  const float middle = layer.disk ? radius : helix.z,
              half_length = (layer.disk ? reach : reach * slope) + margin * secant2;
  const Window window{middle - half_length, middle + half_length, site.turn,
                      (reach * abs(helix.left(helix.x, helix.y)) / radius + margin) / radius};
  const float half_curvature = 0.5F * scene.layout.bend * helix.q_over_pt;
  const float nearest = closest / (layer.disk ? slope : 1);
  int twin = -1;
  float best_odds = 1;
  grid.for_each_run<Real>(grid.schedule.slices(site.slice), window, [&](int first, int count) {
    const Real dx = load<Real>(&grid.x(first)) - helix.x, dy = load<Real>(&grid.y(first)) - helix.y;
    const Real along = dx * helix.cos_phi + dy * helix.sin_phi;
    const Real across = dy * helix.cos_phi - dx * helix.sin_phi - half_curvature * square(along);
    const Real height = load<Real>(&grid.z(first)) - helix.z - helix.tan_lambda * along;
    const Real u = across_variance + per_along2 * square(along),
               v = height_variance + per_along2 * secant2 * square(along);
    const Real excess = square(across) * v + square(height) * u;
    const auto apart = both(abs(along) > Real{nearest}, abs(along) < Real{reach});
    for_each_lane<Real>(bits(both(apart, excess < gate * u * v)), count, [&](int i) {
      const int other = grid.entries(first + i).site;
      const float variances = lane(u, i) * lane(v, i);
      const float odds = overlap_share * student_shape(lane(excess, i) / variances) /
                         (2 * pi * sqrt(variances) * grid.density(first + i, layer.disk));
      if (odds > best_odds && scene.sites.is_free(other)) {
        best_odds = odds;
        twin = other;
      }
    });
  });
  return twin;
}

/// Adds to a candidate with one hit a layer the second hits from overlaps. Doing so last keeps them from multiplying
/// candidates.
template <class Real, int Layers>
KOKKOS_FUNCTION void add_twins(const Scene& scene, Candidate<Layers>& candidate) {
  constexpr float thicknesses = 3;  // the layer's own sensors, and the doubt about the direction
  const int size = candidate.size;
  int singles[Layers];
  for (int i = 0; i < size; ++i) singles[i] = candidate.sites[i];
  const float curvature = scene.layout.bend * candidate.q_over_pt;
  candidate.size = 0;
  for (int i = 0; i < size; ++i) {
    const Site& site = scene.sites(singles[i]);
    const Surface& layer = scene.layout.surfaces(site.layer);
    candidate.sites[candidate.size++] = singles[i];
    if (layer.depth == 0) continue;
    const Point<float>& neighbour = scene.sites(singles[i > 0 ? i - 1 : 1]).position();
    const Helix<float> helix =
        helix_through(site.position(), neighbour, i > 0 ? -1 : 1, curvature, candidate.q_over_pt);
    const float power = scattering_power(square(candidate.q_over_pt) / helix.secant2(), scene.layout.mass);
    const int twin = find_twin<Real>(scene, site, helix,
                                     thicknesses * power * layer.thickness * layer.typical_path(helix.secant2()));
    if (twin < 0) continue;
    const Point<float>& other = scene.sites(twin).position();
    const bool before = helix.along(other.x - helix.x, other.y - helix.y) < 0;
    candidate.sites[candidate.size - 1] = before ? twin : singles[i];
    candidate.sites[candidate.size++] = before ? singles[i] : twin;
  }
}

}  // namespace trellis::detail

#pragma once

#include <algorithm>
#include <cmath>
#include <map>
#include <span>
#include <tracking/calibration.hpp>
#include <tracking/calibration/median.hpp>
#include <tracking/kalman/track_state.hpp>
#include <utility>
#include <vector>

/// Finds the modules that give no hits where they should. Method: docs/calibration.md#silent-modules.
namespace trellis::detail::inline TRELLIS_TARGET {

/// Hits. Even with half as many due, none come once in 270,000 times.
inline constexpr double hits_that_show_silence = 25;

/// Live modules of one layer that lie at one z in a barrel, or at one radius on a disk.
using Ring = std::vector<int>;

inline float z_or_r_on(const Layer& layer, const std::array<float, 3>& point) {
  return layer.kind == LayerKind::disk ? std::hypot(point[0], point[1]) : point[2];
}

inline std::vector<Ring> rings_of(const Geometry& geometry) {
  std::vector<float> widths(geometry.layers.size());
  for (const Module& module : geometry.modules)
    widths[module.layer] = std::max(widths[module.layer], std::min(module.half_u, module.half_v));
  std::map<std::pair<int, long>, Ring> by_place;
  for (int i = 0; i < std::ssize(geometry.modules); ++i) {
    const Module& module = geometry.modules[i];
    const float place = z_or_r_on(geometry.layers[module.layer], module.centre);
    if (!module.dead) by_place[{module.layer, std::lround(place / widths[module.layer])}].push_back(i);
  }
  std::vector<Ring> rings;
  rings.reserve(by_place.size());
  for (auto& [place, ring] : by_place) rings.push_back(std::move(ring));
  return rings;
}

/// Adds the hits that each module of a ring should have: as many for its area as the others.
inline void add_expected_hits(const Geometry& geometry, const Ring& ring, std::span<const double> hits,
                              std::span<double> expected) {
  // A noisy module counts with at most so many times the median of its ring, and so many hits more.
  constexpr double most_factor = 5, most_extra = 20;
  std::vector<double> counts;
  for (const int module : ring) counts.push_back(hits[module]);
  const double most = most_factor * median_of(counts) + most_extra;
  const auto area_of = [&](int module) { return geometry.modules[module].half_u * geometry.modules[module].half_v; };
  double sum = 0, area = 0;
  for (const int module : ring) {
    sum += std::min(hits[module], most);
    area += area_of(module);
  }
  for (const int module : ring) expected[module] += area_of(module) * sum / area;
}

/// Where tracks cross a layer, along their helices in the central field.
inline std::vector<std::array<float, 3>> crossings_of(const Geometry& geometry, const Layer& layer,
                                                      std::span<const Track> tracks) {
  std::vector<std::array<float, 3>> crossings;
  for (const Track& track : tracks) {
    Helix<float> helix = helix_of(track.at_beam, {});
    const float curvature = -curvature_constant * geometry.bz * helix.q_over_pt;
    const float tan_half = layer.kind == LayerKind::disk ? helix.tan_half_to_plane(curvature, layer.position)
                                                         : helix.tan_half_to_cylinder(curvature, 0, 0, layer.position);
    if (!(0 < tan_half && tan_half < huge)) continue;
    helix.move({curvature, tan_half});
    crossings.push_back({helix.x, helix.y, helix.z});
  }
  return crossings;
}

/// Whether enough of its layer's crossings lie on a ring that it should have had hits.
inline bool is_often_crossed(const Geometry& geometry, const Ring& ring,
                             std::span<const std::array<float, 3>> crossings) {
  const Module& first = geometry.modules[ring[0]];
  const Layer& layer = geometry.layers[first.layer];
  const float place = z_or_r_on(layer, first.centre), reach = 2 * std::hypot(first.half_u, first.half_v);
  const float depth = 1 + (layer.kind == LayerKind::disk ? layer.z_max - layer.z_min : layer.r_max - layer.r_min);
  double count = 0;
  for (const std::array<float, 3>& point : crossings) {
    const auto holds_point = [&](int index) {
      const Module& module = geometry.modules[index];
      const auto [u, v, height] = module.local(point);
      return std::abs(u) < module.half_u && std::abs(v) < module.half_v && std::abs(height) < depth;
    };
    if (std::abs(z_or_r_on(layer, point) - place) < reach && std::ranges::any_of(ring, holds_point)) ++count;
    // A track that scatters may be counted for the wrong ring, and one that ends early for any beyond it.
    if (count >= 2 * hits_that_show_silence) return true;
  }
  return false;
}

/// Marks the modules that have no hit where they, their whole group or their whole ring should have had many. The
/// tracks are those of a sample, and `tracked` is its geometry.
inline void find_silent_modules(std::span<const CalibrationSample> samples, const Geometry& tracked,
                                std::span<const Track> tracks, std::span<ModuleCalibration> modules) {
  std::vector<double> hits(modules.size()), expected(modules.size());
  std::vector<bool> is_live(modules.size());
  for (const CalibrationSample& sample : samples) {
    std::vector<double> own(modules.size());
    for (const Hit& hit : sample.hits) {
      if (hit.module >= 0 && hit.module < std::ssize(own)) ++own[hit.module];
    }
    for (const Ring& ring : rings_of(sample.geometry)) add_expected_hits(sample.geometry, ring, own, expected);
    for (std::size_t i = 0; i < modules.size(); ++i) {
      hits[i] += own[i];
      is_live[i] = is_live[i] || !sample.geometry.modules[i].dead;
    }
  }

  std::map<std::int64_t, std::pair<double, double>> groups;  // their hits, and those expected
  for (std::size_t i = 0; i < modules.size(); ++i) {
    groups[tracked.modules[i].group].first += hits[i];
    groups[tracked.modules[i].group].second += expected[i];
  }
  const auto is_silent = [](double found, double due) { return found == 0 && due >= hits_that_show_silence; };
  for (std::size_t i = 0; i < modules.size(); ++i) {
    const auto [of_group, expected_of_group] = groups[tracked.modules[i].group];
    modules[i].silent = is_live[i] && (is_silent(hits[i], expected[i]) || is_silent(of_group, expected_of_group));
  }

  // A ring without any hit has no measure of its own, so the tracks have to tell. Hits that name no module may be its.
  LayerMask unnamed = 0;
  for (const CalibrationSample& sample : samples) {
    for (const Hit& hit : sample.hits) {
      if (hit.module < 0 && hit.layer >= 0 && hit.layer < max_layers) unnamed |= LayerMask{1} << hit.layer;
    }
  }
  std::map<int, std::vector<std::array<float, 3>>> crossings;  // by layer
  for (const Ring& ring : rings_of(tracked)) {
    const int layer = tracked.modules[ring[0]].layer;
    if (has_layer(unnamed, layer) || std::ranges::any_of(ring, [&](int module) { return hits[module] > 0; })) continue;
    if (!crossings.contains(layer)) crossings[layer] = crossings_of(tracked, tracked.layers[layer], tracks);
    if (!is_often_crossed(tracked, ring, crossings[layer])) continue;
    for (const int module : ring) modules[module].silent = true;
  }
}

}  // namespace trellis::detail::inline TRELLIS_TARGET

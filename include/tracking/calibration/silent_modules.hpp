#pragma once

#include <algorithm>
#include <cmath>
#include <map>
#include <span>
#include <tracking/calibration.hpp>
#include <tracking/simd/target.hpp>
#include <utility>
#include <vector>

namespace trellis::detail::inline TRELLIS_TARGET {

/// The hits that each live module should have: as many for its area as the others in its ring, which lie at its z in a
/// barrel and at its radius on a disk.
inline std::vector<double> expected_hits(const Geometry& geometry, std::span<const std::int64_t> hits) {
  struct Ring {
    double hits = 0, area = 0;
  };
  std::vector<float> widths(geometry.layers.size());
  for (const Module& module : geometry.modules)
    widths[module.layer] = std::max(widths[module.layer], std::min(module.half_u, module.half_v));
  std::map<std::pair<int, long>, Ring> rings;
  const auto ring_of = [&](const Module& module) -> Ring& {
    const auto [x, y, z] = module.centre;
    const float place = geometry.layers[module.layer].kind == LayerKind::disk ? std::hypot(x, y) : z;
    return rings[{module.layer, std::lround(place / widths[module.layer])}];
  };
  const auto area_of = [](const Module& module) { return module.dead ? 0 : module.half_u * module.half_v; };
  for (std::size_t i = 0; i < hits.size(); ++i) {
    Ring& ring = ring_of(geometry.modules[i]);
    ring = {ring.hits + static_cast<double>(hits[i]), ring.area + area_of(geometry.modules[i])};
  }
  std::vector<double> expected;
  for (const Module& module : geometry.modules)
    expected.push_back(module.dead ? 0 : area_of(module) * ring_of(module).hits / ring_of(module).area);
  return expected;
}

/// Marks the modules that have no hit where they, or their whole group, should have had many.
inline void find_silent_modules(std::span<const CalibrationSample> samples, std::span<ModuleCalibration> modules) {
  constexpr double enough = 25;  // hits; even with half of that due, none come once in 270,000 times
  const Geometry& geometry = samples[0].geometry;
  std::vector<std::int64_t> hits(modules.size());
  for (const CalibrationSample& sample : samples) {
    for (const Hit& hit : sample.hits) {
      if (hit.module >= 0 && hit.module < std::ssize(hits)) ++hits[hit.module];
    }
  }
  const std::vector<double> expected = expected_hits(geometry, hits);
  std::map<std::int64_t, std::pair<std::int64_t, double>> groups;  // their hits, and those expected
  for (std::size_t i = 0; i < modules.size(); ++i) {
    groups[geometry.modules[i].group].first += hits[i];
    groups[geometry.modules[i].group].second += expected[i];
  }
  for (std::size_t i = 0; i < modules.size(); ++i) {
    const auto [of_group, expected_of_group] = groups[geometry.modules[i].group];
    modules[i].silent = !geometry.modules[i].dead &&
                        ((hits[i] == 0 && expected[i] >= enough) || (of_group == 0 && expected_of_group >= enough));
  }
}

}  // namespace trellis::detail::inline TRELLIS_TARGET

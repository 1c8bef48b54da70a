#pragma once

#include <Eigen/Geometry>
#include <algorithm>
#include <geometry/envelope.hpp>
#include <tracking/detector/module_map.hpp>
#include <tracking/detector/shear.hpp>
#include <vector>

namespace trellis::detail::inline TRELLIS_TARGET {

/// The part of a layer that a module covers: from `phi_min` on by less than a turn, which may go beyond pi.
[[gnu::cold]] inline DeadRegion region_around(const std::array<std::array<float, 3>, 4>& corners) {
  const float middle = std::atan2(corners[0][1] + corners[2][1], corners[0][0] + corners[2][0]);
  DeadRegion region{middle, middle, huge, -huge, least_radius(corners), 0};
  for (const auto& [x, y, z] : corners) {
    const float phi = middle + std::remainder(std::atan2(y, x) - middle, 2 * pi);
    region = {min(region.phi_min, phi),
              max(region.phi_max, phi),
              min(region.z_min, z),
              max(region.z_max, z),
              region.r_min,
              max(region.r_max, std::hypot(x, y))};
  }
  if (region.r_min == 0) region.phi_min = -(region.phi_max = pi);
  return region;
}

[[gnu::cold]] inline std::array<std::array<float, 3>, 4> corners_of(const Module& module) {
  const float u = module.half_u, v = module.half_v;
  return {module.point_at(-u, -v), module.point_at(u, -v), module.point_at(u, v), module.point_at(-u, v)};
}

/// A dead module, as a region of its layer.
[[gnu::cold]] inline DeadRegion dead_region_of(const Module& module, LayerKind kind) {
  DeadRegion region = region_around(corners_of(module));
  if (kind == LayerKind::disk) region.z_min = region.z_max = 0;
  if (kind == LayerKind::barrel) region.r_min = region.r_max = 0;
  return region;
}

/// The tables of a ModuleMap, on the host.
struct ModuleTables {
  std::vector<ModuleGrid> grids;
  std::vector<int> first_of_patch, listed;
  std::vector<ModuleOutline> outlines;

  ModuleTables() = default;

  /// The layers and the beam of `geometry` have the shear, and the modules have not.
  [[gnu::cold]] ModuleTables(const Geometry& geometry, const std::vector<Module>& modules, const Shear& shear) {
    if (modules.empty()) return;
    std::vector<std::vector<Shadow>> shadows(geometry.layers.size());
    grids.resize(geometry.layers.size());
    for (const Module& module : modules) {
      grids[module.layer].rows = grids[module.layer].columns = 1;
      if (module.dead) continue;
      Corners corners = corners_of(module);
      for (auto& [x, y, z] : corners) {
        x += module.alignment.shift[0] + shear.shift_at(z) - geometry.beam.x;
        y += module.alignment.shift[1] - geometry.beam.y;
        z += module.alignment.shift[2];
      }
      shadows[module.layer].push_back(shadow_of(corners, geometry.layers[module.layer], geometry.beam));
      outlines.push_back(outline_of(corners));
    }
    first_of_patch.push_back(0);
    for (std::size_t layer = 0; layer < grids.size(); ++layer) {
      grids[layer].is_disk = geometry.layers[layer].kind == LayerKind::disk;
      list(shadows[layer], grids[layer]);
    }
  }

 private:
  using Corners = std::array<std::array<float, 3>, 4>;

  /// Where the tracks that meet a module cross its layer's nominal surface.
  struct Shadow {
    float phi_min, phi_max, low, high;
    int outline;
  };

  static ModuleOutline outline_of(const Corners& corners) {
    const auto corner = [&](int i) { return Eigen::Vector3f{corners[i].data()}; };
    const auto point = [](const Eigen::Vector3f& p) { return Point<float>{p.x(), p.y(), p.z()}; };
    const Eigen::Vector3f u = (corner(1) - corner(0)) / 2, v = (corner(3) - corner(0)) / 2, normal = u.cross(v);
    return {point(corner(0) + u + v), point(normal.normalized()), point(v.cross(normal) / normal.squaredNorm()),
            point(normal.cross(u) / normal.squaredNorm())};
  }

  [[nodiscard]] Shadow shadow_of(const Corners& corners, const Layer& layer, const Beam& beam) const {
    constexpr float stray_slope =
        1;  // mm for each mm of depth by which a track may leave the line from the beam's centre
    const DeadRegion own = region_around(corners);
    const bool is_disk = layer.kind == LayerKind::disk;
    const float z = max(abs(own.z_min - beam.z), abs(own.z_max - beam.z));
    const float depth = is_disk
                            ? max(own.z_max - layer.position, layer.position - own.z_min)
                            : max(own.r_max - layer.position, layer.position - own.r_min) + std::hypot(beam.x, beam.y);
    const float along = depth * (stray_slope + (is_disk ? own.r_max / nonzero(z) : z / layer.position));
    const float around = min((is_disk ? along : depth * stray_slope) / nonzero(own.r_min), float{pi});
    return {own.phi_min - around, own.phi_max + around, (is_disk ? own.r_min : own.z_min) - along,
            (is_disk ? own.r_max : own.z_max) + along, static_cast<int>(outlines.size())};
  }

  /// Gives a layer about as many patches as it has modules, of their shape.
  static void choose_patches(const std::vector<Shadow>& shadows, ModuleGrid& grid) {
    float low = huge, high = -huge, lengths = tiny, angles = tiny;
    for (const Shadow& shadow : shadows) {
      low = min(low, shadow.low);
      high = max(high, shadow.high);
      lengths += shadow.high - shadow.low;
      angles += shadow.phi_max - shadow.phi_min;
    }
    const auto count = static_cast<float>(shadows.size());
    grid.rows = truncated(clamp(sqrt(count * (high - low) / lengths * angles / (2 * pi)), 1.F, count));
    grid.columns = truncated(count) / grid.rows;
    grid.low = low;
    grid.rows_per_mm = as_real(grid.rows) / (high - low + tiny);
  }

  void list(const std::vector<Shadow>& shadows, ModuleGrid& grid) {
    if (!shadows.empty()) choose_patches(shadows, grid);
    grid.first_patch = static_cast<int>(first_of_patch.size()) - 1;
    // The nearer a module is to a patch's middle, the likelier a track meets it, and the sooner it is tried.
    std::vector<std::vector<std::pair<float, int>>> patches(static_cast<std::size_t>(grid.rows) * grid.columns);
    // Two turns are added so that truncation rounds down.
    const auto place_of = [&](float phi) { return (phi * (0.5F / pi) + 2.5F) * as_real(grid.columns); };
    for (const Shadow& shadow : shadows) {
      const int first = truncated(place_of(shadow.phi_min)),
                last = min(truncated(place_of(shadow.phi_max)), first + grid.columns - 1);
      for (int row = grid.row_of(shadow.low); row <= grid.row_of(shadow.high); ++row) {
        const float rows_off = as_real(row) + 0.5F - (0.5F * (shadow.low + shadow.high) - grid.low) * grid.rows_per_mm;
        for (int column = first; column <= last; ++column) {
          const float columns_off = as_real(column) + 0.5F - place_of(0.5F * (shadow.phi_min + shadow.phi_max));
          patches[row * grid.columns + column % grid.columns].emplace_back(square(rows_off) + square(columns_off),
                                                                           shadow.outline);
        }
      }
    }
    for (auto& patch : patches) {
      std::ranges::sort(patch);
      for (const auto& [distance, outline] : patch) listed.push_back(outline);
      first_of_patch.push_back(static_cast<int>(listed.size()));
    }
  }
};

}  // namespace trellis::detail::inline TRELLIS_TARGET

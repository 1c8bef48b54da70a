#pragma once

#include <algorithm>
#include <cmath>
#include <geometry/description.hpp>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

namespace trellis {
namespace detail {

inline void require(bool holds, const std::string& message) {
  if (!holds) throw std::invalid_argument(message);
}

template <class... Numbers>
bool finite(Numbers... numbers) {
  return (std::isfinite(numbers) && ...);
}

[[gnu::cold]] inline void validate(const Layer& layer, const std::string& name) {
  require(finite(layer.position, layer.r_min, layer.r_max, layer.z_min, layer.z_max, layer.x_over_x0, layer.g_per_cm2,
                 layer.sigma_u, layer.sigma_v, layer.frame_length, layer.frame_offset, layer.time_error,
                 layer.alignment_error),
          name + " has a number that is not finite");
  if (layer.kind == LayerKind::barrel) {
    require(layer.r_min <= layer.position && layer.position <= layer.r_max, name + " needs r_min <= radius <= r_max");
    require(0 < layer.r_min, name + " needs a positive radius, also on its inner side");
    require(layer.z_min < layer.z_max, name + " needs z_min < z_max");
  } else {
    require(layer.z_min <= layer.position && layer.position <= layer.z_max, name + " needs z_min <= z <= z_max");
    require(0 <= layer.r_min && layer.r_min < layer.r_max, name + " needs 0 <= r_min < r_max");
  }
  require(layer.x_over_x0 >= 0 && layer.g_per_cm2 >= 0, name + " has negative material");
  require(layer.sigma_u >= 0 && layer.sigma_v >= 0 && layer.alignment_error >= 0, name + " has a negative resolution");
  require(layer.frame_length >= 1, name + " needs frames of at least 1 ns");
  require(std::abs(layer.frame_offset) <= latest_time, name + " needs a frame offset between -4e18 and 4e18 ns");
  require(layer.time_error >= 0, name + " has a negative time error");
  for (const DeadRegion& region : layer.dead) {
    require(finite(region.phi_min, region.phi_max, region.z_min, region.z_max) && region.z_min <= region.z_max,
            name + " has a dead region that is not finite or has z_min > z_max");
    require(finite(region.r_min, region.r_max) && 0 <= region.r_min && region.r_min <= region.r_max,
            name + " has a dead region that needs 0 <= r_min <= r_max");
  }
}

[[gnu::cold]] inline void validate(const Beam& beam, const std::string& name) {
  require(finite(beam.x, beam.y, beam.z, beam.slope_x, beam.slope_y, beam.sigma_xy, beam.sigma_z),
          name + " has a beam that is not finite");
  require(beam.sigma_xy >= 0 && beam.sigma_z >= 0, name + " has a beam of negative size");
  require(std::abs(beam.slope_x) <= steepest_beam && std::abs(beam.slope_y) <= steepest_beam,
          name + " has a beam that is too steep: slope_x and slope_y are in mm per mm of z, from -0.1 to 0.1");
}

[[gnu::cold]] inline void validate(const std::vector<Passive>& cylinders, const std::string& name) {
  require(cylinders.size() <= max_passives,
          name + " has more than " + std::to_string(max_passives) + " passive cylinders");
  for (const auto& [radius, x_over_x0, g_per_cm2] : cylinders) {
    require(finite(radius, x_over_x0, g_per_cm2) && radius > 0 && x_over_x0 >= 0 && g_per_cm2 >= 0,
            name + " has a passive cylinder without a positive radius, or with negative material");
  }
}

[[gnu::cold]] inline void validate(const std::vector<PassiveSurface>& surfaces, const std::string& name) {
  require(surfaces.size() <= max_passives,
          name + " has more than " + std::to_string(max_passives) + " passive disks, cones and cylinders with ends");
  const std::string one = name + " has a passive disk, cone or cylinder with ";
  for (const auto& [z_start, r_start, z_end, r_end, x_over_x0, g_per_cm2] : surfaces) {
    require(finite(z_start, r_start, z_end, r_end, x_over_x0, g_per_cm2), one + "a number that is not finite");
    require(r_start >= 0 && r_end >= 0, one + "a negative radius");
    require(r_start + r_end > 0 && (z_start != z_end || r_start != r_end), one + "no area");
    require(x_over_x0 >= 0 && g_per_cm2 >= 0, one + "negative material");
  }
}

[[gnu::cold]] inline void validate(const FieldMap& field, const MaterialMap& material) {
  const auto is_sound = [](const Axis& axis) {
    return finite(axis.low, axis.high) && axis.count >= 1 && axis.low < axis.high;
  };
  double nodes = 1;
  for (const Axis& axis : field.axes) {
    require(axis.count == 1 || is_sound(axis), "an axis of the field map needs nodes, and low < high");
    nodes *= axis.count;
  }
  require(field.tesla.empty() || static_cast<double>(field.tesla.size()) == nodes,
          "the field map needs one value for each node");
  require(std::ranges::all_of(field.tesla, [](const auto& b) { return finite(b[0], b[1], b[2]); }),
          "the field map has a value that is not finite");
  if (material.cells.empty()) return;
  require(is_sound(material.r) && is_sound(material.z), "an axis of the material map needs cells, and low < high");
  require(std::ssize(material.cells) == std::int64_t{material.r.count} * material.z.count,
          "the material map needs one value for each cell");
  require(std::ranges::all_of(material.cells,
                              [](const MaterialCell& c) {
                                return finite(c.x0_per_mm, c.g_per_cm3) && c.x0_per_mm >= 0 && c.g_per_cm3 >= 0;
                              }),
          "the material map has a value that is negative or not finite");
}

/// The margin is generous: it is meant to catch wrong units and wrong layer numbers.
inline bool lies_near(const Module& module, const Layer& layer) {
  const float margin = 1 + 0.1F * std::abs(layer.position);  // mm
  const auto [x, y, z] = module.centre;
  const float radius = std::sqrt(x * x + y * y);
  return layer.r_min - margin <= radius && radius <= layer.r_max + margin && layer.z_min - margin <= z &&
         z <= layer.z_max + margin;
}

}  // namespace detail

/// What is wrong with a module itself, in words that follow its name, or null.
inline const char* fault_of(const Module& module) {
  constexpr float tolerance = 0.02F;        // of the axes' products; lets axes of two decimals pass
  constexpr float largest_length = 1e6F;    // mm; beyond it a float no longer tells pixels apart
  constexpr float largest_rotation = 0.1F;  // rad; an alignment is applied to first order
  const auto dot = [](const auto& a, const auto& b) { return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]; };
  const auto& [shift, rotation, error_u, error_v] = module.alignment;
  // A NaN fails each comparison.
  if (!(std::sqrt(dot(module.centre, module.centre)) + module.half_u + module.half_v < largest_length))
    return "needs a place and a size within 1e6 mm";
  if (!(std::abs(dot(module.u, module.u) - 1) < tolerance && std::abs(dot(module.v, module.v) - 1) < tolerance &&
        std::abs(dot(module.u, module.v)) < tolerance))
    return "needs axes u and v of unit length, at a right angle";
  if (module.half_u <= 0 || module.half_v <= 0) return "needs a positive half_u and half_v";
  for (const auto& [half, pitch] : {std::pair{module.half_u, module.pitch_u}, {module.half_v, module.pitch_v}}) {
    if (pitch != 0 && !(pitch <= 2 * half * (1 + tolerance) && 2 * half <= pitch * max_pixels_along))
      return "needs pitches, in mm, that give it 1 to 65535 pixels along each axis";
  }
  if (!(std::sqrt(dot(shift, shift)) + error_u + error_v < largest_length && error_u >= 0 && error_v >= 0 &&
        std::sqrt(dot(rotation, rotation)) <= largest_rotation))
    return "needs an alignment that is finite, has no negative error, and turns it by at most 0.1 rad";
  return nullptr;
}

/// The same for a module among the layers of a detector.
inline const char* fault_of(const Module& module, const std::vector<Layer>& layers) {
  if (const char* const fault = fault_of(module)) return fault;
  if (module.layer < 0 || module.layer >= std::ssize(layers)) return "is on an unknown layer; layers count from 0";
  if (!detail::lies_near(module, layers[module.layer]))
    return "is far off its layer; lengths must be in mm, and layers count from 0";
  return nullptr;
}

/// Whether a pixel is one of the geometry's.
inline bool has_pixel(const Geometry& geometry, const Pixel& pixel) {
  if (pixel.module < 0 || pixel.module >= std::ssize(geometry.modules)) return false;
  const Module& module = geometry.modules[pixel.module];
  return pixel.column < module.columns() && pixel.row < module.rows();
}

/// Throws std::invalid_argument, naming the layer and the cause, if the numbers describe no detector.
[[gnu::cold]] inline void validate(const Geometry& geometry) {
  using detail::require;
  const auto& layers = geometry.layers;
  const std::string name = "detector '" + geometry.name + "'";
  require(!layers.empty() && layers.size() <= max_layers,
          name + " has " + std::to_string(layers.size()) + " layers; it needs 1 to " + std::to_string(max_layers));
  require(detail::finite(geometry.bz), name + " has a field that is not finite");
  const Beam& beam = geometry.beam;
  detail::validate(beam, name);
  detail::validate(geometry.passives, name);
  detail::validate(geometry.passive_surfaces, name);
  detail::validate(geometry.field_map, geometry.material_map);
  require(geometry.field_map.tesla.empty() || geometry.bz != 0,
          name + " has a field map, and needs its central bz too");
  const auto place = [](const Layer& layer) {
    return std::pair{layer.kind == LayerKind::barrel ? 0 : layer.position > 0 ? 1 : 2, std::abs(layer.position)};
  };
  for (std::size_t i = 0; i < layers.size(); ++i) {
    const std::string layer = "layer " + std::to_string(i);
    detail::validate(layers[i], layer);
    require(layers[i].kind == LayerKind::disk || std::hypot(beam.x, beam.y) < layers[i].r_min,
            "the beam lies outside " + layer);
    require(i == 0 || place(layers[i - 1]) <= place(layers[i]),
            layer + " is out of order: barrels come outward, then disks at +z outward, then disks at -z outward");
  }
  require(geometry.modules.size() <= max_modules, name + " has more than " + std::to_string(max_modules) + " modules");
  for (const Module& module : geometry.modules) {
    if (const char* const fault = fault_of(module, layers))
      throw std::invalid_argument("module " + std::to_string(module.id) + " " + fault);
  }
  require(std::ranges::all_of(geometry.hot_pixels, [&](const Pixel& pixel) { return has_pixel(geometry, pixel); }),
          name + " has a hot pixel that is on none of its modules");
}

}  // namespace trellis

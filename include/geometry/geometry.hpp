#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <geometry/maps.hpp>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

/// Units are mm, GeV, T, ns and rad throughout.
namespace trellis {

/// Bit i stands for layer i.
using LayerMask = std::uint64_t;
inline constexpr int max_layers = 64;  ///< the bits of a LayerMask
inline constexpr LayerMask all_layers = ~LayerMask{0};
inline constexpr int max_passives = 256;  ///< cylinders, and as many other surfaces; each costs every track a test
/// The largest |frame_offset|. The Unix epoch fits, and so does the difference of two such times in 64 bits.
inline constexpr double latest_time = 4e18;  // ns

constexpr LayerMask layer_bit(int layer) { return LayerMask{1} << layer; }
constexpr bool has_layer(LayerMask mask, int layer) { return ((mask >> layer) & 1U) != 0; }

enum class LayerKind { barrel, disk };

/// A part of a layer that gives no hits. It wraps through +-pi if phi_min > phi_max.
struct DeadRegion {
  float phi_min = 0, phi_max = 0;
  float z_min = 0, z_max = 0;  ///< both 0 for any z, as on a disk
  float r_min = 0, r_max = 0;  ///< both 0 for any radius, as on a barrel
};

struct Layer {
  LayerKind kind = LayerKind::barrel;
  float position = 0;                                ///< nominal radius of a barrel, or z of a disk
  float r_min = 0, r_max = 0, z_min = 0, z_max = 0;  ///< envelope of the sensors
  float x_over_x0 = 0;                               ///< material at normal incidence
  float g_per_cm2 = 0;                               ///< the same material as mass; 0 assumes silicon
  float sigma_u = 0, sigma_v = 0;                    ///< resolution of hits that bring none of their own
  double frame_length = 1;                           ///< ns
  double frame_offset = 0;                           ///< ns; the start of frame 0, within +-latest_time
  double time_error = 0;                             ///< ns; widens every frame on both sides
  float alignment_error = 0;                         ///< added in quadrature to both resolutions
  std::vector<DeadRegion> dead{};
};

/// An endless cylinder of material without sensors, such as the beam pipe.
struct Passive {
  float radius = 0;
  float x_over_x0 = 0;
  float g_per_cm2 = 0;  ///< 0 assumes silicon
};

/// A disk, a cone or a cylinder of material without sensors: a straight line in z and r, turned about the z axis.
struct PassiveSurface {
  float z_start = 0, r_start = 0;
  float z_end = 0, r_end = 0;
  float x_over_x0 = 0;  ///< at normal incidence
  float g_per_cm2 = 0;  ///< 0 assumes silicon
};

/// The luminous region. It is centred on (x, y, z), and at z' the beam passes through x + slope_x (z' - z).
struct Beam {
  float x = 0, y = 0;
  float sigma_xy = 0, sigma_z = 0;
  float z = 0;
  float slope_x = 0, slope_y = 0;
};

/// The numbers of a detector. Layers come as barrels outward, then disks at +z outward, then disks at -z outward.
struct Geometry {
  std::string name{};
  float bz = 0;
  Beam beam{};
  std::vector<Passive> passives{};
  std::vector<Layer> layers{};
  FieldMap field_map{};        ///< optional; `bz` then only sizes the search for roads
  MaterialMap material_map{};  ///< optional; for MaterialMode::map
  std::vector<PassiveSurface> passive_surfaces{};
};

struct LayerCounts {
  int barrels = 0, forward_disks = 0, backward_disks = 0;
};

inline LayerCounts count_layers(const Geometry& geometry) {
  LayerCounts counts;
  for (const Layer& layer : geometry.layers) {
    ++(layer.kind == LayerKind::barrel ? counts.barrels
       : layer.position > 0            ? counts.forward_disks
                                       : counts.backward_disks);
  }
  return counts;
}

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
  require(0 < layer.r_min && layer.r_min <= layer.r_max, name + " needs 0 < r_min <= r_max");
  require(layer.z_min <= layer.z_max, name + " needs z_min <= z_max");
  if (layer.kind == LayerKind::barrel) {
    require(layer.r_min <= layer.position && layer.position <= layer.r_max, name + " needs r_min <= radius <= r_max");
    require(layer.z_min < layer.z_max, name + " needs z_min < z_max");
  } else {
    require(layer.z_min <= layer.position && layer.position <= layer.z_max, name + " needs z_min <= z <= z_max");
    require(layer.position != 0 && layer.r_min < layer.r_max, name + " needs z != 0 and r_min < r_max");
  }
  require(layer.x_over_x0 >= 0 && layer.g_per_cm2 >= 0, name + " has negative material");
  require(layer.sigma_u >= 0 && layer.sigma_v >= 0 && layer.alignment_error >= 0, name + " has a negative resolution");
  require(layer.frame_length >= 1, name + " needs frames of at least 1 ns");
  require(std::abs(layer.frame_offset) <= latest_time, name + " needs a frame offset between -4e18 and 4e18 ns");
  require(layer.time_error >= 0, name + " has a negative time error");
  for (const DeadRegion& region : layer.dead) {
    require(finite(region.phi_min, region.phi_max, region.z_min, region.z_max) && region.z_min <= region.z_max,
            name + " has a dead region that is not finite or has z_min > z_max");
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

}  // namespace detail

/// Throws std::invalid_argument, naming the layer and the cause, if the numbers describe no detector.
[[gnu::cold]] inline void validate(const Geometry& geometry) {
  using detail::require;
  const auto& layers = geometry.layers;
  const std::string name = "detector '" + geometry.name + "'";
  require(!layers.empty() && layers.size() <= max_layers,
          name + " has " + std::to_string(layers.size()) + " layers; it needs 1 to " + std::to_string(max_layers));
  require(geometry.passives.size() <= max_passives,
          name + " has more than " + std::to_string(max_passives) + " passive cylinders");
  const Beam& beam = geometry.beam;
  require(detail::finite(geometry.bz, beam.x, beam.y, beam.sigma_xy, beam.sigma_z),
          name + " has a field or beam that is not finite");
  require(beam.sigma_xy >= 0 && beam.sigma_z >= 0, name + " has a beam of negative size");
  for (const Passive& passive : geometry.passives) {
    require(detail::finite(passive.radius, passive.x_over_x0, passive.g_per_cm2) && passive.radius > 0 &&
                passive.x_over_x0 >= 0 && passive.g_per_cm2 >= 0,
            name + " has a passive cylinder without a positive radius, or with negative material");
  }
  detail::validate(geometry.field_map, geometry.material_map);
  require(geometry.field_map.tesla.empty() || geometry.bz != 0,
          name + " has a field map, and needs its central bz too");
  const auto place = [](const Layer& layer) {
    return std::pair{layer.kind == LayerKind::barrel ? 0 : layer.position > 0 ? 1 : 2, std::abs(layer.position)};
  };
  for (std::size_t i = 0; i < layers.size(); ++i) {
    const std::string layer = "layer " + std::to_string(i);
    detail::validate(layers[i], layer);
    require(std::hypot(beam.x, beam.y) < layers[i].r_min, "the beam lies outside " + layer);
    require(i == 0 || place(layers[i - 1]) <= place(layers[i]),
            layer + " is out of order: barrels come outward, then disks at +z outward, then disks at -z outward");
  }
}

}  // namespace trellis

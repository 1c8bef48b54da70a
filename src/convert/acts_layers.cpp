#include <fmt/format.h>
#include <algorithm>
#include <convert/acts_layers.hpp>
#include <geometry/envelope.hpp>
#include <io/check_argument.hpp>
#include <io/module_file.hpp>
#include <tuple>

namespace trellis::acts {
namespace {

constexpr float deepest_layer = 60;  // mm; double layers of staggered strips come near it
constexpr float edge_margin = 5;     // mm beyond the last hit, where no sensor shows a layer's edge

/// What is seen of a layer.
struct Outline {
  Layer envelope{.r_min = HUGE_VALF, .z_min = HUGE_VALF, .z_max = -HUGE_VALF};
  double sum_r = 0, sum_z = 0, count = 0;
  bool from_hits = false;

  void reach(const Point& point) {
    const float radius = std::hypot(point[0], point[1]);
    envelope.r_min = std::min(envelope.r_min, radius);
    envelope.r_max = std::max(envelope.r_max, radius);
    envelope.z_min = std::min(envelope.z_min, point[2]);
    envelope.z_max = std::max(envelope.z_max, point[2]);
  }
  void add(const Point& centre) {
    reach(centre);
    sum_r += std::hypot(centre[0], centre[1]);
    sum_z += centre[2];
    ++count;
  }
  [[nodiscard]] float r_span() const { return envelope.r_max - envelope.r_min; }
  [[nodiscard]] float z_span() const { return envelope.z_max - envelope.z_min; }
  [[nodiscard]] float span() const { return std::max(r_span(), z_span()); }
};

using Outlines = std::map<LayerId, Outline>;

/// A layer is thin across itself. If too little of it is seen, it is like the widest of its volume, or else faces the
/// origin.
LayerKind kind_of(const LayerId& id, const Outlines& outlines) {
  const Outline& own = outlines.at(id);
  const Outline* widest = &own;
  for (const auto& [other_id, other] : outlines) {
    if (own.span() < deepest_layer && other_id.first == id.first && other.span() > widest->span()) widest = &other;
  }
  const bool is_disk = widest->span() >= deepest_layer
                           ? widest->r_span() > widest->z_span()
                           : std::abs(own.sum_z) > own.sum_r || own.envelope.r_min < own.r_span();
  return is_disk ? LayerKind::disk : LayerKind::barrel;
}

Layer layer_in(const Outline& outline, LayerKind kind) {
  Layer layer = outline.envelope;
  layer.kind = kind;
  layer.frame_length = convert::frame_length;
  const float margin = outline.from_hits ? edge_margin : 0;
  if (kind == LayerKind::barrel) {
    layer.position = std::clamp(static_cast<float>(outline.sum_r / outline.count), layer.r_min, layer.r_max);
    layer.z_min -= margin;
    layer.z_max += margin;
  } else {
    layer.position = std::clamp(static_cast<float>(outline.sum_z / outline.count), layer.z_min, layer.z_max);
    layer.r_min = std::max(layer.r_min - margin, 0.F);
    layer.r_max += margin;
  }
  return layer;
}

/// False if it is neither a cylinder nor a ring.
bool add_passive(const Surface& surface, const Slab& material, Geometry& geometry) {
  if (surface.shape != Shape::cylinder && surface.shape != Shape::ring) return false;
  const auto x_over_x0 = static_cast<float>(material.x_over_x0), g_per_cm2 = static_cast<float>(material.g_per_cm2);
  const Point start = surface.point_at(surface.low), end = surface.point_at(surface.high);
  const auto [z_min, z_max] = std::minmax(start[2], end[2]);
  const auto radius = static_cast<float>(surface.radius);
  const auto is_within = [&, low = z_min, high = z_max](const Layer& layer) {
    return low <= layer.z_min && layer.z_max <= high;
  };
  if (surface.shape == Shape::ring) {
    const auto z = static_cast<float>(surface.origin[2]);
    geometry.passive_surfaces.push_back(
        {z, static_cast<float>(surface.low[0]), z, static_cast<float>(surface.high[0]), x_over_x0, g_per_cm2});
  } else if (std::ranges::all_of(geometry.layers, is_within)) {
    geometry.passives.push_back({radius, x_over_x0, g_per_cm2});
  } else {
    geometry.passive_surfaces.push_back({z_min, radius, z_max, radius, x_over_x0, g_per_cm2});
  }
  return true;
}

}  // namespace

LayerIndex add_layers(const Surfaces& surfaces, std::span<const Measurement> measurements, Geometry& geometry) {
  Outlines outlines;
  std::vector<Module> modules;
  for (const auto& [id, surface] : surfaces) {
    if (!surface.sensor || surface.shape == Shape::unknown) continue;
    Outline& outline = outlines[layer_of(id)];
    outline.add(surface.point_at(surface.middle()));
    if (surface.shape == Shape::plane) {
      const Module& module = modules.emplace_back(surface.module(id));
      if (const char* const fault = fault_of(module))
        throw std::invalid_argument{fmt::format("sensor {} {}", id, fault)};
      enclose(outline.envelope, module);
    } else {
      for (const Local& corner : {surface.low, surface.high}) outline.reach(surface.point_at(corner));
    }
  }
  for (const Measurement& measurement : measurements) {
    if (measurement.oriented) continue;
    Outline& outline = outlines[layer_of(measurement.surface)];
    outline.add({measurement.hit.x, measurement.hit.y, measurement.hit.z});
    if (measurement.crossing) outline.reach(*measurement.crossing);  // a strip's hit lies at its middle
    outline.from_hits = true;
  }
  check_argument(outlines.size() <= max_layers,
                 fmt::format("there are {} layers, more than the limit of {}; --volumes chooses some", outlines.size(),
                             max_layers));

  // In the order that a Geometry wants.
  std::map<std::tuple<int, float, float, LayerId>, Layer> layers;
  for (const auto& [id, outline] : outlines) {
    check_argument(std::isfinite(outline.sum_r + outline.sum_z + outline.span()), "a sensor or a hit is too far away");
    const Layer layer = layer_in(outline, kind_of(id, outlines));
    const int side = layer.kind == LayerKind::barrel ? 0 : layer.position > 0 ? 1 : 2;
    layers[{side, std::abs(layer.position), layer.r_min, id}] = layer;
  }
  LayerIndex index;
  for (const auto& [place, layer] : layers) {
    index[std::get<LayerId>(place)] = static_cast<int>(geometry.layers.size());
    geometry.layers.push_back(layer);
  }
  for (Module& module : modules) module.layer = index.at(layer_of(module.id));
  io::add_modules(geometry, std::move(modules));
  return index;
}

void add_material(const Surfaces& surfaces, const LayerIndex& layers, std::optional<float> x_over_x0,
                  Conversion& conversion) {
  constexpr float usual_x_over_x0 = 0.02F;  // a layer of hybrid pixels or of strips, with its support
  struct Budget {
    Slab supports{}, sensors{};
    double sensor_count = 0;
  };
  Geometry& geometry = conversion.sample.geometry;
  std::vector<Budget> budgets(geometry.layers.size());
  bool has_sensors = false, has_supports = false;
  int unplaced = 0;
  for (const auto& [id, surface] : surfaces) {
    if (!surface.material || surface.material->x_over_x0 == 0) continue;
    const auto layer = boundary_field.of(id) == 0 ? layers.find(layer_of(id)) : layers.end();
    if (layer != layers.end()) {
      Budget& budget = budgets[layer->second];
      (surface.sensor ? budget.sensors : budget.supports).add(*surface.material);
      budget.sensor_count += surface.sensor ? 1 : 0;
      (surface.sensor ? has_sensors : has_supports) = true;
    } else if (layer_field.of(id) % 2 == 0) {  // odd layers only fill the gaps, and ACTS's tracks ignore their material
      unplaced += add_passive(surface, *surface.material, geometry) ? 0 : 1;
    }
  }

  std::vector<std::string>& notes = conversion.notes;
  if (unplaced > 0)
    notes.push_back(
        fmt::format("the material of {} surfaces is left out: they are no known cylinder or ring", unplaced));
  if (!x_over_x0 && !has_supports) {
    notes.push_back(has_sensors
                        ? "the layers have only their sensors' material; if they have supports, give --x-over-x0"
                        : fmt::format("no material map was found, so each layer has --x-over-x0 {}", usual_x_over_x0));
    if (!has_sensors) x_over_x0 = usual_x_over_x0;
  } else if (!x_over_x0 && !has_sensors) {
    notes.emplace_back("the layers have only their supports' material; if that lacks the sensors, give --x-over-x0");
  }
  for (std::size_t i = 0; i < budgets.size(); ++i) {
    Slab total = budgets[i].supports;
    total.add(budgets[i].sensors, 1 / std::max(budgets[i].sensor_count, 1.0));
    geometry.layers[i].x_over_x0 = x_over_x0.value_or(static_cast<float>(total.x_over_x0));
    geometry.layers[i].g_per_cm2 = x_over_x0 ? 0 : static_cast<float>(total.g_per_cm2);
  }
}

}  // namespace trellis::acts

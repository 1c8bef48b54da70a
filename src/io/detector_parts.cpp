#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <geometry/envelope.hpp>
#include <io/detector_parts.hpp>
#include <io/limits.hpp>
#include <io/messages.hpp>
#include <io/text.hpp>
#include <nlohmann/json.hpp>

namespace trellis::io {
namespace {

using nlohmann::ordered_json;

/// An optional key is left out when it is 0. A derived one may be left out too, but is always written.
enum class Key : std::uint8_t { required, optional, derived };

/// A passive surface, and the kind whose keys describe it.
struct ShapedPassive {
  std::string kind;
  PassiveSurface surface{};
};

/// Each calls `visit(key, number&, Key)` for the numbers of a struct, for reading and writing alike.
void for_each_number(Beam& beam, const auto& visit) {
  visit("x", beam.x, Key::required);
  visit("y", beam.y, Key::required);
  visit("z", beam.z, Key::optional);
  visit("slope_x", beam.slope_x, Key::optional);
  visit("slope_y", beam.slope_y, Key::optional);
  visit("sigma_xy", beam.sigma_xy, Key::required);
  visit("sigma_z", beam.sigma_z, Key::required);
}

void for_each_number(Passive& passive, const auto& visit) {
  visit("radius", passive.radius, Key::required);
  visit("x_over_x0", passive.x_over_x0, Key::required);
  visit("g_per_cm2", passive.g_per_cm2, Key::optional);
}

/// Both ends of a disk have its z, and both ends of a cylinder its radius.
void for_each_number(ShapedPassive& passive, const auto& visit) {
  auto& [kind, surface] = passive;
  const bool disk = kind == "disk";
  const bool cone = kind == "cone";
  visit(disk ? "z" : "z_min", surface.z_start, Key::required);
  visit(disk ? "z" : "z_max", surface.z_end, Key::required);
  visit(disk ? "r_min" : cone ? "r_at_z_min" : "radius", surface.r_start, Key::required);
  visit(disk ? "r_max" : cone ? "r_at_z_max" : "radius", surface.r_end, Key::required);
  visit("x_over_x0", surface.x_over_x0, Key::required);
  visit("g_per_cm2", surface.g_per_cm2, Key::optional);
}

void for_each_number(DeadRegion& region, const auto& visit) {
  visit("phi_min", region.phi_min, Key::required);
  visit("phi_max", region.phi_max, Key::required);
  const Key z = region.z_min != 0 || region.z_max != 0 ? Key::derived : Key::optional;
  visit("z_min", region.z_min, z);
  visit("z_max", region.z_max, z);
  const Key r = region.r_max != 0 ? Key::derived : Key::optional;
  visit("r_min", region.r_min, r);
  visit("r_max", region.r_max, r);
}

/// All numbers of a layer but its place and its envelope.
struct SensorsOf {
  Layer* layer;
};

void for_each_number(SensorsOf sensors, const auto& visit) {
  Layer& layer = *sensors.layer;
  visit("x_over_x0", layer.x_over_x0, Key::required);
  visit("g_per_cm2", layer.g_per_cm2, Key::optional);
  visit("sigma_u", layer.sigma_u, Key::required);
  visit("sigma_v", layer.sigma_v, Key::required);
  visit("alignment_error", layer.alignment_error, Key::optional);
  visit("rof_length_ns", layer.frame_length, Key::required);
  visit("rof_offset_ns", layer.frame_offset, Key::required);
  visit("time_error_ns", layer.time_error, Key::optional);
}

void for_each_number(Layer& layer, const auto& visit) {
  const bool barrel = layer.kind == LayerKind::barrel;
  visit(barrel ? "radius" : "z", layer.position, Key::required);
  visit("r_min", layer.r_min, barrel ? Key::derived : Key::required);
  visit("r_max", layer.r_max, barrel ? Key::derived : Key::required);
  visit("z_min", layer.z_min, barrel ? Key::required : Key::derived);
  visit("z_max", layer.z_max, barrel ? Key::required : Key::derived);
  for_each_number(SensorsOf{&layer}, visit);
}

template <class Part>
Part read_numbers(JsonObject object, Part part = {}) {
  for_each_number(part, [&]<class Number>(const char* name, Number& number, Key key) {
    if (key == Key::required || object.has(name)) number = object.number<Number>(name);
  });
  object.check_other_keys();
  return part;
}

double printable(float number) { return as_printed(number); }
double printable(double number) { return number; }

template <class Part>
ordered_json format_numbers(Part part, ordered_json object = {}) {
  for_each_number(part, [&](const char* name, auto number, Key key) {
    if (key != Key::optional || number != 0) object[name] = printable(number);
  });
  return object;
}

/// One side of a layer's envelope, which either of two keys may give.
struct Face {
  const char* depth_key;
  const char* bound_key;
  float Layer::*bound;
  float direction;  ///< +1 if the bound lies above the layer's position, else -1
};

/// Inward is toward the axis for a barrel, and toward z = 0 for a disk.
std::array<Face, 2> faces_of(const Layer& layer) {
  if (layer.kind == LayerKind::barrel) {
    return {{{"depth_inward", "r_min", &Layer::r_min, -1}, {"depth_outward", "r_max", &Layer::r_max, 1}}};
  }
  if (layer.position > 0) {
    return {{{"depth_inward", "z_min", &Layer::z_min, -1}, {"depth_outward", "z_max", &Layer::z_max, 1}}};
  }
  return {{{"depth_inward", "z_max", &Layer::z_max, 1}, {"depth_outward", "z_min", &Layer::z_min, -1}}};
}

const char* position_key(const Layer& layer) { return layer.kind == LayerKind::barrel ? "radius" : "z"; }

/// The depth with the fewest decimals that gives the same bound when it is read back.
double depth_of(const Layer& layer, const Face& face) {
  constexpr int most_decimals = 6;  // a nanometre
  const double exact = std::abs(double{layer.*face.bound} - layer.position);
  for (int decimals = 0; decimals <= most_decimals; ++decimals) {
    const double scale = std::pow(10.0, decimals);
    const double rounded = std::round(exact * scale) / scale;
    if (layer.position + face.direction * static_cast<float>(rounded) == layer.*face.bound) return rounded;
  }
  return exact;
}

void read_envelope(JsonObject& object, Layer& layer) {
  layer.position = object.number<float>(position_key(layer));
  const auto faces = faces_of(layer);
  for (const Face& face : faces) {
    const float depth = object.number(face.depth_key, 0.F);
    if (depth < 0) object.fail(face.depth_key, fmt::format("{} is a distance, and cannot be negative", face.depth_key));
    layer.*face.bound = layer.position + face.direction * depth;
    for (const Face& other : faces) {
      if (object.has(face.depth_key) && object.has(other.bound_key)) {
        object.fail(other.bound_key, fmt::format("'{}' and '{}' are two ways to say how deep the layer is; keep one",
                                                 face.depth_key, other.bound_key));
      }
    }
  }
}

bool states_place(JsonObject& object, const Layer& layer) {
  const std::array keys{position_key(layer), "r_min", "r_max", "z_min", "z_max", "depth_inward", "depth_outward"};
  return std::ranges::any_of(keys, [&](const char* key) { return object.has(key); });
}

/// Whether the object has both ends of a range. One without the other is an error.
bool has_range(JsonObject& object, const char* low, const char* high) {
  const bool has_low = object.has(low);
  if (has_low != object.has(high)) {
    object.fail(has_low ? low : high, fmt::format("'{}' and '{}' go together; give both or neither", low, high));
  }
  return has_low;
}

DeadRegion read_dead_region(JsonObject& object, LayerKind kind) {
  has_range(object, "r_min", "r_max");
  if (!has_range(object, "z_min", "z_max") && kind == LayerKind::barrel) {
    object.fail("z_min", "missing keys 'z_min' and 'z_max', which a barrel's dead region needs");
  }
  return read_numbers<DeadRegion>(object);
}

std::string read_kind(JsonObject& object) {
  const std::string kind = normal_name(object.text("kind"));
  return kind == "disc" ? "disk" : kind;
}

}  // namespace

Beam read_beam(const JsonObject& object) { return read_numbers<Beam>(object); }

Layer read_layer(JsonObject& object, int index, std::span<const Module> modules) {
  const std::string kind = read_kind(object);
  if (kind != "barrel" && kind != "disk") {
    object.fail("kind", fmt::format("kind {} is neither 'barrel' nor 'disk'", excerpt(kind)));
  }
  Layer layer{kind == "disk" ? LayerKind::disk : LayerKind::barrel};
  const bool follows_modules =
      !modules.empty() && !states_place(object, layer) && take_envelope_from_modules(layer, index, modules);
  if (!follows_modules) read_envelope(object, layer);
  if (object.has("dead")) {
    for (JsonObject& region : object.objects("dead", "dead region")) {
      layer.dead.push_back(read_dead_region(region, layer.kind));
    }
  }
  if (follows_modules) {
    read_numbers(object, SensorsOf{&layer});
  } else {
    layer = read_numbers(object, layer);
  }
  for (const Face& face : faces_of(layer)) {
    if (face.direction * (layer.*face.bound - layer.position) >= 0) continue;
    object.fail(face.bound_key, fmt::format("{0} {1} lies beyond {2} {3}; change both, or leave out {2}",
                                            position_key(layer), layer.position, face.bound_key, layer.*face.bound));
  }
  if (std::max(layer.frame_length, layer.time_error) > limits::frame_ns ||
      std::abs(layer.frame_offset) > limits::time_ns) {
    object.fail("rof_length_ns",
                fmt::format("the limit is {:g} ns for rof_length_ns and time_error_ns, and {:g} ns for rof_offset_ns",
                            limits::frame_ns, limits::time_ns));
  }
  return layer;
}

void read_passive(JsonObject& object, Geometry& geometry) {
  const std::string kind = object.has("kind") ? read_kind(object) : "cylinder";
  if (kind != "cylinder" && kind != "disk" && kind != "cone") {
    object.fail("kind", fmt::format("kind {} is not 'cylinder', 'disk' or 'cone'", excerpt(kind)));
  }
  if (kind == "cylinder" && !has_range(object, "z_min", "z_max")) {
    geometry.passives.push_back(read_numbers<Passive>(object));
    return;
  }
  const PassiveSurface surface = read_numbers(object, ShapedPassive{kind}).surface;
  if (kind == "disk" && surface.r_start >= surface.r_end) object.fail("r_min", "a disk needs r_min < r_max");
  if (kind != "disk" && surface.z_start >= surface.z_end) object.fail("z_min", "a " + kind + " needs z_min < z_max");
  geometry.passive_surfaces.push_back(surface);
}

ordered_json format_part(const Beam& beam) { return format_numbers(beam); }

ordered_json format_part(const Layer& layer, Envelope envelope) {
  const bool barrel = layer.kind == LayerKind::barrel;
  ordered_json object{{"kind", barrel ? "barrel" : "disk"}, {position_key(layer), printable(layer.position)}};
  const auto faces = faces_of(layer);
  for (const Face& face : faces) {
    const double depth = depth_of(layer, face);
    if (envelope == Envelope::depths && depth != 0) object[face.depth_key] = depth;
  }
  object = format_numbers(layer, object);
  if (envelope == Envelope::depths) {
    for (const Face& face : faces) object.erase(face.bound_key);
  }
  for (DeadRegion region : layer.dead) {
    // Without its range in z, a region follows its disk when that is moved.
    const bool spans_disk = !barrel && region.z_min <= layer.z_min && layer.z_max <= region.z_max;
    if (envelope == Envelope::depths && spans_disk) region.z_min = region.z_max = 0;
    ordered_json numbers = format_numbers(region);
    if (barrel && !numbers.contains("z_min")) numbers.update({{"z_min", 0.0}, {"z_max", 0.0}});
    object["dead"].push_back(numbers);
  }
  return object;
}

ordered_json format_part(const Passive& cylinder) { return format_numbers(cylinder); }

ordered_json format_part(PassiveSurface surface) {
  if (std::pair{surface.z_start, surface.r_start} > std::pair{surface.z_end, surface.r_end}) {
    std::swap(surface.z_start, surface.z_end);
    std::swap(surface.r_start, surface.r_end);
  }
  const char* kind = surface.z_start == surface.z_end ? "disk" : surface.r_start == surface.r_end ? "cylinder" : "cone";
  return format_numbers(ShapedPassive{kind, surface}, {{"kind", kind}});
}

}  // namespace trellis::io

#include <fmt/core.h>

#include <io/detector_file.hpp>
#include <io/errors.hpp>
#include <io/json_object.hpp>
#include <io/limits.hpp>
#include <io/map_files.hpp>
#include <io/messages.hpp>
#include <io/output_file.hpp>
#include <io/text.hpp>
#include <nlohmann/json.hpp>

namespace trellis::io {
namespace {

using nlohmann::ordered_json;

constexpr const char* field_map_name = "field_map.csv";
constexpr const char* material_map_name = "material_map.csv";

enum class Key { required, optional };

/// Each calls `visit(key, number&, Key)` for the numbers of a struct, for reading and writing alike.
void for_each_number(Beam& beam, const auto& visit) {
  visit("x", beam.x, Key::required);
  visit("y", beam.y, Key::required);
  visit("sigma_xy", beam.sigma_xy, Key::required);
  visit("sigma_z", beam.sigma_z, Key::required);
}

void for_each_number(Passive& passive, const auto& visit) {
  visit("radius", passive.radius, Key::required);
  visit("x_over_x0", passive.x_over_x0, Key::required);
  visit("g_per_cm2", passive.g_per_cm2, Key::optional);
}

void for_each_number(DeadRegion& region, const auto& visit) {
  visit("phi_min", region.phi_min, Key::required);
  visit("phi_max", region.phi_max, Key::required);
  visit("z_min", region.z_min, Key::required);
  visit("z_max", region.z_max, Key::required);
}

void for_each_number(Layer& layer, const auto& visit) {
  const bool barrel = layer.kind == LayerKind::barrel;
  visit(barrel ? "radius" : "z", layer.position, Key::required);
  visit("r_min", layer.r_min, Key::required);
  visit("r_max", layer.r_max, Key::required);
  visit("z_min", layer.z_min, barrel ? Key::required : Key::optional);
  visit("z_max", layer.z_max, barrel ? Key::required : Key::optional);
  visit("x_over_x0", layer.x_over_x0, Key::required);
  visit("g_per_cm2", layer.g_per_cm2, Key::optional);
  visit("sigma_u", layer.sigma_u, Key::required);
  visit("sigma_v", layer.sigma_v, Key::required);
  visit("alignment_error", layer.alignment_error, Key::optional);
  visit("rof_length_ns", layer.frame_length, Key::required);
  visit("rof_offset_ns", layer.frame_offset, Key::required);
  visit("time_error_ns", layer.time_error, Key::optional);
}

template <class Part>
Part read_numbers(JsonObject object, Part part = {}) {
  for_each_number(part, [&]<class Number>(const char* name, Number& number, Key key) {
    if (key == Key::required || object.has(name)) number = object.number<Number>(name);
  });
  object.check_other_keys();
  return part;
}

template <class Part>
std::vector<Part> read_optional_list(JsonObject& parent, const std::string& key, const std::string& item) {
  std::vector<Part> parts;
  if (!parent.has(key)) return parts;
  for (const JsonObject& object : parent.objects(key, item)) parts.push_back(read_numbers<Part>(object));
  return parts;
}

Layer read_layer(JsonObject& object) {
  Layer layer;
  const std::string kind = normal_name(object.text("kind"));
  if (kind == "disk" || kind == "disc") {
    layer.kind = LayerKind::disk;
    layer.z_min = layer.z_max = object.number<float>("z");
  } else if (kind != "barrel") {
    object.fail("kind", fmt::format("kind {} is neither 'barrel' nor 'disk'", excerpt(kind)));
  }
  layer.dead = read_optional_list<DeadRegion>(object, "dead", "dead region");
  layer = read_numbers(object, layer);
  if (std::max(layer.frame_length, layer.time_error) > limits::frame_ns ||
      std::abs(layer.frame_offset) > limits::time_ns) {
    object.fail("rof_length_ns",
                fmt::format("the limit is {:g} ns for rof_length_ns and time_error_ns, and {:g} ns for rof_offset_ns",
                            limits::frame_ns, limits::time_ns));
  }
  return layer;
}

double printable(float number) { return as_printed(number); }
double printable(double number) { return number; }

template <class Part>
ordered_json format_numbers(Part part, ordered_json object = {}) {
  for_each_number(part, [&](const char* name, auto number, Key key) {
    if (key == Key::required || number != 0) object[name] = printable(number);
  });
  return object;
}

}  // namespace

Geometry read_detector(const std::filesystem::path& file) {
  const nlohmann::json document = read_json(file);
  JsonObject top{document, file, "detector"};
  if (const int version = top.number("format_version", 1); version < 1 || version > sample_format_version) {
    top.fail("format_version",
             fmt::format("format_version is {}; this Trellis reads 1 to {}", version, sample_format_version));
  }
  Geometry geometry;
  geometry.name = top.has("name") ? top.text("name") : "unnamed";
  geometry.bz = top.number<float>("bz");
  geometry.beam = read_numbers<Beam>(top.object("beam"));
  geometry.passives = read_optional_list<Passive>(top, "passive", "passive cylinder");
  for (JsonObject& layer : top.objects("layers", "layer")) geometry.layers.push_back(read_layer(layer));
  if (top.has("field_map")) geometry.field_map = read_field_map(file.parent_path() / top.text("field_map"));
  if (top.has("material_map")) geometry.material_map = read_material_map(file.parent_path() / top.text("material_map"));
  top.check_other_keys();
  try {
    validate(geometry);
  } catch (const std::invalid_argument& error) {
    throw InputError{file, error.what()};
  }
  return geometry;
}

std::vector<std::filesystem::path> map_files_of(const std::filesystem::path& file) {
  const nlohmann::json document = read_json(file);
  JsonObject top{document, file, "detector"};
  std::vector<std::filesystem::path> files;
  for (const char* key : {"field_map", "material_map"}) {
    if (top.has(key)) files.push_back(file.parent_path() / top.text(key));
  }
  return files;
}

std::string format_detector(const Geometry& geometry) {
  ordered_json top{{"format_version", sample_format_version},
                   {"name", geometry.name},
                   {"bz", printable(geometry.bz)},
                   {"beam", format_numbers(geometry.beam)},
                   {"passive", ordered_json::array()}};
  for (const Passive& passive : geometry.passives) top["passive"].push_back(format_numbers(passive));
  for (const Layer& layer : geometry.layers) {
    ordered_json object = format_numbers(layer, {{"kind", layer.kind == LayerKind::barrel ? "barrel" : "disk"}});
    for (const DeadRegion& region : layer.dead) object["dead"].push_back(format_numbers(region));
    top["layers"].push_back(object);
  }
  if (!geometry.field_map.tesla.empty()) top["field_map"] = field_map_name;
  if (!geometry.material_map.cells.empty()) top["material_map"] = material_map_name;
  return top.dump(1, ' ', false, ordered_json::error_handler_t::replace) + '\n';
}

void write_detector(const std::filesystem::path& file, const Geometry& geometry) {
  write_document(file, format_detector(geometry));
  const std::filesystem::path folder = file.parent_path();
  if (!geometry.field_map.tesla.empty()) write_field_map(folder / field_map_name, geometry.field_map);
  if (!geometry.material_map.cells.empty()) write_material_map(folder / material_map_name, geometry.material_map);
}

}  // namespace trellis::io

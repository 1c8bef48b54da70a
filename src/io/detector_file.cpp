#include <fmt/format.h>

#include <io/check_argument.hpp>
#include <io/detector_file.hpp>
#include <io/detector_parts.hpp>
#include <io/errors.hpp>
#include <io/json_object.hpp>
#include <io/map_files.hpp>
#include <io/module_file.hpp>
#include <io/output_file.hpp>
#include <io/table_reader.hpp>
#include <io/text.hpp>
#include <nlohmann/json.hpp>

namespace trellis::io {
namespace {

constexpr const char* field_map_name = "field_map.csv";
constexpr const char* material_map_name = "material_map.csv";

/// Only a file that has a sample's name for it owns the tables beside it.
std::optional<std::filesystem::path> modules_beside(const std::filesystem::path& file) {
  return file.filename() == "detector.json" ? find_optional_table(file.parent_path(), "modules") : std::nullopt;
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
  geometry.beam = read_beam(top.object("beam"));
  if (top.has("passive")) {
    for (JsonObject& passive : top.objects("passive", "passive")) read_passive(passive, geometry);
  }
  const std::optional<std::filesystem::path> module_table = modules_beside(file);
  ModuleFile modules = module_table ? ModuleFile{*module_table} : ModuleFile{};
  for (JsonObject& layer : top.objects("layers", "layer"))
    geometry.layers.push_back(read_layer(layer, static_cast<int>(geometry.layers.size()), modules.modules()));
  if (top.has("field_map")) geometry.field_map = read_field_map(file.parent_path() / top.text("field_map"));
  if (top.has("material_map")) geometry.material_map = read_material_map(file.parent_path() / top.text("material_map"));
  top.check_other_keys();
  try {
    validate(geometry);  // first, so that no module is blamed for a fault of its layer
    modules.move_to(geometry);
    if (module_table) validate(geometry);
  } catch (const std::invalid_argument& error) {
    throw InputError{file, error.what()};
  }
  return geometry;
}

std::map<std::string, std::filesystem::path> map_files_of(const std::filesystem::path& file) {
  const nlohmann::json document = read_json(file);
  JsonObject top{document, file, "detector"};
  std::map<std::string, std::filesystem::path> files;
  for (const char* key : {"field_map", "material_map"}) {
    if (top.has(key)) files[key] = file.parent_path() / top.text(key);
  }
  if (const auto modules = modules_beside(file)) files["modules"] = *modules;
  return files;
}

std::string format_detector(const Geometry& geometry, Envelope envelope, const std::string& map_prefix) {
  using nlohmann::ordered_json;
  ordered_json top{{"format_version", sample_format_version},
                   {"name", geometry.name},
                   {"bz", as_printed(geometry.bz)},
                   {"beam", format_part(geometry.beam)},
                   {"passive", ordered_json::array()}};
  for (const Passive& passive : geometry.passives) top["passive"].push_back(format_part(passive));
  for (const PassiveSurface& surface : geometry.passive_surfaces) top["passive"].push_back(format_part(surface));
  for (const Layer& layer : geometry.layers) top["layers"].push_back(format_part(layer, envelope));
  if (!geometry.field_map.tesla.empty()) top["field_map"] = map_prefix + field_map_name;
  if (!geometry.material_map.cells.empty()) top["material_map"] = map_prefix + material_map_name;
  return top.dump(1, ' ', false, ordered_json::error_handler_t::replace) + '\n';
}

void write_detector(const std::filesystem::path& file, const Geometry& geometry) {
  validate(geometry);
  const bool is_of_sample = file.filename() == "detector.json";
  check_argument(is_of_sample || geometry.modules.empty(),
                 "a detector with modules must be written as detector.json, in a folder of its own");
  const std::string prefix = is_of_sample ? "" : file.stem().string() + ".";
  write_document(file, format_detector(geometry, Envelope::bounds, prefix));
  const std::filesystem::path folder = file.parent_path();
  if (!geometry.field_map.tesla.empty()) write_field_map(folder / (prefix + field_map_name), geometry.field_map);
  if (!geometry.material_map.cells.empty())
    write_material_map(folder / (prefix + material_map_name), geometry.material_map);
  if (!geometry.modules.empty()) write_modules(folder / "modules.csv", geometry.modules);
}

}  // namespace trellis::io

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <io/check_argument.hpp>
#include <io/messages.hpp>
#include <io/split.hpp>
#include <io/text.hpp>
#include <set>
#include <study/scan.hpp>

namespace trellis::study {
namespace {

/// A number of the detector, under its name in detector.json. Setting it takes along what depends on it.
struct Parameter {
  std::string name;
  float value = 0;
  std::function<void(float)> set;
  bool is_in_map = false;  ///< a material map holds it too, and could not follow
};
using Parameters = std::vector<Parameter>;

Parameter plain(const char* name, float& number, bool is_in_map = false) {
  return {name, number, [&number](float value) { number = value; }, is_in_map};
}

Parameters material_parameters(float& x_over_x0, float& g_per_cm2) {
  const auto thicken = [&](float value) {
    g_per_cm2 *= x_over_x0 > 0 ? value / x_over_x0 : 1;
    x_over_x0 = value;
  };
  return {{"x_over_x0", x_over_x0, thicken, true}, plain("g_per_cm2", g_per_cm2, true)};
}

void set_field(Geometry& geometry, float bz) {
  if (bz == 0) geometry.field_map = {};
  for (auto& node : geometry.field_map.tesla) {
    for (float& component : node) component *= bz / geometry.bz;
  }
  geometry.bz = bz;
}

void move_disk(Geometry& geometry, int index, float z) {
  Layer& disk = geometry.layers[index];
  const auto move = [from = disk.position, z](float& place) { place = z + (place - from); };
  for (Module& module : geometry.modules) {
    if (module.layer == index) move(module.centre[2]);
  }
  for (DeadRegion& region : disk.dead) {
    if (region.z_min == 0 && region.z_max == 0) continue;
    move(region.z_min);
    move(region.z_max);
  }
  for (float* place : {&disk.position, &disk.z_min, &disk.z_max}) move(*place);
}

/// Modules move out and widen, so that they cover the same azimuths. Without them, the barrel keeps its depth.
void move_barrel(Geometry& geometry, int index, float radius) {
  Layer& barrel = geometry.layers[index];
  const float from = barrel.position, factor = radius / from;
  const auto stretch = [&](const std::array<float, 3>& axis) {
    return std::hypot(factor * axis[0], factor * axis[1], axis[2]);
  };
  bool has_modules = false;
  for (Module& module : geometry.modules) {
    if (module.layer != index) continue;
    has_modules = true;
    module.centre = {factor * module.centre[0], factor * module.centre[1], module.centre[2]};
    for (float* length : {&module.half_u, &module.pitch_u}) *length *= stretch(module.u);
    for (float* length : {&module.half_v, &module.pitch_v}) *length *= stretch(module.v);
  }
  const auto move = [&](float& place) { place = radius + (place - from) * (has_modules ? factor : 1); };
  for (DeadRegion& region : barrel.dead) {
    if (region.r_max == 0) continue;
    move(region.r_min);
    move(region.r_max);
  }
  for (float* place : {&barrel.position, &barrel.r_min, &barrel.r_max}) move(*place);
}

/// The edges and the depth of a layer whose modules do not fix them.
Parameters outline_parameters(Layer& layer) {
  const bool is_barrel = layer.kind == LayerKind::barrel;
  const float outward = is_barrel || layer.position > 0 ? 1 : -1;
  const auto depth = [&](const char* name, float side) {
    float& bound = is_barrel ? (side > 0 ? layer.r_max : layer.r_min) : (side > 0 ? layer.z_max : layer.z_min);
    return Parameter{name, side * (bound - layer.position),
                     [&bound, &layer, side](float value) { bound = layer.position + side * value; }};
  };
  const auto set_half_length = [&layer](float value) {
    const float middle = (layer.z_min + layer.z_max) / 2;
    layer.z_min = middle - value;
    layer.z_max = middle + value;
  };
  Parameters all;
  if (is_barrel) {
    all = {plain("z_min", layer.z_min, true),
           plain("z_max", layer.z_max, true),
           {"half_length", (layer.z_max - layer.z_min) / 2, set_half_length, true}};
  } else {
    all = {plain("r_min", layer.r_min, true), plain("r_max", layer.r_max, true)};
  }
  all.insert(all.end(), {depth("depth_inward", -outward), depth("depth_outward", outward)});
  return all;
}

Parameters layer_parameters(Geometry& geometry, int index) {
  Layer& layer = geometry.layers[index];
  const bool is_barrel = layer.kind == LayerKind::barrel;
  const auto set_sigmas = [&layer](float value) {
    layer.sigma_v *= layer.sigma_u > 0 ? value / layer.sigma_u : 1;
    layer.sigma_u = value;
  };
  Parameters all = material_parameters(layer.x_over_x0, layer.g_per_cm2);
  all.insert(all.end(), {{is_barrel ? "radius" : "z", layer.position,
                          std::bind_front(is_barrel ? move_barrel : move_disk, std::ref(geometry), index), true},
                         {"sigma", layer.sigma_u, set_sigmas},
                         plain("sigma_u", layer.sigma_u),
                         plain("sigma_v", layer.sigma_v),
                         plain("alignment_error", layer.alignment_error)});
  if (std::ranges::count(geometry.modules, index, &Module::layer) == 0)
    std::ranges::move(outline_parameters(layer), std::back_inserter(all));
  return all;
}

/// The endless cylinders count first, as `trellis detectors` prints them.
Parameters passive_parameters(Geometry& geometry, int index) {
  if (index < std::ssize(geometry.passives)) {
    Passive& cylinder = geometry.passives[index];
    Parameters all = material_parameters(cylinder.x_over_x0, cylinder.g_per_cm2);
    all.push_back(plain("radius", cylinder.radius, true));
    return all;
  }
  PassiveSurface& surface = geometry.passive_surfaces[index - geometry.passives.size()];
  Parameters all = material_parameters(surface.x_over_x0, surface.g_per_cm2);
  const auto add_ends = [&](bool are_one, const char* both, const char* first, const char* last, float& start,
                            float& end) {
    if (are_one) return all.push_back({both, start, [&start, &end](float value) { start = end = value; }, true});
    all.insert(all.end(), {plain(first, start, true), plain(last, end, true)});
  };
  const bool is_disk = surface.z_start == surface.z_end;
  add_ends(is_disk, "z", "z_min", "z_max", surface.z_start, surface.z_end);
  add_ends(surface.r_start == surface.r_end, "radius", is_disk ? "r_min" : "r_at_z_min",
           is_disk ? "r_max" : "r_at_z_max", surface.r_start, surface.r_end);
  return all;
}

Parameters beam_parameters(Beam& beam) {
  return {plain("x", beam.x),
          plain("y", beam.y),
          plain("z", beam.z),
          plain("sigma_xy", beam.sigma_xy),
          plain("sigma_z", beam.sigma_z),
          plain("slope_x", beam.slope_x),
          plain("slope_y", beam.slope_y)};
}

/// Reads "all", "barrels", "disks", or indices such as "0-2+5".
std::set<int> choose_parts(const std::string& choice, int count, int barrels) {
  std::set<int> chosen;
  const auto add = [&](int first, int end) {
    check_argument(0 <= first && first < end && end <= count,
                   fmt::format("the detector has no such part; it has {} of them, counted from 0", count));
    for (int index = first; index < end; ++index) chosen.insert(index);
  };
  for (const std::string& word : io::split(choice, '+')) {
    const std::vector<std::string> ends = io::split(word, '-');
    const std::string name = io::normal_name(word);
    int first = 0, last = 0;
    if (name == "all" || name == "*") {
      add(0, count);
    } else if (barrels >= 0 && (name == "barrels" || name == "disks")) {
      add(name == "barrels" ? 0 : barrels, name == "barrels" ? barrels : count);
    } else {
      check_argument(ends.size() <= 2 && io::parse_plain(ends.front(), first) && io::parse_plain(ends.back(), last),
                     io::excerpt(word) + " is not an index such as 2, a range such as 0-2, all, barrels or disks");
      add(first, std::min(last, count) + 1);
    }
  }
  return chosen;
}

/// Those of each part that the key names.
std::vector<Parameters> parts_named(const std::vector<std::string>& path, Geometry& geometry) {
  const std::string group = io::normal_name(path.front());
  if (path.size() == 1 && group == "bz") return {{{"bz", geometry.bz, std::bind_front(set_field, std::ref(geometry))}}};
  if (path.size() == 2 && group == "beam") return {beam_parameters(geometry.beam)};
  check_argument(path.size() == 3 && (group == "layers" || group == "passive"),
                 "a key is bz, beam.NAME, layers.INDEX.NAME or passive.INDEX.NAME");
  const bool is_layer = group == "layers";
  const auto count = is_layer ? geometry.layers.size() : geometry.passives.size() + geometry.passive_surfaces.size();
  std::vector<Parameters> parts;
  for (const int index : choose_parts(path[1], static_cast<int>(count), is_layer ? count_layers(geometry).barrels : -1))
    parts.push_back(is_layer ? layer_parameters(geometry, index) : passive_parameters(geometry, index));
  return parts;
}

/// Returns the number that the value holds.
double assign(Geometry& geometry, const std::string& key, const std::string& value) {
  const bool is_factor = value.ends_with('x');
  float number = 0;
  try {
    number = io::parse_number<float>(is_factor ? value.substr(0, value.size() - 1) : value);
  } catch (const std::invalid_argument& error) {
    throw std::invalid_argument{io::excerpt(value) + " " + error.what()};
  }
  const std::vector<std::string> path = io::split(key, '.');
  for (const Parameters& part : parts_named(path, geometry)) {
    const auto parameter = std::ranges::find(part, io::normal_name(path.back()), &Parameter::name);
    std::vector<std::string> names(part.size());
    std::ranges::transform(part, names.begin(), &Parameter::name);
    check_argument(parameter != part.end(), "a part that it names has only " + io::join(names));
    check_argument(!parameter->is_in_map || geometry.material_map.cells.empty(),
                   "the detector's material map cannot follow that change; turn material_map off");
    parameter->set(is_factor ? number * parameter->value : number);
  }
  return io::as_printed(number);
}

Variant changed(Variant variant, const std::string& key, const std::string& value) {
  const std::string label = key + "=" + value;
  try {
    variant.scanned.emplace_back(key, assign(variant.geometry, key, value));
  } catch (const std::invalid_argument& error) {
    throw std::invalid_argument{fmt::format("cannot scan {}: {}", io::excerpt(label), error.what())};
  }
  variant.label += (variant.label.empty() ? "" : " ") + label;
  return variant;
}

}  // namespace

std::vector<Variant> make_variants(std::span<const Geometry> detectors, std::span<const Scan> scans) {
  auto count = static_cast<double>(detectors.size());
  for (const Scan& scan : scans) {
    check_argument(std::ranges::count(scans, scan.key, &Scan::key) == 1, io::excerpt(scan.key) + " is scanned twice");
    count *= static_cast<double>(scan.values.size());
  }
  check_argument(1 <= count && count <= most_variants,
                 fmt::format("a study compares 1 to {} layouts, not {}", most_variants, count));
  std::vector<Variant> variants;
  for (const Geometry& detector : detectors) {
    std::string label = detectors.size() > 1 || scans.empty() ? detector.name : "";
    if (std::ranges::count(detectors, detector.name, &Geometry::name) > 1)
      label += fmt::format(" ({})", variants.size() + 1);
    variants.push_back({label, {}, detector});
  }
  for (const Scan& scan : scans) {
    for (const Variant& variant : std::exchange(variants, {})) {
      for (const std::string& value : scan.values)
        variants.push_back(changed(variant, std::string{io::trim(scan.key)}, std::string{io::trim(value)}));
    }
  }
  for (const Variant& variant : variants) {
    try {
      validate(variant.geometry);
    } catch (const std::invalid_argument& error) {
      throw std::invalid_argument{variant.label + ": " + error.what()};
    }
  }
  return variants;
}

}  // namespace trellis::study

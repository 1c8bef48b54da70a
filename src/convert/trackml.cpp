#include <fmt/core.h>
#include <algorithm>
#include <array>
#include <cmath>
#include <convert/event.hpp>
#include <geometry/solenoid.hpp>

namespace trellis {
namespace {

using ModuleId = std::array<int, 3>;  // volume, layer, module

struct Module {
  float normal_x = 0, normal_y = 0;
  float u_x = 0, u_y = 0, u_z = 0;
  float sigma_u = 0, sigma_v = 0;
};

using Modules = std::map<ModuleId, Module>;

ModuleId read_module_id(const io::TableReader& table) {
  const auto id = [&](const char* name) { return table.get<int>(table.column(name)); };
  return {id("volume_id"), id("layer_id"), id("module_id")};
}

/// The challenge keeps its table of modules beside the folders of events.
std::optional<std::filesystem::path> find_modules(const std::filesystem::path& folder) {
  const auto beside = io::find_optional_table(folder, "detectors");
  return beside ? beside : io::find_optional_table(folder / "..", "detectors");
}

Modules read_modules(const std::filesystem::path& file) {
  io::TableReader table{
      file,
      {"volume_id", "layer_id", "module_id", "rot_xw", "rot_yw", "rot_xu", "rot_yu", "rot_zu", "pitch_u", "pitch_v"}};
  const auto number = [&](const char* name) { return table.get<float>(table.column(name)); };
  const float flat_spread = 1 / std::sqrt(12.F);
  Modules modules;
  while (table.next()) {
    const Module module{number("rot_xw"),
                        number("rot_yw"),
                        number("rot_xu"),
                        number("rot_yu"),
                        number("rot_zu"),
                        number("pitch_u") * flat_spread,
                        number("pitch_v") * flat_spread};
    if (module.sigma_u <= 0 || module.sigma_v <= 0) table.fail("a pitch is not positive");
    if (!modules.emplace(read_module_id(table), module).second) table.fail("this module is listed twice");
  }
  return modules;
}

void mount(Hit& hit, const Module& module, LayerKind kind) {
  hit.sigma_u = module.sigma_u;
  hit.sigma_v = module.sigma_v;
  if (kind == LayerKind::disk) {
    hit.alpha = std::atan2(module.u_y, module.u_x);
    return;
  }
  const float outward = std::copysign(1.F, module.normal_x * hit.x + module.normal_y * hit.y);
  hit.alpha = std::atan2(outward * module.normal_y, outward * module.normal_x);
  const float around_axis = module.u_y * std::cos(hit.alpha) - module.u_x * std::sin(hit.alpha);
  hit.stereo = module.u_z == 0 ? 0 : std::atan(module.u_z / around_axis);
}

/// A layer's resolution sizes the search windows, so it takes the worst of its hits'. Only better hits keep their own.
void share_resolutions(LabelledSample& sample) {
  std::vector<Layer>& layers = sample.geometry.layers;
  for (const Hit& hit : sample.hits) layers[hit.layer].sigma_u = layers[hit.layer].sigma_v = 0;
  for (const Hit& hit : sample.hits) {
    Layer& layer = layers[hit.layer];
    layer.sigma_u = std::max(layer.sigma_u, hit.sigma_u);
    layer.sigma_v = std::max(layer.sigma_v, hit.sigma_v);
  }
  for (Hit& hit : sample.hits) {
    const Layer& layer = layers[hit.layer];
    if (hit.sigma_u == layer.sigma_u && hit.sigma_v == layer.sigma_v) hit.sigma_u = hit.sigma_v = 0;
  }
}

/// A disk's strips run parallel to the middle of their module, so without its direction their length blurs u.
void allow_for_unknown_directions(Geometry& geometry) {
  constexpr float direction_error = 0.04F;  // rad; the spread of azimuth within a module
  for (Layer& layer : geometry.layers) {
    if (layer.kind == LayerKind::disk) layer.sigma_u = std::hypot(layer.sigma_u, direction_error * layer.sigma_v);
  }
}

std::vector<Hit> read_hits(const std::filesystem::path& file, const convert::LayerNumbering& numbering,
                           const std::optional<Modules>& modules) {
  io::TableReader table{file, {"hit_id", "x", "y", "z", "volume_id", "layer_id", "module_id"}};
  const auto number = [&](const char* name) { return table.get<float>(table.column(name)); };
  std::vector<Hit> hits;
  while (table.next()) {
    Hit hit{
        .id = table.get<std::uint64_t>(table.column("hit_id")), .x = number("x"), .y = number("y"), .z = number("z")};
    const ModuleId id = read_module_id(table);
    numbering.place(hit, id[0], id[1], table);
    if (modules) {
      const auto module = modules->find(id);
      if (module == modules->end()) table.fail(fmt::format("module {} of this layer is not in detectors.csv", id[2]));
      mount(hit, module->second, numbering.geometry().layers[hit.layer].kind);
    }
    hits.push_back(hit);
  }
  return hits;
}

}  // namespace

Conversion convert_trackml(const std::filesystem::path& path) {
  const convert::EventFiles files{path};
  const convert::LayerNumbering numbering;
  const auto module_file = find_modules(files.folder());
  const auto modules = module_file ? std::optional{read_modules(*module_file)} : std::nullopt;
  Conversion conversion{{numbering.geometry(), read_hits(files.hits(), numbering, modules)}};
  // The files have no field. This coil is fitted to the turns of their true momenta, and halves at the last disks.
  constexpr Solenoid coil{.radius = 1260, .half_length = 2640, .central_field = 2};
  conversion.sample.geometry.field_map = field_map_of(coil, {0, 1100, 23}, {-3100, 3100, 125});
  LabelledSample& sample = conversion.sample;
  if (modules) {
    share_resolutions(sample);
  } else {
    allow_for_unknown_directions(sample.geometry);
    conversion.notes.emplace_back("there is no detectors.csv, so sensors are taken to face the axis");
  }
  convert::mark_absent_layers(conversion);

  const auto truth = files.find("truth");
  const auto particles = files.find("particles");
  if (truth && particles) {
    auto [labels, rows_without_hit] = io::read_truth(*truth, sample.hits);
    sample.truth = std::move(labels);
    if (rows_without_hit > 0) {
      conversion.notes.push_back(fmt::format("{} rows of truth are left out: their hits are absent", rows_without_hit));
    }
    convert::read_particles(*particles, sample);
    conversion.has_truth = true;
  } else {
    conversion.notes.emplace_back("the file of truth or of particles is missing, so the sample has no truth");
  }
  return conversion;
}

}  // namespace trellis

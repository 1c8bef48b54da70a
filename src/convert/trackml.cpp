#include <fmt/format.h>
#include <algorithm>
#include <array>
#include <cmath>
#include <convert/event.hpp>
#include <geometry/solenoid.hpp>
#include <geometry/trackml.hpp>
#include <io/check_argument.hpp>
#include <map>

namespace trellis {
namespace {

/// TrackML numbers the barrels 8, 13 and 17, and the disks at their two ends one less and one more.
int volume_of(const Layer& layer) {
  constexpr float pixels_end = 200, short_strips_end = 730;  // mm, in the gaps between the three systems
  const int barrel = layer.r_max < pixels_end ? 8 : layer.r_max < short_strips_end ? 13 : 17;
  return layer.kind == LayerKind::barrel ? barrel : layer.position > 0 ? barrel + 1 : barrel - 1;
}

/// Finds the layers of the built-in Trackml detector by their volume and layer ids.
class LayerNumbering {
 public:
  LayerNumbering();

  [[nodiscard]] const Geometry& geometry() const { return geometry_; }

  /// Sets the hit's layer, and makes it face the axis. Fails the table's row if there is no such layer, or the hit is
  /// not on it.
  void place(Hit& hit, int volume, int layer_id, const io::TableReader& table) const;

 private:
  Geometry geometry_;
  std::map<std::pair<int, int>, int> index_;
};

LayerNumbering::LayerNumbering() : geometry_{Trackml::geometry()} {
  std::map<int, std::vector<int>> volumes;
  for (int i = 0; i < std::ssize(geometry_.layers); ++i) volumes[volume_of(geometry_.layers[i])].push_back(i);
  for (auto& [volume, layers] : volumes) {
    // Within a volume the ids are 2, 4, ... by rising radius or z, so that they run inward at -z.
    std::ranges::sort(layers, {}, [&](int i) { return geometry_.layers[i].position; });
    for (int i = 0; i < std::ssize(layers); ++i) index_[{volume, 2 * (i + 1)}] = layers[i];
  }
}

void LayerNumbering::place(Hit& hit, int volume, int layer_id, const io::TableReader& table) const {
  constexpr float margin = 6;  // mm; half a long strip
  const auto found = index_.find({volume, layer_id});
  if (found == index_.end()) {
    table.fail(fmt::format("the TrackML detector has no layer {} in volume {}", layer_id, volume));
  }
  const Layer& layer = geometry_.layers[found->second];
  const float radius = std::hypot(hit.x, hit.y);
  if (std::max({layer.r_min - radius, radius - layer.r_max, layer.z_min - hit.z, hit.z - layer.z_max}) > margin) {
    table.fail(
        fmt::format("a hit at r = {:.1f} mm, z = {:.1f} mm is not on layer {} of volume {} of the TrackML detector",
                    radius, hit.z, layer_id, volume));
  }
  hit.layer = found->second;
  convert::face_axis(hit, layer.kind);
}

using ModuleId = std::array<int, 3>;  // volume, layer, module

struct Mounting {
  float normal_x = 0, normal_y = 0;
  float u_x = 0, u_y = 0, u_z = 0;
  float sigma_u = 0, sigma_v = 0;
};

using Mountings = std::map<ModuleId, Mounting>;

ModuleId read_module_id(const io::TableReader& table) {
  const auto id = [&](const char* name) { return table.get<int>(table.column(name)); };
  return {id("volume_id"), id("layer_id"), id("module_id")};
}

/// The challenge keeps its table of modules beside the folders of events.
std::optional<std::filesystem::path> find_modules(const std::filesystem::path& folder) {
  const auto beside = io::find_optional_table(folder, "detectors");
  return beside ? beside : io::find_optional_table(folder / "..", "detectors");
}

Mountings read_modules(const std::filesystem::path& file) {
  io::TableReader table{
      file,
      {"volume_id", "layer_id", "module_id", "rot_xw", "rot_yw", "rot_xu", "rot_yu", "rot_zu", "pitch_u", "pitch_v"}};
  const auto number = [&](const char* name) { return table.get<float>(table.column(name)); };
  const float flat_spread = 1 / std::sqrt(12.F);
  Mountings modules;
  while (table.next()) {
    const Mounting module{number("rot_xw"),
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

void mount(Hit& hit, const Mounting& module, LayerKind kind) {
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

void allow_for_unknown_directions(Geometry& geometry) {
  for (Layer& layer : geometry.layers) {
    if (layer.kind == LayerKind::disk) layer.sigma_u = convert::blurred_on_disk(layer.sigma_u, layer.sigma_v);
  }
}

std::vector<Hit> read_hits(const std::filesystem::path& file, const LayerNumbering& numbering,
                           const std::optional<Mountings>& modules) {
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

convert::EventFiles only_event(const std::filesystem::path& path) {
  const std::vector<convert::EventFiles> events = convert::find_events(path, {"hits"});
  if (events.size() > 1) {
    throw io::InputError{path, fmt::format("has {} files of hits; name one of them, such as {}", events.size(),
                                           events.front().table("hits").string())};
  }
  return events.front();
}

void add_particles(const std::filesystem::path& file, LabelledSample& sample) {
  constexpr unsigned bits_below_collision = 52;  // of a particle's id
  io::TableReader table{file, {"particle_id", "vx", "vy", "vz", "px", "py", "pz", "q"}};
  std::map<std::uint64_t, TrueParticle> particles;
  while (table.next()) {
    TrueParticle particle = convert::read_particle(table);
    particle.id = table.get<std::uint64_t>(table.column("particle_id"));
    particle.vertex_id = particle.id >> bits_below_collision;
    particle.primary = std::hypot(particle.x, particle.y) < primary_distance;
    if (!particles.emplace(particle.id, particle).second)
      table.fail(fmt::format("particle {} is listed twice", particle.id));
  }
  for (const auto& [id, particle] : particles) sample.particles.push_back(particle);
  convert::add_collisions(sample.particles, 0, sample.vertices);
}

void add_field(Conversion& conversion, std::optional<float> bz) {
  Geometry& geometry = conversion.sample.geometry;
  if (bz) {
    check_argument(std::isfinite(*bz), "--bz must be a finite number of T");
    geometry.bz = *bz;
    return;
  }
  // The files have no field. This coil is fitted to the turns of true momenta, and halves at the last disks.
  constexpr Solenoid coil{.radius = 1260, .half_length = 2640, .central_field = 2};
  geometry.field_map = field_map_of(coil, {0, 1100, 23}, {-3100, 3100, 125});
  conversion.notes.emplace_back(
      "the field is that of a 2 T coil, fitted to one event of the challenge; --bz gives a uniform one");
}

}  // namespace

Conversion convert_trackml(const std::filesystem::path& path, std::optional<float> bz) {
  const convert::EventFiles files = only_event(path);
  const LayerNumbering numbering;
  const auto module_file = find_modules(files.folder);
  const auto modules = module_file ? std::optional{read_modules(*module_file)} : std::nullopt;
  Conversion conversion{{numbering.geometry(), read_hits(files.table("hits"), numbering, modules)}};
  LabelledSample& sample = conversion.sample;
  if (modules) {
    convert::share_resolutions(sample);
  } else {
    allow_for_unknown_directions(sample.geometry);
    conversion.notes.emplace_back("there is no detectors.csv, so sensors are taken to face the axis");
  }
  add_field(conversion, bz);
  convert::mark_absent_layers(conversion);

  const auto truth = files.find("truth");
  const auto particles = files.find("particles");
  if (truth && particles) {
    auto [labels, rows_without_hit] = io::read_truth(*truth, sample.hits);
    sample.truth = std::move(labels);
    if (rows_without_hit > 0) {
      conversion.notes.push_back(fmt::format("{} rows of truth are left out: their hits are absent", rows_without_hit));
    }
    add_particles(*particles, sample);
    conversion.has_truth = true;
  } else {
    conversion.notes.emplace_back("the file of truth or of particles is missing, so the sample has no truth");
  }
  return conversion;
}

}  // namespace trellis

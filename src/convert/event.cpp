#include <fmt/format.h>
#include <algorithm>
#include <convert/event.hpp>
#include <geometry/trackml.hpp>
#include <numbers>

namespace trellis::convert {
namespace {

constexpr float pi = std::numbers::pi_v<float>;

/// What stands before "hits.csv" in the name of a table of hits.
std::optional<std::string> event_prefix(const std::filesystem::path& file) {
  const std::string name = file.filename().string();
  for (const std::string_view ending : {"hits.csv", "hits.csv.gz"}) {
    if (name.ends_with(ending)) return name.substr(0, name.size() - ending.size());
  }
  return std::nullopt;
}

std::filesystem::path only_event(const std::filesystem::path& folder) {
  std::vector<std::filesystem::path> found;
  for (const auto& entry : std::filesystem::directory_iterator{folder}) {
    if (event_prefix(entry.path())) found.push_back(entry.path());
  }
  if (found.empty()) throw io::InputError{folder, "has no file named like event000000001-hits.csv"};
  if (found.size() > 1) {
    throw io::InputError{folder, fmt::format("has {} files of hits; name one of them, such as {}", found.size(),
                                             std::ranges::min(found).string())};
  }
  return found.front();
}

/// TrackML numbers the barrels 8, 13 and 17, and the disks at their two ends one less and one more.
int volume_of(const Layer& layer) {
  constexpr float pixels_end = 200, short_strips_end = 730;  // mm, in the gaps between the three systems
  const int barrel = layer.r_max < pixels_end ? 8 : layer.r_max < short_strips_end ? 13 : 17;
  return layer.kind == LayerKind::barrel ? barrel : layer.position > 0 ? barrel + 1 : barrel - 1;
}

/// A collision lies where the first of its particles that start on the beam line does.
void rebuild_vertices(LabelledSample& sample) {
  const double time = sample.geometry.layers.front().frame_length / 2;
  std::map<std::uint64_t, TrueVertex> vertices;
  for (const TrueParticle& particle : sample.particles) {
    if (std::hypot(particle.x, particle.y) >= primary_distance) continue;
    vertices.try_emplace(particle.vertex_id, TrueVertex{particle.vertex_id, particle.x, particle.y, particle.z, time});
  }
  for (TrueParticle& particle : sample.particles) {
    const auto found = vertices.find(particle.vertex_id);
    particle.primary = false;
    if (found == vertices.end()) continue;
    TrueVertex& vertex = found->second;
    particle.primary =
        std::hypot(particle.x - vertex.x, particle.y - vertex.y, particle.z - vertex.z) < primary_distance;
    vertex.charged += particle.is_central_primary() ? 1 : 0;
  }
  for (const auto& [id, vertex] : vertices) sample.vertices.push_back(vertex);
}

}  // namespace

EventFiles::EventFiles(const std::filesystem::path& path) {
  if (!std::filesystem::exists(path)) throw io::InputError{path, "does not exist"};
  hits_ = std::filesystem::is_directory(path) ? only_event(path) : path;
  const auto prefix = event_prefix(hits_);
  if (!prefix) throw io::InputError{path, "is not named like event000000001-hits.csv"};
  prefix_ = *prefix;
}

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
  hit.alpha = layer.kind == LayerKind::barrel ? std::atan2(hit.y, hit.x) : std::atan2(hit.x, -hit.y);
}

void read_particles(const std::filesystem::path& file, LabelledSample& sample) {
  constexpr unsigned bits_below_collision = 52;  // of a particle's id
  io::TableReader table{file, {"particle_id", "vx", "vy", "vz", "px", "py", "pz", "q"}};
  const auto number = [&](const char* name) { return table.get<double>(table.column(name)); };
  std::map<std::uint64_t, TrueParticle> particles;
  while (table.next()) {
    const auto id = table.get<std::uint64_t>(table.column("particle_id"));
    const TrueParticle particle{id,
                                id >> bits_below_collision,
                                table.get(table.find_column("particle_type"), 0),
                                table.get<int>(table.column("q")),
                                false,
                                number("vx"),
                                number("vy"),
                                number("vz"),
                                number("px"),
                                number("py"),
                                number("pz")};
    if (!particles.emplace(id, particle).second) table.fail(fmt::format("particle {} is listed twice", id));
  }
  for (const auto& [id, particle] : particles) sample.particles.push_back(particle);
  rebuild_vertices(sample);
}

void mark_absent_layers(Conversion& conversion) {
  LayerMask present = 0;
  for (const Hit& hit : conversion.sample.hits) present |= layer_bit(hit.layer);
  std::vector<int> absent;
  std::vector<Layer>& layers = conversion.sample.geometry.layers;
  for (int i = 0; i < std::ssize(layers); ++i) {
    if (has_layer(present, i)) continue;
    layers[i].dead = {{-pi, pi, layers[i].z_min, layers[i].z_max}};
    absent.push_back(i);
  }
  if (!absent.empty()) {
    conversion.notes.push_back(fmt::format("layers without hits are marked dead: {}", fmt::join(absent, ", ")));
  }
}

}  // namespace trellis::convert

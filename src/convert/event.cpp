#include <fmt/format.h>
#include <algorithm>
#include <convert/event.hpp>
#include <io/messages.hpp>
#include <io/sample_digits.hpp>
#include <numbers>

namespace trellis::convert {
namespace {

/// What stands before the name of one of the tables.
std::optional<std::string> event_prefix(const std::filesystem::path& file, const std::vector<std::string>& tables) {
  const std::string name = file.filename().string();
  for (const std::string& table : tables) {
    for (const std::string& ending : {table + ".csv", table + ".csv.gz"}) {
      if (name.ends_with(ending)) return name.substr(0, name.size() - ending.size());
    }
  }
  return std::nullopt;
}

/// Its last digits, or 0.
std::uint64_t event_number(std::string_view prefix) {
  constexpr std::string_view digits = "0123456789";
  prefix = prefix.substr(0, prefix.find_last_of(digits) + 1);
  std::uint64_t number = 0;
  return io::parse_plain(prefix.substr(prefix.find_last_not_of(digits) + 1), number) ? number : 0;
}

}  // namespace

std::vector<std::filesystem::path> files_in(const std::filesystem::path& folder) {
  std::map<std::string, std::filesystem::path> by_name;
  for (const auto& entry : std::filesystem::directory_iterator{folder.empty() ? "." : folder}) {
    const std::string name = entry.path().filename().string();
    if (!name.starts_with('.') && !entry.is_directory()) by_name[name] = folder / name;
  }
  std::vector<std::filesystem::path> files;
  files.reserve(by_name.size());
  for (const auto& [name, file] : by_name) files.push_back(file);
  return files;
}

std::vector<EventFiles> find_events(const std::filesystem::path& path, const std::vector<std::string>& tables) {
  if (!exists(path)) throw io::InputError{path, "does not exist"};
  const bool is_folder = is_directory(path);
  std::map<std::uint64_t, std::string> prefixes;
  for (const std::filesystem::path& file : is_folder ? files_in(path) : std::vector{path}) {
    const std::optional<std::string> prefix = event_prefix(file, tables);
    if (!prefix) continue;
    const auto& [number, known] = *prefixes.emplace(event_number(*prefix), *prefix).first;
    if (known != *prefix) {
      throw io::InputError{path, fmt::format("has two events of number {}, {}* and {}*; name a file of one of them",
                                             number, known, *prefix)};
    }
  }
  if (prefixes.empty()) {
    throw io::InputError{
        path, fmt::format("{} named like event000000001-{}.csv", is_folder ? "has no file" : "is not", tables.back())};
  }
  std::vector<EventFiles> events;
  events.reserve(prefixes.size());
  for (const auto& [number, prefix] : prefixes)
    events.push_back({number, prefix, is_folder ? path : path.parent_path()});
  return events;
}

TrueParticle read_particle(const io::TableReader& table) {
  constexpr double highest_charge = 1000;  // far beyond any nucleus
  const auto number = [&](const char* name) { return table.get<double>(table.column(name)); };
  const double charge = number("q");
  if (std::abs(charge) > highest_charge) table.fail("q is no charge in units of e");
  return {.pdg = table.get(table.find_column("particle_type"), 0),
          .charge = static_cast<int>(std::lround(charge)),
          .x = number("vx"),
          .y = number("vy"),
          .z = number("vz"),
          .px = number("px"),
          .py = number("py"),
          .pz = number("pz")};
}

void add_collisions(std::span<TrueParticle> particles, std::int64_t frame, std::vector<TrueVertex>& vertices) {
  const double time = (static_cast<double>(frame) + 0.5) * frame_length;
  std::map<std::uint64_t, TrueVertex> by_id;
  for (const TrueParticle& particle : particles) {
    if (!particle.primary) continue;
    by_id.try_emplace(particle.vertex_id, TrueVertex{particle.vertex_id, particle.x, particle.y, particle.z, time});
  }
  for (TrueParticle& particle : particles) {
    const auto found = by_id.find(particle.vertex_id);
    if (found == by_id.end()) continue;
    TrueVertex& vertex = found->second;
    particle.primary =
        std::hypot(particle.x - vertex.x, particle.y - vertex.y, particle.z - vertex.z) < primary_distance;
    vertex.charged += particle.is_central_primary() ? 1 : 0;
  }
  for (const auto& [id, vertex] : by_id) vertices.push_back(vertex);
}

void face_axis(Hit& hit, LayerKind kind) {
  hit.alpha = kind == LayerKind::barrel ? std::atan2(hit.y, hit.x) : std::atan2(hit.x, -hit.y);
}

float blurred_on_disk(float sigma_u, float sigma_v) {
  constexpr float direction_error = 0.04F;  // rad; strips run parallel to the middle of a module, which is this wide
  return std::hypot(sigma_u, direction_error * sigma_v);
}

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

void mark_absent_layers(Conversion& conversion) {
  constexpr float pi = std::numbers::pi_v<float>;
  LayerMask present = 0;
  for (const Hit& hit : conversion.sample.hits) present |= layer_bit(hit.layer);
  std::vector<std::string> absent;
  std::vector<Layer>& layers = conversion.sample.geometry.layers;
  for (int i = 0; i < std::ssize(layers); ++i) {
    if (has_layer(present, i)) continue;
    layers[i].dead = {{-pi, pi, layers[i].z_min, layers[i].z_max}};
    absent.push_back(std::to_string(i));
  }
  if (!absent.empty()) conversion.notes.push_back("layers without hits are marked dead: " + io::join(absent));
}

}  // namespace trellis::convert

namespace trellis {

void write_conversion(const std::filesystem::path& folder, const Conversion& conversion) {
  const LabelledSample& sample = conversion.sample;
  if (conversion.has_truth) {
    io::write_labelled_files(folder, sample);
  } else {
    io::write_sample_files(folder, sample.geometry, sample.hits);
    if (sample.digits) io::write_digits(folder, sample.geometry, *sample.digits);
  }
  if (!conversion.events.empty()) acts::write_ids(folder, conversion.events, conversion.barcodes);
}

}  // namespace trellis

#include <algorithm>
#include <io/check_argument.hpp>
#include <io/files.hpp>
#include <io/module_file.hpp>
#include <io/result_rows.hpp>
#include <io/scoring.hpp>
#include <map>
#include <unordered_set>

namespace trellis {
namespace {

Hit read_cluster(const auto& table, const Geometry& geometry, const io::ModuleIndex& index) {
  const auto id = [&](const char* name) { return table.template get<std::uint64_t>(table.column(name)); };
  const auto number = [&](const char* name) { return table.template get<float>(table.column(name)); };
  const auto size = [&](const char* name) {
    return static_cast<std::uint16_t>(std::clamp(table.get(table.find_column(name), 0), 0, max_pixels_along));
  };
  const std::optional<int> module = index.find(id("module_id"));
  if (!module) table.fail(io::ModuleIndex::unknown(id("module_id")) + " of the sample");
  return {.id = id("hit_id"),
          .frame = table.template get<std::int64_t>(table.column("rof")),
          .layer = geometry.modules[*module].layer,
          .x = number("x"),
          .y = number("y"),
          .z = number("z"),
          .sigma_u = table.get(table.find_column("sigma_u"), 0.F),
          .sigma_v = table.get(table.find_column("sigma_v"), 0.F),
          .module = *module,
          .size_u = size("size_u"),
          .size_v = size("size_v")};
}

/// In mm; infinite if the hit lies beyond the cluster and a pixel around it.
double distance_within(const Module& module, const Hit& cluster, const Hit& hit) {
  const auto own = module.local({cluster.x, cluster.y, cluster.z}), other = module.local({hit.x, hit.y, hit.z});
  const double u = std::abs(own[0] - other[0]), v = std::abs(own[1] - other[1]);
  const bool within =
      u <= (cluster.size_u / 2.0 + 1) * module.pitch_u && v <= (cluster.size_v / 2.0 + 1) * module.pitch_v;
  return within ? std::hypot(u, v) : HUGE_VAL;
}

}  // namespace

std::optional<std::vector<Hit>> io::read_clusters(const std::filesystem::path& folder, const Geometry& geometry) {
  const std::optional<std::filesystem::path> file = find_result_table(folder, "clusters");
  if (!file) return std::nullopt;
  const ModuleIndex index{geometry.modules};
  std::vector<Hit> clusters;
  for_each_row(*file, {"hit_id", "module_id", "rof", "x", "y", "z"},
               [&](const auto& table) { clusters.push_back(read_cluster(table, geometry, index)); });
  return clusters;
}

LabelledSample with_clusters(LabelledSample sample, std::span<const Hit> clusters) {
  const std::vector<Hit> hits = std::exchange(sample.hits, {clusters.begin(), clusters.end()});
  const std::vector<std::uint64_t> truth = std::exchange(sample.truth, std::vector<std::uint64_t>(clusters.size()));
  sample.crossings.clear();
  check_argument(hits.empty() || std::ranges::any_of(hits, [](const Hit& hit) { return hit.module >= 0; }),
                 "to score clusters, the sample's hits need a module_id");
  std::map<std::pair<int, std::int64_t>, std::vector<std::size_t>> by_module_and_frame;
  for (std::size_t i = 0; i < hits.size(); ++i) by_module_and_frame[{hits[i].module, hits[i].frame}].push_back(i);

  std::vector<bool> taken(hits.size());
  std::unordered_set<std::uint64_t> ids;
  for (std::size_t i = 0; i < clusters.size(); ++i) {
    const Hit& cluster = clusters[i];
    if (!ids.insert(cluster.id).second)
      throw std::invalid_argument{"two clusters have the hit_id " + std::to_string(cluster.id)};
    const auto near = by_module_and_frame.find({cluster.module, cluster.frame});
    if (cluster.module < 0 || near == by_module_and_frame.end()) continue;
    const auto distance = [&](std::size_t hit) {
      return distance_within(sample.geometry.modules.at(cluster.module), cluster, hits[hit]);
    };
    const std::size_t nearest = std::ranges::min(near->second, {}, distance);
    if (std::isinf(distance(nearest))) continue;
    sample.truth[i] = truth[nearest];
    taken[nearest] = true;
  }
  std::uint64_t free_id = 0;
  for (std::size_t i = 0; i < hits.size(); ++i) {
    if (taken[i] || truth[i] == 0) continue;
    while (ids.contains(free_id)) ++free_id;
    sample.hits.emplace_back(hits[i]).id = free_id++;
    sample.truth.push_back(truth[i]);
  }
  return sample;
}

}  // namespace trellis

#include <fmt/format.h>
#include <algorithm>
#include <convert/acts_cells.hpp>
#include <io/check_argument.hpp>
#include <io/sample_digits.hpp>
#include <tuple>

namespace trellis::acts {
namespace {

/// The channels of a cluster along one axis.
struct Channels {
  int first = max_pixels_along, last = -1;

  [[nodiscard]] int count() const { return std::max(last - first + 1, 0); }
  /// In pitches from the module's edge.
  [[nodiscard]] double middle() const { return (first + last + 1) / 2.0; }
};

std::vector<std::array<Channels, 2>> channels_of(std::span<const Cell> cells, std::size_t hits) {
  std::vector<std::array<Channels, 2>> clusters(hits);
  for (const Cell& cell : cells) {
    for (const int axis : {0, 1}) {
      Channels& channels = clusters[cell.measurement][axis];
      channels = {std::min(channels.first, cell.channel[axis]), std::max(channels.last, cell.channel[axis])};
    }
  }
  return clusters;
}

/// The files have no pitch, but a measurement lies amid its cells. Modules of one layer and size share a pitch, and the
/// cluster that is narrowest for its distance from the edge tells it best.
void find_pitches(const std::vector<std::array<Channels, 2>>& clusters, int axis, LabelledSample& sample) {
  const auto half = axis == 0 ? &Module::half_u : &Module::half_v;
  const auto pitch = axis == 0 ? &Module::pitch_u : &Module::pitch_v;
  std::vector<Module>& modules = sample.geometry.modules;
  const auto design_of = [](const Module& module) { return std::tuple{module.layer, module.half_u, module.half_v}; };
  const auto from_edge = [&](const Hit& hit) {
    return modules[hit.module].local({hit.x, hit.y, hit.z})[axis] + modules[hit.module].*half;
  };
  const auto blur = [&](std::size_t hit) {
    constexpr double rounding = 0.01;  // pitches, of a position in single precision
    return (clusters[hit][axis].count() - 1 + rounding) / clusters[hit][axis].middle();
  };

  std::map<std::tuple<int, float, float>, std::size_t> best;
  for (std::size_t i = 0; i < clusters.size(); ++i) {
    std::size_t& rival = best.emplace(design_of(modules[sample.hits[i].module]), i).first->second;
    if (blur(i) < blur(rival)) rival = i;
  }
  for (Module& module : modules) {
    const auto found = best.find(design_of(module));
    if (found == best.end()) continue;
    const double width = 2 * module.*half;
    const double pixels = width * clusters[found->second][axis].middle() / from_edge(sample.hits[found->second]);
    module.*pitch = static_cast<float>(width / std::clamp<double>(std::round(pixels), 1, max_pixels_along));
  }
  for (std::size_t i = 0; i < clusters.size(); ++i) {
    const Module& module = modules[sample.hits[i].module];
    const double miss = from_edge(sample.hits[i]) / module.*pitch - clusters[i][axis].middle();
    if (!(std::abs(miss) <= clusters[i][axis].count() / 2.0)) {
      throw std::invalid_argument{
          fmt::format("the cells of sensor {} are on no even grid that fills it; leave out --cells", module.id)};
    }
  }
}

}  // namespace

void add_cluster_sizes(std::span<const Cell> cells, std::span<Hit> hits) {
  const auto clusters = channels_of(cells, hits.size());
  for (std::size_t i = 0; i < hits.size(); ++i) {
    if (hits[i].module < 0) continue;
    hits[i].size_u = static_cast<std::uint16_t>(clusters[i][0].count());
    hits[i].size_v = static_cast<std::uint16_t>(clusters[i][1].count());
  }
}

void add_digits(std::span<const Cell> cells, LabelledSample& sample) {
  const auto lacking = std::ranges::count(sample.hits, 0, &Hit::size_u);
  check_argument(lacking == 0, fmt::format("--cells needs cells on a known flat sensor for every hit, but {} of {} "
                                           "have none; --volumes chooses a part of the detector",
                                           lacking, sample.hits.size()));
  const auto clusters = channels_of(cells, sample.hits.size());
  for (const int axis : {0, 1}) find_pitches(clusters, axis, sample);
  std::vector<Digit>& digits = sample.digits.emplace();
  for (const auto& [measurement, channel, charge] : cells) {
    const Hit& hit = sample.hits[measurement];
    digits.push_back({hit.frame, io::pixel_at(hit.module, channel[0], channel[1]), charge});
    if (const auto fault = io::fault_of_digit(sample.geometry, digits.back())) throw std::invalid_argument{*fault};
  }
}

}  // namespace trellis::acts

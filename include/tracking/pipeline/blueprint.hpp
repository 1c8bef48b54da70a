#pragma once

#include <bit>
#include <string>
#include <tracking/describe.hpp>
#include <tracking/vertex/seed_vertexer.hpp>
#include <vector>

namespace trellis::detail {

/// What a detector and settings imply, worked out once on the host.
struct Blueprint {
  Geometry geometry;
  Settings settings;
  Survey survey;
  std::vector<Planner> vertex_searches, passes;

  template <class Detector>
  [[gnu::cold]] static Blueprint of(const Geometry& geometry, const Settings& settings) {
    validate(geometry);
    validate(settings);
    const LayerCounts counts = count_layers(geometry);
    constexpr Topology topology = Detector::topology;
    require(topology.holds(counts), "detector '" + geometry.name + "' has more layers than this tracker's " +
                                        std::to_string(topology.barrels) + " barrels and " +
                                        std::to_string(topology.disks_per_side) + " disks per side");
    Blueprint blueprint{geometry, settings, Survey{geometry, settings.fit}, {}, {}};
    const RuntimeGraphs graphs = RuntimeGraphs::of<Detector>(counts);
    for (const VertexSearch search : {ordinary_search, search_with_holes, peripheral_search}) {
      blueprint.vertex_searches.emplace_back(blueprint.survey, graphs, pass_for(search, settings.vertexer));
    }
    for (const Pass& pass : settings.passes) blueprint.passes.emplace_back(blueprint.survey, graphs, pass);
    return blueprint;
  }

  /// One idle pass is no cause for a warning: the defaults have passes that only some detectors run.
  [[nodiscard, gnu::cold]] std::vector<std::string> warnings(LayerMask layers_with_hits) const {
    const LayerMask layers = layers_with_hits & (all_layers >> (max_layers - geometry.layers.size()));
    std::string causes = passes.empty() ? "the settings have no passes" : "";
    for (std::size_t index = 0; index < passes.size(); ++index) {
      const std::string cause = obstacle(index, layers & ~settings.passes[index].inactive_layers);
      if (cause.empty()) return {};
      causes += (index == 0 ? "passes." : "; passes.") + std::to_string(index) + " " + cause;
    }
    return {"no pass can find a track: " + causes};
  }

 private:
  /// What keeps a pass from finding any track on some layers, or nothing.
  [[nodiscard, gnu::cold]] std::string obstacle(std::size_t index, LayerMask layers) const {
    const Pass& pass = settings.passes[index];
    if (std::popcount(layers) < pass.min_layers) {
      return "needs " + std::to_string(pass.min_layers) + " layers (min_layers) but has " +
             std::to_string(std::popcount(layers));
    }
    if ((layers & pass.first_layers) == 0) return "has no hits on its first_layers";
    if (pass.pointing == Pointing::peripheral_vertices && settings.vertexer.peripheral_below == 0) {
      return "needs peripheral vertices, but vertexer.peripheral_below is 0";
    }
    return passes[index].is_idle() ? "has no road on its seeding_layers and start_layers" : "";
  }
};

}  // namespace trellis::detail

#pragma once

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
};

}  // namespace trellis::detail

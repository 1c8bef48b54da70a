#include <fmt/core.h>

#include <algorithm>
#include <io/detector_file.hpp>
#include <reco/engine.hpp>

namespace trellis::reco {

std::vector<Layout>& layouts() {
  static std::vector<Layout> all;
  return all;
}

const Layout* find_layout(const Geometry& geometry) {
  const auto rank = [](const Layout& layout) {
    return std::tuple{layout.topology.layers(), !layout.from_user, layout.name};
  };
  const Layout* best = nullptr;
  for (const Layout& layout : layouts()) {
    if (layout.topology.holds(count_layers(geometry)) && (best == nullptr || rank(layout) < rank(*best))) {
      best = &layout;
    }
  }
  return best;
}

std::string explain_missing_layout(const Geometry& geometry) {
  const LayerCounts counts = count_layers(geometry);
  const int disks = std::max(counts.forward_disks, counts.backward_disks);
  return fmt::format(
      "this build has no layout for {0} barrels and {1} disks a side. To add one, write a header\n"
      "    #pragma once\n"
      "    #include <geometry/topology.hpp>\n"
      "    struct Mine {{ static constexpr trellis::Topology topology{{.barrels = {0}, .disks_per_side = {1}}}; }};\n"
      "and build with\n"
      "    cmake --preset default -DTRELLIS_USER_DETECTOR=/path/to/mine.hpp:Mine && cmake --build --preset default",
      counts.barrels, disks);
}

Engine& EngineCache::engine_for(const Geometry& geometry) {
  std::string detector = io::format_detector(geometry);
  const bool has_maps = !geometry.field_map.tesla.empty() || !geometry.material_map.cells.empty();  // not in the text
  if (!engine_ || has_maps || detector != detector_) {
    clear();  // so that two never hold memory at once
    engine_ = find_layout(geometry)->make_engine(threads_, geometry, settings_);
    detector_ = std::move(detector);
  }
  return *engine_;
}

}  // namespace trellis::reco

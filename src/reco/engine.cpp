#include <fmt/core.h>

#include <algorithm>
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
    if (layout.topology.holds(count_layers(geometry)) && (best == nullptr || rank(layout) < rank(*best)))
      best = &layout;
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

}  // namespace trellis::reco

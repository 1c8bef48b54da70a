#pragma once

#include <algorithm>
#include <bit>
#include <span>
#include <tracking/kokkos_ext/transfer.hpp>
#include <tracking/seeding/road_acceptance.hpp>
#include <vector>

/// Works out which of a detector's links and cell types a pass uses, and where on their layers. It assumes that real
/// tracks go where ideal ones from the luminous region do, straight or bent as far as Pass::min_pt allows.
/// Method: docs/seeding.md#links-and-cell-types.
namespace trellis::detail::inline TRELLIS_TARGET {

/// The graphs of a detector type, laid over one geometry. The topology's layers are called nodes here.
struct GraphsOnGeometry {
  Topology topology;
  std::span<const Link> links;
  std::span<const CellType> cells;
  std::span<const int> incoming, first_incoming;
  std::vector<int> node_of_layer{};
  std::vector<int> layer_of_node{};  ///< -1 for a node that the geometry lacks
  LayerMask seeding_layers = 0;

  /// A geometry with fewer layers than the type takes the innermost of each kind.
  template <class Detector>
  static GraphsOnGeometry of(const LayerCounts& counts) {
    using Graph = Graphs<Detector>;
    GraphsOnGeometry graphs{.topology = Graph::topology,
                            .links = Graph::links,
                            .cells = Graph::cells,
                            .incoming = Graph::incoming,
                            .first_incoming = Graph::first_incoming};
    const LayerCounts nodes = Graph::topology.counts();
    graphs.layer_of_node.assign(Graph::topology.layers(), -1);
    graphs.add_layers(0, counts.barrels);
    graphs.add_layers(nodes.barrels, counts.forward_disks);
    graphs.add_layers(nodes.barrels + nodes.forward_disks, counts.backward_disks);
    return graphs;
  }

  /// For each layer, the layers from which a link leads to it.
  [[nodiscard]] std::vector<LayerMask> links_by_layer() const {
    std::vector<LayerMask> inner_layers(node_of_layer.size());
    for (const Link& link : links) {
      const int inner = layer_of_node[link.inner], outer = layer_of_node[link.outer];
      if (inner >= 0 && outer >= 0) inner_layers[outer] |= layer_bit(inner);
    }
    return inner_layers;
  }

  void add_layers(int first_node, int count) {
    for (int node = first_node; node < first_node + count; ++node) {
      layer_of_node[node] = static_cast<int>(node_of_layer.size());
      node_of_layer.push_back(node);
      if (has_layer(topology.seeding, node)) seeding_layers |= layer_bit(layer_of_node[node]);
    }
  }
};

/// The SeedingConfig and the SeedingPlan of a pass, on the host.
class Planner {
 public:
  /// `hole_cost` and `sampled_hits` are those of SeedingConfig.
  [[gnu::cold]] Planner(const DetectorModel& detector, const GraphsOnGeometry& graphs, const Pass& wanted,
                        float hole_cost, int sampled_hits)
      : layers_(graphs.topology.layers()),
        links_(std::max<std::size_t>(graphs.links.size(), 1)),
        cell_holes_(std::max<std::size_t>(graphs.cells.size(), 1), masked_cell_type) {
    const Pass pass = limited_to(detector, graphs, wanted);
    config_ = {.model = detector.constants().model.for_pass(pass),
               .beam = detector.constants().beam,
               .largest_inverse_pt = 1 / pass.min_pt,
               .origin_variance = square(pass.displacement) + transverse_variance_of(detector.constants().beam),
               .displacement = pass.displacement,
               .doublet_sigmas = pass.doublet_sigmas,
               .cell_chi2 = pass.cell_chi2,
               .min_cell_score = pass.min_cell_score,
               .min_road_score = pass.min_road_score,
               .busy_effort = pass.busy_effort,
               .road_layers = pass.road_layers,
               .road_holes = pass.road_holes,
               .roads_per_hit = pass.roads_per_hit,
               .max_partners = pass.max_partners,
               .seeding_layers = pass.seeding_layers,
               .road_stops = 0,
               .most_seeding_layers = pass.most_seeding_layers,
               .needs_vertex = pass.pointing == Pointing::peripheral_vertices,
               .hole_cost = hole_cost,
               .sampled_hits = sampled_hits};
    const std::vector<LayerMask> links = graphs.links_by_layer();
    const RoadAcceptance acceptance{detector, pass, links};
    longest_road_ = pass.road_layers == 2 ? 2 : acceptance.longest_road();
    bypassed_layers_ = acceptance.bypassed_layers();
    directions_ = acceptance.directions();
    max_holes_ = pass.max_holes;
    for (const DirectionPlan& direction : directions_) {
      if (pass.max_holes > 0 && pass.layers_per_hole > 0)
        max_holes_ = std::max(max_holes_, std::popcount(direction.crossed) / pass.layers_per_hole);
    }
    config_.road_stops = acceptance.seeding_layers();
    for (std::size_t id = 0; id < graphs.links.size(); ++id) {
      const int inner = graphs.layer_of_node[graphs.links[id].inner],
                outer = graphs.layer_of_node[graphs.links[id].outer];
      if (inner >= 0 && outer >= 0) links_[id] = acceptance.pair(outer, inner);
    }
    const std::vector<bool> is_used = pass.road_layers == 2 ? choose_pairs() : choose_cell_types(graphs);
    for (int layer = 0; layer < detector.constants().layers; ++layer) {
      const int node = graphs.node_of_layer[layer];
      layers_[layer] = {
          .node = node, .starts = acceptance.starts(layer), .banding = Banding{detector.surfaces()[layer]}};
      for (int i = graphs.first_incoming[node]; i < graphs.first_incoming[node + 1]; ++i) {
        if (is_used[graphs.incoming[i]]) layers_[layer].links |= std::uint64_t{1} << (i - graphs.first_incoming[node]);
      }
      is_idle_ = is_idle_ && layers_[layer].links == 0;
    }
    note_depths(graphs, is_used);
  }

  [[nodiscard]] const SeedingConfig& config() const { return config_; }
  /// The active layers that roads pass without a stop: the second of a close pair, or one that may not seed.
  [[nodiscard]] LayerMask bypassed_layers() const { return bypassed_layers_; }
  [[nodiscard]] int max_holes() const { return max_holes_; }
  /// Whether the detector has no layers on which the pass could find a track.
  [[nodiscard]] bool is_idle() const { return is_idle_; }
  [[nodiscard]] PassPlan summary() const {
    return {.road_holes = config_.road_holes,
            .directions = is_idle() ? std::vector<DirectionPlan>{} : directions_,
            .is_idle = is_idle(),
            .max_holes = max_holes_};
  }

  /// `Detector` must be that of the graphs.
  template <class Detector, class Space>
  SeedingPlan<Detector, Space> plan(JointUpload<Space>& upload) const {
    using Plan = SeedingPlan<Detector, Space>;
    return {.layers = decltype(Plan::layers)(upload(layers_).data()),
            .links = decltype(Plan::links)(upload(links_).data()),
            .cell_holes = decltype(Plan::cell_holes)(upload(cell_holes_).data()),
            .longest_road = longest_road_};
  }

 private:
  /// The pass without the layers and the holes that the detector does not allow.
  static Pass limited_to(const DetectorModel& detector, const GraphsOnGeometry& graphs, Pass pass) {
    pass.inactive_layers |= detector.dead_layers();
    const LayerMask allowed = graphs.seeding_layers & ~pass.inactive_layers;
    pass.seeding_layers = pass.seeding_layers == all_layers ? precise_layers(detector, allowed, pass.seeding_resolution)
                                                            : pass.seeding_layers & allowed;
    pass.road_holes = std::min(pass.road_holes, graphs.topology.max_skipped);
    const int seeding_barrels = std::popcount(pass.seeding_layers & mask_of_range(0, detector.constants().barrels));
    if (pass.road_holes_below > 0 && seeding_barrels >= pass.road_holes_below) pass.road_holes = 0;
    return pass;
  }

  /// Returns, for each link, whether the pass makes pairs on it.
  [[nodiscard]] std::vector<bool> choose_pairs() const {
    std::vector<bool> is_used;
    for (const LinkPlan& link : links_) is_used.push_back(link.holes <= config_.road_holes);
    return is_used;
  }

  /// The choice of cell types: the pass uses those of the detector whose two links are both taken by ideal tracks, with
  /// at most `road_holes` holes in all. It is recorded in `cell_holes_`, and in each link's `next` bounds. Returns, for
  /// each link, whether it belongs to one of them.
  std::vector<bool> choose_cell_types(const GraphsOnGeometry& graphs) {
    std::vector<bool> is_used(links_.size());
    for (LinkPlan& link : links_) {
      link.next = {.x_over_x0 = 0,
                   .angle_variance = tiny,
                   .upstream_x_over_x0 = 0,
                   .r_min = std::max(link.inner.r_min, seeding::shortest_lever)};
    }
    for (std::size_t id = 0; id < graphs.cells.size(); ++id) {
      const CellType& cell = graphs.cells[id];
      const int holes = links_[cell.inner].holes + links_[cell.outer].holes;
      if (holes > config_.road_holes) continue;  // so too if no ideal track takes a link: see LinkPlan::unreached
      cell_holes_[id] = static_cast<std::uint8_t>(holes);
      is_used[cell.inner] = is_used[cell.outer] = true;
      widen_bounds(links_[cell.outer], links_[cell.inner]);
    }
    return is_used;
  }

  /// The search for doublets passes over the layers that cannot have a hit of its depth.
  void note_depths(const GraphsOnGeometry& graphs, const std::vector<bool>& is_used) {
    for (LayerPlan& layer : layers_) layer.depths = layer.starts.set != 0 ? 1 : 0;
    for (int depth = 1; depth < config_.road_layers; ++depth) {
      for (std::size_t id = 0; id < graphs.links.size(); ++id) {
        if (!is_used[id]) continue;
        const Link& link = graphs.links[id];
        layers_[graphs.layer_of_node[link.inner]].depths |= layers_[graphs.layer_of_node[link.outer]].depths << 1;
      }
    }
  }

  /// Makes an outer link's bounds hold for the cells that it forms with an inner one.
  static void widen_bounds(LinkPlan& outer, const LinkPlan& inner) {
    const auto angle_variance = [](const LinkPlan& link) {
      return (link.outer_variance + link.inner.hit_variance) / square(std::max(link.length, seeding::shortest_lever));
    };
    // A circle through the beam line turns the more, the nearer to that its innermost hit is.
    const float lever2 = inner.inner.is_disk() ? 1 : square(std::max(outer.inner.r_min / inner.inner.r_min, 1.F));
    NextLinkBounds<float>& next = outer.next;
    next.x_over_x0 =
        std::max(next.x_over_x0, outer.inner.effective_x_over_x0 + outer.jumped_x_over_x0 + inner.jumped_x_over_x0);
    next.angle_variance = std::max(next.angle_variance, 2 * (angle_variance(outer) + lever2 * angle_variance(inner)));
    next.upstream_x_over_x0 = std::max(next.upstream_x_over_x0, inner.inner.upstream_x_over_x0);
    next.r_min = std::max(std::min(next.r_min, inner.inner.r_min), seeding::shortest_lever);
  }

  SeedingConfig config_{};
  std::vector<LayerPlan> layers_;
  std::vector<LinkPlan> links_;
  std::vector<std::uint8_t> cell_holes_;
  int longest_road_ = 0, max_holes_ = 0;
  bool is_idle_ = true;
  LayerMask bypassed_layers_ = 0;
  std::vector<DirectionPlan> directions_;
};

}  // namespace trellis::detail::inline TRELLIS_TARGET

#pragma once

#include <algorithm>
#include <bit>
#include <geometry/topology.hpp>
#include <span>
#include <tracking/detail/executor.hpp>
#include <tracking/propagation/survey.hpp>
#include <vector>

/// Which of a detector's links a pass uses, and where on their layers, worked out from ideal tracks.
namespace trellis::detail {

/// Cuts a layer into 32 bands along z, or along r.
struct Banding {
  float low = 0, per_mm = 0;

  Banding() = default;
  KOKKOS_FUNCTION explicit Banding(const Surface& layer) : low{layer.low}, per_mm{32 / (layer.high - layer.low)} {}

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION int of(float coordinate) const {
    return min(max(truncated((coordinate - low) * per_mm), 0), 31);
  }
};

/// Parts of a layer, as bits.
struct Bands {
  std::uint32_t set = 0;

  [[nodiscard]] KOKKOS_FUNCTION bool has(int band) const { return ((set >> band) & 1U) != 0; }
  /// With its neighbours, since real tracks scatter about the ideal ones.
  void add(int band) { set |= static_cast<std::uint32_t>(std::uint64_t{7} << band >> 1U); }
};

/// The worst case over the links that continue a link inward.
template <class Real>
struct Onward {
  Real thickness;       ///< that turns a cell
  Real angle_variance;  ///< that resolution adds to its kink
  Real upstream;        ///< of its last layer
  Real nearest;         ///< the smallest radius there
};

/// The numbers of an ActiveLink that are read in lanes.
template <class Real>
struct LinkShape {
  Shell<Real> inner;
  Real low, high;       ///< the part of the inner layer that it reaches
  Real between;         ///< thickness that it jumps, weighted by its lever arm
  Real outer_variance;  ///< of a hit on its outer layer
  Real holes;
  Onward<Real> onward;
};

struct ActiveLink : LinkShape<float> {
  ActiveLink() : LinkShape{{}, huge, -huge, 0, 0, max_layers, {}} {}

  int inner_layer = 0;
  Bands outer_bands;
  float length = huge;     ///< mm; the shortest of its doublets
  float share_per_mm = 0;  ///< of the inner layer that a window covers, for each mm of beam that it looks at
  int dead_layer = -1;     ///< if set, the link is only for tracks that pass through a dead region of this layer

  [[nodiscard]] KOKKOS_FUNCTION bool jumps() const { return holes > 0 || dead_layer >= 0; }
};

struct LayerPlan {
  Span links{};  ///< those that lead inward from it
  Bands starts;
  Banding banding;
};

/// A Pass as kernels see it.
struct PassCuts {
  Pointing pointing;
  bool in_crowded_frames;
  float largest_inverse_pt, displacement, doublet_sigmas, cell_chi2;
  float min_cell_score, min_road_score, min_score;
  int road_layers, road_holes, roads_per_hit, max_partners, max_holes, min_layers;
  LayerMask inactive_layers, hole_layers, first_layers;
  int sampled_hits = 0;  ///< if not 0, roads start only in a wedge with about this many hits
};

struct Plan {
  PassCuts cuts;
  Array<LayerPlan> layers;
  Array<ActiveLink> links;
  Array<float> min_pt_by_length;
  int longest_road = 0;
  int first_outer_layer = 0;  ///< no link leads inward from an earlier one

  /// The detector has no layers on which this pass could find a track.
  [[nodiscard]] bool is_idle() const { return links.size() == 0; }
};

/// The graphs of a detector type, with its layers numbered as in one geometry.
struct RuntimeGraphs {
  std::vector<Link> links;
  std::span<const CellType> cells;
  LayerMask seeding = 0;
  int max_skipped = 0;

  /// A geometry with fewer layers than the type takes the innermost of each kind.
  template <class Detector>
  static RuntimeGraphs of(const LayerCounts& counts) {
    constexpr Topology topology = Detector::topology;
    std::vector<int> layer_of(topology.layers(), -1);
    RuntimeGraphs graphs{{}, Graphs<Detector>::cells, 0, topology.max_skipped};
    int next = 0;
    for (const auto& [first, count] : {std::pair{0, counts.barrels},
                                       {topology.barrels, counts.forward_disks},
                                       {topology.barrels + topology.disks_per_side, counts.backward_disks}}) {
      for (int slot = first; slot < first + count; ++slot, ++next) {
        layer_of[slot] = next;
        if (has_layer(topology.seeding, slot)) graphs.seeding |= layer_bit(next);
      }
    }
    for (const Link& link : Graphs<Detector>::links)
      graphs.links.push_back({layer_of[link.inner], layer_of[link.outer]});
    return graphs;
  }
};

class Planner {
 public:
  [[gnu::cold]] Planner(const Survey& survey, const RuntimeGraphs& graphs, const Pass& pass)
      : surfaces_{survey.surfaces()}, pass_{pass}, layers_(survey.numbers().layers) {
    pass_.inactive_layers |= survey.dead_layers();
    pass_.seeding_layers &= graphs.seeding & ~pass_.inactive_layers;
    pass_.road_holes = std::min(pass_.road_holes, graphs.max_skipped);
    int barrels = 0;
    for (int layer = 0; layer < survey.numbers().barrels; ++layer)
      barrels += has_layer(pass_.seeding_layers, layer) ? 1 : 0;
    if (pass.road_holes_below > 0 && barrels >= pass.road_holes_below) pass_.road_holes = 0;
    reached_.resize(layers_.size() * layers_.size());
    curvature_ = std::abs(survey.numbers().bend) / pass.min_pt;
    for (const float part : {0.F, 0.5F, 1.F}) {
      survey.for_each_ray(part * curvature_, [&](const auto& crossings, float slope) { trace(crossings, slope); });
    }
    select_links(graphs);
  }

  [[nodiscard]] bool is_idle() const { return links_.empty(); }

  template <class Space>
  Plan upload(Executor<Space>& executor) const {
    const Pass& p = pass_;
    return {
        {p.pointing, p.in_crowded_frames, 1 / p.min_pt, p.displacement, p.doublet_sigmas, p.cell_chi2, p.min_cell_score,
         p.min_road_score, p.min_score, p.road_layers, p.road_holes, p.roads_per_hit, p.max_partners, p.max_holes,
         p.min_layers, p.inactive_layers, p.hole_layers, p.first_layers},
        executor.upload(layers_),
        executor.upload(links_),
        executor.upload(p.min_pt_by_length),
        longest_road_,
        static_cast<int>(std::ranges::find_if(layers_, [](const LayerPlan& layer) { return !layer.links.empty(); }) -
                         layers_.begin())};
  }

 private:
  ActiveLink& reached(int outer, int inner) { return reached_[outer * layers_.size() + inner]; }

  [[gnu::cold]] void trace(const std::vector<RayCrossing>& crossings, float tan_lambda) {
    stops_.clear();
    int active = 0, usable = 0;
    for (int i = 0; i < std::ssize(crossings); ++i) {
      const int layer = crossings[i].surface;
      if (layer >= std::ssize(layers_) || has_layer(pass_.inactive_layers, layer)) continue;
      ++active;
      // A barrel is as deep as ever for a ray that starts beyond the ends of the inner ones.
      if (!surfaces_[layer].is_disk())
        usable = std::max(usable, std::popcount(pass_.seeding_layers & (layer_bit(layer) - 1)));
      if (has_layer(pass_.seeding_layers, layer) && usable++ < pass_.seeding_depth) stops_.push_back({i, active});
    }
    const int last = static_cast<int>(stops_.size()) - 1;
    int innermost_start = last + 1;
    for (int stop = last; stop >= std::max(last - pass_.start_depth, pass_.road_layers - 1); --stop) {
      const RayCrossing& crossing = crossings[stops_[stop].crossing];
      const int layers = stop == last ? active : stops_[stop].layers;
      if (layers < pass_.min_layers || !has_layer(pass_.start_layers, crossing.surface)) continue;
      layers_[crossing.surface].starts.add(Banding{surfaces_[crossing.surface]}.of(crossing.coordinate));
      innermost_start = stop;
    }
    if (innermost_start > last) return;
    const auto layer_at = [&](int stop) { return crossings[stops_[stop].crossing].surface; };
    const auto has_dead = [&](int stop) { return !surfaces_[layer_at(stop)].dead.empty(); };
    int innermost = std::max(0, innermost_start - pass_.road_layers + 1 - pass_.road_holes);
    longest_road_ = std::max(longest_road_, last - innermost + 1);
    const auto part = [&](int inner, int outer) {
      return std::span{crossings}.subspan(stops_[inner].crossing, stops_[outer].crossing - stops_[inner].crossing + 1);
    };
    // A pass that allows no holes in its roads still jumps a dead region.
    bool jumps = false;
    for (int stop = innermost; stop < last; ++stop) jumps = jumps || (pass_.road_holes == 0 && has_dead(stop));
    if (jumps && innermost > 0) --innermost;
    for (int stop = innermost + 1; stop < last && jumps; ++stop) {
      if (has_dead(stop)) join(part(stop - 1, stop + 1), 0, tan_lambda, layer_at(stop));
    }
    for (int outer = last; outer > innermost; --outer) {
      for (int inner = outer - 1; inner >= std::max(innermost, outer - 1 - pass_.road_holes); --inner) {
        join(part(inner, outer), outer - inner - 1, tan_lambda, -1);
        if (!has_layer(pass_.hole_layers, layer_at(inner))) break;
      }
    }
  }

  /// Opens the link between the ends of a part of a ray.
  void join(std::span<const RayCrossing> part, int holes, float tan_lambda, int dead_layer) {
    constexpr float margin = 0.03F;  // of the inner layer's extent, for scattering and the spacing of the rays
    constexpr float lever = 0.5F;    // a scatterer halfway along a doublet turns it by a part of its own angle
    const RayCrossing &inner = part.front(), &outer = part.back();
    const Surface& layer = surfaces_[inner.surface];
    ActiveLink& link = reached(outer.surface, inner.surface);
    link.inner_layer = inner.surface;
    link.inner = layer;
    link.outer_variance = surfaces_[outer.surface].hit_variance;
    const float half_angle = 0.5F * curvature_ * (outer.arc - inner.arc);
    const float per_z0 = (1 - inner.arc / outer.arc) / (layer.is_disk() ? std::max(std::abs(tan_lambda), 1.F) : 1);
    link.share_per_mm = std::max(link.share_per_mm, std::min(half_angle / pi, 1.F) * per_z0 / (layer.high - layer.low));
    link.outer_bands.add(Banding{surfaces_[outer.surface]}.of(outer.coordinate));
    const float slack = margin * (layer.high - layer.low) + pass_.doublet_sigmas * pass_.displacement;
    link.low = std::min(link.low, inner.coordinate - slack);
    link.high = std::max(link.high, inner.coordinate + slack);
    link.length = std::min(link.length, (outer.arc - inner.arc) * std::hypot(1.F, tan_lambda));
    link.dead_layer = link.holes == max_layers || link.dead_layer == dead_layer ? dead_layer : -1;
    link.holes = std::min(link.holes, as_real(holes));
    float between = 0;
    for (const RayCrossing& crossing : part.subspan(1, part.size() - 2))
      between += surfaces_[crossing.surface].thickness;
    link.between = std::max(link.between, lever * between);
  }

  /// Keeps the links of the type that tracks use and that belong to a cell.
  void select_links(const RuntimeGraphs& graphs) {
    const auto holes = [&](int index) {
      const Link link = graphs.links[index];
      return link.inner < 0 || link.outer < 0 ? max_layers : truncated(reached(link.outer, link.inner).holes);
    };
    std::vector<bool> in_cell(graphs.links.size());
    for (const CellType& cell : graphs.cells) {
      if (holes(cell.inner) + holes(cell.outer) <= pass_.road_holes) in_cell[cell.inner] = in_cell[cell.outer] = true;
    }
    for (int outer = 0; outer < std::ssize(layers_); ++outer) {
      LayerPlan& plan = layers_[outer];
      plan.banding = Banding{surfaces_[outer]};
      plan.links.begin = static_cast<int>(links_.size());
      for (std::size_t i = 0; i < graphs.links.size(); ++i) {
        if (in_cell[i] && graphs.links[i].outer == outer) links_.push_back(reached(outer, graphs.links[i].inner));
      }
      plan.links.end = static_cast<int>(links_.size());
    }
    for (ActiveLink& link : links_) link.onward = onward_of(link);
  }

  [[nodiscard]] Onward<float> onward_of(const ActiveLink& link) const {
    constexpr float shortest = 1;  // mm; layers that touch would make a direction's error unbounded
    const auto angle_variance = [&](const ActiveLink& one) {
      return (one.outer_variance + one.inner.hit_variance) / square(std::max(one.length, shortest));
    };
    Onward<float> worst{0, tiny, 0, std::max(link.inner.r_min, shortest)};
    const Span next = layers_[link.inner_layer].links;
    for (const ActiveLink& inner : std::span{links_}.subspan(next.begin, next.size())) {
      if (link.holes + inner.holes > as_real(pass_.road_holes)) continue;
      worst = {std::max(worst.thickness, link.inner.thickness + link.between + inner.between),
               std::max(worst.angle_variance, 2 * (angle_variance(link) + angle_variance(inner))),
               std::max(worst.upstream, inner.inner.upstream),
               std::max(std::min(worst.nearest, inner.inner.r_min), shortest)};
    }
    return worst;
  }

  struct Stop {
    int crossing;
    int layers;  ///< active layers up to here
  };

  std::vector<Surface> surfaces_;
  Pass pass_;
  std::vector<LayerPlan> layers_;
  std::vector<ActiveLink> links_, reached_;
  std::vector<Stop> stops_;
  float curvature_ = 0;  // of the softest track
  int longest_road_ = 0;
};

}  // namespace trellis::detail

#pragma once

#include <tracking/detector/navigator.hpp>
#include <tracking/edm/tracks.hpp>
#include <tracking/finding/branch_state.hpp>
#include <tracking/finding/branching.hpp>
#include <tracking/finding/hit_search.hpp>
#include <tracking/finding/vertex_constraint.hpp>
#include <tracking/kokkos_ext/back_end.hpp>

/// The follower's physics, for as many branches as there are lanes: navigation, prediction and the search for hits.
namespace trellis::detail::inline TRELLIS_TARGET {

/// Consecutive branches, one in each lane. Spare lanes repeat the last.
template <class Real, int Layers>
struct BranchPack {
  Branch<Layers>* branches[width<Real>];
  SeedSearch<Layers>* searches[width<Real>];
  int next_known[width<Real>];  ///< hits, or -1
  int first, size;

  KOKKOS_FORCEINLINE_FUNCTION BranchPack(Branch<Layers>* all, SeedSearch<Layers>* all_searches, int begin, int end)
      : first{begin}, size{min(width<Real>, end - begin)} {
    for (int i = 0; i < width<Real>; ++i) {
      branches[i] = &all[min(begin + i, end - 1)];
      searches[i] = &all_searches[branches[i]->search];
      next_known[i] = searches[i]->next_known(*branches[i]);
    }
  }
};

/// The SurfaceResult of each lane.
template <class Real>
struct SurfaceResults {
  unsigned arrived = 0, on_layer = 0, live = 0;  ///< a bit for each lane
  BranchExtensions hits[width<Real>];

  KOKKOS_FORCEINLINE_FUNCTION explicit SurfaceResults(int most_hits) {
    for (BranchExtensions& own : hits) own.restart(most_hits);
  }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION SurfaceResult of_lane(int i, float q_over_pt) const {
    return {.arrived = has_lane(arrived, i),
            .on_layer = has_lane(on_layer, i),
            .live = has_lane(live, i),
            .q_over_pt = q_over_pt,
            .hits = hits[i]};
  }
};

template <class Detector, class Space>
struct BranchStepper {
  using Real = RealOn<Space>;
  static constexpr int layers = track_layers<Detector>;
  static constexpr bool has_disks = Detector::topology.layers() > Detector::topology.barrels;

  const FindingInput<Space>& input;
  const CkfOptions& options;
  const BranchPack<Real, layers>& pack;

  /// Takes the branches and their states to their next surface, and looks for hits there.
  KOKKOS_FORCEINLINE_FUNCTION void step(BranchState<Real>& state, SurfaceResults<Real>& results) const {
    const DetectorView<Space>& detector = input.detector;
    const Crossing<Real> crossing = next_crossing(state.state.helix);
    const Mask<Real> arrives = crossing.surface >= 0;
    results.arrived = bits(arrives);
    if (results.arrived == 0) return;
    const Index<Real> surfaces = max(crossing.surface, Index<Real>{0});
    const SurfaceParameters<Real> surface = gather<SurfaceParameters>(detector.surfaces, surfaces);
    BranchState<Real> moved = state;
    moved.move_to(detector, surface, crossing.step, as_real(options.direction));
    state = select(arrives, moved, state);
    for_each_lane<Real>(results.arrived & first_lanes<Real>(pack.size), [&](int i) {
      const int index = lane(surfaces, i);
      pack.branches[i]->reach(index, detector.layers);
      if (index < detector.layers && !has_layer(input.config.inactive_layers, index)) results.on_layer |= 1U << i;
    });
    if (results.on_layer != 0)
      find_hits({input, surfaces, surface, predict(state, surface)}, state.variance_scale(), results);
  }

 private:
  /// None for a branch that ends, or that reaches a known hit first.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Crossing<Real> next_crossing(const Helix<Real>& helix) const {
    const auto known = load<Index<Real>>(pack.next_known);
    const Mask<Real> may_grow = generate<Real>([&](int i) {
      return pack.branches[i]->steps < input.config.follower.max_steps &&
             pack.branches[i]->size < pack.searches[i]->most_hits;
    });
    LayerMask visited[width<Real>];
    for (int i = 0; i < width<Real>; ++i) visited[i] = pack.branches[i]->visited;
    Crossing<Real> crossing = Navigator<Real, has_disks, Space>{input.detector, helix, options.direction, visited}.next(
        generate<Real>([&](int i) { return pack.branches[i]->surface; }), either(may_grow, known >= 0));
    if (!any(known >= 0)) return crossing;
    const Index<Real> hits = max(known, Index<Real>{0});
    const Point<Real> to = input.hits.position(hits);
    const Mask<Real> is_nearer =
        abs(helix.step_to_point(crossing.step.curvature, to.x, to.y).arc) < abs(crossing.step.arc);
    const Mask<Real> is_next = both(known >= 0, either(is_nearer, gather(input.hits.layers, hits) == crossing.surface));
    crossing.surface = select(is_next, Index<Real>{-1}, crossing.surface);
    return crossing;
  }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION PredictedState<Real> predict(const BranchState<Real>& branch,
                                                                         const SurfaceParameters<Real>& layer) const {
    PredictedState<Real> predicted = PredictedState<Real>::of(branch.state);
    if (!options.vertex_constraint) return predicted;
    apply_vertex_constraint(
        input, generate<Real>([&](int i) { return pack.searches[i]->vertices.begin; }),
        generate<Real>([&](int i) { return pack.searches[i]->vertices.end; }),
        [&](int i, const TimedVertex& vertex) { return vertex.time.overlaps(pack.branches[i]->time); }, branch.state,
        branch.upstream_angle_variance(input.detector.model, layer), predicted);
    return predicted;
  }

  /// Offers each branch that is on a layer the hits there, in the ROFs of its time.
  KOKKOS_FORCEINLINE_FUNCTION void find_hits(const HitSearch<Real, Space>& search, Real variance_scale,
                                             SurfaceResults<Real>& results) const {
    int first_rof[width<Real>]{}, end_rof[width<Real>]{};
    for_each_lane<Real>(results.on_layer, [&](int i) {
      const Branch<layers>& branch = *pack.branches[i];
      if (pack.next_known[i] >= 0 &&
          !Branching<layers>{input.config, options}.may_fill_holes(*pack.searches[i], branch))
        return;
      const IndexRange rofs = input.hits.rof_table.rofs_during(branch.surface, branch.time);
      first_rof[i] = rofs.begin;
      end_rof[i] = rofs.end;
    });
    results.live = search.live_lanes();
    search.for_each_hit(load<Index<Real>>(first_rof), load<Index<Real>>(end_rof), input.config.follower.max_chi2,
                        variance_scale, [&](int i, int hit, float score) {
                          results.hits[i].offer({.score = pack.branches[i]->score + score,
                                                 .hit = hit,
                                                 .parent = static_cast<std::int16_t>(pack.first + i),
                                                 .kind = BranchExtension::new_hit});
                        });
  }
};

}  // namespace trellis::detail::inline TRELLIS_TARGET

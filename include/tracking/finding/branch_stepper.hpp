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

template <class Detector, class Space>
struct BranchStepper {
  using Real = RealOn<Space>;
  static constexpr bool has_disks = Detector::topology.layers() > Detector::topology.barrels;

  const FindingInput<Space>& input;
  const CkfOptions& options;

  /// Takes the branches in some lanes to their next surface, and adds their windows there to a WindowQueue. `first` is
  /// the number of the first lane's branch.
  template <class Queue>
  KOKKOS_FORCEINLINE_FUNCTION SurfaceResult<Real> step(Branch<Real>& branch, BranchState<Real>& state, Mask<Real> used,
                                                       int first, Queue& windows) const {
    const DetectorView<Space>& detector = input.detector;
    if (options.aims_across_gaps && detector.beyond_gap != 0) aim_across_gap(branch, state, used);
    const Crossing<Real> crossing = next_crossing(branch, state.state.helix, used);
    const Mask<Real> arrives = crossing.surface >= 0;
    if (!any(arrives)) return {arrives, arrives, arrives, {}};
    const auto surface = look_up<SurfaceParameters>(detector.surfaces, crossing.surface, bits(arrives));
    BranchState<Real> moved = state;
    moved.move_to(detector, surface, crossing.step, as_real(options.direction));
    state = select(arrives, moved, state);
    branch.reach(arrives, crossing.surface, detector.layers);
    const Mask<Real> on_layer = all_of(arrives, crossing.surface < detector.layers,
                                       !LayerSet<Real>::of(input.config.inactive_layers).has(crossing.surface));
    if (!any(on_layer)) return {arrives, on_layer, on_layer, {}};

    const HitSearch<Real, Space> search{input, crossing.surface, surface, predict(branch, state, surface, on_layer)};
    const Mask<Real> searches = both(on_layer, Branching<Real>{input.config, options}.may_take_hits(branch));
    if (any(searches)) {
      const IndexRanges<Real> rofs = input.hits.rof_table.rofs_during(crossing.surface, branch.time, bits(searches));
      search.open_windows(rofs.begin, select(searches, rofs.end, rofs.begin), first, branch.score,
                          state.variance_scale(), windows);
    }
    const Expectation<Real> expected = search.expectation();
    return {arrives, on_layer, both(on_layer, search.is_inside(expected)), expected};
  }

  /// Takes from `found.live` the lanes that may have met a dead region or a gap. With a hit so good that no branch
  /// without it would survive, that does not matter.
  KOKKOS_FORCEINLINE_FUNCTION void excuse_blind_spots(const Branch<Real>& branch, const Helix<Real>& helix,
                                                      Real best_child, SurfaceResult<Real>& found) const {
    if (!seldom(input.detector.has_blind_spots())) return;
    const Mask<Real> matters = either(branch.known_left > 0, best_child < branch.score + finding::branch_score_gap);
    const unsigned live = bits(found.live);
    if ((live & bits(matters)) == 0) return;
    const auto& [position, across, height] = found.expected;
    const Helix<Real> track{position.x, position.y, position.z, helix.cos_phi, helix.sin_phi, helix.tan_lambda, 0.F};
    const Index<Real> layer = select(found.live, branch.surface, Index<Real>{0});
    found.live =
        mask_of_lanes<Real>(live & ~input.detector.blind_lanes(layer, track, across, height, live & bits(matters)));
  }

 private:
  /// Hits that lie close together leave a helix that may pass far from the track across a wide gap, where no window
  /// could make up for it. The beam line then has to help. Method: docs/finding.md#wide-gaps.
  KOKKOS_FORCEINLINE_FUNCTION void aim_across_gap(const Branch<Real>& branch, BranchState<Real>& state,
                                                  Mask<Real> used) const {
    const DetectorView<Space>& detector = input.detector;
    const bool outward = options.direction > 0;
    Mask<Real> aims =
        all_of(used, branch.known_left == 0, branch.surface >= 0, branch.surface < detector.layers,
               LayerSet<Real>::of(outward ? detector.before_gap : detector.beyond_gap).has(branch.surface));
    if (!seldom(any(aims))) return;
    const float spread = max(finding::gap_displacements * input.config.displacement,
                             outward ? 0.F : finding::gap_miss * detector.inner_radius);
    const Helix<Real>& helix = state.state.helix;
    const Real miss = helix.left(helix.x, helix.y) +
                      0.5F * detector.model.curvature_per_qopt * helix.q_over_pt * (square(helix.x) + square(helix.y));
    const Mask<Real> is_unsure = state.state.cov_rphi(2, 2) > square(finding::gap_pt_error * state.inverse_pt);
    if (!any(aims = both(aims, outward ? is_unsure : abs(miss) > Real{spread}))) return;
    BranchState<Real> aimed = state;
    aimed.constrain_to_beam(detector, look_up<SurfaceParameters>(detector.surfaces, branch.surface, bits(aims)),
                            spread);
    state = select(aims, aimed, state);
  }

  /// None for a branch that ends, or that reaches a known hit first.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Crossing<Real> next_crossing(const Branch<Real>& branch,
                                                                         const Helix<Real>& helix,
                                                                         Mask<Real> used) const {
    const Mask<Real> has_known = branch.known_left > 0;
    const Mask<Real> may_grow = both(branch.steps < input.config.follower.max_steps, branch.size < branch.most_hits);
    Crossing<Real> crossing =
        Navigator<Real, has_disks, Space>{input.detector, helix, options.direction, branch.visited}.next(
            branch.surface, both(used, either(may_grow, has_known)));
    if (!any(has_known)) return crossing;
    const Point<Real> to = input.hits.position(branch.next_known);
    const Mask<Real> is_nearer =
        abs(helix.step_to_point(crossing.step.curvature, to.x, to.y).arc) < abs(crossing.step.arc);
    const Mask<Real> is_next = both(has_known, either(is_nearer, branch.known_layer == crossing.surface));
    crossing.surface = select(is_next, Index<Real>{-1}, crossing.surface);
    return crossing;
  }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION PredictedState<Real> predict(const Branch<Real>& branch,
                                                                         const BranchState<Real>& state,
                                                                         const SurfaceParameters<Real>& layer,
                                                                         Mask<Real> on_layer) const {
    PredictedState<Real> predicted = PredictedState<Real>::of(state.state);
    if (!options.vertex_constraint) return predicted;
    apply_vertex_constraint(input, branch.vertices.begin, select(on_layer, branch.vertices.end, branch.vertices.begin),
                            branch.time, state.state, state.upstream_angle_variance(input.detector.model, layer),
                            predicted);
    return predicted;
  }
};

}  // namespace trellis::detail::inline TRELLIS_TARGET

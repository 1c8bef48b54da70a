#pragma once

#include <tracking/finding/branch_stepper.hpp>

namespace trellis::detail::inline TRELLIS_TARGET {

/// The life of the branches in some lanes: how they start, what becomes of them at a surface, and how they end. Both
/// forms of the combinatorial Kalman filter are made of these steps.
template <class Detector, class Space>
struct BranchGrower {
  static constexpr int layers = track_layers<Detector>;
  using Search = SeedSearch<layers>;
  using Real = RealOn<Space>;

  const FindingInput<Space>& input;
  CkfOptions options{};
  Search* searches = nullptr;

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION BranchStepper<Detector, Space> stepper() const { return {input, options}; }

  /// Takes roots to their first known hit, and on to those that follow it directly.
  KOKKOS_FORCEINLINE_FUNCTION BranchState<Real> start(Branch<Real>& branch) const {
    find_next_known(branch, branch.known_left > 0);
    const Measurement<Real> hit = input.hits.measurement(branch.next_known);
    pass_known_hit(branch, branch.known_left > 0);
    const auto layer = look_up<SurfaceParameters>(input.detector.surfaces, branch.surface);
    const EachIndex search{branch.search};
    const Real curvature = generate<Real>([&](int i) { return searches[search.values[i]].curvature; });
    const Measurement<Real> next = input.hits.measurement(branch.next_known);
    BranchState<Real> state =
        BranchState<Real>::at(input.detector, layer, hit, next, as_real(options.direction), curvature);
    // Two hits measure no curvature.
    if (const Mask<Real> is_pair = branch.known_left == 1; options.direction > 0 && any(is_pair)) {
      BranchState<Real> constrained = state;
      constrained.constrain_to_beam(input.detector, layer, input.config.displacement);
      state = select(is_pair, constrained, state);
    }
    // A short cut, without navigation, to each known hit on the very next cylinder.
    for (Mask<Real> adjacent; any(adjacent = has_adjacent_hit(branch));) {
      const Index<Real> hits = select(adjacent, branch.next_known, Index<Real>{-1});
      pass_known_hit(branch, adjacent);
      BranchState<Real> passed;
      filter(state, hits, branch.surface, passed);
      state = select(adjacent, passed, state);
    }
    return state;
  }

  /// How branches can go on beside their new hits, once they have been `offered` so many.
  KOKKOS_FORCEINLINE_FUNCTION Extension<Real> other_way(Branch<Real>& branch, const BranchState<Real>& state,
                                                        SurfaceResult<Real>& found, const Extension<Real>& best_hit,
                                                        Index<Real> offered) const {
    stepper().excuse_blind_spots(branch, state.state.helix, best_hit.score, found);
    branch.single_hit_layers.add(offered == 1, branch.surface);
    return Branching<Real>{input.config, options}.other_extension(branch, found, best_hit);
  }

  /// Keeps the best branch of each search that may end here. `lists` has the hits of each lane.
  KOKKOS_FORCEINLINE_FUNCTION void note_endings(const Branch<Real>& branch, const BranchState<Real>& state,
                                                const SurfaceResult<Real>& found, Mask<Real> used,
                                                const HitList<layers>* lists) const {
    const Real score = Branching<Real>{input.config, options}.ending_score(branch, found);
    const unsigned cut_short = bits(either(found.arrived, branch.consecutive_holes > 0));
    for_each_lane<Real>(bits(both(used, score > Real{-huge})), [&](int i) {
      Ending<layers>& best = searches[lane(branch.search, i)].best;
      if (lane(score, i) <= best.score) return;
      best.score = lane(score, i);
      best.q_over_pt = lane(state.state.helix.q_over_pt, i);
      best.time = {lane(branch.time.begin, i), lane(branch.time.end, i)};
      best.single_hit_layers = branch.single_hit_layers.of_lane(i);
      best.size = lane(branch.size, i);
      best.holes = lane(branch.holes, i);
      best.is_cut_short = has_lane(cut_short, i);
      best.hits.assign(lists[i], best.size);
    });
  }

  /// Turns a copy of a parent into its child, and gives that its `state`.
  KOKKOS_FORCEINLINE_FUNCTION void extend(Branch<Real>& branch, const BranchState<Real>& of_parent,
                                          const Extension<Real>& extension, BranchState<Real>& state) const {
    Branching<Real>::extend(input.hits, branch, extension);
    find_next_known(branch, extension.is(Extension<Real>::known_hit));
    filter(of_parent, extension.hit, branch.surface, state);
  }

 private:
  /// Brings `next_known` up to date in some lanes.
  KOKKOS_FORCEINLINE_FUNCTION void find_next_known(Branch<Real>& branch, Mask<Real> changed) const {
    if (!any(changed = both(changed, branch.known_left > 0))) return;
    const EachIndex search{branch.search}, left{max(branch.known_left, Index<Real>{1})};
    branch.next_known = generate<Real>([&](int i) {
      const Search& own = searches[search.values[i]];
      return own.known[own.root.known_left - left.values[i]];
    });
    branch.known_layer = gather(input.hits.layers, branch.next_known);
  }

  KOKKOS_FORCEINLINE_FUNCTION void pass_known_hit(Branch<Real>& branch, Mask<Real> where) const {
    branch.size = branch.size + one_if<Real>(where);
    branch.pass_known(where);
    find_next_known(branch, where);
  }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Mask<Real> has_adjacent_hit(const Branch<Real>& branch) const {
    const Mask<Real> has_known = branch.known_left > 0;
    if (!any(has_known)) return has_known;
    const auto beside = look_up<IndexRanges>(branch.surface, bits(has_known), [&](int index) {
      return IndexRanges<float>{input.detector.surfaces(index).inside, input.detector.surfaces(index).outside};
    });
    return both(has_known, branch.known_layer == (options.direction > 0 ? beside.end : beside.begin));
  }

  /// The Kalman update by a hit, in the lanes that have one, and then the material of a surface.
  TRELLIS_LARGE_STEP void filter(const BranchState<Real>& before, Index<Real> hits, Index<Real> surfaces,
                                 BranchState<Real>& result) const {
    BranchState<Real> state = before;
    if (const Mask<Real> has_hit = hits >= 0; any(has_hit)) {
      const Helix<Real>& helix = before.state.helix;
      Measurement<Real> hit = input.hits.measurement(max(hits, Index<Real>{0}));
      hit.position = select(has_hit, hit.position, Point<Real>{helix.x, helix.y, helix.z});
      state.filter(input.detector, hit, as_real(options.direction));
      state = select(has_hit, state, before);
    }
    state.apply_material(input.detector.model, look_up<SurfaceParameters>(input.detector.surfaces, surfaces),
                         as_real(options.direction));
    result = state;
  }
};

}  // namespace trellis::detail::inline TRELLIS_TARGET

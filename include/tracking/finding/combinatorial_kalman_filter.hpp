#pragma once

#include <tracking/finding/branch_stepper.hpp>

namespace trellis::detail::inline TRELLIS_TARGET {

/// The seeds that one call of a kernel follows: on a CPU enough to keep the lanes full as branches end and split.
template <class Space>
using SeedChunks = Chunks<RealOn<Space>, 4>;

/// The combinatorial Kalman filter, in one direction. It takes the branches of several seeds one surface at a time, and
/// keeps the best few children of each seed. This class only keeps the branches in their lanes: the physics is in
/// BranchStepper and BranchState, and the decisions are in Branching.
template <class Detector, class Space>
class CombinatorialKalmanFilter {
 public:
  static constexpr int layers = track_layers<Detector>;
  using Search = SeedSearch<layers>;

  KOKKOS_FUNCTION explicit CombinatorialKalmanFilter(const FindingInput<Space>& input) : input_{input} {}

  /// Starts each search at its first known hit.
  TRELLIS_LARGE_STEP void run_from_hits(const CkfOptions& options, Search* searches, int count) {
    plant_roots(options, searches, count);
    for (int first = 0; first < count; first += width<Real>) {
      const auto search = [&](int i) -> const Search& { return searches[min(first + i, count - 1)]; };
      const Index<Real> hit = generate<Real>([&](int i) { return search(i).known[0]; });
      const auto layer = gather<SurfaceParameters>(input_.detector.surfaces, gather(input_.hits.layers, hit));
      BranchState<Real>& state = states_[first / width<Real>] =
          BranchState<Real>::at(input_.detector, layer, input_.hits.measurement(hit),
                                input_.hits.measurement(generate<Real>([&](int i) { return search(i).known[1]; })),
                                as_real(options.direction), generate<Real>([&](int i) { return search(i).curvature; }));
      // Two hits measure no curvature.
      const Mask<Real> is_pair = generate<Real>([&](int i) { return search(i).known_size == 2; });
      if (options.direction > 0 && any(is_pair)) {
        BranchState<Real> constrained = state;
        constrained.constrain_to_beam(input_.detector, layer, input_.config.displacement);
        state = select(is_pair, constrained, state);
      }
      for (int i = first; i < min(first + width<Real>, count); ++i) {
        branches_[i].add(input_.hits, searches[i].known[0]);
        branches_[i].known_passed = 1;
      }
    }
    while (pass_adjacent_hits()) {
    }
    grow_branches();
  }

  /// Starts each search at a given state.
  KOKKOS_FUNCTION void run_from_states(const CkfOptions& options, Search* searches, const BranchState<float>* states,
                                       int count) {
    plant_roots(options, searches, count);
    for (int first = 0; first < count; first += width<Real>)
      states_[first / width<Real>] = gather<BranchState>(states, consecutive<Real>(first, count));
    grow_branches();
  }

 private:
  using Real = RealOn<Space>;
  static constexpr int capacity = SeedChunks<Space>::size * max_hypotheses;

  KOKKOS_FORCEINLINE_FUNCTION void plant_roots(const CkfOptions& options, Search* searches, int count) {
    options_ = options;
    searches_ = searches;
    branches_ = pools_[0];
    branch_count_ = count;
    for (int i = 0; i < count; ++i) {
      branches_[i] = searches[i].branch;
      branches_[i].search = i;
      searches[i].branch.score = -huge;
    }
  }

  /// A short cut, without navigation, to each known hit on the very next cylinder. Returns whether there was one.
  KOKKOS_FORCEINLINE_FUNCTION bool pass_adjacent_hits() {
    bool passed = false;
    for (int i = 0; i < branch_count_; ++i) {
      Branch<layers>& branch = branches_[i];
      const Surface& last = input_.detector.surfaces(branch.surface);
      const int hit = searches_[i].next_known(branch);
      const bool adjacent =
          hit >= 0 && input_.hits.layers(hit) == (options_.direction > 0 ? last.outside : last.inside);
      new_hits_[i] = adjacent ? hit : -1;
      if (!adjacent) continue;
      branch.add(input_.hits, hit);
      ++branch.known_passed;
      passed = true;
    }
    for (int first = 0; first < branch_count_ && passed; first += width<Real>) {
      const Index<Real> hits = gather(new_hits_, consecutive<Real>(first, branch_count_));
      BranchState<Real>& state = states_[first / width<Real>];
      if (any(hits >= 0)) state = select(hits >= 0, filtered(state, first), state);
    }
    return passed;
  }

  /// Replaces the branches by their children, surface after surface, until all have ended.
  TRELLIS_LARGE_STEP void grow_branches() {
    while (branch_count_ > 0) {
      children_ = branches_ == pools_[0] ? pools_[1] : pools_[0];
      child_count_ = 0;
      BranchExtensions best{input_.config.follower.hypotheses};
      for (int first = 0; first < branch_count_; first += width<Real>) advance(first, best);
      branches_ = children_;
      branch_count_ = child_count_;
      for (int first = 0; first < branch_count_; first += width<Real>) {
        const Index<Real> parents = gather(parents_, consecutive<Real>(first, branch_count_));
        states_[first / width<Real>] = filtered(gather<BranchState>(arrived_, parents), first);
      }
    }
  }

  /// Takes the branches from `first` on to their next surface, and offers their children. `best` collects those of one
  /// search, whose branches are consecutive.
  TRELLIS_LARGE_STEP void advance(int first, BranchExtensions& best) {
    const BranchPack<Real, layers> pack{branches_, searches_, first, branch_count_};
    BranchState<Real> state = states_[first / width<Real>];
    SurfaceResults<Real> results{input_.config.follower.branches_per_layer};
    BranchStepper<Detector, Space>{input_, options_, pack}.step(state, results);
    unpack(state, arrived_ + first);
    for (int i = 0; i < pack.size; ++i) {
      const int index = first + i;
      Branch<layers>& branch = branches_[index];
      if (results.hits[i].offered == 1) branch.single_hit_layers |= layer_bit(branch.surface);
      Branching<layers>{input_.config, options_}.offer_extensions(
          *pack.searches[i], branch, index, results.of_lane(i, arrived_[index].state.helix.q_over_pt), best);
      if (index + 1 == branch_count_ || branches_[index + 1].search != branch.search)
        spawn_branches(*pack.searches[i], best);
    }
  }

  /// Makes children of the best extensions of a search, and empties their list.
  KOKKOS_FORCEINLINE_FUNCTION void spawn_branches(const Search& search, BranchExtensions& best) {
    for (int i = 0; i < best.size && best.items[i].score > best.items[0].score - finding::branch_score_gap;
         ++i, ++child_count_) {
      const BranchExtension& extension = best.items[i];
      children_[child_count_] = branches_[extension.parent];
      Branching<layers>::extend(input_.hits, search, children_[child_count_], extension);
      parents_[child_count_] = extension.parent;
      new_hits_[child_count_] = extension.hit;
    }
    best.size = 0;
  }

  /// The states of the branches from `first` on, after the Kalman update by their new hit, if they have one, and after
  /// the material of their surface.
  [[nodiscard]] TRELLIS_LARGE_STEP BranchState<Real> filtered(const BranchState<Real>& before, int first) {
    const Index<Real> branches = consecutive<Real>(first, branch_count_), hits = gather(new_hits_, branches);
    BranchState<Real> state = before;
    if (const Mask<Real> has_hit = hits >= 0; any(has_hit)) {
      const Helix<Real>& helix = before.state.helix;
      Measurement<Real> hit = input_.hits.measurement(max(hits, Index<Real>{0}));
      hit.position = select(has_hit, hit.position, Point<Real>{helix.x, helix.y, helix.z});
      state.filter(input_.detector, hit, as_real(options_.direction));
      state = select(has_hit, state, before);
    }
    const Index<Real> surfaces = generate<Real>([&](int i) { return branches_[lane(branches, i)].surface; });
    state.apply_material(input_.detector.model, gather<SurfaceParameters>(input_.detector.surfaces, surfaces),
                         as_real(options_.direction));
    return state;
  }

  const FindingInput<Space>& input_;
  CkfOptions options_;
  Search* searches_;
  Branch<layers>*branches_, *children_;  ///< one of the two pools each
  int branch_count_, child_count_;
  Branch<layers> pools_[2][capacity];
  BranchState<Real> states_[capacity / width<Real>];  ///< of the branches
  BranchState<float> arrived_[capacity];              ///< the same at their next surface
  int parents_[capacity], new_hits_[capacity];        ///< of the children
};

}  // namespace trellis::detail::inline TRELLIS_TARGET

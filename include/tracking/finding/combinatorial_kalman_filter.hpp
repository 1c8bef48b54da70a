#pragma once

#include <tracking/finding/branch_stepper.hpp>

namespace trellis::detail::inline TRELLIS_TARGET {

/// The seeds that one call of a kernel follows: on a CPU enough to keep the lanes full as branches end and split.
template <class Space>
using SeedChunks = Chunks<RealOn<Space>, 6>;

template <class Real>
struct Child {
  Index<Real> parent;
  Extension<Real> extension;
};

/// The combinatorial Kalman filter, in one direction. It takes the branches of several seeds one surface at a time, and
/// keeps the best few children of each seed. This class only keeps the branches in their lanes: the physics is in
/// BranchStepper and BranchState, and the decisions are in Branching.
template <class Detector, class Space>
class CombinatorialKalmanFilter {
 public:
  static constexpr int layers = track_layers<Detector>;
  using Search = SeedSearch<layers>;
  using Real = RealOn<Space>;
  static constexpr int capacity = SeedChunks<Space>::size * max_hypotheses;

  struct HitList {
    int hits[layers + 1];  // one more may be written that does not count
  };

  /// One generation of branches. Spare lanes repeat the last.
  struct Pool {
    Branch<Real> branches[capacity / width<Real>];
    BranchState<Real> states[capacity / width<Real>];
    HitList lists[capacity];
    int size;
  };

  /// It lies apart from the filter for the reason that a QueueStorage does.
  struct Storage {
    Pool pools[2];
    ExtensionTable<capacity> extensions;
  };

  KOKKOS_FORCEINLINE_FUNCTION CombinatorialKalmanFilter(const FindingInput<Space>& input, Storage& storage)
      : input_{input}, pools_{storage.pools}, extensions_{input.config.follower, storage.extensions} {}

  /// Starts each search at its first known hit.
  TRELLIS_LARGE_STEP void run_from_hits(const CkfOptions& options, Search* searches, int count) {
    plant_roots(options, searches, count);
    for (int first = 0; first < count; first += width<Real>) {
      Branch<Real> branch = pool_->branches[first / width<Real>];
      const Measurement<Real> hit = input_.hits.measurement(branch.next_known);
      pass_known_hit(branch, branch.known_left > 0);
      const auto layer = look_up<SurfaceParameters>(input_.detector.surfaces, branch.surface);
      const Real curvature = generate<Real>([&](int i) { return searches[min(first + i, count - 1)].curvature; });
      const Measurement<Real> next = input_.hits.measurement(branch.next_known);
      BranchState<Real> state =
          BranchState<Real>::at(input_.detector, layer, hit, next, as_real(options.direction), curvature);
      // Two hits measure no curvature.
      if (const Mask<Real> is_pair = branch.known_left == 1; options.direction > 0 && any(is_pair)) {
        BranchState<Real> constrained = state;
        constrained.constrain_to_beam(input_.detector, layer, input_.config.displacement);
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
      pool_->branches[first / width<Real>] = branch;
      pool_->states[first / width<Real>] = state;
    }
    grow_branches();
  }

  /// Starts each search at a given state.
  KOKKOS_FUNCTION void run_from_states(const CkfOptions& options, Search* searches, const BranchState<float>* states,
                                       int count) {
    plant_roots(options, searches, count);
    for (int first = 0; first < count; first += width<Real>)
      pool_->states[first / width<Real>] = gather<BranchState>(states, consecutive<Real>(first, count));
    grow_branches();
  }

 private:
  /// A CPU is quicker to copy a whole list than to count. A GPU waits once for each few hits.
  KOKKOS_FORCEINLINE_FUNCTION static void copy_hits(const int* from, int count, int* to) {
    if constexpr (has_lanes<Real>) {
      memcpy(to, from, layers * sizeof(int));
    } else {
      constexpr int few = 4;
      for (int first = 0; first < count; first += few) {
        int hits[few];
        unrolled<few>([&](int i) { hits[i] = first + i < count ? from[first + i] : 0; });
        unrolled<few>([&](int i) {
          if (first + i < count) to[first + i] = hits[i];
        });
      }
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION void plant_roots(const CkfOptions& options, Search* searches, int count) {
    options_ = options;
    searches_ = searches;
    pool_ = pools_;
    pool_->size = count;
    for (int first = 0; first < count; first += width<Real>) {
      Branch<float> roots[width<Real>];
      for (int i = first; i < min(first + width<Real>, count); ++i) {
        roots[i - first] = searches[i].root;
        searches[i].best.score = -huge;
        copy_hits(searches[i].known, searches[i].root.known_left, pool_->lists[i].hits);
      }
      Branch<Real>& branch = pool_->branches[first / width<Real>] =
          gather<Branch>(roots, consecutive<Real>(0, count - first));
      branch.search = consecutive<Real>(first, count);
      find_next_known(branch, branch.known_left > 0);
    }
  }

  /// Brings `next_known` up to date in some lanes.
  KOKKOS_FORCEINLINE_FUNCTION void find_next_known(Branch<Real>& branch, Mask<Real> changed) const {
    if (!any(changed = both(changed, branch.known_left > 0))) return;
    const EachIndex search{branch.search}, left{max(branch.known_left, Index<Real>{1})};
    branch.next_known = generate<Real>([&](int i) {
      const Search& own = searches_[search.values[i]];
      return own.known[own.root.known_left - left.values[i]];
    });
    branch.known_layer = gather(input_.hits.layers, branch.next_known);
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
      return IndexRanges<float>{input_.detector.surfaces(index).inside, input_.detector.surfaces(index).outside};
    });
    return both(has_known, branch.known_layer == (options_.direction > 0 ? beside.end : beside.begin));
  }

  /// Replaces the branches by their children, surface after surface, until all have ended.
  TRELLIS_LARGE_STEP void grow_branches() {
    const auto weigh = [&](const HitQuery<Real>& query, Index<Real> hits, unsigned lanes) {
      query.weigh(input_, hits, lanes,
                  [&](int branch, int hit, float score) { extensions_.offer_hit(branch, hit, score); });
    };
    WindowStorage<HitQuery, Real, Windows::narrow> storage;
    WindowQueue windows{storage, input_.grid, input_.hits.measurement_prefetch(), weigh};
    constexpr int group = queued_vectors<Real> * width<Real>;
    for (; pool_->size > 0; spawn_branches()) {
      for (int first = 0; first < pool_->size; first += group) {
        const int vectors =
            has_lanes<Real> ? min((pool_->size - first - 1) / width<Real> + 1, queued_vectors<Real>) : 1;
        SurfaceResult<Real> found[queued_vectors<Real>];
        for (int i = 0; i < vectors; ++i) found[i] = advance(first + i * width<Real>, windows);
        windows.flush();
        for (int i = 0; i < vectors; ++i) note_ways_on(first + i * width<Real>, found[i]);
      }
    }
  }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Mask<Real> used_from(int first) const {
    return lane_numbers<Real>() < pool_->size - first;
  }

  /// Takes the branches from `first` on to their next surface.
  template <class Queue>
  TRELLIS_LARGE_STEP SurfaceResult<Real> advance(int first, Queue& windows) {
    Branch<Real>& branch = pool_->branches[first / width<Real>];
    extensions_.clear(first, branch.search);
    return BranchStepper<Detector, Space>{input_, options_}.step(branch, pool_->states[first / width<Real>],
                                                                 used_from(first), first, windows);
  }

  /// Notes how they can go on or end there, once they have been offered its hits.
  KOKKOS_FORCEINLINE_FUNCTION void note_ways_on(int first, SurfaceResult<Real>& found) {
    Branch<Real>& branch = pool_->branches[first / width<Real>];
    const BranchState<Real>& state = pool_->states[first / width<Real>];
    BranchStepper<Detector, Space>{input_, options_}.excuse_blind_spots(branch, state.state.helix,
                                                                        extensions_.best_hit(first).score, found);
    branch.single_hit_layers.add(extensions_.offered(first) == 1, branch.surface);
    const Branching<Real> branching{input_.config, options_};
    extensions_.set_other(first, branching.other_extension(branch, found, extensions_.best_hit(first)),
                          branch.known_left > 0);

    const Real score = branching.ending_score(branch, found);
    const unsigned cut_short = bits(either(found.arrived, branch.consecutive_holes > 0));
    for_each_lane<Real>(bits(both(used_from(first), score > Real{-huge})), [&](int i) {
      Ending<layers>& best = searches_[lane(branch.search, i)].best;
      if (lane(score, i) <= best.score) return;
      best.score = lane(score, i);
      best.q_over_pt = lane(state.state.helix.q_over_pt, i);
      best.time = {lane(branch.time.begin, i), lane(branch.time.end, i)};
      best.single_hit_layers = branch.single_hit_layers.of_lane(i);
      best.size = lane(branch.size, i);
      best.holes = lane(branch.holes, i);
      best.is_cut_short = has_lane(cut_short, i);
      copy_hits(pool_->lists[first + i].hits, best.size, best.hits);
    });
  }

  /// Makes the next generation of the best extensions.
  TRELLIS_LARGE_STEP void spawn_branches() {
    const Pool& old = *pool_;
    pool_ = pool_ == pools_ ? pools_ + 1 : pools_;
    Child<float> children[capacity];
    int count = 0;
    extensions_.for_each_best(old.size, [&](int parent, const Extension<float>& extension) {
      const int size = lane(old.branches[parent / width<Real>].size, parent % width<Real>);
      copy_hits(old.lists[parent].hits, size, pool_->lists[count].hits);
      pool_->lists[count].hits[size] = extension.hit;
      children[count++] = {parent, extension};
    });
    pool_->size = count;
    for (int first = 0; first < count; first += width<Real>) {
      const Child<Real> child = gather<Child>(children, consecutive<Real>(first, count));
      Branch<Real>& branch = pool_->branches[first / width<Real>] = gather_lanes(old.branches, child.parent);
      Branching<Real>::extend(input_.hits, branch, child.extension);
      find_next_known(branch, child.extension.is(Extension<Real>::known_hit));
      filter(gather_lanes(old.states, child.parent), child.extension.hit, branch.surface,
             pool_->states[first / width<Real>]);
    }
  }

  /// The Kalman update by a hit, in the lanes that have one, and then the material of a surface.
  TRELLIS_LARGE_STEP void filter(const BranchState<Real>& before, Index<Real> hits, Index<Real> surfaces,
                                 BranchState<Real>& result) const {
    BranchState<Real> state = before;
    if (const Mask<Real> has_hit = hits >= 0; any(has_hit)) {
      const Helix<Real>& helix = before.state.helix;
      Measurement<Real> hit = input_.hits.measurement(max(hits, Index<Real>{0}));
      hit.position = select(has_hit, hit.position, Point<Real>{helix.x, helix.y, helix.z});
      state.filter(input_.detector, hit, as_real(options_.direction));
      state = select(has_hit, state, before);
    }
    state.apply_material(input_.detector.model, look_up<SurfaceParameters>(input_.detector.surfaces, surfaces),
                         as_real(options_.direction));
    result = state;
  }

  const FindingInput<Space>& input_;
  Pool* pools_;
  CkfOptions options_;
  Search* searches_;
  Pool* pool_;  ///< the one of the two that is alive
  Extensions<Real, capacity> extensions_;
};

}  // namespace trellis::detail::inline TRELLIS_TARGET

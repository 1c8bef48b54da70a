#pragma once

#include <tracking/finding/branch_grower.hpp>
#include <tracking/finding/extensions.hpp>

namespace trellis::detail::inline TRELLIS_TARGET {

/// The combinatorial Kalman filter of a CPU. It takes the branches of up to `Seeds` seeds through one surface at a
/// time, side by side in its lanes.
template <class Detector, class Space, int Seeds>
class CkfInLanes {
 public:
  static constexpr int layers = track_layers<Detector>;
  using Search = SeedSearch<layers>;
  using Real = RealOn<Space>;
  static constexpr int capacity = Seeds * max_hypotheses;

  /// One generation of branches. Spare lanes repeat the last.
  struct Pool {
    Branch<Real> branches[capacity / width<Real>];
    BranchState<Real> states[capacity / width<Real>];
    HitList<layers> lists[capacity];
    int size;
  };

  /// It lies apart from the filter for the reason that a QueueStorage does.
  struct Storage {
    Pool pools[2];
    ExtensionTable<capacity> extensions;
  };

  CkfInLanes(const FindingInput<Space>& input, Storage& storage)
      : grower_{input}, pools_{storage.pools}, extensions_{input.config.follower, storage.extensions} {}

  /// Starts each search at its first known hit.
  TRELLIS_LARGE_STEP void run_from_hits(const CkfOptions& options, Search* searches, int count) {
    plant_roots(options, searches, count);
    for (int first = 0; first < count; first += width<Real>) {
      Branch<Real> branch = pool_->branches[first / width<Real>];
      pool_->states[first / width<Real>] = grower_.start(branch);
      pool_->branches[first / width<Real>] = branch;
    }
    grow_branches();
  }

  /// Starts each search, which has no known hits, at a given state.
  void run_from_states(const CkfOptions& options, Search* searches, const BranchState<float>* states, int count) {
    plant_roots(options, searches, count);
    for (int first = 0; first < count; first += width<Real>)
      pool_->states[first / width<Real>] = gather<BranchState>(states, consecutive<Real>(first, count));
    grow_branches();
  }

 private:
  KOKKOS_FORCEINLINE_FUNCTION void plant_roots(const CkfOptions& options, Search* searches, int count) {
    grower_.options = options;
    grower_.searches = searches;
    pool_ = pools_;
    pool_->size = count;
    for (int first = 0; first < count; first += width<Real>) {
      Branch<float> roots[width<Real>];
      for (int i = first; i < min(first + width<Real>, count); ++i) {
        roots[i - first] = searches[i].root;
        searches[i].best.score = -huge;
        pool_->lists[i] = searches[i].known;
      }
      Branch<Real>& branch = pool_->branches[first / width<Real>] =
          gather<Branch>(roots, consecutive<Real>(0, count - first));
      branch.search = consecutive<Real>(first, count);
    }
  }

  /// Replaces the branches by their children, surface after surface, until all have ended.
  TRELLIS_LARGE_STEP void grow_branches() {
    const FindingInput<Space>& input = grower_.input;
    const auto weigh = [&](const HitQuery<Real>& query, Index<Real> hits, unsigned lanes) {
      query.weigh(input, hits, lanes,
                  [&](int branch, int hit, float score) { extensions_.offer_hit(branch, hit, score); });
    };
    WindowStorage<HitQuery, Real, Windows::narrow> storage;
    WindowQueue windows{storage, input.grid, input.hits.measurement_prefetch(), weigh};
    constexpr int group = queued_vectors<Real> * width<Real>;
    for (; pool_->size > 0; spawn_branches()) {
      for (int first = 0; first < pool_->size; first += group) {
        const int vectors = min((pool_->size - first - 1) / width<Real> + 1, queued_vectors<Real>);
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
    return grower_.stepper().step(branch, pool_->states[first / width<Real>], used_from(first), first, windows);
  }

  /// Notes how they can go on or end there, once they have been offered its hits.
  KOKKOS_FORCEINLINE_FUNCTION void note_ways_on(int first, SurfaceResult<Real>& found) {
    Branch<Real>& branch = pool_->branches[first / width<Real>];
    const BranchState<Real>& state = pool_->states[first / width<Real>];
    extensions_.set_other(
        first, grower_.other_way(branch, state, found, extensions_.best_hit(first), extensions_.offered(first)),
        branch.known_left > 0);
    grower_.note_endings(branch, state, found, used_from(first), pool_->lists + first);
  }

  /// Makes the next generation of the best extensions.
  TRELLIS_LARGE_STEP void spawn_branches() {
    const Pool& old = *pool_;
    pool_ = pool_ == pools_ ? pools_ + 1 : pools_;
    Child<float> children[capacity];
    int count = 0;
    extensions_.for_each_best(old.size, [&](int parent, const Extension<float>& extension) {
      pool_->lists[count] = old.lists[parent];
      pool_->lists[count][lane(old.branches[parent / width<Real>].size, parent % width<Real>)] = extension.hit;
      children[count++] = {parent, extension};
    });
    pool_->size = count;
    for (int first = 0; first < count; first += width<Real>) {
      const Child<Real> child = gather<Child>(children, consecutive<Real>(first, count));
      Branch<Real>& branch = pool_->branches[first / width<Real>] = gather_lanes(old.branches, child.parent);
      grower_.extend(branch, gather_lanes(old.states, child.parent), child.extension,
                     pool_->states[first / width<Real>]);
    }
  }

  BranchGrower<Detector, Space> grower_;
  Pool* pools_;
  Pool* pool_;  ///< the one of the two that is alive
  Extensions<Real, capacity> extensions_;
};

}  // namespace trellis::detail::inline TRELLIS_TARGET

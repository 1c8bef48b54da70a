#pragma once

#include <tracking/finding/branch_grower.hpp>
#include <tracking/kokkos_ext/top_k.hpp>

namespace trellis::detail::inline TRELLIS_TARGET {

/// The combinatorial Kalman filter of a GPU's thread, for one seed. Each turn of its loop takes one branch through one
/// surface, so the threads of a warp stay in step however their seeds branch. That branch is in registers, and goes to
/// memory only while it has rivals, which is seldom.
template <class Detector, class Space>
class CkfInThread {
 public:
  static constexpr int layers = track_layers<Detector>;
  using Search = SeedSearch<layers>;

  struct alignas(16) Parent {
    Branch<float> branch;
    BranchState<float> state;
    HitList<layers> hits;
  };

  using BestChildren = TopK<Child<float>, max_hypotheses>;

  /// It lies apart from the filter for the reason that a QueueStorage does.
  struct Storage {
    HitList<layers> hits;               ///< of the branch at work
    BestChildren new_hits;              ///< the same
    Parent parents[2][max_hypotheses];  ///< this generation and the last, by turns
    BestChildren children[2];           ///< theirs
  };

  KOKKOS_FORCEINLINE_FUNCTION CkfInThread(const FindingInput<Space>& input, Storage& storage)
      : input_{input}, storage_{storage} {}

  /// Starts a search, if `count` is 1, at its first known hit.
  KOKKOS_FORCEINLINE_FUNCTION void run_from_hits(const CkfOptions& options, Search* search, int count) {
    if (count == 0) return;
    const Grower grower{input_, options, search};
    Branch<float> branch = search->root;
    const BranchState<float> state = grower.start(branch);
    storage_.hits.assign(search->known, search->root.known_left);
    grow_branches(grower, branch, state);
  }

  /// Starts a search, which has no known hits, at a given state.
  KOKKOS_FORCEINLINE_FUNCTION void run_from_states(const CkfOptions& options, Search* search,
                                                   const BranchState<float>* state, int /*count*/) {
    grow_branches({input_, options, search}, search->root, *state);
  }

 private:
  using Grower = BranchGrower<Detector, Space>;

  KOKKOS_FORCEINLINE_FUNCTION void grow_branches(const Grower& grower, Branch<float> branch, BranchState<float> state) {
    grower.searches->best.score = -huge;
    for (int place = 0, size = 1, turn = 0;;) {
      BestChildren& next = storage_.children[turn];
      if (place == 0) next.restart(input_.config.follower.hypotheses);
      advance(grower, branch, state, place, next);
      const int survivors = survivors_among(next);
      const bool has_rivals = size > 1 || survivors > 1;
      if (has_rivals) {
        Parent& parent = storage_.parents[turn][place];
        parent.branch = branch;
        parent.state = state;
        parent.hits.assign(storage_.hits, branch.size);
      }

      if (++place == size) {
        if (survivors == 0) return;
        place = 0;
        size = survivors;
        turn = 1 - turn;
      }

      const Child<float> child = storage_.children[1 - turn].items[place];
      if (has_rivals) {
        const Parent& parent = storage_.parents[1 - turn][child.parent];
        branch = parent.branch;
        state = parent.state;
        storage_.hits.assign(parent.hits, branch.size);
      }
      branch.search = 0;  // for the compiler to know
      storage_.hits[branch.size] = child.extension.hit;
      grower.extend(branch, state, child.extension, state);
    }
  }

  /// Takes the branch at a place of its generation to its next surface, and offers its ways on to the `next`.
  KOKKOS_FORCEINLINE_FUNCTION void advance(const Grower& grower, Branch<float>& branch, BranchState<float>& state,
                                           int place, BestChildren& next) const {
    BestChildren& hits = storage_.new_hits;
    hits.restart(input_.config.follower.branches_per_layer);
    hits.items[0].extension = {.score = -huge, .hit = -1, .kind = Extension<float>::new_hit};
    const auto weigh = [&](const HitQuery<float>& query, int hit, unsigned lanes) {
      query.weigh(input_, hit, lanes, [&](int /*branch*/, int /*hit*/, float score) {
        hits.offer({place, {score, hit, Extension<float>::new_hit}});
      });
    };
    WindowStorage<HitQuery, float, Windows::narrow> storage;
    WindowQueue windows{storage, input_.grid, input_.hits.measurement_prefetch(), weigh};
    SurfaceResult<float> found = grower.stepper().step(branch, state, true, 0, windows);
    const Extension<float> other = grower.other_way(branch, state, found, hits.items[0].extension, hits.offered);
    const int new_hits = branch.known_left > 0 ? 0 : hits.size;
    for (int i = 0; i < new_hits; ++i) next.offer(hits.items[i]);
    if (other.score > -huge) next.offer({place, other});
    grower.note_endings(branch, state, found, true, &storage_.hits);
  }

  KOKKOS_FORCEINLINE_FUNCTION static int survivors_among(const BestChildren& children) {
    int count = children.size;
    while (count > 1 &&
           children.items[count - 1].extension.score <= children.items[0].extension.score - finding::branch_score_gap)
      --count;
    return count;
  }

  const FindingInput<Space>& input_;
  Storage& storage_;
};

}  // namespace trellis::detail::inline TRELLIS_TARGET

#pragma once

#include <tracking/finding/candidate_cuts.hpp>
#include <tracking/finding/combinatorial_kalman_filter.hpp>
#include <tracking/finding/overlap_hits.hpp>
#include <tracking/kalman/track_state.hpp>

namespace trellis::detail::inline TRELLIS_TARGET {

/// A caller's seed, during some time bins of a batch.
struct TimedSeed {
  TrackState state;
  IndexRange time;
  int index;  ///< among the caller's seeds
};

/// Makes a candidate of each selected seed of the caller's, with no use of vertices.
template <class Detector, class Space>
struct SeedFollower {
  static constexpr int layers = track_layers<Detector>;
  static constexpr int most = SeedChunks<Space>::size;

  FindingInput<Space> input;
  View<const TimedSeed, Space> seeds;
  View<const int, Space> selected{};            ///< the seed of each candidate
  View<Candidate<layers>, Space> candidates{};  ///< the output
  SeedChunks<Space> chunks{};                   ///< of the candidates

  KOKKOS_FUNCTION void operator()(int chunk) const {
    const IndexRange range = chunks[chunk];
    BranchState<float> states[most];
    Progress roots[most];
    for (int i = 0; i < range.size(); ++i) {
      const TimedSeed& seed = seeds(selected(range.begin + i));
      states[i] = state_of(seed.state);
      roots[i] = {.time = seed.time, .score = 0, .holes = 0, .visited = 0};
      candidates(range.begin + i).size = 0;
      candidates(range.begin + i).starts_late = candidates(range.begin + i).ends_early = false;
      candidates(range.begin + i).q_over_pt = seed.state.q_over_pt;
    }
    const FollowerSettings& settings = input.config.follower;
    for (int direction = settings.inward ? -1 : 1; direction <= (settings.outward ? 1 : -1); direction += 2)
      follow(range, direction, states, roots);
    for (int i = 0; i < range.size(); ++i) {
      candidates(range.begin + i).score = roots[i].score;
      complete_or_reject(input, candidates(range.begin + i), seeds(selected(range.begin + i)).index, 0,
                         roots[i].holes > 0, CutPolicy{});
    }
    const LayerMask single_hit_layers[most]{};
    add_overlap_hits<RealOn<Space>, most>(input, &candidates(range.begin), single_hit_layers, range.size());
  }

 private:
  /// What the search in one direction hands on to the other.
  struct Progress {
    IndexRange time;
    float score;
    int holes;
    LayerMask visited;
  };

  [[nodiscard]] KOKKOS_FUNCTION BranchState<float> state_of(const TrackState& seed) const {
    const TrackModel& model = input.detector.model;
    const KalmanState<float> full = kalman_state_of(seed, input.detector.beam);
    BranchState<float> branch{.state = {.helix = full.helix},
                              .inverse_pt = model.inverse_pt(model.curvature_per_qopt * seed.q_over_pt)};
    branch.state.set_covariance(full.covariance);
    return branch;
  }

  /// Adds the hits in one direction to the candidates, and their score to the roots.
  KOKKOS_FUNCTION void follow(IndexRange range, int direction, const BranchState<float>* states,
                              Progress* roots) const {
    SeedSearch<layers> searches[most];
    const int most_hits = min(layers, input.config.follower.max_length);
    for (int i = 0; i < range.size(); ++i)
      searches[i].start(roots[i].time, roots[i].score, most_hits - candidates(range.begin + i).size, roots[i].holes,
                        roots[i].visited);
    const CkfOptions options{.direction = direction,
                             .vertex_constraint = false,
                             .stop_cost = direction > 0 ? finding::end_cost : finding::birth_cost};
    typename CombinatorialKalmanFilter<Detector, Space>::Storage storage;
    CombinatorialKalmanFilter<Detector, Space>{input, storage}.run_from_states(options, searches, states, range.size());
    for (int i = 0; i < range.size(); ++i) {
      const Ending<layers>& branch = searches[i].best;
      if (!(branch.score > -huge) || branch.size == 0) continue;
      Candidate<layers>& candidate = candidates(range.begin + i);
      for (int hit = 0; hit < branch.size; ++hit)
        candidate.hits[candidate.size++] = branch.hits[direction > 0 ? hit : branch.size - 1 - hit];
      roots[i] = {branch.time, branch.score, branch.holes, input.hits.layers_of(branch.hits.data(), branch.size)};
      (direction > 0 ? candidate.ends_early : candidate.starts_late) = branch.is_cut_short;
    }
  }
};

}  // namespace trellis::detail::inline TRELLIS_TARGET

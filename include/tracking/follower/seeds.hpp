#pragma once

#include <span>
#include <tracking/conditions.hpp>
#include <tracking/follower/follow.hpp>
#include <tracking/propagation/track_state.hpp>

namespace trellis::detail {

[[gnu::cold]] inline void validate(std::span<const Seed> seeds) {
  for (std::size_t i = 0; i < seeds.size(); ++i) {
    const TrackState& state = seeds[i].state;
    bool sound = finite(state.x, state.y, state.z, state.phi, state.tan_lambda, state.q_over_pt);
    for (const float element : state.covariance) sound = sound && finite(element);
    for (int row = 0; row < 5; ++row) sound = sound && state.covariance[triangle_index(row, row)] > 0;
    if (!sound)
      throw std::invalid_argument("seed " + std::to_string(i) + " is not finite, or lacks a positive variance");
  }
}

/// A caller's seed, during some instants of a batch.
struct TimedSeed {
  TrackState state;
  Span time;
  int index;
};

/// Makes a candidate of a caller's seed, with no use of vertices.
template <class Real, int Layers, bool Disks>
struct SeedFollower {
  Scene scene;
  FollowerSettings settings;
  float hole_cost;
  int pass;
  Array<TimedSeed> seeds;
  Array<int> chosen;  ///< the seeds to follow; all if empty
  Array<Candidate<Layers>> candidates;

  KOKKOS_FUNCTION void operator()(int index) const {
    const TimedSeed& seed = seeds(chosen.data() == nullptr ? index : chosen(index));
    const KalmanState<float> state = kalman_state_of(seed.state, scene.layout.beam);
    Branch<Layers> root;
    root.state.helix = state.helix;
    root.state.take(state.covariance);
    root.trail.inverse_pt = scene.layout.inverse_pt(scene.layout.bend * seed.state.q_over_pt);
    root.trail.time = seed.time;
    Candidate<Layers>& candidate = candidates(index);
    candidate.size = 0;
    candidate.q_over_pt = seed.state.q_over_pt;
    candidate.pass = 0;
    candidate.seed = seed.index;
    for (int direction = settings.inward ? -1 : 1; direction <= (settings.outward ? 1 : -1); direction += 2) {
      const int room = min(Layers, settings.max_length) - candidate.size;
      const Walk<Real, Layers, Disks> walk{
          scene, settings, direction, {}, false, hole_cost, direction > 0 ? end_cost : birth_cost, room};
      const Trail<Layers> trail = walk.explore(root);
      for (int i = 0; i < trail.size; ++i) {
        const int site = trail.sites[direction > 0 ? i : trail.size - 1 - i];
        candidate.sites[candidate.size++] = site;
        root.visited |= layer_bit(scene.sites(site).layer);
      }
      if (trail.size == 0) continue;
      root.trail.score = trail.score;
      root.trail.holes = trail.holes;
      root.trail.time = trail.time;
    }
    candidate.score = root.trail.score;
    complete<Real>(scene, settings, 0, candidate);
  }
};

}  // namespace trellis::detail

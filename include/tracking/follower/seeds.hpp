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

/// Makes candidates of a caller's seeds, with no use of vertices.
template <class Real, int Layers, bool Disks>
struct SeedFollower : Following<Layers> {
  using Walker = Walk<Real, Layers, Disks>;
  using Following<Layers>::scene, Following<Layers>::settings, Following<Layers>::candidates;

  Array<TimedSeed> seeds;

  [[nodiscard]] KOKKOS_FUNCTION Chunks<Real> chunks() const { return {size_of(candidates), quests_per_lane}; }

  KOKKOS_FUNCTION void operator()(int chunk) const {
    const Span span = chunks()[chunk];
    Scout<float> states[Walker::most_quests];
    Trail<Layers> roots[Walker::most_quests];
    for (int i = 0; i < span.size(); ++i) {
      const TimedSeed& seed = seeds(this->seed_of(span.begin + i));
      const KalmanState<float> state = kalman_state_of(seed.state, scene.layout.beam);
      states[i] = {{state.helix, {}, {}}, scene.layout.inverse_pt(scene.layout.bend * seed.state.q_over_pt), 0, 0};
      states[i].state.take(state.covariance);
      roots[i] = Trail<Layers>::during(seed.time, 0);
      candidates(span.begin + i).size = 0;
      candidates(span.begin + i).q_over_pt = seed.state.q_over_pt;
    }
    for (int direction = settings.inward ? -1 : 1; direction <= (settings.outward ? 1 : -1); direction += 2)
      follow(span, direction, states, roots);
    for (int i = 0; i < span.size(); ++i) {
      candidates(span.begin + i).score = roots[i].score;
      this->complete(candidates(span.begin + i), seeds(this->seed_of(span.begin + i)).index, 0, Judge{});
    }
    const LayerMask lone[Walker::most_quests]{};
    this->template add_overlaps<Real>(span, lone);
  }

  /// Adds the hits in one direction to the candidates, and their worth to the roots.
  KOKKOS_FUNCTION void follow(Span span, int direction, const Scout<float>* states, Trail<Layers>* roots) const {
    Quest<Layers> quests[Walker::most_quests];
    for (int i = 0; i < span.size(); ++i)
      quests[i] = {roots[i], 0, {}, 0, 0, {}, this->longest() - candidates(span.begin + i).size};
    Walker{scene, settings}.from_states({direction, false, this->hole_cost, direction > 0 ? end_cost : birth_cost},
                                        quests, states, span.size());
    for (int i = 0; i < span.size(); ++i) {
      const Trail<Layers>& trail = quests[i].trail;
      if (trail.size == 0) continue;
      Candidate<Layers>& candidate = candidates(span.begin + i);
      for (int hit = 0; hit < trail.size; ++hit)
        candidate.sites[candidate.size++] = trail.sites[direction > 0 ? hit : trail.size - 1 - hit];
      roots[i] =
          Trail<Layers>::during(trail.time, trail.score, trail.holes, layers_of(scene.sites, trail.sites, trail.size));
    }
  }
};

}  // namespace trellis::detail

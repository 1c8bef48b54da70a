#pragma once

#include <tracking/automaton/roads.hpp>
#include <tracking/follower/overlaps.hpp>
#include <tracking/follower/walk.hpp>

namespace trellis::detail {

/// One run of the follower over some seeds, each of which gives a candidate.
template <int Layers>
struct Following {
  Scene scene;
  FollowerSettings settings;
  float hole_cost;
  int pass;
  Array<int> chosen{};  ///< the seeds to follow; all if empty
  Array<Candidate<Layers>> candidates{};

  [[nodiscard]] KOKKOS_FUNCTION int seed_of(int candidate) const {
    return chosen.data() == nullptr ? candidate : chosen(candidate);
  }
  [[nodiscard]] KOKKOS_FUNCTION int longest() const { return min(Layers, settings.max_length); }

  /// Whether the pass accepts a candidate with one hit a layer.
  template <class Judge>
  [[nodiscard]] KOKKOS_FUNCTION bool accepts(const Candidate<Layers>& candidate, const Judge& judge) const {
    const PassCuts& cuts = scene.plan.cuts;
    const Array<float>& min_pt = scene.plan.min_pt_by_length;
    const int extra = candidate.size - cuts.min_layers;
    return judge.at_least(Cause::layers, candidate.size, cuts.min_layers) &&
           judge.at_least(Cause::score, candidate.score, cuts.min_score) &&
           judge.holds(Cause::first_layer, has_layer(cuts.first_layers, scene.sites.layers(candidate.sites[0]))) &&
           (extra >= size_of(min_pt) ||
            judge.at_least(Cause::pt, 1 / nonzero(abs(candidate.q_over_pt)), min_pt(extra)));
  }

  /// Empties a candidate that the pass does not accept; gives any other its layers.
  template <class Judge>
  KOKKOS_FUNCTION void complete(Candidate<Layers>& candidate, int seed, LayerMask seed_layers,
                                const Judge& judge) const {
    if (!accepts(candidate, judge)) return void(candidate.size = 0);
    candidate.seed = seed;
    candidate.pass = static_cast<std::int16_t>(pass);
    candidate.layers = layers_of(scene.sites, candidate.sites, candidate.size);
    candidate.added_layers = candidate.layers & ~seed_layers;
    candidate.shares_hits = candidate.lost = false;
  }

  template <class Real>
  KOKKOS_FUNCTION void add_overlaps(Span span, const LayerMask* lone) const {
    if (settings.overlaps)
      add_twins<Real, Chunks<Real>::size_for(quests_per_lane)>(scene, &candidates(span.begin), lone, span.size());
  }
};

/// Makes candidates of roads: inward from each, then outward.
template <class Real, int Layers, bool Disks>
struct RoadFollower : Following<Layers> {
  using Walker = Walk<Real, Layers, Disks>;
  using Following<Layers>::scene, Following<Layers>::settings, Following<Layers>::hole_cost,
      Following<Layers>::candidates;

  Array<Road> roads;

  [[nodiscard]] KOKKOS_FUNCTION Chunks<Real> chunks() const { return {size_of(candidates), quests_per_lane}; }

  KOKKOS_FUNCTION void operator()(int chunk) const { follow(chunks()[chunk], Judge{}); }

  template <class Judge>
  KOKKOS_FORCEINLINE_FUNCTION void follow(Span span, const Judge& judge) const {
    Walker walk{scene, settings};
    Quest<Layers> quests[Walker::most_quests];
    int owners[Walker::most_quests];  // the candidates of the quests
    LayerMask lone[Walker::most_quests]{};
    int count = 0;
    for (int index = span.begin; index < span.end; ++index) {
      candidates(index).size = 0;
      owners[count] = index;
      if (plan_inward(road_of(index), quests[count])) ++count;
    }
    const WalkRules inward{-1, true, hole_cost, scene.plan.cuts.displacement > 0 ? birth_cost : huge};
    for (const WalkRules& rules : {inward, WalkRules{+1, false, hole_cost, end_cost}}) {
      walk.from_hits(rules, quests, count);
      const int walked = std::exchange(count, 0);
      for (int i = 0; i < walked; ++i) {
        Candidate<Layers>& candidate = candidates(owners[i]);
        lone[owners[i] - span.begin] |= quests[i].trail.lone;
        if (rules.direction > 0) {
          extend(candidate, quests[i]);
        } else if (adopt(candidate, quests[i], judge) &&
                   plan_outward(candidate, road_of(owners[i]), quests[i], quests[count])) {
          owners[count++] = owners[i];
        }
      }
    }
    for (int index = span.begin; index < span.end; ++index) {
      Candidate<Layers>& candidate = candidates(index);
      if (candidate.size == 0) continue;
      if (scene.plan.cuts.displacement > 0 && !judge.holds(Cause::looper, !may_be_looper(candidate))) {
        candidate.size = 0;
        continue;
      }
      this->complete(candidate, -1, layers_of(scene.sites, road_of(index).sites, road_of(index).size), judge);
    }
    this->template add_overlaps<Real>(span, lone);
  }

 private:
  [[nodiscard]] KOKKOS_FUNCTION const Road& road_of(int candidate) const { return roads(this->seed_of(candidate)); }

  [[nodiscard]] KOKKOS_FUNCTION bool has_layers_beyond(int site) const {
    return Disks || scene.sites.layers(site) + 1 < scene.layout.barrels;
  }

  /// False if the road has lost a hit, or if its hits share no time.
  KOKKOS_FORCEINLINE_FUNCTION bool plan_inward(const Road& road, Quest<Layers>& quest) const {
    Span time = scene.time_of(road.sites[0]);
    for (int i = 0; i < road.size; ++i) {
      if (!scene.sites.is_free(road.sites[i])) return false;
      time = time & scene.time_of(road.sites[i]);
      quest.known[i] = road.sites[i];
    }
    const auto at = [&](int i) { return scene.sites.position(road.sites[i]); };
    quest.trail = Trail<Layers>::during(time, road.score);
    quest.known_size = road.size;
    quest.curvature = scene.layout.bend == 0 ? 0
                      : scene.plan.cuts.displacement > 0
                          ? curvature_through(at(road.size - 1), at(road.size / 2), at(0))
                          : curvature_through({0, 0, 0}, at(road.size - 1), at(0));
    quest.origins = scene.origins_of(road.sites[0]);
    quest.longest = settings.inward ? this->longest() : road.size;
    return !time.empty();
  }

  /// Gives a candidate the hits of the way in, unless the way out cannot save it.
  template <class Judge>
  KOKKOS_FORCEINLINE_FUNCTION bool adopt(Candidate<Layers>& candidate, const Quest<Layers>& inward,
                                         const Judge& judge) const {
    constexpr float few_hits = 10;  // log odds
    const Trail<Layers>& trail = inward.trail;
    const PassCuts& cuts = scene.plan.cuts;
    if (!judge.holds(Cause::dead_end, trail.score > -huge) ||
        !judge.at_most(Cause::holes, int{trail.holes}, cuts.max_holes) ||
        !judge.at_least(Cause::score, trail.score, cuts.min_score - (has_layers_beyond(trail.sites[0]) ? few_hits : 0)))
      return false;
    for (int i = 0; i < trail.size; ++i) candidate.sites[i] = trail.sites[trail.size - 1 - i];
    candidate.size = static_cast<std::uint8_t>(trail.size);
    candidate.score = trail.score;
    candidate.q_over_pt = inward.q_over_pt;
    return true;
  }

  /// False if there is nothing to find. `outward` may be `inward`.
  KOKKOS_FORCEINLINE_FUNCTION bool plan_outward(const Candidate<Layers>& candidate, const Road& road,
                                                const Quest<Layers>& inward, Quest<Layers>& outward) const {
    constexpr int memory = 4;  // hits; scattering makes a track forget earlier ones
    if (!settings.outward || !(has_layers_beyond(road.sites[0]) || road.has_holes)) return false;
    const int first = max(0, candidate.size - max(memory, road.has_holes ? road.size + 2 : road.size));
    outward.curvature = inward.curvature;
    outward.trail = Trail<Layers>::during(inward.trail.time, inward.trail.score, inward.trail.holes,
                                          layers_of(scene.sites, candidate.sites, first));
    outward.known_size = candidate.size - first;
    for (int i = 0; i < outward.known_size; ++i) outward.known[i] = candidate.sites[first + i];
    outward.origins = {};
    outward.longest = this->longest() - first;
    return true;
  }

  KOKKOS_FORCEINLINE_FUNCTION static void extend(Candidate<Layers>& candidate, const Quest<Layers>& outward) {
    if (!(outward.trail.score > -huge)) return;
    candidate.size -= outward.known_size;
    for (int i = 0; i < outward.trail.size; ++i) candidate.sites[candidate.size++] = outward.trail.sites[i];
    candidate.score = outward.trail.score;
  }

  /// A particle that curls up near eta = 0 passes the luminous region again on each turn, as if it came from there.
  [[nodiscard]] KOKKOS_FUNCTION bool may_be_looper(const Candidate<Layers>& candidate) const {
    constexpr float nearest = 0.2F;  // mm: a later turn misses the beam line, having lost energy and scattered
    const Layout& layout = scene.layout;
    const float curvature = layout.bend * candidate.q_over_pt;
    if (layout.barrels == 0 || abs(curvature) * layout.surfaces(layout.barrels - 1).position < 2) return false;
    Helix<float> helix = helix_through(scene.sites.position(candidate.sites[0]),
                                       scene.sites.position(candidate.sites[1]), 1.F, curvature, 0.F);
    helix.move(helix.step_to_point(curvature, 0, 0));
    return abs(helix.left(helix.x, helix.y)) > nearest &&
           pi * abs(helix.tan_lambda) < scene.luminous_reach() * abs(curvature);
  }
};

}  // namespace trellis::detail

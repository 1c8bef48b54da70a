#pragma once

#include <tracking/follower/branching.hpp>
#include <tracking/follower/hit_search.hpp>
#include <tracking/follower/scout.hpp>

namespace trellis::detail {

inline constexpr int quests_per_lane = 4;  // enough to keep the lanes full as trails end and branch

/// The combinatorial Kalman filter, in one direction. It takes the trails of several quests a surface at a time, each
/// trail in a lane.
template <class Real, int Layers, bool Disks>
class Walk {
 public:
  static constexpr int most_quests = Chunks<Real>::size_for(quests_per_lane);

  KOKKOS_FUNCTION Walk(const Scene& scene, const FollowerSettings& settings) : scene_{scene}, settings_{settings} {}

  /// Starts each quest at its first known hit.
  TRELLIS_LARGE_STEP void from_hits(const WalkRules& rules, Quest<Layers>* quests, int count) {
    begin(rules, quests, count);
    for (int first = 0; first < count; first += width<Real>) {
      const auto quest = [&](int i) -> const Quest<Layers>& { return quests[min(first + i, count - 1)]; };
      const Index<Real> site = each<Real>([&](int i) { return quest(i).known[0]; });
      scouts_[first / width<Real>] = Scout<Real>::at(
          scene_.layout, gather<Shell>(scene_.layout.surfaces, gather(scene_.sites.layers, site)),
          scene_.sites.measurement(site), scene_.sites.position(each<Real>([&](int i) { return quest(i).known[1]; })),
          as_real(rules.direction), each<Real>([&](int i) { return quest(i).curvature; }));
      for (int i = first; i < min(first + width<Real>, count); ++i) {
        trails_[i].record(scene_, quests[i].known[0]);
        trails_[i].passed = 1;
      }
    }
    while (pass_adjacent_hits()) {
    }
    explore();
  }

  KOKKOS_FUNCTION void from_states(const WalkRules& rules, Quest<Layers>* quests, const Scout<float>* states,
                                   int count) {
    begin(rules, quests, count);
    for (int first = 0; first < count; first += width<Real>)
      scouts_[first / width<Real>] = gather<Scout>(states, consecutive<Real>(first, count));
    explore();
  }

 private:
  static constexpr int capacity = most_quests * max_hypotheses;

  KOKKOS_FORCEINLINE_FUNCTION void begin(const WalkRules& rules, Quest<Layers>* quests, int count) {
    rules_ = rules;
    quests_ = quests;
    trails_ = pools_[0];
    alive_ = count;
    for (int i = 0; i < count; ++i) {
      trails_[i] = quests[i].trail;
      trails_[i].quest = i;
      quests[i].trail.score = -huge;
    }
  }

  /// A short cut to each known hit with no surface before it. Returns whether there was one.
  KOKKOS_FORCEINLINE_FUNCTION bool pass_adjacent_hits() {
    bool passed = false;
    for (int i = 0; i < alive_; ++i) {
      Trail<Layers>& trail = trails_[i];
      const Surface& last = scene_.layout.surfaces(trail.surface);
      const int site = quests_[i].next_known(trail);
      const bool adjacent =
          site >= 0 && scene_.sites.layers(site) == (rules_.direction > 0 ? last.outside : last.inside);
      sites_[i] = adjacent ? site : -1;
      if (!adjacent) continue;
      trail.record(scene_, site);
      ++trail.passed;
      passed = true;
    }
    for (int first = 0; first < alive_ && passed; first += width<Real>) {
      const Index<Real> sites = gather(Array<int>{sites_, alive_}, consecutive<Real>(first, alive_));
      Scout<Real>& scout = scouts_[first / width<Real>];
      if (any(sites >= 0)) scout = select(sites >= 0, crossed(scout, first), scout);
    }
    return passed;
  }

  TRELLIS_LARGE_STEP void explore() {
    while (alive_ > 0) {
      children_ = trails_ == pools_[0] ? pools_[1] : pools_[0];
      born_ = 0;
      Ways ways{settings_.hypotheses};
      for (int first = 0; first < alive_; first += width<Real>) advance(first, ways);
      trails_ = children_;
      alive_ = born_;
      for (int first = 0; first < alive_; first += width<Real>) {
        const Index<Real> parents = gather(Array<int>{parents_, alive_}, consecutive<Real>(first, alive_));
        scouts_[first / width<Real>] = crossed(gather<Scout>(arrived_, parents), first);
      }
    }
  }

  /// The scouts of some trails, once they have filtered their hit, if any, and crossed their surface.
  [[nodiscard]] TRELLIS_LARGE_STEP Scout<Real> crossed(const Scout<Real>& before, int first) {
    const Index<Real> trails = consecutive<Real>(first, alive_), sites = gather(Array<int>{sites_, alive_}, trails);
    Scout<Real> scout = before;
    if (const Mask<Real> has_hit = sites >= 0; any(has_hit)) {
      const Helix<Real>& helix = before.state.helix;
      Measurement<Real> hit = scene_.sites.measurement(max(sites, Index<Real>{0}));
      hit.position = select(has_hit, hit.position, Point<Real>{helix.x, helix.y, helix.z});
      scout.filter(scene_.layout, hit);
      scout = select(has_hit, scout, before);
    }
    const Index<Real> surfaces = each<Real>([&](int i) { return trails_[lane(trails, i)].surface; });
    scout.cross(scene_.layout, gather<Shell>(scene_.layout.surfaces, surfaces), as_real(rules_.direction));
    return scout;
  }

  /// The trails in some lanes, and their quests.
  struct Party {
    Trail<Layers>* trails[width<Real>];
    Quest<Layers>* quests[width<Real>];
    int known[width<Real>];
    int size;
  };

  /// Takes some trails to their next surface, and weighs their ways on.
  TRELLIS_LARGE_STEP void advance(int first, Ways& ways) {
    Party party;
    party.size = min(width<Real>, alive_ - first);
    for (int i = 0; i < width<Real>; ++i) {
      party.trails[i] = &trails_[min(first + i, alive_ - 1)];
      party.quests[i] = &quests_[party.trails[i]->quest];
      party.known[i] = party.quests[i]->next_known(*party.trails[i]);
    }
    Scout<Real> scout = scouts_[first / width<Real>];
    const Crossing<Real> crossing = next_crossing(party, scout.state.helix);
    const Mask<Real> arrives = crossing.surface >= 0;
    Ways hits[width<Real>];
    for (Ways& own : hits) own.restart(settings_.branches_per_layer);
    unsigned on_layer = 0, live = 0;
    if (any(arrives)) {
      const Index<Real> surfaces = max(crossing.surface, Index<Real>{0});
      const Shell<Real> surface = gather<Shell>(scene_.layout.surfaces, surfaces);
      Scout<Real> moved = scout;
      moved.arrive(scene_.layout, surface, crossing.step);
      scout = select(arrives, moved, scout);
      for_each_lane<Real>(bits(arrives) & first_lanes<Real>(party.size), [&](int i) {
        const int index = lane(surfaces, i);
        party.trails[i]->reach(scene_.layout, index);
        if (index < scene_.layout.layers && !has_layer(scene_.plan.cuts.inactive_layers, index)) on_layer |= 1U << i;
      });
      if (on_layer != 0)
        live = search(party, first, on_layer, {scene_, surfaces, surface, expectation(party, scout, surface)},
                      scout.roughness(), hits);
    }
    unpack(scout, arrived_ + first);
    for (int i = 0; i < party.size; ++i) {
      const int index = first + i;
      const Sighting seen{lane(arrives, i), (on_layer >> i & 1U) != 0, (live >> i & 1U) != 0,
                          arrived_[index].state.helix.q_over_pt, hits[i]};
      if (hits[i].offered == 1) trails_[index].lone |= layer_bit(trails_[index].surface);
      branching().offer(*party.quests[i], trails_[index], index, seen, ways);
      if (index + 1 == alive_ || trails_[index + 1].quest != trails_[index].quest) breed(*party.quests[i], ways);
    }
  }

  /// None for a trail that ends, or that reaches a known hit first.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Crossing<Real> next_crossing(const Party& party,
                                                                         const Helix<Real>& helix) const {
    const auto known = load<Index<Real>>(party.known);
    const Mask<Real> may_grow = each<Real>([&](int i) {
      return party.trails[i]->steps < settings_.max_steps && party.trails[i]->size < party.quests[i]->longest;
    });
    LayerMask visited[width<Real>];
    for (int i = 0; i < width<Real>; ++i) visited[i] = party.trails[i]->visited;
    Crossing<Real> crossing = Navigator<Real, Disks>{scene_.layout, helix, rules_.direction, visited}.next(
        each<Real>([&](int i) { return party.trails[i]->surface; }), either(may_grow, known >= 0));
    if (!any(known >= 0)) return crossing;
    const Index<Real> sites = max(known, Index<Real>{0});
    const Point<Real> to = scene_.sites.position(sites);
    const Mask<Real> is_nearer =
        abs(helix.step_to_point(crossing.step.curvature, to.x, to.y).arc) < abs(crossing.step.arc);
    const Mask<Real> is_next =
        both(known >= 0, either(is_nearer, gather(scene_.sites.layers, sites) == crossing.surface));
    crossing.surface = select(is_next, Index<Real>{-1}, crossing.surface);
    return crossing;
  }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Expectation<Real> expectation(const Party& party, const Scout<Real>& scout,
                                                                          const Shell<Real>& layer) const {
    Expectation<Real> expected = Expectation<Real>::of(scout.state);
    if (!rules_.aims) return expected;
    const Real secant2 = scout.state.helix.secant2();
    const Real power = scattering_power(square(scout.inverse_pt) / secant2, scene_.layout.mass);
    aim_at_origin(
        scene_, each<Real>([&](int i) { return party.quests[i]->origins.begin; }),
        each<Real>([&](int i) { return party.quests[i]->origins.end; }),
        [&](int i, const Origin& origin) { return origin.time.overlaps(party.trails[i]->time); }, scout.state,
        power * layer.upstream * layer.typical_path(secant2), expected);
    return expected;
  }

  /// Offers each of `lanes` the hits on its layer, and returns those of them that are live.
  KOKKOS_FORCEINLINE_FUNCTION unsigned search(const Party& party, int first, unsigned lanes,
                                              const HitSearch<Real>& around, Real roughness, Ways* hits) const {
    int begin[width<Real>]{}, end[width<Real>]{};
    for_each_lane<Real>(lanes, [&](int i) {
      const Trail<Layers>& trail = *party.trails[i];
      if (party.known[i] >= 0 && !branching().fills(*party.quests[i], trail)) return;
      const Span slices = scene_.grid.schedule.slices_during(trail.surface, trail.time);
      begin[i] = slices.begin;
      end[i] = slices.end;
    });
    const unsigned live = around.live_lanes();
    around.for_each_hit(
        load<Index<Real>>(begin), load<Index<Real>>(end), settings_.max_chi2, roughness,
        [&](int i, int site, float score) {
          hits[i].offer({party.trails[i]->score + score, site, static_cast<std::int16_t>(first + i), Way::new_hit});
        });
    return live;
  }

  /// Turns the ways that a quest keeps into trails.
  KOKKOS_FORCEINLINE_FUNCTION void breed(const Quest<Layers>& quest, Ways& ways) {
    constexpr float hopeless = 6;  // log odds behind the leader
    for (int i = 0; i < ways.size && ways.items[i].score > ways.items[0].score - hopeless; ++i, ++born_) {
      const Way& way = ways.items[i];
      children_[born_] = trails_[way.parent];
      branching().take(quest, children_[born_], way);
      parents_[born_] = way.parent;
      sites_[born_] = way.site;
    }
    ways.size = 0;
  }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Branching<Layers> branching() const { return {scene_, settings_, rules_}; }

  const Scene& scene_;
  const FollowerSettings& settings_;
  WalkRules rules_;
  Quest<Layers>* quests_;
  Trail<Layers>*trails_, *children_;
  int alive_, born_;
  Trail<Layers> pools_[2][capacity];
  Scout<Real> scouts_[capacity / width<Real>];  ///< of the trails
  Scout<float> arrived_[capacity];              ///< the same at their next surface
  int parents_[capacity], sites_[capacity];     ///< of the children
};

}  // namespace trellis::detail

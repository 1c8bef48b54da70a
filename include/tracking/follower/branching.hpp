#pragma once

#include <tracking/follower/trail.hpp>

/// The follower's choices: which ways on a trail has at a surface, and which of a quest's are kept.
namespace trellis::detail {

/// What it costs, in log odds, to end at a layer and to start there. Ending is favoured: nothing after a last hit
/// confirms it, and where a particle has decayed or interacted its products are waiting on the next layer.
inline constexpr float end_cost = -1.15F, birth_cost = 1;

inline float hole_cost_of(const FollowerSettings& settings) { return -std::log1p(-settings.hit_efficiency); }

struct WalkRules {
  int direction;    ///< +1 outward, -1 inward
  bool aims;        ///< at the origins, or else the beam line
  float hole_cost;  ///< in log odds
  float stop_cost;  ///< of ending before the last live layer
};

/// One way on.
struct Way {
  enum Kind : std::uint8_t { known_hit, new_hit, filled_hole, hole, gap_in_layer, material };

  float score;
  int site;  ///< or -1
  std::int16_t parent;
  Kind kind;
};

using Ways = Best<Way, max_hypotheses>;

/// What a trail has found at its next surface.
struct Sighting {
  bool arrived, on_layer, live;
  float q_over_pt;
  const Ways& hits;
};

template <int Layers>
struct Branching {
  const Scene& scene;
  const FollowerSettings& settings;
  const WalkRules& rules;

  /// Whether a trail that has known hits ahead may take others on the way.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION bool fills(const Quest<Layers>& quest, const Trail<Layers>& trail) const {
    return rules.direction > 0 && trail.size >= 3 && trail.size + quest.known_size - trail.passed < quest.longest;
  }

  /// A hole is always weighed against the hits.
  KOKKOS_FORCEINLINE_FUNCTION void offer(Quest<Layers>& quest, const Trail<Layers>& trail, std::int16_t index,
                                         const Sighting& seen, Ways& ways) const {
    constexpr float gap_cost = 0.3F;  // a hit near an edge should still win over none
    const int known = quest.next_known(trail);
    if (!seen.arrived)
      return known >= 0 ? ways.offer(Way{trail.score, known, index, Way::known_hit}) : finish(quest, trail, 0, seen);
    if (!seen.on_layer) return ways.offer(Way{trail.score, -1, index, Way::material});
    if (known >= 0) return bridge(trail, index, seen, ways);
    for (int i = 0; i < seen.hits.size; ++i) ways.offer(seen.hits.items[i]);
    if (!seen.live) return ways.offer(Way{trail.score - gap_cost, -1, index, Way::gap_in_layer});
    if (trail.gap == 0 && rules.stop_cost < huge) finish(quest, trail, rules.stop_cost, seen);
    const PassCuts& cuts = scene.plan.cuts;
    if (trail.holes < cuts.max_holes && trail.gap < settings.max_consecutive_holes &&
        has_layer(cuts.hole_layers, trail.surface))
      ways.offer(Way{trail.score - rules.hole_cost, -1, index, Way::hole});
  }

  /// Makes a trail its own child.
  KOKKOS_FORCEINLINE_FUNCTION void take(const Quest<Layers>& quest, Trail<Layers>& trail, const Way& way) const {
    trail.score = way.score;
    if (way.kind == Way::material) return;
    const bool searched = trail.passed == quest.known_size;
    trail.steps += searched ? 1 : 0;
    trail.streak = searched && way.site >= 0 ? trail.streak + 1 : 0;
    trail.passed += way.kind == Way::known_hit ? 1 : 0;
    trail.holes += (way.kind == Way::hole ? 1 : 0) - (way.kind == Way::filled_hole ? 1 : 0);
    trail.gap += way.kind == Way::hole ? 1 : 0;
    if (way.site >= 0) trail.record(scene, way.site);
  }

 private:
  /// Between known hits, holes are charged on the way in, and refunded if the way out fills them.
  KOKKOS_FUNCTION void bridge(const Trail<Layers>& trail, std::int16_t index, const Sighting& seen, Ways& ways) const {
    if (rules.direction < 0 && seen.live) {
      if (has_layer(scene.plan.cuts.hole_layers, trail.surface))
        ways.offer(Way{trail.score - rules.hole_cost, -1, index, Way::hole});
    } else if (seen.hits.size > 0 && seen.hits.items[0].score > trail.score) {
      const Way& hit = seen.hits.items[0];
      ways.offer(seen.live ? Way{hit.score + rules.hole_cost, hit.site, index, Way::filled_hole} : hit);
    } else {
      ways.offer(Way{trail.score, -1, index, Way::gap_in_layer});
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION void finish(Quest<Layers>& quest, const Trail<Layers>& trail, float cost,
                                          const Sighting& seen) const {
    // Where a displaced track was born, a lone hit is as likely its parent's or a sibling's.
    if (trail.score - cost <= quest.trail.score || (rules.aims && rules.stop_cost < huge && trail.streak == 1)) return;
    quest.trail = trail;
    quest.trail.score -= cost;
    quest.q_over_pt = seen.q_over_pt;
  }
};

}  // namespace trellis::detail

#pragma once

#include <tracking/finding/branch.hpp>
#include <tracking/finding/constants.hpp>
#include <tracking/finding/input.hpp>
#include <tracking/kokkos_ext/top_k.hpp>

/// The follower's decisions, one branch at a time: how it can go on at a surface, and what each way costs.
/// Derivation: docs/algorithm.md#branch-score.
namespace trellis::detail::inline TRELLIS_TARGET {

/// What differs between the runs of the combinatorial Kalman filter.
struct CkfOptions {
  int direction;           ///< +1 outward, -1 inward
  bool vertex_constraint;  ///< narrow the predictions by the seed vertices, or else by the beam line
  float stop_cost;         ///< log odds of ending before the last live layer; `huge` forbids it
};

/// A possible child of a branch.
struct BranchExtension {
  enum Kind : std::uint8_t {
    known_hit,
    new_hit,
    filled_hole,  ///< a new hit between two known ones, where the way in had charged a hole
    hole,
    no_hit,    ///< at no cost in holes: on a layer's edge, in a dead region, or between known hits
    material,  ///< a passive surface or an inactive layer
  };

  float score;          ///< of the child
  int hit;              ///< or -1
  std::int16_t parent;  ///< index of the branch
  Kind kind;
};

using BranchExtensions = TopK<BranchExtension, max_hypotheses>;

/// What a branch has found at its next surface.
struct SurfaceResult {
  bool arrived;     ///< there is such a surface before the next known hit
  bool on_layer;    ///< it is an active layer
  bool live;        ///< a particle would surely have left a hit there
  float q_over_pt;  ///< 1/GeV, on arrival
  const BranchExtensions& hits;
};

template <int Layers>
struct Branching {
  const FindingConfig& config;
  const CkfOptions& options;

  /// Whether a branch that has known hits ahead may take others on the way.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION bool may_fill_holes(const SeedSearch<Layers>& search,
                                                                const Branch<Layers>& branch) const {
    return options.direction > 0 && (branch.size >= 3 || has_layer(config.bypassed_layers, branch.surface)) &&
           branch.size + search.known_size - branch.known_passed < search.most_hits;
  }

  /// Offers the children of the branch with an index. A hole is always weighed against the hits, and so is ending here.
  KOKKOS_FORCEINLINE_FUNCTION void offer_extensions(SeedSearch<Layers>& search, const Branch<Layers>& branch,
                                                    std::int16_t index, const SurfaceResult& found,
                                                    BranchExtensions& best) const {
    const int known = search.next_known(branch);
    if (!found.arrived)
      return known >= 0 ? best.offer(BranchExtension{branch.score, known, index, BranchExtension::known_hit})
                        : finish(search, branch, 0, found);
    if (!found.on_layer) return best.offer(BranchExtension{branch.score, -1, index, BranchExtension::material});
    if (known >= 0) return offer_between_known_hits(branch, index, found, best);
    for (int i = 0; i < found.hits.size; ++i) best.offer(found.hits.items[i]);
    if (!found.live)
      return best.offer(
          BranchExtension{branch.score - finding::inactive_crossing_cost, -1, index, BranchExtension::no_hit});
    if (branch.consecutive_holes == 0 && options.stop_cost < huge) finish(search, branch, options.stop_cost, found);
    if (branch.holes < config.max_holes && branch.consecutive_holes < config.follower.max_consecutive_holes &&
        has_layer(config.hole_layers, branch.surface))
      best.offer(BranchExtension{branch.score - config.hole_cost, -1, index, BranchExtension::hole});
  }

  /// Turns a copy of the parent into the child.
  template <class Space>
  KOKKOS_FORCEINLINE_FUNCTION static void extend(const SortedHits<Space>& hits, const SeedSearch<Layers>& search,
                                                 Branch<Layers>& branch, const BranchExtension& extension) {
    branch.score = extension.score;
    if (extension.kind == BranchExtension::material) return;
    const bool is_beyond_known = branch.known_passed == search.known_size;
    branch.steps += is_beyond_known ? 1 : 0;
    branch.consecutive_hits = is_beyond_known && extension.hit >= 0 ? branch.consecutive_hits + 1 : 0;
    branch.known_passed += extension.kind == BranchExtension::known_hit ? 1 : 0;
    branch.holes +=
        (extension.kind == BranchExtension::hole ? 1 : 0) - (extension.kind == BranchExtension::filled_hole ? 1 : 0);
    branch.consecutive_holes += extension.kind == BranchExtension::hole ? 1 : 0;
    if (extension.hit >= 0) branch.add(hits, extension.hit);
  }

 private:
  /// Between known hits, a hole is charged on the way in, and refunded if the way out fills it. A layer that the road
  /// has bypassed is judged on the way out alone.
  KOKKOS_FUNCTION void offer_between_known_hits(const Branch<Layers>& branch, std::int16_t index,
                                                const SurfaceResult& found, BranchExtensions& best) const {
    const bool is_bypassed = has_layer(config.bypassed_layers, branch.surface);
    const bool charges = found.live && is_bypassed == (options.direction > 0);
    const float without_hit = charges ? branch.score - config.hole_cost : branch.score;
    if (found.hits.size > 0 && found.hits.items[0].score > without_hit) {
      const BranchExtension& first = found.hits.items[0];
      best.offer(found.live && !is_bypassed
                     ? BranchExtension{first.score + config.hole_cost, first.hit, index, BranchExtension::filled_hole}
                     : first);
    } else if (!charges || has_layer(config.hole_layers, branch.surface)) {
      best.offer(BranchExtension{without_hit, -1, index, charges ? BranchExtension::hole : BranchExtension::no_hit});
    }
  }

  /// Ends a branch at a cost, and keeps it if it is the best of its search so far.
  KOKKOS_FORCEINLINE_FUNCTION void finish(SeedSearch<Layers>& search, const Branch<Layers>& branch, float cost,
                                          const SurfaceResult& found) const {
    // Where a displaced track was born, a single hit is as likely its parent's or a sibling's.
    const bool ends_on_single_hit =
        found.arrived && options.vertex_constraint && options.stop_cost < huge && branch.consecutive_hits == 1;
    if (branch.score - cost <= search.branch.score || ends_on_single_hit) return;
    search.branch = branch;
    search.branch.score -= cost;
    search.branch.stopped = found.arrived;
    search.q_over_pt = found.q_over_pt;
  }
};

}  // namespace trellis::detail::inline TRELLIS_TARGET

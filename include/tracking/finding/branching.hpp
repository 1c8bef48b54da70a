#pragma once

#include <tracking/finding/branch.hpp>
#include <tracking/finding/constants.hpp>
#include <tracking/finding/input.hpp>

/// The follower's decisions: how a branch can go on at a surface, and what each way costs.
/// Derivation: docs/finding.md#branch-score.
namespace trellis::detail::inline TRELLIS_TARGET {

/// What differs between the runs of the combinatorial Kalman filter.
struct CkfOptions {
  int direction;                  ///< +1 outward, -1 inward
  bool vertex_constraint;         ///< narrow the predictions by the seed vertices, or else by the beam line
  float stop_cost;                ///< log odds of ending before the last live layer; `huge` forbids it
  bool aims_across_gaps = false;  ///< the seeds come from the beam line, or near it
};

template <class Real>
struct Expectation {
  Point<Real> position;
  Real across, height;  ///< mm; how far a track may be from it
};

/// What branches have found at their next surface.
template <class Real>
struct SurfaceResult {
  Mask<Real> arrived;   ///< there is such a surface before the next known hit
  Mask<Real> on_layer;  ///< it is an active layer
  Mask<Real> live;      ///< and a particle would surely have left a hit there
  Expectation<Real> expected;
};

template <class Real>
struct Branching {
  using Kind = typename Extension<Real>::Kind;

  const FindingConfig& config;
  const CkfOptions& options;

  /// Whether a branch may take new hits. With known hits ahead it may only fill holes.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Mask<Real> may_take_hits(const Branch<Real>& branch) const {
    if (options.direction < 0) return branch.known_left == 0;
    return either(branch.known_left == 0, both(either(branch.size >= 3, is_among(config.bypassed_layers, branch)),
                                               branch.size + branch.known_left < branch.most_hits));
  }

  /// How a branch can go on, beside its new hits. A hole is always weighed against those.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Extension<Real> other_extension(const Branch<Real>& branch,
                                                                            const SurfaceResult<Real>& found,
                                                                            const Extension<Real>& best_hit) const {
    const Mask<Real> may_miss =
        all_of(branch.holes < config.max_holes, branch.consecutive_holes < config.follower.max_consecutive_holes,
               is_among(config.hole_layers, branch));
    Extension<Real> other =
        select(found.live, without_hit(select(may_miss, branch.score - config.hole_cost, Real{-huge}), Kind::hole),
               without_hit(branch.score - finding::inactive_crossing_cost, Kind::no_hit));
    const Mask<Real> has_known = branch.known_left > 0;
    if (any(both(has_known, found.on_layer)))
      other = select(has_known, between_known_hits(branch, found, best_hit), other);
    other = select(found.on_layer, other, without_hit(branch.score, Kind::material));
    return select(
        found.arrived, other,
        Extension<Real>{select(has_known, branch.score, Real{-huge}), branch.next_known, int{Kind::known_hit}});
  }

  /// The score with which a branch may end here, or -huge.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Real ending_score(const Branch<Real>& branch,
                                                              const SurfaceResult<Real>& found) const {
    Real score = select(found.arrived, Real{-huge}, branch.score);
    if (options.stop_cost < huge) {
      Mask<Real> may_stop = both(found.live, branch.consecutive_holes == 0);
      // Where a displaced track was born, a single hit is as likely its parent's or a sibling's.
      if (options.vertex_constraint) may_stop = both(may_stop, !(branch.consecutive_hits == 1));
      score = select(may_stop, branch.score - options.stop_cost, score);
    }
    return select(branch.known_left > 0, Real{-huge}, score);
  }

  /// Turns a copy of the parent into the child.
  template <class Space>
  KOKKOS_FORCEINLINE_FUNCTION static void extend(const SortedHits<Space>& hits, Branch<Real>& branch,
                                                 const Extension<Real>& extension) {
    const Mask<Real> has_hit = extension.hit >= 0, is_beyond_known = branch.known_left == 0;
    const Mask<Real> is_step = !extension.is(Kind::material), is_known = extension.is(Kind::known_hit);
    const Index<Real> holes = one_if<Real>(extension.is(Kind::hole)), none = 0;
    branch.score = extension.score;
    branch.size = branch.size + one_if<Real>(has_hit);
    branch.steps = branch.steps + one_if<Real>(both(is_step, is_beyond_known));
    branch.consecutive_hits = select(both(is_beyond_known, has_hit), branch.consecutive_hits + 1,
                                     select(is_step, none, branch.consecutive_hits));
    branch.holes = branch.holes + holes - one_if<Real>(extension.is(Kind::filled_hole));
    branch.consecutive_holes = select(has_hit, none, branch.consecutive_holes + holes);
    branch.pass_known(is_known);
    // A time of one bin cannot narrow.
    if (const Mask<Real> is_new = all_of(has_hit, !is_known, branch.time.begin + 1 < branch.time.end); any(is_new)) {
      const IndexRanges<Real> time = hits.layer_and_time(max(extension.hit, none), bits(is_new)).time;
      branch.time = select(is_new, branch.time & time, branch.time);
    }
  }

 private:
  KOKKOS_FORCEINLINE_FUNCTION static Mask<Real> is_among(LayerMask layers, const Branch<Real>& branch) {
    return LayerSet<Real>::of(layers).has(branch.surface);
  }

  KOKKOS_FORCEINLINE_FUNCTION static Extension<Real> without_hit(Real score, Kind kind) {
    return {score, -1, int{kind}};
  }

  /// Between known hits, a hole is charged on the way in, and refunded if the way out fills it. A layer that the road
  /// has bypassed is judged on the way out alone.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Extension<Real> between_known_hits(const Branch<Real>& branch,
                                                                               const SurfaceResult<Real>& found,
                                                                               const Extension<Real>& best_hit) const {
    const Mask<Real> is_bypassed = is_among(config.bypassed_layers, branch);
    const Mask<Real> charges = both(found.live, options.direction > 0 ? is_bypassed : !is_bypassed);
    Extension<Real> missed = select(charges, without_hit(branch.score - config.hole_cost, Kind::hole),
                                    without_hit(branch.score, Kind::no_hit));
    const Mask<Real> takes_hit = best_hit.score > missed.score;
    missed.score = select(both(charges, !is_among(config.hole_layers, branch)), Real{-huge}, missed.score);
    const Extension<Real> refunded{best_hit.score + config.hole_cost, best_hit.hit, int{Kind::filled_hole}};
    return select(takes_hit, select(both(found.live, !is_bypassed), refunded, best_hit), missed);
  }
};

}  // namespace trellis::detail::inline TRELLIS_TARGET

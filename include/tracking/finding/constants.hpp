#pragma once

#include <tracking/simd/target.hpp>

/// The heuristic numbers of the follower; those that a user may set are in FollowerSettings and Pass. The ones marked
/// "tuned" were chosen on the samples of docs/performance.md.
namespace trellis::detail::inline TRELLIS_TARGET {
namespace finding {

// Branches.

/// Log odds that it costs to end before the last live layer. Ending is favoured: nothing after a last hit confirms it,
/// and where a particle has decayed or interacted its products leave hits on the next layer. Tuned.
inline constexpr float end_cost = -0.5F;

/// Log odds that it costs a displaced track to start outside the first live layer. Tuned.
inline constexpr float birth_cost = 2;

/// Log odds that it costs to have no hit at a layer's edge or in a dead region, so that a hit there still wins.
inline constexpr float inactive_crossing_cost = 0.3F;

/// Log odds. A branch this far behind the best of its seed is dropped. Tuned.
inline constexpr float branch_score_gap = 4.5F;

/// The most by which a track that has scattered a lot widens its variances: about a slow proton against a pion.
inline constexpr float largest_variance_scale = 6;

/// The least cosine of the incidence on a surface. It keeps the path and the window of a grazing track finite.
inline constexpr float flattest_incidence = 0.1F;

/// Standard deviations by which a crossing must lie inside a layer before a missing hit counts as a hole.
inline constexpr float edge_sigmas = 1.5F;

/// The chi2 within which hits are always looked for: five standard deviations.
inline constexpr float core_chi2 = 25;

/// The odds against chance that a hit must be able to reach, for the search to go beyond the core. Tuned.
inline constexpr float least_tail_odds = 0.1F;
/// A window is narrowed until it holds by chance so many hits for each branch that may come of it, and for one more.
inline constexpr float chance_hits_per_branch = 2.5F;

// The vertex constraint.

/// The chi2 in z beyond which a seed vertex is not a track's own: five standard deviations.
inline constexpr float vertex_chi2 = 25;

/// The chi2 of a track's miss, across or along z, beyond which the constraint weakens: 3.5 standard deviations.
inline constexpr float primary_chi2 = 12;

/// In a mapped field, a track is taken to the beam line in the field at this fraction of its position. The field near
/// the track has the longer lever arm.
inline constexpr float mean_field_fraction = 2.F / 3;

// Wide gaps.

/// On the way in, a track is aimed if it would miss the beam line by this share of the innermost layer's radius.
inline constexpr float gap_miss = 0.1F;

/// On the way out, it is aimed if the relative error of its pT is above this.
inline constexpr float gap_pt_error = 0.1F;

/// The beam line is then taken to be at least so many times as wide as the displacement of the pass.
inline constexpr float gap_displacements = 3;

// Roads.

/// Log odds that the way out is assumed to add at most, the worth of a few hits. A poorer track is given up before it.
inline constexpr float outward_gain = 7;

/// Log odds above which the track of a leading road takes its hits before other roads are followed. Tuned.
inline constexpr float convincing_track = 20;

/// Hits that the way out starts with. Scattering makes a track forget earlier ones.
inline constexpr int outward_memory = 4;

/// mm. A later turn of a looper misses the beam line by more, having lost energy and scattered. Tuned.
inline constexpr float looper_d0 = 0.2F;

// Overlap hits.

/// The largest chi2 of an overlap hit against the first hit of its layer.
inline constexpr float overlap_chi2 = 20;

/// The factor on a layer's depth within which it may lie, since a track's incidence changes on the way through.
inline constexpr float overlap_slack = 1.05F;

/// The share of crossings that pass through two sensors, as is typical of staves.
inline constexpr float overlap_share = 0.05F;

/// mm. Strips with a larger error are usually mounted back to back, so that a second hit is as likely as not.
inline constexpr float double_sided_error = 10;

/// The odds that the likeliest second hit on such a layer needs. Tuned.
inline constexpr float double_sided_odds = 0.1F;

/// The largest chi2 there. A strip's error is that of a box, which has no tails. Tuned.
inline constexpr float double_sided_chi2 = 4;

/// The factor on those odds that a third hit on a layer needs. Corners are rare, and delta rays are not. Tuned.
inline constexpr float third_hit_odds = 30;

/// An overlap hit is left out if another on its sensor, or on that of the first hit, has this share of its odds.
inline constexpr float rival_share = 0.1F;

/// The scattering between the two hits, in thicknesses of the layer: its own sensors, and the error of the direction.
inline constexpr float overlap_thicknesses = 3;

/// A window that holds more hits by chance is not searched: any overlap hit in it would have rivals.
inline constexpr float overlap_chance_hits = 16;
/// mm. Hits that lie closer along the sensors' normal are on one sensor.
inline constexpr float overlap_least_distance = 0.05F;

/// The least cosine of the incidence in the search for an overlap hit. It bounds the window of a grazing track.
inline constexpr float overlap_flattest_incidence = 0.3F;

}  // namespace finding
}  // namespace trellis::detail::inline TRELLIS_TARGET

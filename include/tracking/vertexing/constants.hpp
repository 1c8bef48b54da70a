#pragma once

#include <tracking/simd/target.hpp>

/// The heuristic numbers of the vertex finder; those that a user may set are in VertexerSettings and VertexSettings.
/// The ones marked "tuned" were chosen on the samples of docs/performance.md.
namespace trellis::detail::inline TRELLIS_TARGET {
namespace vertexing {

// The mixture.

/// mm. Where a detector's z0_error is larger, the reaches and the separation of seeds grow in proportion.
inline constexpr float fine_z0_error = 0.25F;

/// mm in z0. Lines further from a vertex add next to nothing to it.
inline constexpr float reach = 4;

/// The share of a vertex's tracks in its halo: decay daughters, and tracks with a wrong hit. Tuned.
inline constexpr float halo_share = 0.04F;

/// mm; the least width of a halo, about the impact parameter of a charm daughter.
inline constexpr float halo_least_width = 0.1F;

/// The width of a halo in standard deviations of the line, added in quadrature: it begins where the core ends.
inline constexpr float halo_sigmas = 3;

/// The share of the lines that belong to no vertex. Tuned.
inline constexpr float background_share = 0.06F;

/// mm; the spread in d0 of those lines, on top of their errors. Tuned.
inline constexpr float background_d0 = 0.3F;

/// mm; the least length of the beam that they are spread over, so that a point-like beam has a finite density.
inline constexpr float shortest_beam = 10;

/// The chi2 beyond which a line does not belong to a vertex.
inline constexpr float assignment_chi2 = 30;

// Seeds.

/// Tracks of a trial vertex: the fewest that make one.
inline constexpr float trial_tracks = 2;

/// mm in z0; the lines that a trial vertex is judged by. It spans a few errors of a soft track.
inline constexpr float seed_reach = 1;

/// Lines. A trial is judged by a sample of at most so many, which bounds its cost in a large collision.
inline constexpr int seed_sample = 24;

/// mm. Nearer trials compete for lines, so only the strongest of them is fitted in a round. Tuned.
inline constexpr float seed_separation = 1.5F;

/// mm; the most by which a rejected seed rules out its neighbours, which would end in the same place.
inline constexpr float rejection_reach = 0.5F;

// The fit.

/// Rounds of a new vertex's fit, at most. Most settle in two or three.
inline constexpr int fit_rounds = 6;

/// The chi2 of a move, for each track, below which a fit has settled.
inline constexpr float settled_chi2 = 0.1F;

/// A fit whose tracks have grown by this factor in a round has not settled.
inline constexpr float settled_growth = 1.5F;

/// In a round, a vertex's variance across the beam falls at most to this share, until it is narrower than so many mm.
inline constexpr float cooling = 0.1F, cool_width = 0.04F;

/// mm; the least width of the beam. It keeps the weight of the beam constraint finite.
inline constexpr float thinnest_beam = 1e-3F;

/// Standard deviations in z within which a seed vertex guides the search for doublets.
inline constexpr float z_reach_sigmas = 3;

/// A vertex's time has the bins with this share of the lines of its best one. One stray line in three cannot cut it.
inline constexpr float time_share = 0.6F;

/// The weighted count of tracks that a vertex needs: more than one.
inline constexpr float fewest_tracks = 1.5F;

// Selection.

/// The chi2 in z below which two vertices are one: three standard deviations.
inline constexpr float same_place_chi2 = 9;

/// So are two within this share of one track's resolution, which no fit can part, however small their own errors.
inline constexpr float same_place_resolution = 0.5F;

/// A vertex this near a stronger one, in mm, and with fewer tracks than this, may be a decay of charm or beauty.
inline constexpr float decay_length = 0.5F, decay_tracks = 5;

/// Tracks. A larger collision has tails and fakes enough to mimic small vertices. Tuned.
inline constexpr float large_collision = 150;

/// Clear vertices. Among more than so many, one more needs less proof. Tuned.
inline constexpr float many_vertices = 20;

/// Clear vertices. Among more than so many, a small vertex is likelier a collision than a decay. Tuned.
inline constexpr float too_many_for_decays = 30;

/// A vertex is clear if it has so many times the least significance.
inline constexpr float clear_factor = 3;

/// Log odds by which the threshold moves for each factor e beyond a large collision, or beyond many vertices. Tuned.
inline constexpr float threshold_per_e_fold = 2.5F;

/// Log odds by which many vertices lower the threshold at most. Tuned.
inline constexpr float largest_discount = 2;

// Splitting.

/// Tracks that each half of a split vertex needs. Only a vertex with three times as many is tried.
inline constexpr float split_tracks = 3;

/// Log odds by which two vertices must beat one. Tuned.
inline constexpr float split_gain = 3;

/// And for each track. The tails of thousands of tracks never follow their model exactly. Tuned.
inline constexpr float split_gain_per_track = 0.02F;

/// The least distance of the halves, in resolutions of a track. Nearer ones may only be errors that are too small.
inline constexpr float split_separation = 1;

/// The fit of two halves is given up once they come nearer than this share of that distance.
inline constexpr float split_give_up = 0.8F;

/// Rounds of that fit, which converges slowly for halves that overlap.
inline constexpr int split_rounds = 8;

// Pile-up.

/// Vertices whose errors add up to this share of the beam's length hide others between them. Tuned.
inline constexpr float unresolved_share = 0.01F;

}  // namespace vertexing
}  // namespace trellis::detail::inline TRELLIS_TARGET

#pragma once

#include <tracking/simd/target.hpp>

/// The heuristic numbers of the automaton; those that a user may set are in Pass. The ones marked "tuned" were chosen
/// on the samples of docs/performance.md.
namespace trellis::detail::inline TRELLIS_TARGET {
namespace seeding {

// The planner.

/// The share of a layer's extent by which a link reaches beyond its ideal tracks, for scattering and for their spacing.
inline constexpr float acceptance_margin = 0.03F;

/// The weight of material that a link jumps. A scatterer on the way turns a doublet by only a part of its own angle.
inline constexpr float jumped_material_weight = 0.5F;

/// mm; the shortest lever arm that is assumed. Layers that touch would make a direction's error unbounded.
inline constexpr float shortest_lever = 1;

/// Two layers are a close pair if the gap between them is less than this share of the gaps before and after.
inline constexpr float twin_gap_share = 0.25F;

// Doublets.

/// A sample of a ROF's hits is so many wedges, spread evenly in azimuth. A silent sector then takes only a part of it.
inline constexpr float sampled_wedges = 5;

/// Hits. One window serves all seed vertices while it holds under half as many: testing them costs less than opening
/// another window. Tuned for speed.
inline constexpr int few_partners = 24;

/// A hit opens at most about so many windows in one ROF; nearer vertices share one.
inline constexpr float most_windows = 8;

/// rad; how far tracks stray from the line to the detector's centre, when it is asked if they cross a dead region.
inline constexpr float dead_region_spread = 0.3F;

/// The sine of the incidence of the softest track that a window holds. At 1 it would only graze the outer layer.
inline constexpr float steepest_incidence = 0.999F;

/// The factor on a window's margin in r on a disk. A change of the dip moves a hit there more than one of azimuth does.
inline constexpr float disk_margin_factor = 2;

/// The share of a doublet's scattering variance that its distance from the beam line may use. Less than all of it keeps
/// out tracks below Pass::min_pt, which a later pass finds. Tuned.
inline constexpr float offset_variance_share = 0.25F;

// Cells.

/// The least cos^2 of the incidence at a cell's middle hit. It keeps the kinks of a grazing track finite.
inline constexpr float smallest_cosine2 = 0.1F;

/// The factor on cell_chi2 in the precut. It covers the inner doublet's part in the incidence, which is not known yet.
inline constexpr float precut_leeway = 1.15F;

// Roads.

/// 1/GeV; the mean 1/pT of a soft spectrum, which is the prior of a road's first doublet.
inline constexpr float typical_inverse_pt = 5;

/// Log odds. A road this far behind the best of its start hit is not followed. Tuned.
inline constexpr float road_score_gap = 3.5F;

/// Log odds. A road above this makes those that start further down its own chain redundant. Tuned.
inline constexpr float convincing_road = 3;

}  // namespace seeding
}  // namespace trellis::detail::inline TRELLIS_TARGET

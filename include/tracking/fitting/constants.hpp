#pragma once

#include <tracking/simd/target.hpp>

/// The heuristic numbers of the fit; those that a user may set are in FitSettings. The ones marked "tuned" were chosen
/// on the samples of docs/performance.md.
namespace trellis::detail::inline TRELLIS_TARGET {
namespace fitting {

/// The factor on the prior variance of q/pT. The seed's curvature spans the whole track; left free, the first few hits
/// would make the next step far from linear.
inline constexpr float qopt_prior_scale = 0.02F;

/// The most by which 1/pT may grow along a track that is fitted again with a heavier mass. A heavier particle excuses
/// any kink, but a slow one would have stopped on the way. Tuned.
inline constexpr float largest_slowdown = 1.6F;

/// The fewest layers that a track keeps when it loses outliers, and that a tight track has. Three hits fit almost
/// anything.
inline constexpr int fewest_layers = 4;

/// Log odds above which a tight track is of high purity: a chance alignment is then three million times less likely.
inline constexpr float high_purity_score = 15;

/// mm. A track with a larger error of z0 tells nothing about vertices.
inline constexpr float largest_z0_error = 2;

/// The chi2 to the beam line beyond which a track is surely no primary, and stays out of the vertices.
inline constexpr float beam_chi2 = 100;

/// GeV; the most pT that a track adds to its vertex. One mismeasured track must not make a vertex the hardest.
inline constexpr float largest_vertex_pt = 50;

}  // namespace fitting
}  // namespace trellis::detail::inline TRELLIS_TARGET

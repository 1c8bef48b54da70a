#pragma once

#include <tracking/simd/target.hpp>

/// The heuristic numbers of the fit; those that a user may set are in FitSettings. The ones marked "tuned" were chosen
/// on the samples of docs/performance.md.
namespace trellis::detail::inline TRELLIS_TARGET {
namespace fitting {

/// The factor on the prior variance of q/pT. The seed's curvature spans the whole track; left free, the first few hits
/// would make the next step far from linear.
inline constexpr float qopt_prior_scale = 0.02F;

/// mm; an error of a hit below which it bends the seed's circle no more than scattering does.
inline constexpr float seed_tolerance = 1;

/// The relative error of a seed's q/pT, for each share of the central field that it has lacked: its path is taken as
/// straight, and its pT as constant.
inline constexpr float mapped_seed_error = 0.5F;

/// With long strips, the way in starts with at most so many times the variances that the way out has ended with. It
/// then counts the hits again by one part in as many. Tuned.
inline constexpr float restart_inflation = 60;

/// The largest curvature of a filter, times the distance that its track spans. A circle can have at most 2, and the
/// rest is room for energy loss. Beyond it the filter's steps would be too far from linear for it to come back.
inline constexpr float tightest_curl = 3;

/// The same for the mean curvature of a finished fit, with room for scattering. A tighter one cannot reach its own
/// hits, and so gets a chi2 that no track is kept with.
inline constexpr float tightest_fitted_curl = 2.4F, unreachable_chi2 = 1e5F;
/// The most by which 1/pT at the outermost hit may exceed the seed's: by a factor, and then by so many 1/GeV.
inline constexpr float largest_seed_error = 2;
inline constexpr float stiff_seed_error = 5;

/// The chi2 per degree of freedom above which a track is tried with a heavier mass. One pion in 200 exceeds it.
inline constexpr float heavier_chi2 = 3;

/// A heavier mass lowers a chi2 by its larger scattering, and by its larger energy loss. That is taken to be worth a
/// factor of at most 1 plus so many times (m / p)^2.
inline constexpr float energy_loss_excuse = 3;
/// The most by which 1/pT may grow along a track that is fitted again with a heavier mass. A heavier particle excuses
/// any kink, but a slow one would have stopped on the way. Tuned.
inline constexpr float largest_slowdown = 1.6F;

/// The chi2 of a kink above which a poor fit loses the two or more layers on one side of it: a decay is then likelier
/// than a scatter. Each layer lost must also take its usual chi2 along. Tuned.
inline constexpr float decay_chi2 = 40;
inline constexpr float chi2_of_layer = 3;

/// mm for each radiation length of a layer; how far behind the sensors the middle of its material lies. Most of that
/// is the support, whose carbon fibre has a radiation length of about 250 mm.
inline constexpr float support_depth = 100;

/// The chi2 at which a secondary loses its first hit. Where it was born in a layer, its parent and siblings left hits.
inline constexpr float birth_chi2 = 4;

/// mm. A track that passes nearer to the beam line was not born in a layer: it is the daughter of charm or beauty.
inline constexpr float prompt_d0 = 1;

/// Log odds above which a tight track is of high purity: a chance alignment is then three million times less likely.
inline constexpr float high_purity_score = 15;

/// The error of z0, in resolutions of the detector's best layer, above which a track tells nothing about vertices.
inline constexpr float largest_z0_error = 60;

/// The chi2 to the beam line beyond which a track is surely no primary, and stays out of the vertices.
inline constexpr float beam_chi2 = 100;

/// GeV; the most pT that a track adds to its vertex. One mismeasured track must not make a vertex the hardest.
inline constexpr float largest_vertex_pt = 50;

/// The relative error of pT above which a track enters the vertices as if it were softer by that error, and the one
/// above which it stays out. Triplets mostly lie between the two, and may be all that a small collision has.
inline constexpr float good_pt_error = 0.25F, largest_pt_error = 3;

/// 1/GeV; it stands in for the 1/pT of a stiffer track, which hardly scatters.
inline constexpr float stiff_inverse_pt = 0.5F;

/// Without a field, the degrees of freedom that the nominal pT counts for against a track's chi2, and the factor on the
/// variances of its line for what is then still unknown about its momentum. Tuned on simulated rows of disks.
inline constexpr float nominal_freedom = 2;
inline constexpr float unknown_momentum_scale = 2;

}  // namespace fitting
}  // namespace trellis::detail::inline TRELLIS_TARGET

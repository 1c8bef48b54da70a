#pragma once

#include <tracking/simd/target.hpp>

/// The heuristic numbers of decay fits; those that a user may set are in V0Settings.
namespace trellis::detail::inline TRELLIS_TARGET {
namespace analysis {

/// The share by which the scattering that the track fit added before the first hit may differ from what is worked out
/// here, without the hit's true place and the fit's own momentum.
inline constexpr float scattering_doubt = 0.1F;

/// mm. A state stops this far before its first layer, so that the way back does not cross that layer.
inline constexpr float layer_clearance = 0.01F;

/// The share of a track's material that lies before the place at which the fit has measured its momentum.
inline constexpr float material_before_sagitta = 0.5F;

/// mm; about the depth of a stave. A decay may seem to lie this far beyond the first layer of a daughter.
inline constexpr float stave_depth = 5;

/// The most that counts against a meeting point for lying beyond a first hit or behind the beam, in units of chi2.
/// A hit may be wrong, so five standard deviations in z outweigh it.
inline constexpr float largest_order_penalty = 25;

/// mm; about the size of a tracker. It keeps the step and the error of a vertex of parallel tracks finite.
inline constexpr double longest_vertex_step = 1000;

/// The chi2 of a step below which a vertex has settled: 3% of a standard deviation.
inline constexpr double settled_chi2 = 1e-3;

/// Steps of a vertex fit, at most. Most take three; tracks that touch without crossing need theirs halved many times.
inline constexpr int vertex_rounds = 60;

/// A pair is fitted if its rough chi2s are below so many times their cuts. Rough errors are those of pions, and leave
/// out the material on the way.
inline constexpr float rough_chi2_factor = 2;

/// The same for its rough decay length, as a share of the cut. Rough errors add up both directions across a track.
inline constexpr float rough_length_share = 0.5F;

/// mm, and GeV. How far the fit may yet move the meeting point of two tracks, and their mass.
inline constexpr float rough_position = 30, rough_mass = 0.03F;

/// Standard deviations of its length by which a decay may lie beyond the first layer of a daughter.
inline constexpr float late_sigmas = 3;

}  // namespace analysis
}  // namespace trellis::detail::inline TRELLIS_TARGET

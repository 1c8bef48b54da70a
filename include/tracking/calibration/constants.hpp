#pragma once

#include <array>
#include <cstddef>
#include <tracking/simd/target.hpp>

/// The heuristic numbers of the alignment; those that a user may set are in CalibrationSettings.
namespace trellis::detail::inline TRELLIS_TARGET {
namespace aligning {

/// Tracks below which no module is moved. Fewer cannot tell a displaced detector from a few bad tracks.
inline constexpr int fewest_tracks = 100;

/// Hits below which a body gets no parameters of its own: two for each, so that one wrong hit cannot carry it off.
inline constexpr int fewest_hits = 12;

/// Hits that show where a module is lit. One with fewer is taken to be lit evenly.
inline constexpr std::size_t sampled_hits = 32;

/// The most bodies whose correlations are worked out in full. That costs the cube of their number: a second for these.
inline constexpr int most_coarse_bodies = 400;

/// rad; the most that a track may turn between the beam and its last hit. A looper is far from linear.
inline constexpr float largest_turn = 2;

/// Degrees of freedom of the Student distribution that weighs a track by its chi2, against wrong hits and hard
/// scatters.
inline constexpr double tail_freedom = 6;

/// The chi2 to its vertex above which a track is fitted without it. One primary in 400 exceeds it, and most decays.
inline constexpr double vertex_chi2 = 12;

/// mm; the prior of a vertex along the beam, which leaves it free.
inline constexpr double vertex_freedom = 10;

/// The spread that the bodies of each Level are taken to have before any is measured, in resolutions of the best layer.
/// It counts as one measured body, and keeps a learned prior from vanishing.
inline constexpr std::array<double, 6> typical_spread{6, 4, 4, 4, 2, 0.5};

/// The first prior of the same, as a share of CalibrationSettings::uncertainty. Small parts are mounted more precisely.
inline constexpr std::array<double, 6> first_spread{1, 1, 1, 1, 1, 0.2};

/// For how many bodies the spread of a whole level counts in that of one layer.
inline constexpr double pooled_bodies = 2;

/// How often a round learns the priors and fits again.
inline constexpr int prior_updates = 2;

/// The log odds that a further level of the hierarchy must add. Without them its bodies stay as drawn.
inline constexpr double least_log_odds = 5;

/// The conjugate gradients stop when the gradient has fallen by this factor, or after so many steps. The next fit goes
/// on from there.
inline constexpr double solver_tolerance = 3e-3;
inline constexpr int most_solver_steps = 60;

/// The factors between which a round shrinks the added error. It shrinks slowly while the modules still move far.
inline constexpr float fastest_shrinking = 0.35F, slowest_shrinking = 0.8F;

/// The share of a module's last move that it may still be off by.
inline constexpr float unsettled_share = 0.5F;

/// The step, in errors, below which the fit has converged. Tracks that come and go move it by about half as much.
inline constexpr double settled_step = 0.35;
inline constexpr int most_rounds = 30;

/// The errors by which a measured size or time must differ from the given one to replace it.
inline constexpr double significant_errors = 3;

}  // namespace aligning
}  // namespace trellis::detail::inline TRELLIS_TARGET

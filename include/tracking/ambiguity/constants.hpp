#pragma once

#include <tracking/simd/target.hpp>

namespace trellis::detail::inline TRELLIS_TARGET {

/// The heuristic numbers for joining the pieces of one particle. The ones marked "tuned" were chosen on the samples of
/// docs/performance.md.
namespace joining {

// Kinks.

/// rad; the largest angle of a hard scatter. Beyond it, an interaction that made new particles is likelier.
inline constexpr float largest_kink = 0.45F;

/// GeV; the same as the momentum across the track that it gives.
inline constexpr float largest_kick = 0.25F;

/// The share by which the momentum may change at a kink, on top of its errors. A decay usually takes more. Tuned.
inline constexpr float momentum_change = 0.1F;

/// Standard deviations of q/pT that are allowed for those errors.
inline constexpr float momentum_sigmas = 3;

/// Standard deviations of their directions by which two pieces may miss each other across the gap between them.
inline constexpr float miss_sigmas = 4;

/// And a share of how far they move apart over that gap, which covers the errors of their curvatures. Tuned.
inline constexpr float miss_per_spread = 0.3F;

/// The chance that a track of like direction passes these tests, if the piece is not its own. Tuned.
inline constexpr float chance_of_kink = 0.02F;

// Turns.

/// The chi2 to the beam line beyond which a track may be a later leg of a looper: three standard deviations.
inline constexpr float beam_chi2 = 9;

/// How far the free space in the field is assumed to reach, in radii of the detector.
inline constexpr float reach_of_field = 1.4F;

/// As chance_of_kink. Tuned.
inline constexpr float chance_of_turn = 0.5F;

/// How far the centres of two turns may lie apart, as a share of the radius. Tuned.
inline constexpr float centre_shift = 0.15F;

/// The share by which their radii may differ. A looper loses energy in every layer that it crosses. Tuned.
inline constexpr float radius_change = 0.15F;

/// By how much their tan lambda may differ. Tuned.
inline constexpr float dip_change = 0.06F;

/// The most turns between two pieces. After more, scattering has blurred the track.
inline constexpr float most_turns = 2;

/// The share of all these limits that is left for the two legs on either side of one closest approach to the beam.
inline constexpr float same_turn_share = 0.7F;

/// How far apart those two legs may pass the beam, as a share of their radius.
inline constexpr float leg_gap = 0.02F;

}  // namespace joining

}  // namespace trellis::detail::inline TRELLIS_TARGET

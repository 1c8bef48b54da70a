#pragma once

#include <tracking/simd/target.hpp>

/// The heuristic numbers that all Kalman filters here share. Constants of nature stand beside their formulas.
namespace trellis::detail::inline TRELLIS_TARGET {
namespace kalman {

/// Degrees of freedom of the Student distribution that models scattering. Its tails stand for single hard scatters,
/// and for slow kaons and protons, which scatter more than the pion that the search assumes.
inline constexpr float tail_freedom = 6;

/// The weight of the tail of single hard scatters, which takes about one hit in 1,000 beyond a chi2 of 100.
inline constexpr float rutherford_weight = 0.006F;

/// The spread of the energy loss in a thin layer, as a share of its mean: about the width of a Landau peak.
inline constexpr float straggling = 0.3F;

/// The largest share of its momentum that a track loses in one surface. One that would lose more is about to stop.
inline constexpr float largest_momentum_loss = 0.3F;

/// rad^2; the largest variance of one scattering angle. Beyond it a track has forgotten its direction.
inline constexpr float largest_angle_variance = 1;

/// The longest path through a sensor, in thicknesses. A grazing track leaves a real sensor through its edge.
inline constexpr float longest_path = 20;

/// mm. A track of 50 MeV in 4 T bends by 1 um over this length, so a hit with smaller errors is a point.
inline constexpr float point_like_error = 0.3F;

/// A filter starts with variances this many times those that its hits will give. The seed then weighs a thousandth of
/// the hits, and single precision still holds the difference.
inline constexpr float prior_inflation = 1000;

/// The same for the variance of the seed's worst hit, which need only be covered.
inline constexpr float seed_inflation = 30;

/// An update leaves so much of what it takes from a variance: a few units of single precision. Otherwise rounding could
/// make the variance negative when precise hits follow a prior that has to cover a long strip.
inline constexpr float rounding_share = 5e-7F;

/// The largest |q/pT| in 1/GeV, and |tan lambda|: a pT of 1 MeV, and an eta of 7.6. A filter that wrong hits drive
/// further would overflow.
inline constexpr float largest_parameter = 1000;

}  // namespace kalman
}  // namespace trellis::detail::inline TRELLIS_TARGET

#pragma once

#include <tracking/simd/target.hpp>

/// The heuristic numbers by which a run's health is measured.
namespace trellis::detail::inline TRELLIS_TARGET {
namespace monitoring {

/// The share of the tracks that is sampled for each GeV of pT, and at most. Stiff tracks show the most, and fitting
/// about one in twelve again costs one percent of the time.
inline constexpr float share_per_gev = 0.15F, largest_share = 0.15F;

/// The chi2 to the beam line within which a track has crossed the inner layers: five standard deviations.
inline constexpr float primary_chi2 = 25;

/// rad; the most that a track may turn on its way to a layer. After more, its crossing is too uncertain.
inline constexpr float largest_turn = 1;

/// The share of a layer's extent, at each end, in which no crossing is counted: a track may have missed it.
inline constexpr float edge_share = 0.05F;

/// rad; as seen from the beam, how far from a dead region a crossing must be.
inline constexpr float dead_margin = 0.03F;

/// rad; the same for a gap between modules, of which there are far more. It is about the scattering of a stiff track.
inline constexpr float gap_margin = 0.005F;

}  // namespace monitoring
}  // namespace trellis::detail::inline TRELLIS_TARGET

#pragma once

#include <cstdint>
#include <tracking/simd/math.hpp>

namespace trellis::detail::inline TRELLIS_TARGET {

inline constexpr int priority_round_bits = 14;  ///< a key holds so many bits of the round

/// Ranks the claims on a hit, for an atomic maximum. A later round beats an earlier one, so keys need no clearing. Of
/// equal scores the first index wins, and that order comes from the coordinates of the hits.
KOKKOS_INLINE_FUNCTION std::uint64_t priority_key(float score, int index, int round = 0) {
  constexpr int score_bits = 32 - priority_round_bits;
  constexpr float levels_per_score = 256, lowest_score = -64;  // scores up to 960 are told apart
  const auto level = static_cast<unsigned>(clamp((score - lowest_score) * levels_per_score, 0, (1 << score_bits) - 1));
  return static_cast<std::uint64_t>(static_cast<unsigned>(round) << score_bits | level) << 32 |
         ~static_cast<unsigned>(index);
}

}  // namespace trellis::detail::inline TRELLIS_TARGET

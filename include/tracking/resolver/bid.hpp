#pragma once

#include <tracking/detail/math.hpp>

namespace trellis::detail {

inline constexpr int round_bits = 14;

/// A claim on a hit, for an atomic maximum. Later rounds outbid earlier ones, so bids need no clearing. Of equal scores
/// the first index wins, and that order comes from the coordinates of the hits.
KOKKOS_INLINE_FUNCTION std::uint64_t bid_of(float score, int index, int round = 0) {
  constexpr int score_bits = 32 - round_bits;
  constexpr float per_score = 256, lowest_score = -64;
  const auto level = static_cast<unsigned>(clamp((score - lowest_score) * per_score, 0, (1 << score_bits) - 1));
  return static_cast<std::uint64_t>(static_cast<unsigned>(round) << score_bits | level) << 32 |
         ~static_cast<unsigned>(index);
}

}  // namespace trellis::detail

#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <tracking/edm/rofs.hpp>
#include <tracking/result.hpp>

namespace trellis::detail::inline TRELLIS_TARGET {

/// A frame of one layer that has hits in the input.
struct ReadoutFrame {
  int layer;
  std::int64_t number;
  TimeRange exact;
  TimeRange widened;  ///< by the layer's time error
  IndexRange hits;    ///< in the list of the input's hits by frame
  std::uint8_t mask = for_ordinary_passes | for_peripheral_passes;
};

/// Frames that are reconstructed together, and independently of all others.
struct Block {
  IndexRange frames;
  TimeRange owned;  ///< it reports the tracks and vertices whose time begins here
  std::int64_t hits;
};

/// A duration, rounded up.
inline std::int64_t whole_ns(double duration) {
  constexpr double longest = 1e17;  // ns, three years; keeps sums of times within 64 bits
  return static_cast<std::int64_t>(std::ceil(std::min(duration, longest)));
}

}  // namespace trellis::detail::inline TRELLIS_TARGET

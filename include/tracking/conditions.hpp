#pragma once

#include <optional>
#include <span>
#include <tracking/result.hpp>

namespace trellis {

/// What the caller knows about one input besides its hits. All of it is optional, and in host memory.
struct Conditions {
  /// Only frames that overlap one of these are reconstructed.
  std::optional<std::span<const TimeRange>> triggers{};
  /// Replaces `triggers` and the multiplicity window for the peripheral vertex search and its passes.
  std::optional<std::span<const TimeRange>> peripheral_triggers{};
  /// Replace the seed vertices. Position, the covariance's diagonal and time are read.
  std::optional<std::span<const Vertex>> vertices{};
};

/// A start for the follower.
struct Seed {
  TrackState state;  ///< anywhere along the track, with a covariance that covers its errors
  TimeRange time;
};

}  // namespace trellis

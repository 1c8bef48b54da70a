#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <tracking/result.hpp>

namespace trellis {
namespace detail {

inline constexpr std::int64_t start_of_time = INT64_MIN, end_of_time = INT64_MAX;

/// Where one block of time ends and the next begins.
struct Cut {
  std::int64_t time = start_of_time;
  std::int64_t margin = 0;  ///< ns; 0 where no frame straddles
};

/// Makes an input one part of a longer one, of which a tracker reconstructs the blocks that are complete.
struct Part {
  Cut from{};
  std::int64_t closed_before = end_of_time;  ///< no frame that starts before this is still to come
  std::size_t hits_seen = 0;                 ///< the first so many were in the previous part too

  Cut reached{};                             ///< set by the tracker: where the next part resumes
  std::int64_t needed_from = start_of_time;  ///< and the start of the earliest frame that it needs
};

}  // namespace detail

/// What the caller knows about one input besides its hits. All of it is optional, and in host memory.
struct Conditions {
  /// Only frames that overlap one of these are reconstructed.
  std::optional<std::span<const TimeRange>> triggers{};
  /// Replaces `triggers` and the multiplicity window for the peripheral vertex search and its passes.
  std::optional<std::span<const TimeRange>> peripheral_triggers{};
  /// Replace the seed vertices. Position, the covariance's diagonal and time are read.
  std::optional<std::span<const Vertex>> vertices{};

  detail::Part* part = nullptr;  ///< only a Stream sets this
};

/// A start for the follower.
struct Seed {
  TrackState state;  ///< anywhere along the track, with a covariance that covers its errors
  TimeRange time;
};

}  // namespace trellis

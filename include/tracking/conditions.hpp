#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <tracking/result.hpp>

namespace trellis {

/// Where one block of time ends and the next begins.
struct BlockBoundary {
  std::int64_t time = start_of_time;  ///< ns
  std::int64_t margin = 0;            ///< ns by which the blocks overlap; 0 where no frame straddles
};

/// How a Stream tells a tracker that an input is one part of a longer one. The tracker then reconstructs only the
/// blocks that are complete.
struct StreamCursor {
  BlockBoundary from{};                      ///< where the previous part ended
  std::int64_t closed_before = end_of_time;  ///< ns; no frame that starts before this is still to come
  std::size_t hits_seen = 0;                 ///< the first so many were in the previous part too

  BlockBoundary reached{};                   ///< set by the tracker: where the next part resumes
  std::int64_t needed_from = start_of_time;  ///< ns; set by the tracker: the start of the earliest frame that it needs
};

/// What the caller knows about one input besides its hits. All of it is optional, and in host memory.
struct Conditions {
  /// Only frames that overlap one of these are reconstructed.
  std::optional<std::span<const TimeRange>> triggers{};
  /// Replaces `triggers` and the multiplicity window for the peripheral vertex search and its passes.
  std::optional<std::span<const TimeRange>> peripheral_triggers{};
  /// Replace the seed vertices. Position, the covariance's diagonal and time are read.
  std::optional<std::span<const Vertex>> vertices{};

  StreamCursor* part = nullptr;  ///< for a Stream, and for the command
};

/// A track from elsewhere, which Tracker::follow extends through the detector's layers.
struct Seed {
  TrackState state;  ///< anywhere along the track, with a covariance that covers its errors
  TimeRange time;    ///< only hits whose frames overlap it are added
};

/// The default cut on doublets. Yours is a functor `KOKKOS_FUNCTION bool(int inner, int outer) const` of the two hits'
/// indices in the input.
struct AnyDoublet {
  constexpr bool operator()(int /*inner*/, int /*outer*/) const { return true; }
};

}  // namespace trellis

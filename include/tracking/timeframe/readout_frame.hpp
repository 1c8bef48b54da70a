#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <optional>
#include <span>
#include <tracking/conditions.hpp>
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

/// `frames` are sorted by the start of their time.
inline int first_frame_from(std::span<const ReadoutFrame> frames, std::int64_t time) {
  const auto begin_of = [](const ReadoutFrame& frame) { return frame.widened.begin; };
  return static_cast<int>(std::ranges::lower_bound(frames, time, {}, begin_of) - frames.begin());
}

/// Beside the frames that reach into its time, a block has those that compete for their hits.
inline Block block_between(std::span<const ReadoutFrame> frames, const BlockBoundary& begin, const BlockBoundary& end) {
  Block block{.frames = {first_frame_from(frames, begin.time - 2 * begin.margin),
                         first_frame_from(frames, end.time + end.margin)},
              .owned = {begin.time, end.time},
              .hits = 0};
  for (int i = block.frames.begin; i < block.frames.end; ++i) block.hits += frames[i].hits.size();
  return block;
}

/// Two overlapping blocks that share the time which some frames own. Nothing if either would be mostly margin.
[[gnu::cold]] inline std::optional<std::array<Block, 2>> halves_of(std::span<const ReadoutFrame> frames,
                                                                   const TimeRange& owned) {
  const IndexRange own{first_frame_from(frames, owned.begin), first_frame_from(frames, owned.end)};
  if (own.empty()) return std::nullopt;
  BlockBoundary middle{.time = frames[own.begin + own.size() / 2].widened.begin};
  for (const ReadoutFrame& frame : frames)
    middle.margin = std::max(middle.margin, frame.widened.end - frame.widened.begin);
  std::array halves{block_between(frames, {.time = start_of_time}, middle),
                    block_between(frames, middle, {.time = end_of_time})};
  halves[0].owned.begin = owned.begin;
  halves[1].owned.end = owned.end;
  const bool is_short = frames[own.end - 1].widened.begin - frames[own.begin].widened.begin < 2 * middle.margin;
  if (is_short || std::max(halves[0].frames.size(), halves[1].frames.size()) == std::ssize(frames)) return std::nullopt;
  return halves;
}

}  // namespace trellis::detail::inline TRELLIS_TARGET

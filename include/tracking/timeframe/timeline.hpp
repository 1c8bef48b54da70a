#pragma once

#include <algorithm>
#include <tracking/conditions.hpp>
#include <tracking/settings.hpp>
#include <tracking/timeframe/readout_frame.hpp>
#include <tracking/timeframe/time_index.hpp>
#include <vector>

namespace trellis::detail::inline TRELLIS_TARGET {

/// Masks an input's frames, and cuts them into blocks that are reconstructed independently.
class Timeline {
 public:
  std::vector<ReadoutFrame> frames;  ///< by the start of their time
  std::vector<Block> blocks;

  /// Drops the frames that no pass may use, and groups the others into blocks. The result gets their counts.
  void divide(const Geometry& geometry, const Conditions& conditions, const FrameSettings& settings, Result& result) {
    measure_frames(geometry);
    StreamCursor whole;
    StreamCursor& cursor = conditions.part != nullptr ? *conditions.part : whole;
    const bool has_window = settings.min_multiplicity > 0 || settings.max_multiplicity > 0;
    const std::int64_t mask_reach = has_window ? longest_frame_ : 0;  // to the neighbours that decide a frame's mask
    const std::int64_t settled_before =
        cursor.closed_before == end_of_time
            ? end_of_time
            : std::max(cursor.closed_before, start_of_time / 2) - largest_error_ - mask_reach;
    mask(conditions, settings, has_window);
    find_boundaries(cursor.from, settled_before, settings.block_hits);
    cursor.reached = boundaries_.back();
    cursor.needed_from = std::max(cursor.reached.time, start_of_time / 2) - 2 * cursor.reached.margin - mask_reach;

    for (int i = first_frame_from(frames, cursor.from.time), end = first_frame_from(frames, cursor.reached.time);
         i < end; ++i) {
      const ReadoutFrame& frame = frames[i];
      result.counters.masked_hits += frame.mask == 0 ? frame.hits.size() : 0;
      result.health.add_frame(frame.layer, {.number = frame.number, .hits = frame.hits.size()});
    }
    std::erase_if(frames, [](const ReadoutFrame& frame) { return frame.mask == 0; });
    blocks.clear();
    for (std::size_t i = 1; i < boundaries_.size(); ++i) add_block(boundaries_[i - 1], boundaries_[i]);
  }

 private:
  void measure_frames(const Geometry& geometry) {
    longest_frame_ = largest_error_ = 0;
    for (const Layer& layer : geometry.layers) {
      longest_frame_ = std::max(longest_frame_, whole_ns(layer.frame_length) + 2 * whole_ns(layer.time_error));
      largest_error_ = std::max(largest_error_, whole_ns(layer.time_error));
    }
  }

  void mask(const Conditions& conditions, const FrameSettings& settings, bool has_window) {
    const int passes =
        conditions.peripheral_triggers ? for_ordinary_passes : for_ordinary_passes | for_peripheral_passes;
    if (has_window) {
      selected_.clear();
      for (const ReadoutFrame& frame : frames) {
        const int hits = frame.hits.size();
        if (frame.layer == settings.multiplicity_layer && hits >= settings.min_multiplicity &&
            (settings.max_multiplicity == 0 || hits <= settings.max_multiplicity)) {
          selected_.push_back(frame.exact);
        }
      }
      keep_within(selected_, passes);
    }
    if (conditions.triggers) keep_within(*conditions.triggers, passes);
    if (conditions.peripheral_triggers) keep_within(*conditions.peripheral_triggers, for_peripheral_passes);
  }

  /// Closes the frames that overlap none of some times to some passes, given as a RofMask.
  void keep_within(std::span<const TimeRange> ranges, int passes) {
    kept_times_.assign(ranges);
    for (ReadoutFrame& frame : frames) {
      if (!kept_times_.overlaps(frame.widened)) frame.mask &= ~passes;
    }
  }

  /// Cuts where no frame in use straddles. Staggered frames may leave no such moment: then blocks overlap.
  /// A boundary depends only on the previous one and the frames since, so an input in parts gets the boundaries of the
  /// whole. Masked hits count towards a block, or a Stream would have to hold any number of them.
  void find_boundaries(const BlockBoundary& first, std::int64_t settled_before, int block_hits) {
    constexpr int fewest_frames = 8;      // frame lengths to wait for a clean cut: the margins must stay a small part
    constexpr std::int64_t patience = 4;  // and so many times the hits of a block, for the same reason
    boundaries_.assign(1, first);
    std::int64_t hits = 0, block_start = 0, busy_until = start_of_time;
    for (int i = 0, end = first_frame_from(frames, settled_before); i < end; ++i) {
      const ReadoutFrame& frame = frames[i];
      const std::int64_t now = frame.widened.begin;
      if (hits >= block_hits && now > frames[i - 1].widened.begin) {
        const bool clean = now >= busy_until;
        const bool overdue = now - block_start > fewest_frames * longest_frame_ && hits >= patience * block_hits;
        if (clean || overdue) {
          const BlockBoundary boundary{now, clean ? 0 : longest_frame_};
          if (boundary.time + boundary.margin > settled_before) return;
          boundaries_.push_back(boundary);
          hits = 0;
        }
      }
      if (hits == 0) block_start = now;
      if (now >= first.time) hits += frame.hits.size();
      if (frame.mask != 0) busy_until = std::max(busy_until, frame.widened.end);
    }
    // Whichever frame comes next, the block ends before it.
    if (settled_before == end_of_time || (hits >= block_hits && busy_until <= settled_before)) {
      boundaries_.push_back({settled_before, 0});
    }
  }

  void add_block(const BlockBoundary& begin, const BlockBoundary& end) {
    if (const Block block = block_between(frames, begin, end); block.hits > 0) blocks.push_back(block);
  }

  std::int64_t longest_frame_ = 0, largest_error_ = 0;  ///< ns, of any layer; the first includes the errors
  std::vector<TimeRange> selected_;
  TimeIndex kept_times_;
  std::vector<BlockBoundary> boundaries_;
};

}  // namespace trellis::detail::inline TRELLIS_TARGET

#pragma once

#include <algorithm>
#include <tracking/conditions.hpp>
#include <tracking/settings.hpp>
#include <tracking/time/census.hpp>
#include <tuple>
#include <vector>

/// Orders an input's frames in time, masks them, and cuts them into blocks that are reconstructed independently.
namespace trellis::detail {

/// The passes that may use a frame, as bits.
enum Use : std::uint8_t { ordinary_use = 1, peripheral_use = 2 };

struct Frame {
  int layer;
  std::int64_t number;
  TimeRange exact, widened;
  Span hits;  ///< in Timeline::order
  std::uint8_t uses;
};

struct Block {
  Span frames;
  TimeRange owned;  ///< it reports the tracks and vertices whose time begins here
  std::int64_t hits;
};

/// A union of time ranges.
class TimeMask {
 public:
  void assign(std::span<const TimeRange> ranges) {
    ranges_.assign(ranges.begin(), ranges.end());
    std::ranges::sort(ranges_, {}, &TimeRange::begin);
    for (std::size_t i = 1; i < ranges_.size(); ++i) ranges_[i].end = std::max(ranges_[i].end, ranges_[i - 1].end);
  }

  [[nodiscard]] bool overlaps(const TimeRange& range) const {
    const auto later = std::ranges::lower_bound(ranges_, range.end, {}, &TimeRange::begin);
    return later != ranges_.begin() && std::prev(later)->end > range.begin;
  }

 private:
  std::vector<TimeRange> ranges_;  // by begin, each with the latest end so far
};

class Timeline {
 public:
  Array<int> order;  ///< the input's hits, frame by frame
  std::vector<Frame> frames;
  std::vector<Block> blocks;

  /// Finds the frames, and the hits of each.
  template <class Space, class UserHit>
  void index(Executor<Space>& executor, const Geometry& geometry, const Layout& layout, std::span<const UserHit> hits,
             const Conditions& conditions, Counters& counters) {
    order = executor.template array<int>(static_cast<int>(hits.size()));
    const auto count_frames = [&](std::size_t count, int sign) {
      take_census(executor, layout, hits.data(), static_cast<int>(count), census_);
      counters.invalid_hits += sign * census_.invalid;
      counters.off_layer_hits += sign * census_.off_layer;
    };
    {
      const typename Executor<Space>::Scope scope{executor};
      count_frames(hits.size(), 1);
      list_frames(geometry);
      list_by_frame(executor, census_.tickets, executor.upload(first_of_slot_), order);
    }
    if (conditions.part != nullptr && census_.invalid + census_.off_layer > 0) {
      const typename Executor<Space>::Scope scope{executor};
      count_frames(conditions.part->hits_seen, -1);  // the previous part has reported these
    }
  }

  /// Drops the frames that no pass may use, and groups the others into blocks.
  void divide(const Conditions& conditions, const FrameSettings& settings, Counters& counters) {
    Part whole;
    Part& part = conditions.part != nullptr ? *conditions.part : whole;
    const bool has_window = settings.min_multiplicity > 0 || settings.max_multiplicity > 0;
    const std::int64_t mask_reach = has_window ? longest_frame_ : 0;  // to the neighbours that decide a frame's use
    const std::int64_t settled_before =
        part.closed_before == end_of_time
            ? end_of_time
            : std::max(part.closed_before, start_of_time / 2) - largest_error_ - mask_reach;
    mask(conditions, settings, has_window);
    find_cuts(part.from, settled_before, settings.block_hits);
    part.reached = cuts_.back();
    part.needed_from = std::max(part.reached.time, start_of_time / 2) - 2 * part.reached.margin - mask_reach;

    for (int i = first_frame_from(part.from.time), end = first_frame_from(part.reached.time); i < end; ++i) {
      counters.masked_hits += frames[i].uses == 0 ? frames[i].hits.size() : 0;
    }
    std::erase_if(frames, [](const Frame& frame) { return frame.uses == 0; });
    blocks.clear();
    for (std::size_t i = 1; i < cuts_.size(); ++i) add_block(cuts_[i - 1], cuts_[i]);
  }

 private:
  static std::int64_t whole_ns(double duration) {
    constexpr double longest = 1e17;  // three years; keeps sums of times within 64 bits
    return static_cast<std::int64_t>(std::ceil(std::min(duration, longest)));
  }

  void list_frames(const Geometry& geometry) {
    longest_frame_ = largest_error_ = 0;
    for (const Layer& layer : geometry.layers) {
      longest_frame_ = std::max(longest_frame_, whole_ns(layer.frame_length) + 2 * whole_ns(layer.time_error));
      largest_error_ = std::max(largest_error_, whole_ns(layer.time_error));
    }
    first_of_slot_.resize(census_.slots);
    frames.clear();
    int first = 0;
    for (const FrameCount& frame : census_.frames) {
      const Layer& layer = geometry.layers[frame.layer()];
      const TimeRange exact = frame_time(layer, frame.frame());
      const std::int64_t error = whole_ns(layer.time_error);
      frames.push_back({frame.layer(),
                        frame.frame(),
                        exact,
                        {exact.begin - error, exact.end + error},
                        {first, first + frame.hits},
                        ordinary_use | peripheral_use});
      first_of_slot_[frame.slot] = first;
      first += frame.hits;
    }
    std::ranges::sort(frames, {}, [](const Frame& frame) { return std::tuple{frame.widened.begin, frame.layer}; });
  }

  void mask(const Conditions& conditions, const FrameSettings& settings, bool has_window) {
    const int masked = conditions.peripheral_triggers ? ordinary_use : ordinary_use | peripheral_use;
    if (has_window) {
      selected_.clear();
      for (const Frame& frame : frames) {
        const int hits = frame.hits.size();
        if (frame.layer == settings.multiplicity_layer && hits >= settings.min_multiplicity &&
            (settings.max_multiplicity == 0 || hits <= settings.max_multiplicity)) {
          selected_.push_back(frame.exact);
        }
      }
      keep_within(selected_, masked);
    }
    if (conditions.triggers) keep_within(*conditions.triggers, masked);
    if (conditions.peripheral_triggers) keep_within(*conditions.peripheral_triggers, peripheral_use);
  }

  void keep_within(std::span<const TimeRange> ranges, int uses) {
    mask_.assign(ranges);
    for (Frame& frame : frames) {
      if (!mask_.overlaps(frame.widened)) frame.uses &= ~uses;
    }
  }

  /// Cuts where no frame in use straddles. Staggered frames may leave no such instant: then blocks overlap.
  /// A cut depends only on the previous one and the frames since, so an input in parts gets the cuts of the whole.
  /// Masked hits count towards a block, or a Stream would have to hold any number of them.
  void find_cuts(const Cut& first, std::int64_t settled_before, int block_hits) {
    constexpr int patience = 8;       // how many blocks' worth of hits to wait for a clean cut
    constexpr int fewest_frames = 8;  // and how many frame lengths: the margins must stay a small part
    cuts_.assign(1, first);
    std::int64_t hits = 0, block_start = 0, busy_until = start_of_time;
    for (int i = 0, end = first_frame_from(settled_before); i < end; ++i) {
      const Frame& frame = frames[i];
      const std::int64_t now = frame.widened.begin;
      if (hits >= block_hits && now > frames[i - 1].widened.begin) {
        const bool clean = now >= busy_until;
        const bool overdue =
            hits >= std::int64_t{patience} * block_hits && now - block_start > fewest_frames * longest_frame_;
        if (clean || overdue) {
          const Cut cut{now, clean ? 0 : longest_frame_};
          if (cut.time + cut.margin > settled_before) return;
          cuts_.push_back(cut);
          hits = 0;
        }
      }
      if (hits == 0) block_start = now;
      if (now >= first.time) hits += frame.hits.size();
      if (frame.uses != 0) busy_until = std::max(busy_until, frame.widened.end);
    }
    // Whichever frame comes next, the block ends before it.
    if (settled_before == end_of_time || (hits >= block_hits && busy_until <= settled_before)) {
      cuts_.push_back({settled_before, 0});
    }
  }

  [[nodiscard]] int first_frame_from(std::int64_t time) const {
    const auto begin_of = [](const Frame& frame) { return frame.widened.begin; };
    return static_cast<int>(std::ranges::lower_bound(frames, time, {}, begin_of) - frames.begin());
  }

  void add_block(const Cut& begin, const Cut& end) {
    Block block{{first_frame_from(begin.time - 2 * begin.margin), first_frame_from(end.time + end.margin)},
                {begin.time, end.time},
                0};
    for (int i = block.frames.begin; i < block.frames.end; ++i) block.hits += frames[i].hits.size();
    if (block.hits > 0) blocks.push_back(block);
  }

  std::int64_t longest_frame_ = 0, largest_error_ = 0;  ///< ns, of any layer; the first includes the errors
  Census census_;
  std::vector<int> first_of_slot_;
  std::vector<TimeRange> selected_;
  TimeMask mask_;
  std::vector<Cut> cuts_;
};

}  // namespace trellis::detail

#pragma once

#include <algorithm>
#include <limits>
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

  template <class Space, class UserHit>
  void build(Executor<Space>& executor, const Geometry& geometry, const Layout& layout, const UserHit* hits, int count,
             Counters& counters) {
    order = executor.template array<int>(count);
    const typename Executor<Space>::Scope scope{executor};
    take_census(executor, layout, hits, count, census_);
    counters.invalid_hits += census_.invalid;
    counters.off_layer_hits += census_.off_layer;
    first_of_slot_.resize(census_.slots);
    frames.clear();
    int first = 0;
    for (const FrameCount& frame : census_.frames) {
      const Layer& layer = geometry.layers[frame.layer()];
      const TimeRange exact = frame_time(layer, frame.frame());
      const auto error = static_cast<std::int64_t>(std::ceil(layer.time_error));
      frames.push_back({frame.layer(),
                        frame.frame(),
                        exact,
                        {exact.begin - error, exact.end + error},
                        {first, first + frame.hits},
                        ordinary_use | peripheral_use});
      first_of_slot_[frame.slot] = first;
      first += frame.hits;
    }
    list_by_frame(executor, census_.tickets, executor.upload(first_of_slot_), order);
    std::ranges::sort(frames, {}, [](const Frame& frame) { return std::tuple{frame.widened.begin, frame.layer}; });
  }

  /// Drops the frames that no pass may use.
  void mask(const Conditions& conditions, const FrameSettings& settings, Counters& counters) {
    const int masked = conditions.peripheral_triggers ? ordinary_use : ordinary_use | peripheral_use;
    if (settings.min_multiplicity > 0 || settings.max_multiplicity > 0) {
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
    for (const Frame& frame : frames) counters.masked_hits += frame.uses == 0 ? frame.hits.size() : 0;
    std::erase_if(frames, [](const Frame& frame) { return frame.uses == 0; });
  }

  /// Cuts where no frame straddles. Staggered frames may leave no such instant: then blocks overlap.
  void cut(int block_hits) {
    constexpr int patience = 8;       // how many blocks' worth of hits to wait for a clean cut
    constexpr int fewest_frames = 8;  // and how many frame lengths: the margins must stay a small part
    std::int64_t longest = 0;
    for (const Frame& frame : frames) longest = std::max(longest, frame.widened.end - frame.widened.begin);
    blocks.clear();
    const int count = static_cast<int>(frames.size());
    Block block{{0, 0}, {std::numeric_limits<std::int64_t>::min(), 0}, 0};
    std::int64_t busy_until = block.owned.begin;
    for (int i = 0; i < count; ++i) {
      const std::int64_t now = frames[i].widened.begin;
      const bool clean = now >= busy_until && block.hits >= block_hits;
      const bool overdue = block.hits >= std::int64_t{patience} * block_hits && now > frames[i - 1].widened.begin &&
                           now - frames[block.frames.begin].widened.begin > fewest_frames * longest;
      if (clean || overdue) {
        block.frames.end = clean ? i : first_frame_from(now + longest);
        block.owned.end = now;
        add(block);
        block = {{clean ? i : first_frame_from(now - 2 * longest), 0}, {now, 0}, 0};
      }
      block.hits += frames[i].hits.size();
      busy_until = std::max(busy_until, frames[i].widened.end);
    }
    block.frames.end = count;
    block.owned.end = std::numeric_limits<std::int64_t>::max();
    if (count > 0) add(block);
  }

 private:
  void keep_within(std::span<const TimeRange> ranges, int uses) {
    mask_.assign(ranges);
    for (Frame& frame : frames) {
      if (!mask_.overlaps(frame.widened)) frame.uses &= ~uses;
    }
  }

  [[nodiscard]] int first_frame_from(std::int64_t time) const {
    const auto begin_of = [](const Frame& frame) { return frame.widened.begin; };
    return static_cast<int>(std::ranges::lower_bound(frames, time, {}, begin_of) - frames.begin());
  }

  void add(Block block) {
    block.hits = 0;
    for (int i = block.frames.begin; i < block.frames.end; ++i) block.hits += frames[i].hits.size();
    blocks.push_back(block);
  }

  Census census_;
  std::vector<int> first_of_slot_;
  std::vector<TimeRange> selected_;
  TimeMask mask_;
};

}  // namespace trellis::detail

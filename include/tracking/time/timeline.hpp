#pragma once

#include <algorithm>
#include <tracking/conditions.hpp>
#include <tracking/settings.hpp>
#include <tracking/time/census.hpp>
#include <tracking/time/time_index.hpp>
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

class Timeline {
 public:
  Array<int> order;  ///< the input's hits, frame by frame
  std::vector<Frame> frames;
  std::vector<Block> blocks;
  TimeIndex given_vertices;

  /// Finds the frames, and the hits of each. Each engine of the crew takes a part of the input.
  template <class Crew, class UserHit>
  void index(const Crew& crew, const Geometry& geometry, const Layout& layout, std::span<const UserHit> hits,
             const Conditions& conditions, Counters& counters) {
    constexpr int worth_a_thread = 1 << 15;  // hits
    auto& leader = crew.engines[0].executor;
    using Scope = typename std::remove_reference_t<decltype(leader)>::Scope;
    const int count = static_cast<int>(hits.size()), parts = std::clamp(count / worth_a_thread, 1, crew.size());
    const auto first_of = [&](int part) { return static_cast<int>(std::int64_t{count} * part / parts); };
    order = leader.template array<int>(count);
    censuses_.resize(parts);
    {
      const Scope scope{leader};
      crew.share(parts, [&](int part, auto& engine) {
        take_census(engine.executor, layout, hits.data() + first_of(part), first_of(part + 1) - first_of(part),
                    censuses_[part]);
      });
      list_frames(geometry);
      crew.share(parts, [&](int part, auto& engine) {
        list_by_frame(engine.executor, censuses_[part], first_of(part), order);
      });
    }
    const auto count_rejects = [&](const Census& census, int sign) {
      counters.invalid_hits += sign * census.invalid;
      counters.off_layer_hits += sign * census.off_layer;
    };
    for (const Census& census : censuses_) count_rejects(census, 1);
    if (conditions.part != nullptr && counters.invalid_hits + counters.off_layer_hits > 0) {
      const Scope scope{leader};
      take_census(leader, layout, hits.data(), static_cast<int>(conditions.part->hits_seen), censuses_[0]);
      count_rejects(censuses_[0], -1);  // the previous part has reported these
    }
  }

  /// Drops the frames that no pass may use, and groups the others into blocks.
  void divide(const Conditions& conditions, const FrameSettings& settings, Counters& counters) {
    if (conditions.vertices) given_vertices.assign(*conditions.vertices, &Vertex::time);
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
  /// What one census found of a frame.
  struct Share {
    Frame frame;
    int* first_of_slot;
  };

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
    frames.clear();
    shares_.clear();
    for (int part = 0; part < std::ssize(censuses_); ++part) {
      for (const FrameCount& frame : censuses_[part].frames) {
        const Layer& layer = geometry.layers[frame.layer()];
        const TimeRange exact = frame_time(layer, frame.frame());
        const std::int64_t error = whole_ns(layer.time_error);
        const Frame found{frame.layer(),   frame.frame(),
                          exact,           {exact.begin - error, exact.end + error},
                          {0, frame.hits}, ordinary_use | peripheral_use};
        shares_.push_back({found, &censuses_[part].first_of_slot[frame.slot]});
      }
    }
    std::ranges::sort(shares_, {}, [](const Share& share) {
      return std::tuple{share.frame.widened.begin, share.frame.layer, share.frame.number};
    });
    int first = 0;
    for (const auto& [frame, first_of_slot] : shares_) {
      if (frames.empty() || frames.back().layer != frame.layer || frames.back().number != frame.number)
        frames.emplace_back(frame).hits.begin = first;
      *first_of_slot = first;
      frames.back().hits.end = first += frame.hits.size();
    }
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
  std::vector<Census> censuses_;
  std::vector<Share> shares_;
  std::vector<TimeRange> selected_;
  TimeIndex mask_;
  std::vector<Cut> cuts_;
};

}  // namespace trellis::detail

#pragma once

#include <algorithm>
#include <array>
#include <limits>
#include <span>
#include <tracking/edm/rofs.hpp>
#include <tracking/kokkos_ext/transfer.hpp>
#include <tracking/timeframe/readout_frame.hpp>
#include <tracking/timeframe/time_index.hpp>
#include <vector>

namespace trellis::detail::inline TRELLIS_TARGET {

/// Builds the RofTable of a batch on the host. It keeps its storage between batches.
class RofTableBuilder {
 public:
  /// Numbers the time bins and the hits of some blocks. The ROFs that it returns still need their Binning.
  std::span<LayerRof> build(int layers, std::span<const ReadoutFrame> frames, std::span<const Block> blocks) {
    by_time_.clear();
    time_bins_.clear();
    groups_.clear();
    bins_of_blocks_.clear();
    for (const Block& block : blocks) add_block(frames.subspan(block.frames.begin, block.frames.size()), block.owned);
    sort_by_layer();
    number_hits();
    tabulate_overlaps(layers);
    return rofs_;
  }

  template <class Space>
  RofTable<Space> table(Executor<Space>& executor) const {
    JointUpload upload{executor};
    RofTable<Space> table{
        .rofs = upload(rofs_),
        .time_bins = upload(time_bins_),
        .groups = upload(groups_),
        .overlaps = upload(overlaps_),
        .is_staggered = std::ranges::any_of(groups_, [](IndexRange bins) { return bins.size() > 1; })};
    upload.send();
    return table;
  }

  /// Calls `visit(item, time bins)` for each ROF group of the latest table that an item of an index overlaps.
  template <class Visit>
  void for_each_overlap(const TimeIndex& items, Visit visit) const {
    for (const IndexRange block : bins_of_blocks_) {
      items.for_each({start(block.begin), start(block.end - 1)}, [&](int item, const TimeRange& range) {
        const IndexRange time{
            partition_point({block.begin + 1, block.end}, [&](int i) { return start(i) <= range.begin; }) - 1,
            partition_point(block, [&](int i) { return start(i) < range.end; })};
        for (int i = time.begin; i < time.end;) {
          const IndexRange group = groups_[time_bins_[i].group];
          if (!(group & time).empty()) visit(item, group & time);
          i = std::max(i + 1, group.end);
        }
      });
    }
  }

 private:
  [[nodiscard]] std::int64_t start(int time_bin) const { return time_bins_[time_bin].start; }

  /// Layers are usually read out together.
  static bool repeats_time(std::span<const ReadoutFrame> frames, std::size_t i) {
    return i > 0 && frames[i].widened == frames[i - 1].widened && frames[i].exact == frames[i - 1].exact;
  }

  void sort_by_layer() {
    std::array<int, max_layers + 1> next{};
    for (const LayerRof& rof : by_time_) ++next[rof.layer + 1];
    for (int layer = 0; layer < max_layers; ++layer) next[layer + 1] += next[layer];
    rofs_.resize(by_time_.size());
    for (const LayerRof& rof : by_time_) rofs_[next[rof.layer]++] = rof;
  }

  void add_block(std::span<const ReadoutFrame> frames, const TimeRange& owned) {
    edges_.clear();
    for (std::size_t i = 0; i < frames.size(); ++i) {
      const ReadoutFrame& frame = frames[i];
      if (repeats_time(frames, i)) continue;
      edges_.insert(edges_.end(), {frame.widened.begin, frame.widened.end});
      if (frame.exact != frame.widened) edges_.insert(edges_.end(), {frame.exact.begin, frame.exact.end});
    }
    std::ranges::sort(edges_);
    edges_.erase(std::unique(edges_.begin(), edges_.end()), edges_.end());
    const int first = static_cast<int>(time_bins_.size());
    const auto bin_at = [&](std::int64_t time) {
      return first + static_cast<int>(std::ranges::lower_bound(edges_, time) - edges_.begin());
    };
    std::size_t group = groups_.size();
    IndexRange time{}, exact_time{};
    for (std::size_t i = 0; i < frames.size(); ++i) {
      const ReadoutFrame& frame = frames[i];
      if (!repeats_time(frames, i)) {
        time = {bin_at(frame.widened.begin), bin_at(frame.widened.end)};
        exact_time = {bin_at(frame.exact.begin), bin_at(frame.exact.end)};
      }
      if (groups_.empty() || time.begin >= groups_.back().end) groups_.push_back(time);
      groups_.back().end = std::max(groups_.back().end, time.end);
      LayerRof& rof = by_time_.emplace_back();
      rof.layer = frame.layer;
      rof.time = time;
      rof.exact_time = exact_time;
      rof.hits = frame.hits;
      rof.first_input = frame.hits.begin;
      rof.mask = frame.mask;
    }
    for (const std::int64_t edge : edges_) {
      if (group + 1 < groups_.size() && std::ssize(time_bins_) >= groups_[group + 1].begin) ++group;
      time_bins_.push_back(
          {.start = edge, .group = static_cast<int>(group), .owned = owned.begin <= edge && edge < owned.end});
    }
    bins_of_blocks_.push_back({first, static_cast<int>(time_bins_.size())});
  }

  /// Moves each ROF's hits from their place in the input's list to their place in the batch.
  void number_hits() {
    int first = 0;
    for (LayerRof& rof : rofs_) {
      if (first > std::numeric_limits<int>::max() / 2 - rof.hits.size()) throw OutOfMemory{};
      rof.hits = {first, first + rof.hits.size()};
      first = rof.hits.end;
    }
  }

  void tabulate_overlaps(int layers) {
    overlaps_.clear();
    IndexRange next{};
    for (int layer = 0; layer < layers; ++layer) {
      const auto in_layer = [&](int rof) { return rof < std::ssize(rofs_) && rofs_[rof].layer == layer; };
      for (int bin = 0; bin < std::ssize(time_bins_); ++bin) {
        while (in_layer(next.begin) && rofs_[next.begin].time.end <= bin) ++next.begin;
        while (in_layer(next.end) && rofs_[next.end].time.begin < bin) ++next.end;
        overlaps_.push_back(next);
      }
    }
  }

  std::vector<LayerRof> by_time_, rofs_;
  std::vector<TimeBin> time_bins_;
  std::vector<IndexRange> groups_, overlaps_, bins_of_blocks_;
  std::vector<std::int64_t> edges_;
};

}  // namespace trellis::detail::inline TRELLIS_TARGET

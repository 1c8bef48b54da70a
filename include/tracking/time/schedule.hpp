#pragma once

#include <algorithm>
#include <cmath>
#include <span>
#include <tracking/time/timeline.hpp>
#include <vector>

/// Time within a batch of blocks. The edges of all its frames cut time into numbered instants, and every object's time
/// is a Span of those. Each block has instants of its own, so blocks never meet, even where they overlap.
namespace trellis::detail {

/// The shape of a slice's grid: rows in z (on a disk, in r) and columns in azimuth.
template <class Real>
struct Raster {
  Real first_row, rows_per_mm, last_row;
  Index<Real> columns, first_cell;

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Index<Real> row_of(Real coordinate) const {
    return truncated(clamp((coordinate - first_row) * rows_per_mm, 0.F, last_row));
  }
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Index<Real> first_cell_of(Index<Real> row) const {
    return first_cell + row * columns;
  }
};

/// The hits of one layer in one frame.
struct Slice : Raster<float> {
  int layer;
  Span time, exact_time;
  Span hits;        ///< in the batch
  int first_input;  ///< in Timeline::order
  std::uint8_t uses;
};

struct Instant {
  std::int64_t start;  ///< ns; it lasts until the next one starts
  int segment;         ///< frames of different segments do not overlap
  bool owned;          ///< by its block
};

struct Schedule {
  Array<Slice> slices;  ///< by layer, then time
  Array<Instant> instants;
  Array<Span> segments;  ///< their instants
  Array<Span>
      overlaps;  ///< per layer and instant: the first slice to end after it, and the first to begin at or after it
  int hits = 0, cells = 0;

  [[nodiscard]] KOKKOS_FUNCTION Span slices_during(int layer, Span time) const {
    const int row = layer * size_of(instants);
    return {overlaps(row + time.begin).begin, overlaps(row + time.end).end};
  }
  [[nodiscard]] KOKKOS_FUNCTION TimeRange nanoseconds(Span time) const {
    return {instants(time.begin).start, instants(time.end).start};
  }
  [[nodiscard]] KOKKOS_FUNCTION int segment_of(Span time) const { return instants(time.begin).segment; }
};

/// Builds Schedules on the host, keeping its storage between them.
class Scheduler {
 public:
  template <class Space>
  Schedule build(Executor<Space>& executor, const std::vector<Surface>& surfaces, int layers,
                 std::span<const Frame> frames, std::span<const Block> blocks) {
    slices_.clear();
    instants_.clear();
    segments_.clear();
    block_instants_.clear();
    for (const Block& block : blocks) add(frames.subspan(block.frames.begin, block.frames.size()), block.owned);
    std::ranges::sort(slices_, {}, [](const Slice& slice) { return std::pair{slice.layer, slice.time.begin}; });
    Schedule schedule;
    for (Slice& slice : slices_) shape(slice, surfaces[slice.layer], schedule);
    tabulate_overlaps(layers);
    schedule.slices = executor.upload(slices_);
    schedule.instants = executor.upload(instants_);
    schedule.segments = executor.upload(segments_);
    schedule.overlaps = executor.upload(overlaps_);
    return schedule;
  }

  /// Calls `visit(item, instants)` for each segment of the latest schedule that an item of an index overlaps.
  template <class Visit>
  void for_each_overlap(const TimeIndex& items, Visit visit) const {
    for (const Span block : block_instants_) {
      items.for_each({start(block.begin), start(block.end - 1)}, [&](int item, const TimeRange& range) {
        const Span time{
            partition_point({block.begin + 1, block.end}, [&](int i) { return start(i) <= range.begin; }) - 1,
            partition_point(block, [&](int i) { return start(i) < range.end; })};
        for (int i = time.begin; i < time.end;) {
          const Span segment = segments_[instants_[i].segment];
          if (!(segment & time).empty()) visit(item, segment & time);
          i = std::max(i + 1, segment.end);
        }
      });
    }
  }

 private:
  [[nodiscard]] std::int64_t start(int instant) const { return instants_[instant].start; }

  void add(std::span<const Frame> frames, const TimeRange& owned) {
    edges_.clear();
    for (const Frame& frame : frames) {
      edges_.insert(edges_.end(), {frame.widened.begin, frame.exact.begin, frame.exact.end, frame.widened.end});
    }
    std::ranges::sort(edges_);
    edges_.erase(std::unique(edges_.begin(), edges_.end()), edges_.end());
    const int first = static_cast<int>(instants_.size());
    const auto instant_at = [&](std::int64_t time) {
      return first + static_cast<int>(std::ranges::lower_bound(edges_, time) - edges_.begin());
    };
    std::size_t segment = segments_.size();
    for (const Frame& frame : frames) {
      const Span time{instant_at(frame.widened.begin), instant_at(frame.widened.end)};
      if (segments_.empty() || time.begin >= segments_.back().end) segments_.push_back(time);
      segments_.back().end = std::max(segments_.back().end, time.end);
      Slice& slice = slices_.emplace_back();
      slice.layer = frame.layer;
      slice.time = time;
      slice.exact_time = {instant_at(frame.exact.begin), instant_at(frame.exact.end)};
      slice.hits = frame.hits;
      slice.uses = frame.uses;
    }
    for (const std::int64_t edge : edges_) {
      if (segment + 1 < segments_.size() && std::ssize(instants_) >= segments_[segment + 1].begin) ++segment;
      instants_.push_back({edge, static_cast<int>(segment), owned.begin <= edge && edge < owned.end});
    }
    block_instants_.push_back({first, static_cast<int>(instants_.size())});
  }

  static void shape(Slice& slice, const Surface& layer, Schedule& schedule) {
    // A row is read in one run, eight hits at a time, so few long rows beat square cells.
    constexpr float rows_per_root_hit = 0.35F;
    const int hits = slice.hits.size();
    if (schedule.hits > std::numeric_limits<int>::max() / 2 - hits) throw OutOfMemory{};
    slice.first_input = slice.hits.begin;
    slice.hits = {schedule.hits, schedule.hits + hits};
    const int rows = 1 + static_cast<int>(rows_per_root_hit * std::sqrt(static_cast<float>(hits)));
    slice.columns = 1 + hits / rows;
    slice.last_row = static_cast<float>(rows - 1);
    slice.first_cell = schedule.cells;
    slice.first_row = layer.low;
    slice.rows_per_mm = static_cast<float>(rows) / (layer.high - layer.low);
    schedule.hits += hits;
    schedule.cells += rows * slice.columns;
  }

  void tabulate_overlaps(int layers) {
    overlaps_.clear();
    Span next{};
    for (int layer = 0; layer < layers; ++layer) {
      const auto in_layer = [&](int slice) { return slice < std::ssize(slices_) && slices_[slice].layer == layer; };
      for (int instant = 0; instant < std::ssize(instants_); ++instant) {
        while (in_layer(next.begin) && slices_[next.begin].time.end <= instant) ++next.begin;
        while (in_layer(next.end) && slices_[next.end].time.begin < instant) ++next.end;
        overlaps_.push_back(next);
      }
    }
  }

  std::vector<Slice> slices_;
  std::vector<Instant> instants_;
  std::vector<Span> segments_, overlaps_, block_instants_;
  std::vector<std::int64_t> edges_;
};

}  // namespace trellis::detail

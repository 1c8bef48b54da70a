#pragma once

#include <algorithm>
#include <map>
#include <numeric>
#include <optional>
#include <span>
#include <tracking/conditions.hpp>
#include <tracking/errors.hpp>
#include <tracking/hit.hpp>
#include <tracking/time_table.hpp>
#include <utility>
#include <vector>

namespace trellis {

/// Reconstructs an input of any length as it arrives, and holds only the hits of blocks that are not finished.
/// Appended to each other, the results are that of one `run` on all hits, wherever the input was divided.
///
///     Stream stream{geometry};
///     for (const TimeFrame& frame : source) {
///       stream.push(frame.hits);
///       stream.close_before(frame.end);
///       store(stream.pull(pool));
///     }
///     stream.close();
///     store(stream.pull(pool));
class Stream {
 public:
  /// The conditions hold for the whole input. Their tables are copied, and sorted once.
  explicit Stream(const Geometry& geometry, const Conditions& conditions = {})
      : layers_{geometry.layers}, conditions_{conditions} {
    if (conditions.triggers) triggers_.assign(*conditions.triggers);
    if (conditions.peripheral_triggers) peripheral_triggers_.assign(*conditions.peripheral_triggers);
    if (conditions.vertices) vertices_.assign(*conditions.vertices);
  }

  /// Adds hits, in any order. Throws std::invalid_argument, and adds none, if one belongs to a closed frame.
  void push(std::span<const Hit> hits) {
    const auto is_late = [&](const Hit& hit) { return has_known_layer(hit) && starts_before(hit, closed_before_); };
    detail::require(std::ranges::none_of(hits, is_late), "a hit was pushed after its frame was closed");
    waiting_.insert(waiting_.end(), hits.begin(), hits.end());
  }

  /// Promises that every frame that starts before this time, in ns, has all its hits. See `frame_time`.
  void close_before(std::int64_t time) { closed_before_ = std::max(closed_before_, time); }
  /// Ends the input, so that the next pull returns all that is left.
  void close() { close_before(end_of_time); }

  /// Reconstructs the blocks that the closed frames complete, on a TrackerPool of the stream's geometry.
  /// `Track::vertex` and `first_hit` count within each result. If the tracker throws, the stream cannot go on.
  template <class Pool>
  [[nodiscard]] Result pull(Pool& pool) {
    return pull_with([&](std::span<const Hit> hits, const Conditions& conditions) -> const Result& {
      return pool.run(hits, conditions);
    });
  }

  /// As the other `pull`, on a Tracker.
  template <class ExecutionSpace, class Tracker>
  [[nodiscard]] Result pull(const ExecutionSpace& space, Tracker& tracker) {
    return pull_with([&](std::span<const Hit> hits, const Conditions& conditions) -> const Result& {
      return tracker.run(space, hits, conditions);
    });
  }

  /// How many hits it holds.
  [[nodiscard]] std::size_t size() const { return waiting_.size() + unfinished_.size(); }

 private:
  [[nodiscard]] bool has_known_layer(const Hit& hit) const { return hit.layer >= 0 && hit.layer < std::ssize(layers_); }

  [[nodiscard]] std::int64_t start_of(const Hit& hit) const { return frame_time(layers_[hit.layer], hit.frame).begin; }

  /// A hit of an unknown layer comes before all time, so that it is counted and let go.
  [[nodiscard]] bool starts_before(const Hit& hit, std::int64_t time) const {
    return !has_known_layer(hit) || start_of(hit) < time;
  }

  /// Moves the hits of frames that start before a time to the front, and returns their number.
  [[nodiscard]] std::size_t bring_forward(std::span<Hit> hits, std::int64_t time) const {
    return std::partition(hits.begin(), hits.end(), [&](const Hit& hit) { return starts_before(hit, time); }) -
           hits.begin();
  }

  template <class Run>
  Result pull_with(const Run& run) {
    Result result;
    const std::size_t closed = bring_forward(waiting_, closed_before_);
    advance(std::span{waiting_}.first(closed), closed_before_, run, result);
    waiting_.erase(waiting_.begin(), waiting_.begin() + static_cast<std::ptrdiff_t>(closed));
    return result;
  }

  /// The index of the hits takes memory from their blocks, so before any frame is given up, they go in two halves.
  template <class Run>
  void advance(std::span<Hit> closed, std::int64_t closed_before, const Run& run, Result& result) {
    StreamCursor part{.from = reached_, .closed_before = closed_before, .hits_seen = unfinished_.size()};
    unfinished_.insert(unfinished_.end(), closed.begin(), closed.end());
    const Result* finished = try_run(run, part);
    const bool fits = finished != nullptr && finished->skipped.empty();
    if (const std::optional<std::int64_t> middle = fits ? std::nullopt : dividing_time(closed)) {
      unfinished_.resize(part.hits_seen);
      const std::size_t early = bring_forward(closed, *middle);
      advance(closed.first(early), *middle, run, result);
      return advance(closed.subspan(early), closed_before, run, result);
    }
    for (; finished == nullptr; finished = try_run(run, part)) result.skipped.push_back(drop_densest_frame(part));
    result.append(*finished);
    reached_ = part.reached;
    std::erase_if(unfinished_, [&](const Hit& hit) { return starts_before(hit, part.needed_from); });
  }

  /// The part of each table that concerns the hits at hand.
  [[nodiscard]] Conditions current_conditions() const {
    if (!conditions_.triggers && !conditions_.peripheral_triggers && !conditions_.vertices) return {};
    const TimeRange time = unfinished_time();
    const auto near = [&](bool is_given, const auto& table) {
      return is_given ? std::optional{table.near(time)} : std::nullopt;
    };
    return {.triggers = near(conditions_.triggers.has_value(), triggers_),
            .peripheral_triggers = near(conditions_.peripheral_triggers.has_value(), peripheral_triggers_),
            .vertices = near(conditions_.vertices.has_value(), vertices_)};
  }

  /// With the layers' time errors.
  [[nodiscard]] TimeRange unfinished_time() const {
    TimeRange time{end_of_time, start_of_time};
    for (const Hit& hit : unfinished_) {
      if (!has_known_layer(hit)) continue;
      const TimeRange own = widened_frame_time(layers_[hit.layer], hit.frame);
      time = {std::min(time.begin, own.begin), std::max(time.end, own.end)};
    }
    return time;
  }

  /// Null if the tracker's memory cannot hold the index of the hits.
  template <class Run>
  const Result* try_run(const Run& run, StreamCursor& part) const {
    Conditions conditions = current_conditions();
    conditions.part = &part;
    try {
      return &run(unfinished_, conditions);
    } catch (const OutOfMemory&) {
      if (unfinished_.empty()) throw;
      return nullptr;
    }
  }

  /// A time with frames on both sides, unless all start together.
  [[nodiscard]] [[gnu::cold]] std::optional<std::int64_t> dividing_time(std::span<const Hit> hits) const {
    std::int64_t first = end_of_time, last = start_of_time;
    for (const Hit& hit : hits) {
      const std::int64_t start = has_known_layer(hit) ? start_of(hit) : start_of_time / 2;
      first = std::min(first, start);
      last = std::max(last, start);
    }
    return first < last ? std::optional{std::midpoint(last, first)} : std::nullopt;
  }

  [[gnu::cold]] SkippedFrame drop_densest_frame(StreamCursor& part) {
    std::map<std::pair<int, std::int64_t>, std::int64_t> sizes;
    for (const Hit& hit : unfinished_) ++sizes[{hit.layer, hit.frame}];
    const auto densest = std::ranges::max_element(sizes, {}, [](const auto& size) { return size.second; });
    const auto is_dropped = [&](const Hit& hit) { return std::pair{hit.layer, hit.frame} == densest->first; };
    part.hits_seen -= std::ranges::count_if(std::span{unfinished_}.first(part.hits_seen), is_dropped);
    std::erase_if(unfinished_, is_dropped);
    return {densest->first.first, densest->first.second, densest->second};
  }

  std::vector<Layer> layers_;
  Conditions conditions_;  ///< says only which tables there are
  detail::TimeTable<TimeRange> triggers_, peripheral_triggers_;
  detail::TimeTable<Vertex> vertices_;
  std::int64_t closed_before_ = start_of_time;
  BlockBoundary reached_;
  std::vector<Hit> waiting_;     ///< pushed, and not yet shown to a tracker
  std::vector<Hit> unfinished_;  ///< closed, and needed by blocks to come
};

}  // namespace trellis

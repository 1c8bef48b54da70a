#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <tracking/result.hpp>
#include <utility>
#include <vector>

namespace trellis {

/// Finds tracks by hit, and tracks and vertices by time. For a frame, pass `frame_time(layer, frame)`.
/// It refers to the result, which must stay as it is.
class Lookup {
 public:
  /// Indexes the result's hits, which takes a sort; make one for many look-ups.
  explicit Lookup(const Result& result) : result_{&result} {
    for (std::size_t track = 0; track < result.tracks.size(); ++track) {
      for (const std::uint64_t id : result.hits_of(result.tracks[track])) owners_.emplace_back(id, track);
    }
    std::ranges::sort(owners_);
    const auto note_longest = [&](const auto& items) {
      for (const auto& item : items) longest_ = std::max(longest_, item.time.end - item.time.begin);
    };
    note_longest(result.tracks);
    note_longest(result.vertices);
    note_longest(result.seed_vertices);
  }

  /// Indices in Result::tracks: none or one, unless hits may be shared.
  [[nodiscard]] std::vector<std::size_t> tracks_with(std::uint64_t hit_id) const {
    std::vector<std::size_t> tracks;
    auto owner = std::ranges::lower_bound(owners_, hit_id, {}, &Owner::first);
    for (; owner != owners_.end() && owner->first == hit_id; ++owner) tracks.push_back(owner->second);
    return tracks;
  }

  /// Each gives the indices of those whose time overlaps a range.
  [[nodiscard]] std::vector<std::size_t> tracks_during(TimeRange time) const { return during(result_->tracks, time); }
  [[nodiscard]] std::vector<std::size_t> vertices_during(TimeRange time) const {
    return during(result_->vertices, time);
  }
  [[nodiscard]] std::vector<std::size_t> seed_vertices_during(TimeRange time) const {
    return during(result_->seed_vertices, time);
  }

 private:
  using Owner = std::pair<std::uint64_t, std::size_t>;

  template <class Item>
  [[nodiscard]] std::vector<std::size_t> during(const std::vector<Item>& items, TimeRange time) const {
    std::vector<std::size_t> found;
    auto item =
        std::ranges::partition_point(items, [&](const Item& i) { return i.time.begin + longest_ <= time.begin; });
    for (; item != items.end() && item->time.begin < time.end; ++item) {
      if (item->time.overlaps(time)) found.push_back(item - items.begin());
    }
    return found;
  }

  const Result* result_;
  std::vector<Owner> owners_;
  std::int64_t longest_ = 0;
};

}  // namespace trellis

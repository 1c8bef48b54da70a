#pragma once

#include <algorithm>
#include <span>
#include <tracking/result.hpp>
#include <vector>

namespace trellis::detail {

constexpr const TimeRange& time_of(const TimeRange& range) { return range; }
constexpr const TimeRange& time_of(const auto& item) { return item.time; }

/// Things with a time range, sorted once so that those of some time are found quickly.
template <class Item>
class TimeTable {
 public:
  [[gnu::cold]] void assign(std::span<const Item> items) {
    items_.assign(items.begin(), items.end());
    if (!std::ranges::is_sorted(items_, {}, begin_of)) std::ranges::stable_sort(items_, {}, begin_of);
    latest_ends_.clear();
    std::int64_t latest = start_of_time;
    for (const Item& item : items_) latest_ends_.push_back(latest = std::max(latest, time_of(item).end));
  }

  /// From the first item that overlaps a range to the last that begins before its end, by the start of their time.
  [[nodiscard]] std::span<const Item> near(const TimeRange& range) const {
    const auto end = std::ranges::lower_bound(items_, range.end, {}, begin_of);
    const auto over = std::ranges::upper_bound(latest_ends_, range.begin) - latest_ends_.begin();
    return {std::min(items_.begin() + over, end), end};
  }

 private:
  static std::int64_t begin_of(const Item& item) { return time_of(item).begin; }

  std::vector<Item> items_;
  std::vector<std::int64_t> latest_ends_;  ///< of the items up to each
};

}  // namespace trellis::detail

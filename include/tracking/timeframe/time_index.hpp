#pragma once

#include <algorithm>
#include <functional>
#include <span>
#include <tracking/result.hpp>
#include <tracking/simd/target.hpp>
#include <vector>

namespace trellis::detail::inline TRELLIS_TARGET {

/// Finds, among things that have a time range, those of some time.
class TimeIndex {
 public:
  template <class Item, class TimeOf = std::identity>
  void assign(std::span<const Item> items, TimeOf time_of = {}) {
    entries_.clear();
    for (int i = 0; i < std::ssize(items); ++i) entries_.push_back({std::invoke(time_of, items[i]), 0, i});
    sort();
  }

  [[nodiscard]] bool overlaps(const TimeRange& range) const { return !near(range).empty(); }

  /// Calls `visit(index, time)` for the items that overlap a range, by the start of their time.
  template <class Visit>
  void for_each(const TimeRange& range, Visit visit) const {
    for (const Entry& entry : near(range)) {
      if (entry.time.end > range.begin) visit(entry.index, entry.time);
    }
  }

 private:
  struct Entry {
    TimeRange time;
    std::int64_t latest_end;  ///< of the entries up to here
    int index;
  };

  [[gnu::cold]] void sort() {
    std::ranges::sort(entries_, {}, [](const Entry& entry) { return std::pair{entry.time.begin, entry.index}; });
    std::int64_t latest_end = INT64_MIN;
    for (Entry& entry : entries_) entry.latest_end = latest_end = std::max(latest_end, entry.time.end);
  }

  /// From the first entry that overlaps a range to the last that begins before its end.
  [[nodiscard]] std::span<const Entry> near(const TimeRange& range) const {
    const auto end = std::ranges::partition_point(entries_, [&](const Entry& e) { return e.time.begin < range.end; });
    return {std::ranges::upper_bound(entries_.begin(), end, range.begin, {}, &Entry::latest_end), end};
  }

  std::vector<Entry> entries_;
};

}  // namespace trellis::detail::inline TRELLIS_TARGET

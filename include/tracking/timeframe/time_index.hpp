#pragma once

#include <span>
#include <tracking/simd/target.hpp>
#include <tracking/time_table.hpp>
#include <vector>

namespace trellis::detail::inline TRELLIS_TARGET {

/// Finds the indices, among things that have a time range, of those of some time.
class TimeIndex {
 public:
  template <class Item>
  void assign(std::span<const Item> items) {
    std::vector<Entry> entries;
    entries.reserve(items.size());
    for (int i = 0; i < std::ssize(items); ++i) entries.push_back({time_of(items[i]), i});
    table_.assign(entries);
  }

  [[nodiscard]] bool overlaps(const TimeRange& range) const { return !table_.near(range).empty(); }

  /// Calls `visit(index, time)` for the items that overlap a range, by the start of their time.
  template <class Visit>
  void for_each(const TimeRange& range, Visit visit) const {
    for (const Entry& entry : table_.near(range)) {
      if (entry.time.end > range.begin) visit(entry.index, entry.time);
    }
  }

 private:
  struct Entry {
    TimeRange time;
    int index;
  };

  TimeTable<Entry> table_;
};

}  // namespace trellis::detail::inline TRELLIS_TARGET

#include <algorithm>
#include <io/id_set.hpp>

namespace trellis::io {

void IdSet::add(const IdSet& other) {
  for (const Run run : other.runs_) add_run(run);
  if (other.repeat_) note_repeat(*other.repeat_);
}

void IdSet::note_repeat(std::uint64_t id) { repeat_ = std::min(repeat_.value_or(id), id); }

void IdSet::add_run(Run run) {
  // Merging only when the runs have doubled keeps the whole at the cost of one sort.
  constexpr std::size_t fewest_runs = 1 << 16;
  if (runs_.size() >= 2 * merged_ + fewest_runs) merge();
  runs_.push_back(run);
}

void IdSet::merge() {
  const auto unmerged = runs_.begin() + static_cast<std::ptrdiff_t>(merged_);
  const auto by_first = [](const Run& one, const Run& other) { return one.first < other.first; };
  std::sort(unmerged, runs_.end(), by_first);
  std::inplace_merge(runs_.begin(), unmerged, runs_.end(), by_first);
  merged_ = 0;
  for (const Run run : runs_) {
    Run* const previous = merged_ > 0 ? &runs_[merged_ - 1] : nullptr;
    if (previous != nullptr && run.first <= previous->last) {
      note_repeat(run.first);
      previous->last = std::max(previous->last, run.last);
    } else if (previous != nullptr && run.first - 1 == previous->last) {
      previous->last = run.last;
    } else {
      runs_[merged_++] = run;
    }
  }
  runs_.resize(merged_);
}

std::optional<std::uint64_t> IdSet::find_repeat() {
  merge();
  return repeat_;
}

}  // namespace trellis::io

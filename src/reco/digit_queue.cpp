#include <algorithm>
#include <reco/digit_queue.hpp>
#include <reco/frame_starts.hpp>

namespace trellis::reco {

DigitQueue::DigitQueue(const std::filesystem::path& sample, std::size_t portion,
                       const io::StoredCalibration* calibration)
    : reader_{sample, calibration}, portion_{portion}, order_{reader_.geometry()} {}

void DigitQueue::read() {
  next_.clear();
  next_.reserve(portion_);
  is_last_ = !reader_.read(portion_, next_);
}

std::optional<std::int64_t> DigitQueue::advance() {
  FrameStarts starts{geometry().layers};
  const auto start_of = [&](const Digit& digit) {
    return starts(geometry().modules[digit.pixel.module].layer, digit.frame);
  };
  Extent extent;
  for (const Digit& digit : next_) {
    const std::int64_t start = start_of(digit);
    extent.add({start, start});
  }
  std::optional<std::int64_t> closed_before = order_.closed_by(extent);
  if (!closed_before) return std::nullopt;
  if (is_last_) closed_before = end_of_time;

  held_.erase(held_.begin(), held_.begin() + static_cast<std::ptrdiff_t>(complete_));
  held_.insert(held_.end(), next_.begin(), next_.end());
  // Digits that were in order stay so, which spares the clustering a sort.
  const auto is_complete = [&](const Digit& digit) { return start_of(digit) < *closed_before; };
  const auto first_open = std::ranges::find_if_not(held_, is_complete);
  const auto last_complete = std::find_if(held_.rbegin(), std::make_reverse_iterator(first_open), is_complete);
  complete_ = std::stable_partition(first_open, last_complete.base(), is_complete) - held_.begin();
  return closed_before;
}

void DigitQueue::load_whole() {
  next_ = std::vector<Digit>{};
  held_ = std::vector<Digit>{};
  held_ = reader_.read_all();
  complete_ = held_.size();
}

}  // namespace trellis::reco

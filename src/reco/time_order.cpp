#include <algorithm>
#include <cmath>
#include <reco/time_order.hpp>
#include <utility>

namespace trellis::reco {

TimeOrder::TimeOrder(const Geometry& geometry) : layers_{geometry.layers} {
  for (const Layer& layer : layers_)
    slack_ = std::max(slack_, static_cast<std::int64_t>(std::ceil(layer.frame_length)));
}

std::optional<std::int64_t> TimeOrder::closed_after(std::span<const Hit> portion) {
  std::int64_t first = end_of_time, last = start_of_time;
  std::vector<std::optional<std::int64_t>> frame_of(layers_.size());  // neighbouring rows mostly share their frame
  for (const Hit& hit : portion) {
    if (std::exchange(frame_of[hit.layer], hit.frame) == hit.frame) continue;
    const std::int64_t start = frame_time(layers_[hit.layer], hit.frame).begin;
    first = std::min(first, start);
    last = std::max(last, start - slack_);
  }
  if (first < next_from_) return std::nullopt;
  next_from_ = std::exchange(later_from_, std::max(later_from_, last));
  // A portion that reaches back is no evidence of order, so no work is spent on it yet.
  return std::min(next_from_, first);
}

}  // namespace trellis::reco

#include <algorithm>
#include <cmath>
#include <reco/time_order.hpp>

namespace trellis::reco {

TimeOrder::TimeOrder(const Geometry& geometry) {
  for (const Layer& layer : geometry.layers)
    slack_ = std::max(slack_, static_cast<std::int64_t>(std::ceil(layer.frame_length)));
}

std::optional<std::int64_t> TimeOrder::closed_by(const Extent& portion) {
  if (portion.first < next_from_) return std::nullopt;
  next_from_ = later_from_;
  if (portion.first <= portion.last) later_from_ = std::max(later_from_, portion.last - slack_);
  return std::min(next_from_, portion.first);
}

}  // namespace trellis::reco

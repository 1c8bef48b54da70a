#include <algorithm>
#include <reco/clustering.hpp>
#include <reco/frame_starts.hpp>

namespace trellis::reco {

std::span<const Hit> Clustering::run(Engine& engine, std::span<const Digit> digits) {
  DigitCounters counters;
  const std::span<const Hit> by_frame = engine.cluster(digits, counters);
  monitor_.add(by_frame, counters);
  hits_.assign(by_frame.begin(), by_frame.end());
  FrameStarts start_of{engine.geometry().layers};
  if (!std::ranges::is_sorted(hits_, {}, std::ref(start_of))) std::ranges::stable_sort(hits_, {}, std::ref(start_of));
  for (Hit& hit : hits_) hit.id = next_id_++;
  return hits_;
}

void Clustering::restart() {
  next_id_ = 0;
  monitor_ = {};
}

}  // namespace trellis::reco

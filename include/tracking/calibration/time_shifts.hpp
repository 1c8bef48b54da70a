#pragma once

#include <algorithm>
#include <cmath>
#include <map>
#include <tracking/calibration.hpp>
#include <tracking/calibration/constants.hpp>
#include <tracking/calibration/linearise.hpp>
#include <tracking/calibration/median.hpp>
#include <tracking/diagnosis/frame_rules.hpp>
#include <vector>

/// The layers' time offsets, against the innermost layer that has hits. Method: docs/calibration.md#time-offsets.
namespace trellis::detail::inline TRELLIS_TARGET {

/// How much later the frames of each layer are than the reference layer's, for the hits of one collision after another.
class FrameLags {
 public:
  /// The result must come from frames that were widened enough to reach their neighbours.
  FrameLags(const Geometry& geometry, const HitsById& hits, const Result& result, int reference)
      : lags_(geometry.layers.size()), reference_length_{geometry.layers[reference].frame_length} {
    const auto middle = [&](const Hit& hit) {
      const TimeRange time = frame_time(geometry.layers[hit.layer], hit.frame);
      return (static_cast<long double>(time.begin) + time.end) / 2;
    };
    std::map<std::pair<int, std::size_t>, std::vector<double>> lags;  // by layer and collision
    for (std::size_t i = 0; i < result.tracks.size(); ++i) {
      const Track& track = result.tracks[i];
      const std::span<const std::uint64_t> ids = result.hits_of(track);
      const auto anchor = std::ranges::find(ids, reference, [&](std::uint64_t id) { return hits[id].layer; });
      // Where there are no vertices, as in a telescope, each track is a collision.
      if (anchor == ids.end() || (track.vertex < 0 && !result.vertices.empty())) continue;
      for (const std::uint64_t id : ids) {
        lags[{hits[id].layer, track.vertex < 0 ? i : track.vertex}].push_back(
            static_cast<double>(middle(hits[id]) - middle(hits[*anchor])));
      }
    }
    for (const auto& [key, of_tracks] : lags) lags_[key.first].push_back(median_of(of_tracks));
  }

  /// ns; to be added to a layer's offset. Collisions at random times have a mean lag of 0. Unless the offset
  /// `is_rough`, it stands as long as it keeps the hits of a collision together, and its stagger may be real.
  [[nodiscard]] double shift_of(int layer, double frame_length, bool is_rough) const {
    constexpr double fewest_collisions = 10;
    constexpr double fewest_torn = 3, least_torn_share = 0.01;  // of the collisions; fakes make a few look so
    const std::vector<double>& lags = lags_[layer];
    const auto count = static_cast<double>(lags.size());
    double mean = 0, variance = 0, torn = 0;
    for (const double lag : lags) {
      mean += lag / count;
      torn += 2 * std::abs(lag) >= frame_length + reference_length_ ? 1 : 0;
    }
    if (count < fewest_collisions) return 0;
    if (!is_rough && torn < std::max(fewest_torn, least_torn_share * count) && !begin_together(lags, frame_length))
      return 0;
    for (const double lag : lags) variance += square(lag - mean) / (count - 1);
    const double tolerance = aligning::significant_errors * std::sqrt(variance / count);
    // Frames that begin together give all collisions the same lag, which the median finds exactly.
    const double median = median_of(lags), lag = std::abs(mean - median) <= tolerance ? median : mean;
    return std::abs(lag) > tolerance ? -std::round(lag) : 0;
  }

 private:
  /// Between equal frames that are staggered, some of the collisions have another lag than the rest.
  [[nodiscard]] bool begin_together(const std::vector<double>& lags, double frame_length) const {
    constexpr double fewest_due = 12, largest_share = 0.1;  // collisions with another lag; the share is of those due
    const double usual = median_of(lags), due = static_cast<double>(lags.size()) * std::abs(usual) / frame_length;
    const auto others =
        std::ranges::count_if(lags, [&](double lag) { return 2 * std::abs(lag - usual) > frame_length; });
    return frame_length == reference_length_ && due >= fewest_due && static_cast<double>(others) < largest_share * due;
  }

  std::vector<std::vector<double>> lags_;  ///< ns; by layer
  double reference_length_;
};

/// If all other layers with hits are off by about the same time, it is rather the reference that is.
inline void blame_reference(const Geometry& geometry, const Health& health, int reference,
                            std::span<LayerCalibration> layers) {
  constexpr double agreement = 0.25;  // of their common shift
  std::vector<double> shifts;
  for (int layer = reference + 1; layer < std::ssize(health.frames); ++layer) {
    if (!health.frames[layer].empty()) shifts.push_back(layers[layer].time_shift);
  }
  if (shifts.size() < 2) return;
  const double common = median_of(shifts);
  const double tolerance = agreement * std::min(std::abs(common), geometry.layers[reference].frame_length);
  if (std::ranges::any_of(shifts, [&](double shift) { return std::abs(shift - common) > tolerance; })) return;
  for (int layer = reference; layer < std::ssize(health.frames); ++layer)
    layers[layer].time_shift -= health.frames[layer].empty() ? 0 : common;
}

}  // namespace trellis::detail::inline TRELLIS_TARGET

#pragma once

#include <algorithm>
#include <cmath>
#include <tracking/calibration.hpp>
#include <tracking/calibration/track_chi2.hpp>
#include <vector>

namespace trellis::detail::inline TRELLIS_TARGET {

/// The unbiased residuals of some tracks, by layer and axis.
class LayerResiduals {
 public:
  explicit LayerResiduals(std::size_t layers) : values_(2 * layers) {}

  void add(TrackChi2& track) {
    track.free_vertex();
    for (int i = 1; i < track.size(); ++i) {
      const Eigen::Vector2d residual = track.miss_of(i).residual;
      for (int axis = 0; axis < 2 && residual.allFinite(); ++axis)
        values_[2 * track.points[i].layer + axis].push_back(static_cast<float>(residual[axis]));
    }
  }

  friend std::vector<ResidualHistogram> compare(const LayerResiduals& before, const LayerResiduals& after) {
    constexpr float reach_in_widths = 4;
    std::vector<ResidualHistogram> histograms;
    for (int i = 0; i < std::ssize(after.values_); ++i) {
      if (before.values_[i].empty() || after.values_[i].empty()) continue;
      ResidualHistogram histogram{.layer = i / 2,
                                  .axis = i % 2 == 0 ? 'u' : 'v',
                                  .width_before = width_of(before.values_[i]),
                                  .width_after = width_of(after.values_[i])};
      histogram.reach = reach_in_widths * std::max({histogram.width_before, histogram.width_after, finest_resolution});
      fill(histogram.before, before.values_[i], histogram.reach);
      fill(histogram.after, after.values_[i], histogram.reach);
      histograms.push_back(histogram);
    }
    return histograms;
  }

 private:
  static float width_of(std::vector<float> values) {
    constexpr double within_one_sigma = 0.683;
    const auto edge =
        values.begin() + static_cast<std::ptrdiff_t>(within_one_sigma * static_cast<double>(values.size()));
    std::ranges::nth_element(values, edge, {}, [](float value) { return std::abs(value); });
    return std::abs(*edge);
  }

  static void fill(std::span<std::int64_t> counts, const std::vector<float>& values, float reach) {
    for (const float value : values) {
      const float bin = (value / reach + 1) * (0.5F * ResidualHistogram::bins);
      if (bin >= 0 && bin < ResidualHistogram::bins) ++counts[static_cast<std::size_t>(bin)];
    }
  }

  std::vector<std::vector<float>> values_;  ///< mm
};

}  // namespace trellis::detail::inline TRELLIS_TARGET

#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <io/scoring.hpp>
#include <vector>

namespace trellis::statistics {

/// The share of trials that succeed.
struct Rate {
  std::int64_t successes = 0, trials = 0;

  void add(bool success) {
    successes += success ? 1 : 0;
    ++trials;
  }
  [[nodiscard]] double value() const {
    return trials == 0 ? unmeasured : static_cast<double>(successes) / static_cast<double>(trials);
  }
  /// Half of Wilson's 68% interval, which does not vanish at 0 and 1.
  [[nodiscard]] double error() const {
    return std::sqrt(static_cast<double>(trials) * value() * (1 - value()) + 0.25) / static_cast<double>(trials + 1);
  }
};

/// Half the central 68% interval, which tails do not move.
inline double width(std::vector<double> values) {
  constexpr std::size_t fewest = 20;
  if (values.size() < fewest) return unmeasured;
  std::ranges::sort(values);
  const auto quantile = [&](double share) {
    return values[static_cast<std::size_t>(share * static_cast<double>(values.size()))];
  };
  return (quantile(0.84) - quantile(0.16)) / 2;
}

/// The error of the width of so many values, if they are Gaussian.
inline double width_error(double width, std::size_t values) {
  constexpr double for_one_value = 0.96;  // from the binomial errors of the two quantiles
  return for_one_value * width / std::sqrt(static_cast<double>(values));
}

inline double median(std::vector<double> values) {
  if (values.empty()) return unmeasured;
  std::ranges::sort(values);
  return (values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2;
}

}  // namespace trellis::statistics

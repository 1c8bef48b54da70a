#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <limits>
#include <numeric>

/// Statistics that are kept in whole numbers. They add up to the same in any order, and so depend neither on the
/// threads nor on how an input was divided. A figure of an empty tally is NaN.
namespace trellis::tally {

inline constexpr double unknown = std::numeric_limits<double>::quiet_NaN();

inline double ratio(double part, double whole) { return whole > 0 ? part / whole : unknown; }

/// A histogram whose bins are equal in x / (1 + |x|): fine below 1, and reaching to infinity.
template <int Bins, bool Signed = false>
struct Histogram {
  static constexpr int bins = Bins;

  std::array<std::int64_t, Bins> counts{};

  static constexpr int bin_of(float value) {
    const float squeezed = value / (1 + (value < 0 ? -value : value));
    const float place = Bins * (Signed ? (1 + squeezed) / 2 : squeezed);
    return place > 0 ? (place < Bins ? static_cast<int>(place) : Bins - 1) : 0;
  }

  /// The value at a place that is counted in bins.
  static double value_at(double place) {
    const double squeezed = Signed ? 2 * place / Bins - 1 : place / Bins;
    return squeezed / (1 - std::abs(squeezed));
  }

  [[nodiscard]] std::int64_t total() const { return std::reduce(counts.begin(), counts.end()); }

  /// The value below which a share of the entries lie.
  [[nodiscard]] double quantile(double share) const {
    double wanted = share * static_cast<double>(total());
    for (int bin = 0; bin < Bins; ++bin) {
      const auto count = static_cast<double>(counts[bin]);
      if (count > 0 && wanted <= count) return value_at(bin + wanted / count);
      wanted -= count;
    }
    return unknown;
  }

  [[nodiscard]] double median() const { return quantile(0.5); }

  Histogram& operator+=(const Histogram& other) {
    for (int bin = 0; bin < Bins; ++bin) counts[bin] += other.counts[bin];
    return *this;
  }
  friend bool operator==(const Histogram&, const Histogram&) = default;
};

/// The mean and the spread of values that are rounded to 1 / Steps.
template <int Steps>
struct Moments {
  std::int64_t count = 0, sum = 0, squares = 0;

  static constexpr std::int64_t steps_of(float value) {
    return static_cast<std::int64_t>(value * Steps + (value < 0 ? -0.5F : 0.5F));
  }

  void add(float value, std::int64_t weight = 1) {
    const std::int64_t steps = steps_of(value);
    *this += {weight, weight * steps, weight * steps * steps};
  }

  [[nodiscard]] double mean() const { return ratio(static_cast<double>(sum), static_cast<double>(count)) / Steps; }

  /// The standard deviation.
  [[nodiscard]] double width() const {
    const double mean_square = ratio(static_cast<double>(squares), static_cast<double>(count)) / Steps / Steps;
    return std::sqrt(std::max(mean_square - mean() * mean(), 0.0));
  }

  Moments& operator+=(const Moments& other) {
    count += other.count;
    sum += other.sum;
    squares += other.squares;
    return *this;
  }
  friend bool operator==(const Moments&, const Moments&) = default;
};

/// Adds one list of tallies to another that is at least as long.
template <class List>
void add_each(List& sums, const List& parts) {
  for (std::size_t i = 0; i < parts.size(); ++i) sums[i] += parts[i];
}

/// The sum of a list of tallies.
template <class List>
auto sum_of(const List& parts) {
  typename List::value_type sum{};
  for (const auto& part : parts) sum += part;
  return sum;
}

}  // namespace trellis::tally

#pragma once

#include <cmath>
#include <cstdint>
#include <numbers>
#include <random>

namespace trellis::simulation {

inline constexpr double pi = std::numbers::pi;

/// The standard fixes its engines but not its distributions, so these are our own. Draw at most once in a statement:
/// compilers order arguments differently.
class Random {
 public:
  /// Separate streams keep the collisions the same when the detector's response changes.
  enum class Stream : std::uint8_t { collisions, material, readout, digits, probes };

  Random(std::uint64_t seed, Stream stream) : Random{std::seed_seq{seed, seed >> 32U, std::uint64_t(stream)}} {}

  /// For another generator.
  std::uint64_t seed() { return engine_(); }

  /// In (0, 1).
  double uniform() {
    constexpr unsigned spare_bits = 12;
    return (static_cast<double>(engine_() >> spare_bits) + 0.5) * 0x1p-52;
  }
  double uniform(double low, double high) { return low + (high - low) * uniform(); }
  double angle() { return uniform(-pi, pi); }
  bool chance(double probability) { return uniform() < probability; }
  double exponential() { return -std::log(uniform()); }

  double normal() {
    const double radius = std::sqrt(2 * exponential());
    return radius * std::cos(angle());
  }

  double gamma(int shape) {
    double sum = 0;
    for (int i = 0; i < shape; ++i) sum += exponential();
    return sum;
  }

  /// Costs a draw per count, which is little beside what the caller does with each.
  std::int64_t poisson(double mean) {
    std::int64_t count = 0;
    while ((mean -= exponential()) > 0) ++count;
    return count;
  }

 private:
  explicit Random(std::seed_seq&& sequence) : engine_{sequence} {}

  std::mt19937_64 engine_;
};

}  // namespace trellis::simulation

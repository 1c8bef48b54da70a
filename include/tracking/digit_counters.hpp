#pragma once

#include <cstdint>

namespace trellis {

/// What became of the digits of an input.
struct DigitCounters {
  std::int64_t digits = 0;
  std::int64_t invalid = 0;   ///< skipped: on no pixel of any module, or with a charge that is negative or not finite
  std::int64_t repeated = 0;  ///< skipped: another has the same frame and pixel, and no less charge
  std::int64_t masked = 0;    ///< of hot pixels

  /// Adds the counts of another input.
  void add(const DigitCounters& other) {
    digits += other.digits;
    invalid += other.invalid;
    repeated += other.repeated;
    masked += other.masked;
  }
};

}  // namespace trellis

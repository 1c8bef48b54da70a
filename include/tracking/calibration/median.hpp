#pragma once

#include <algorithm>
#include <tracking/simd/target.hpp>
#include <vector>

namespace trellis::detail::inline TRELLIS_TARGET {

/// The upper one of an even number. There must be a value.
inline double median_of(std::vector<double> values) {
  const auto middle = values.begin() + std::ssize(values) / 2;
  std::ranges::nth_element(values, middle);
  return *middle;
}

}  // namespace trellis::detail::inline TRELLIS_TARGET

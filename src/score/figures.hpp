#pragma once

#include <limits>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

namespace trellis {

/// A figure of which there is too little to measure. It fails every comparison.
inline constexpr double unmeasured = std::numeric_limits<double>::quiet_NaN();

/// A row of a table: numbers with their names, in the order of the columns.
struct Figures : std::vector<std::pair<std::string, double>> {
  using vector::vector;

  double operator[](const std::string& name) const {
    for (const auto& [own, value] : *this) {
      if (own == name) return value;
    }
    throw std::out_of_range{"there is no figure " + name};
  }

  friend Figures operator+(Figures left, const Figures& right) {
    left.insert(left.end(), right.begin(), right.end());
    return left;
  }
};

}  // namespace trellis

#pragma once

#include <geometry/geometry.hpp>
#include <io/scoring.hpp>
#include <span>
#include <string>
#include <vector>

namespace trellis::study {

inline constexpr int most_variants = 64;  ///< more curves could not be told apart

/// A number of the detector, and the values to try. Manual: docs/study.md#scans.
struct Scan {
  std::string key;                  ///< such as "bz" or "layers.0-2.x_over_x0"
  std::vector<std::string> values;  ///< each a number, or a factor such as "1.5x"
};

/// One of the layouts that a study compares.
struct Variant {
  std::string label;
  Figures scanned;  ///< the value of each scan, by its key
  Geometry geometry;
};

/// Each detector with every combination of the scans' values. Throws std::invalid_argument for a scan that names no
/// number of a detector, or makes it impossible.
std::vector<Variant> make_variants(std::span<const Geometry> detectors, std::span<const Scan> scans);

}  // namespace trellis::study

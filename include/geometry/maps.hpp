#pragma once

#include <array>
#include <vector>

namespace trellis {

/// `count` evenly spaced values from `low` to `high`, in mm.
struct Axis {
  float low = 0, high = 0;
  int count = 1;
};

/// A magnetic field at the nodes of a grid. It is interpolated linearly, and keeps its edge values outside.
struct FieldMap {
  /// If set, the axes are r, nothing and z, and the components radial, azimuthal and along z.
  bool cylindrical = true;
  std::array<Axis, 3> axes{};
  std::vector<std::array<float, 3>> tesla{};  ///< the last axis runs fastest; empty for a uniform field
};

/// The material in one ring of a MaterialMap.
struct MaterialCell {
  float x0_per_mm = 0;  ///< radiation lengths
  float g_per_cm3 = 0;
};

/// All material, sensors included, in rings: `count` cells fill each axis. Outside there is none.
struct MaterialMap {
  Axis r{}, z{};
  std::vector<MaterialCell> cells{};  ///< z runs fastest
};

}  // namespace trellis

#pragma once

#include <array>
#include <compare>
#include <cstdint>

namespace trellis {

/// How a module differs from its drawing. A point that is drawn at p is at p + shift + rotation x (p - centre).
struct Alignment {
  std::array<float, 3> shift{};     ///< mm
  std::array<float, 3> rotation{};  ///< rad, about x, y and z
  float error_u = 0, error_v = 0;   ///< mm; what is still unknown of a hit's place, added in quadrature to its errors
};

/// A flat, rectangular sensor in any orientation. Its normal is u x v.
struct Module {
  std::uint64_t id = 0;  ///< the caller's
  int layer = 0;
  std::array<float, 3> centre{}, u{}, v{};  ///< as drawn; the axes have unit length
  float half_u = 0, half_v = 0;             ///< mm
  float pitch_u = 0, pitch_v = 0;           ///< mm
  bool dead = false;
  std::int64_t group = 0;  ///< what moves together, such as a stave
  Alignment alignment{};
};

/// Pixel (column, row) has its centre at u = (column + 0.5) pitch_u - half_u, and v = (row + 0.5) pitch_v - half_v.
struct Pixel {
  std::int32_t module = 0;  ///< index in Geometry::modules
  std::uint16_t column = 0, row = 0;

  friend auto operator<=>(const Pixel&, const Pixel&) = default;
};

/// A pixel that has fired.
struct Digit {
  std::int64_t frame = 0;  ///< readout frame, counted per layer
  Pixel pixel{};
  float charge = 0;  ///< in any unit; 0 for a binary readout
};

}  // namespace trellis

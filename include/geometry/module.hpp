#pragma once

#include <array>
#include <cmath>
#include <compare>
#include <cstdint>

namespace trellis {

inline constexpr int max_modules = 1 << 22;  ///< a hundred times those of the largest trackers
/// Along each axis of a module. The number after the last one stays free, so that no pixel's neighbour wraps around.
inline constexpr int max_pixels_along = 65535;

/// How a module differs from its drawing. A point that is drawn at p is at p + shift + rotation x (p - centre).
struct Alignment {
  std::array<float, 3> shift{};     ///< mm
  std::array<float, 3> rotation{};  ///< rad, about x, y and z
  float error_u = 0, error_v = 0;   ///< mm; what is still unknown of a hit's place, added in quadrature to its errors

  friend bool operator==(const Alignment&, const Alignment&) = default;
};

/// A flat, rectangular sensor in any orientation. Its normal is u x v.
struct Module {
  std::uint64_t id = 0;  ///< the caller's
  int layer = 0;
  std::array<float, 3> centre{}, u{}, v{};  ///< as drawn; the axes have unit length
  float half_u = 0, half_v = 0;             ///< mm
  float pitch_u = 0, pitch_v = 0;           ///< mm; only digits need them
  bool dead = false;
  std::int64_t group = 0;  ///< what moves together, such as a stave
  Alignment alignment{};

  /// The pixels along u and along v: those whose centres lie on it.
  [[nodiscard]] int columns() const { return pitch_u > 0 ? static_cast<int>(std::lround(2 * half_u / pitch_u)) : 0; }
  [[nodiscard]] int rows() const { return pitch_v > 0 ? static_cast<int>(std::lround(2 * half_v / pitch_v)) : 0; }

  /// Where local coordinates, in mm from the centre, are drawn.
  [[nodiscard]] std::array<float, 3> point_at(float along_u, float along_v) const {
    std::array<float, 3> point{};
    for (int i = 0; i < 3; ++i) point[i] = centre[i] + (along_u * u[i] + along_v * v[i]);
    return point;
  }

  /// The reverse: how far a point lies from the centre along u, v and the normal.
  [[nodiscard]] std::array<float, 3> local(const std::array<float, 3>& point) const {
    std::array<float, 3> along{};
    for (int i = 0; i < 3; ++i) {
      const int j = (i + 1) % 3, k = (i + 2) % 3;
      const float offset = point[i] - centre[i];
      along = {along[0] + offset * u[i], along[1] + offset * v[i], along[2] + offset * (u[j] * v[k] - u[k] * v[j])};
    }
    return along;
  }

  friend bool operator==(const Module&, const Module&) = default;
};

/// Pixel (column, row) has its centre at u = (column + 0.5) pitch_u - half_u, and v = (row + 0.5) pitch_v - half_v.
struct Pixel {
  std::int32_t module = 0;  ///< index in Geometry::modules
  std::uint16_t column = 0, row = 0;

  friend bool operator==(const Pixel&, const Pixel&) = default;   // nvcc does not derive it
  friend auto operator<=>(const Pixel&, const Pixel&) = default;  // NOLINT(modernize-use-nullptr): a false alarm
};

/// A pixel that has fired.
struct Digit {
  std::int64_t frame = 0;  ///< readout frame, counted per layer
  Pixel pixel{};
  float charge = 0;  ///< in any unit; 0 for a binary readout
};

}  // namespace trellis

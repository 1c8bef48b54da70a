#pragma once

#include <cstdint>

namespace trellis {

/// A measured point on a sensor plane.
struct Hit {
  std::uint64_t id = 0;    ///< the caller's; only ever copied into the result
  std::int64_t frame = 0;  ///< readout frame, counted per layer
  std::int32_t layer = 0;
  float x = 0, y = 0, z = 0;
  /// On a barrel, the azimuth of the sensor's normal: u is across z and v along it.
  /// On a disk, the azimuth of u: with 0, u is x and v is y.
  float alpha = 0;
  float stereo = 0;  ///< on a barrel, the angle by which u and v are turned about the normal
  /// The hit's own errors; 0 takes the layer's. For a strip, sigma_v is its length over sqrt(12).
  float sigma_u = 0, sigma_v = 0;
};

}  // namespace trellis

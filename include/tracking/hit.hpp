#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>

namespace trellis {

/// A measured point on a sensor plane.
struct Hit {
  std::uint64_t id = 0;       ///< the caller's; only ever copied into the result
  std::int64_t frame = 0;     ///< readout frame, counted per layer
  std::int32_t layer = 0;     ///< index in Geometry::layers
  float x = 0, y = 0, z = 0;  ///< mm
  /// On a barrel, the azimuth of the sensor's normal: u is across z and v along it.
  /// On a disk, the azimuth of u: with 0, u is x and v is y.
  float alpha = 0;
  float stereo = 0;  ///< on a barrel, the angle by which u and v are turned about the normal
  /// The hit's own errors; 0 takes the layer's. For a strip, sigma_v is its length over sqrt(12).
  float sigma_u = 0, sigma_v = 0;
  /// Its index in Geometry::modules, or -1. The module's axes then replace `alpha` and `stereo`, and the tracker moves
  /// the hit by the module's alignment: x, y and z are as drawn.
  std::int32_t module = -1;
  std::uint16_t size_u = 0, size_v = 0;  ///< the extent of its cluster in pixels, or 0; for the caller's own cuts
};

/// A hit in 24 bytes, for faster copies to a GPU. It has its layer's errors, and no stereo angle or module.
struct CompactHit {
  static constexpr int layers = 64;
  static constexpr std::int64_t frames = (std::int64_t{1} << 32) / layers;

  float x = 0, y = 0, z = 0, alpha = 0;
  std::uint32_t id = 0;
  std::uint32_t frame_and_layer = 0;  ///< frame * layers + layer
};

/// Throws std::invalid_argument if the hit has something that a CompactHit cannot hold.
inline CompactHit compact(const Hit& hit) {
  const auto fail = [&](const char* cause) {
    throw std::invalid_argument("hit " + std::to_string(hit.id) + " cannot be compact: " + cause);
  };
  if (hit.id > UINT32_MAX) fail("its id needs more than 32 bits");
  if (hit.frame < 0 || hit.frame >= CompactHit::frames) fail("its frame is not from 0 to 67108863");
  if (hit.layer < 0 || hit.layer >= CompactHit::layers) fail("its layer is not from 0 to 63");
  if (hit.stereo != 0 || hit.sigma_u != 0 || hit.sigma_v != 0) fail("it has a stereo angle or errors of its own");
  if (hit.module >= 0) fail("it names a module");
  return {.x = hit.x,
          .y = hit.y,
          .z = hit.z,
          .alpha = hit.alpha,
          .id = static_cast<std::uint32_t>(hit.id),
          .frame_and_layer = static_cast<std::uint32_t>(hit.frame * CompactHit::layers + hit.layer)};
}

}  // namespace trellis

#pragma once

#include <tracking/simd/scalar.hpp>

namespace trellis::detail::inline TRELLIS_TARGET {

/// A test beam runs along z, where a track has no azimuth and an endless tan lambda. Without a field, the tracker
/// therefore works with x + slope (z - origin) in place of x. Straight lines stay straight and planes stay planes, but
/// the beam becomes a forward spray from a point upstream. Derivation: docs/kalman.md#telescopes.
struct Shear {
  float slope = 0;                           ///< 0 for any other detector
  float origin = 0;                          ///< mm; the z of that point
  float beam_x = 0, beam_y = 0, beam_z = 0;  ///< mm; the beam's own centre

  [[nodiscard]] KOKKOS_FUNCTION bool is_used() const { return slope != 0; }

  template <class Real>
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Real shift_at(Real z) const {
    return slope * (z - origin);
  }
};

}  // namespace trellis::detail::inline TRELLIS_TARGET

#pragma once

#include <tracking/kalman/constants.hpp>
#include <tracking/simd/math.hpp>

namespace trellis::detail::inline TRELLIS_TARGET {

/// A PassiveSurface as kernels see it: a support, a cable tray or the end of a vessel. Navigation ignores services; the
/// material of those between two points is found from the straight line in z and r.
struct Service {
  float z, r;                                       ///< mm; where it starts
  float dz, dr;                                     ///< mm; from there to its end
  float x_over_x0, effective_x_over_x0, g_per_cm2;  ///< as in a Surface

  /// The part of a way in z and r after which it crosses the service, or `huge` if it does not.
  template <class Real>
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Real part_of_way(Real from_z, Real from_r, Real way_z, Real way_r) const {
    const Real per_cross = 1.F / nonzero(way_z * dr - way_r * dz), to_z = z - from_z, to_r = r - from_r;
    const Real part = (to_z * dr - to_r * dz) * per_cross, place = (to_z * way_r - to_r * way_z) * per_cross;
    return select(all_of(part > Real{0.F}, part<Real{1.F}, place> Real{0.F}, place < Real{1.F}), part, Real{huge});
  }

  /// The path of such a way through it, in thicknesses.
  template <class Real>
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Real path_of(Real way_z, Real way_r) const {
    const Real lengths = sqrt((square(way_z) + square(way_r)) * (square(dz) + square(dr)) + tiny);
    return lengths / max(abs(way_z * dr - way_r * dz), lengths * (1 / kalman::longest_path));
  }
};

}  // namespace trellis::detail::inline TRELLIS_TARGET

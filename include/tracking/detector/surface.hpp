#pragma once

#include <tracking/kokkos_ext/index_range.hpp>
#include <tracking/simd/math.hpp>

namespace trellis::detail::inline TRELLIS_TARGET {

inline constexpr float finest_resolution = 2e-4F;  ///< mm; single precision places a hit no better

/// The path of a stiff track from the beam through a surface, in thicknesses. Tracks cross disks almost head on.
template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Real typical_path(Real disk, Real secant2) {
  return select(disk > Real{0.F}, Real{1.F}, sqrt(rough(secant2)));
}

/// The numbers of a Surface that are read in lanes.
template <class Real>
struct SurfaceParameters {
  Real position;             ///< mm; the radius of a cylinder, or the z of a disk
  Real depth;                ///< mm; how far a sensor can lie from `position`
  Real low, high;            ///< mm; the extent in z of a cylinder, or in r of a disk
  Real effective_x_over_x0;  ///< the thickness, with the logarithmic term of Highland's formula
  Real g_per_cm2;
  Real upstream_x_over_x0;  ///< the thickness that, placed here, blurs a track's origin as all material up to here does
  Real disk;                ///< 1 for a disk, 0 for a cylinder
  Real hit_variance;        ///< mm^2; along the worse axis, with the alignment error
  Real sigma_u, sigma_v, alignment_error;  ///< mm
  Real r_min, r_max;                       ///< mm, about the beam line

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Mask<Real> is_disk() const { return disk > Real{0.F}; }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Real typical_path(Real secant2) const {
    return detail::typical_path(disk, secant2);
  }
};

/// A layer or a passive cylinder.
struct Surface : SurfaceParameters<float> {
  int rank = 0;                   ///< of a cylinder among all cylinders, outward; of a disk among all disks, by z
  int inside = -1, outside = -1;  ///< the cylinders next to a cylinder, or -1; none lies inside all layers
  float outer_low = huge, outer_high = -huge;  ///< mm; the extent in z of all cylinders outside a cylinder
  float x_over_x0 = 0;
  float shift = 0;                            ///< mm; in x, of a telescope's plane by the Shear
  float lowest_frame = 0, highest_frame = 0;  ///< frames beyond these numbers overflow 64-bit time
  bool has_dead_area = false;
  IndexRange modules{};  ///< from its first to its last one
};

}  // namespace trellis::detail::inline TRELLIS_TARGET

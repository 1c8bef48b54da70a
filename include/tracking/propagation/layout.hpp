#pragma once

#include <geometry/geometry.hpp>
#include <tracking/detail/array.hpp>
#include <tracking/propagation/field.hpp>
#include <tracking/propagation/material.hpp>
#include <tracking/propagation/material_grid.hpp>

/// The detector as kernels see it. Hits and tracks have x and y about the beam line; surfaces keep the detector's axis.
namespace trellis::detail {

inline constexpr float finest_resolution = 2e-4F;  // mm: single precision places a hit no better

/// A layer or a passive cylinder.
struct Surface {
  bool disk = false;
  int rank = 0;  ///< of a cylinder among all cylinders, outward
  float position = 0;
  float depth = 0;                 ///< how far a sensor can lie from `position`
  float low = -huge, high = huge;  ///< extent in z of a cylinder, in r of a disk
  float r_min = 0, r_max = 0;      ///< about the beam line
  float x_over_x0 = 0;
  float thickness = 0;  ///< its highland_thickness
  float g_per_cm2 = 0;
  float upstream = 0;  ///< the thickness that, placed here, blurs the origin as much as all material up to here
  float sigma_u = 0, sigma_v = 0, alignment_error = 0;
  float frame_limit = 0;  ///< larger frame numbers overflow 64-bit time
  Span dead{};

  [[nodiscard]] KOKKOS_FUNCTION float hit_variance() const {
    return square(max(sigma_u, sigma_v)) + square(alignment_error);
  }

  /// The path of a stiff track from the beam in units of the thickness. Tracks cross disks almost head on.
  template <class Real>
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Real typical_path(Real secant2) const {
    return disk ? Real{1.F} : sqrt(secant2);
  }
};

struct Layout {
  Array<Surface> surfaces;  ///< the layers, then the passive cylinders
  Array<int> cylinders;     ///< barrels and passives, outward
  Array<DeadRegion> dead;
  FieldGrid field;
  MaterialGrid material;
  int layers = 0, barrels = 0, forward_disks = 0;
  Beam beam;
  float bend = 0;              ///< curvature per q/pT; 0 if the field is too weak to measure pT
  float per_bend = 0;          ///< its inverse, or 0
  float least_inverse_pt = 0;  ///< assumed on top of what the curvature shows
  float mass = 0;

  /// The disks on one side, outward.
  [[nodiscard]] KOKKOS_FUNCTION Span disks(bool forward) const {
    return forward ? Span{barrels, barrels + forward_disks} : Span{barrels + forward_disks, layers};
  }

  /// The curvature per q/pT of a track where it is.
  template <class Real>
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Real bend_at(const Helix<Real>& helix) const {
    if (!field.is_mapped()) return bend;
    const Point<Real> b = field.at(Point<Real>{helix.x, helix.y, helix.z});
    return curvature_constant * (helix.tan_lambda * helix.along(b.x, b.y) - b.z);
  }

  /// A track from one point through another, with a curvature that was measured about them.
  [[nodiscard]] KOKKOS_FUNCTION Helix<float> seed(const Point<float>& from, const Point<float>& to, float direction,
                                                  float curvature) const {
    constexpr float weakest = 0.1F;  // of the central field; a weaker one says little about pT
    Helix<float> helix =
        helix_through(from, to, direction, curvature, bend == 0 ? least_inverse_pt : curvature * per_bend);
    if (field.is_mapped()) helix.q_over_pt /= max(bend_at(helix) * per_bend, weakest);
    return helix;
  }

  /// The 1/pT that sizes the scattering of a track with this curvature.
  template <class Real>
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Real inverse_pt(Real curvature) const {
    return abs(curvature * per_bend) + least_inverse_pt;
  }

  [[nodiscard]] KOKKOS_FUNCTION float half_to(const Surface& surface, const Helix<float>& helix,
                                              float curvature) const {
    return surface.disk ? helix.half_to_plane(curvature, surface.position)
                        : helix.half_to_cylinder(curvature, -beam.x, -beam.y, surface.position);
  }

  [[nodiscard]] KOKKOS_FUNCTION float radius_of(float x, float y) const {
    return sqrt(square(x + beam.x) + square(y + beam.y));
  }

  [[nodiscard]] KOKKOS_FUNCTION bool is_dead(const Surface& surface, const Point<float>& point, float margin) const {
    if (surface.dead.empty()) return false;
    const float phi = azimuth_of(point.x + beam.x, point.y + beam.y);
    const float phi_margin = margin / radius_of(point.x, point.y);
    for (int i = surface.dead.begin; i < surface.dead.end; ++i) {
      const DeadRegion& region = dead(i);
      const float span = region.phi_max - region.phi_min + (region.phi_min > region.phi_max ? 2 * pi : 0);
      const float turns = (phi - region.phi_min + phi_margin) / (2 * pi);
      if (2 * pi * (turns - ::floorf(turns)) <= span + 2 * phi_margin && region.z_min - margin <= point.z &&
          point.z <= region.z_max + margin) {
        return true;
      }
    }
    return false;
  }
};

}  // namespace trellis::detail

#pragma once

#include <geometry/geometry.hpp>
#include <tracking/detail/array.hpp>
#include <tracking/propagation/field.hpp>
#include <tracking/propagation/material.hpp>
#include <tracking/propagation/material_grid.hpp>

/// The detector as kernels see it. Hits and tracks have x and y about the beam line; surfaces keep the detector's axis.
namespace trellis::detail {

inline constexpr float finest_resolution = 2e-4F;  // mm: single precision places a hit no better

/// The numbers of a Surface that are read in lanes.
template <class Real>
struct Shell {
  Real position;
  Real depth;      ///< how far a sensor can lie from `position`
  Real low, high;  ///< extent in z of a cylinder, in r of a disk
  Real thickness;  ///< its highland_thickness
  Real g_per_cm2;
  Real upstream;      ///< the thickness that, placed here, blurs the origin as much as all material up to here
  Real flat;          ///< 1 for a disk, 0 for a cylinder
  Real hit_variance;  ///< along the worse axis
  Real sigma_u, sigma_v, alignment_error;
  Real r_min, r_max;  ///< about the beam line

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Mask<Real> is_disk() const { return flat > Real{0.F}; }

  /// The path of a stiff track from the beam in units of the thickness. Tracks cross disks almost head on.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Real typical_path(Real secant2) const {
    return select(is_disk(), Real{1.F}, sqrt(secant2));
  }
};

/// A layer or a passive cylinder.
struct Surface : Shell<float> {
  int rank = 0;                   ///< of a cylinder among all cylinders, outward
  int inside = -1, outside = -1;  ///< the cylinders next to a cylinder
  float x_over_x0 = 0;
  float frame_limit = 0;  ///< larger frame numbers overflow 64-bit time
  Span dead{};
};

struct Layout {
  Array<Surface> surfaces;  ///< the layers, then the passive cylinders
  Array<int> cylinders;     ///< barrels and passives, outward
  Array<DeadRegion> dead;
  FieldGrid field;
  MaterialGrid material;
  int layers = 0, barrels = 0, forward_disks = 0;
  LayerMask overlapping = 0;  ///< layers deep enough for sensors to overlap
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
  template <class Real>
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Helix<Real> seed(const Point<Real>& from, const Point<Real>& to,
                                                             float direction, Real curvature) const {
    constexpr float weakest = 0.1F;  // of the central field; a weaker one says little about pT
    const Real q_over_pt = bend == 0 ? Real{least_inverse_pt} : curvature * per_bend;
    Helix<Real> helix = helix_through(from, to, Real{direction}, curvature, q_over_pt);
    if (field.is_mapped()) helix.q_over_pt = q_over_pt / max(bend_at(helix) * per_bend, Real{weakest});
    return helix;
  }

  /// The 1/pT that sizes the scattering of a track with this curvature.
  template <class Real>
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Real inverse_pt(Real curvature) const {
    return abs(curvature * per_bend) + least_inverse_pt;
  }

  template <class Real>
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Real half_to(const Shell<Real>& surface, const Helix<Real>& helix,
                                                         Real curvature) const {
    return select(surface.is_disk(), helix.half_to_plane(curvature, surface.position),
                  helix.half_to_cylinder(curvature, -beam.x, -beam.y, surface.position));
  }

  template <class Real>
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Real radius_of(Real x, Real y) const {
    return sqrt(square(x + beam.x) + square(y + beam.y));
  }

  [[nodiscard]] TRELLIS_LARGE_STEP bool is_dead(const Surface& surface, const Point<float>& point, float margin) const {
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

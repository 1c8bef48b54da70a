#pragma once

#include <geometry/geometry.hpp>
#include <tracking/detector/beam_line.hpp>
#include <tracking/detector/dead_areas.hpp>
#include <tracking/detector/material_grid.hpp>
#include <tracking/detector/module_map.hpp>
#include <tracking/detector/service.hpp>
#include <tracking/detector/shear.hpp>
#include <tracking/detector/surface.hpp>
#include <tracking/kalman/field_grid.hpp>
#include <tracking/kalman/track_model.hpp>
#include <tracking/kokkos_ext/compatibility.hpp>

namespace trellis::detail::inline TRELLIS_TARGET {

/// The numbers of a detector that need no table.
struct DetectorConstants {
  int layers = 0, barrels = 0, forward_disks = 0;
  LayerMask overlapping = 0;                 ///< layers deep enough for sensors to overlap
  LayerMask last_layers = 0;                 ///< beyond which a track meets no other, unless it curls back
  LayerMask before_gap = 0, beyond_gap = 0;  ///< layers on either side of a wide gap
  float disk_depth = 0;                      ///< mm; the largest depth of a disk
  float inner_radius = huge;                 ///< mm; no layer lies further in
  float outer_radius = 0;                    ///< mm; of all layers
  float resolution = huge;                   ///< mm; of the best layer, along its worse axis
  float z0_error = 0;                        ///< mm; about how far from their collision soft tracks pass the beam line
  Beam beam;
  Shear shear;
  TrackModel model;

  [[nodiscard]] KOKKOS_FUNCTION int disks() const { return layers - barrels; }

  /// The layer of the disk that has a rank among all disks by rising z.
  template <class Indices>
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Indices disk_of_rank(Indices rank) const {
    const int backward_disks = disks() - forward_disks;
    return select(rank < backward_disks, Indices{layers - 1} - rank, rank + (barrels - backward_disks));
  }

  /// To the closest approach to the beam line.
  template <class Real>
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Step<Real> step_to_beam(const Helix<Real>& helix, Real curvature) const {
    const Step<Real> step = helix.step_to_point(curvature, 0.F, 0.F);
    if (!seldom(is_tilted(beam))) return step;
    Helix<Real> near = helix;
    near.move(step);
    const Point<Real> line = beam_at(beam, near.z + near.tan_lambda * arc_to_beam(beam, near));
    return helix.step_to_point(curvature, line.x, line.y);
  }

  /// The distance from the detector's axis of a point that is given about the beam line.
  template <class Real>
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Real radius_of(Real x, Real y) const {
    return sqrt(square(x + beam.x) + square(y + beam.y));
  }

  /// The `tan_half` of the step from a helix to a surface, or `huge`.
  template <class Real>
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Real tan_half_to(const SurfaceParameters<Real>& surface,
                                                             const Helix<Real>& helix, Real curvature) const {
    return select(surface.is_disk(), helix.tan_half_to_plane(curvature, surface.position),
                  helix.tan_half_to_cylinder(curvature, -beam.x, -beam.y, surface.position));
  }
};

/// The detector as kernels see it. Hits and tracks have x and y about the beam line; surfaces keep the detector's axis.
template <class Space>
struct DetectorView : DetectorConstants {
  View<const Surface, Space> surfaces;  ///< the layers, then the passive cylinders
  View<const int, Space> cylinders;     ///< the barrels and the passive cylinders, outward
  View<const Service, Space> services;
  View<const float, Space> disk_positions;  ///< by rank; padded with `huge`
  DeadAreas<Space> dead_areas;
  ModuleMap<Space> module_map;
  FieldGrid<Space> field;
  MaterialGrid<Space> material;

  /// The rank of the first disk that a flight along z, in a direction, has not left behind at some z.
  template <class Real>
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Index<Real> first_disk_from(Real z, Index<Real> direction) const {
    using Lanes = RealOn<Space>;
    Index<Real> below = 0;
    if constexpr (has_lanes<Real>) {
      for (int rank = 0; rank < disks(); ++rank) below = below + one_if<Real>(Real{disk_positions(rank)} < z);
    } else if constexpr (has_lanes<Lanes>) {
      for (int rank = 0; rank < disks(); rank += width<Lanes>)
        below += count_bits(bits(load<Lanes>(&disk_positions(rank)) < Lanes{z}));
    } else {
      below = partition_point({0, disks()}, [&](int rank) { return disk_positions(rank) < z; });
    }
    return below - one_if<Real>(direction < 0);
  }

  /// The curvature per q/pT of a track where it is.
  template <class Real>
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Real curvature_per_qopt_at(const Helix<Real>& helix) const {
    if (!field.is_mapped()) return model.curvature_per_qopt;
    return Bending<Real>::at(field, helix).turn;
  }

  [[nodiscard]] KOKKOS_FUNCTION bool has_dead_areas() const { return seldom(size_of(dead_areas.table) > 0); }
  [[nodiscard]] KOKKOS_FUNCTION bool has_blind_spots() const {
    return has_dead_areas() || size_of(module_map.grids) > 0;
  }

  /// Those of some lanes whose point of a layer lies within `margin` mm of a dead region or a dead module. All lanes
  /// must hold a layer.
  template <class Real>
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION unsigned dead_lanes(const Index<Real>& layer, const Point<Real>& point,
                                                                const Real& margin, unsigned lanes) const {
    if (!has_dead_areas() || lanes == 0) return 0;
    const Real shift =
        shear.is_used() ? generate<Real>([&](int i) { return surfaces(lane(layer, i)).shift; }) : Real{0.F};
    return dead_areas.cover(layer, Point<Real>{point.x - shift + beam.x, point.y + beam.y, point.z}, margin, lanes);
  }

  /// Those whose track on a layer may meet a dead part of it or a gap, being off by so many mm across or in height.
  template <class Real>
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION unsigned blind_lanes(const Index<Real>& layer, const Helix<Real>& track,
                                                                 const Real& across, const Real& height,
                                                                 unsigned lanes) const {
    unsigned blind = dead_lanes(layer, Point<Real>{track.x, track.y, track.z},
                                select(layer >= barrels, across, across + height), lanes);
    if (size_of(module_map.grids) == 0) return blind;
    for_each_lane<Real>(lanes & ~blind, [&](int i) {
      if (module_map.may_miss(lane(layer, i), lane(track, i), lane(across, i), lane(height, i))) blind |= 1U << i;
    });
    return blind;
  }
};

}  // namespace trellis::detail::inline TRELLIS_TARGET

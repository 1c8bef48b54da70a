#pragma once

#include <tracking/detector/detector_view.hpp>

namespace trellis::detail::inline TRELLIS_TARGET {

template <class Real>
struct Crossing {
  Index<Real> surface;  ///< -1 if there is none
  Step<Real> step;
};

/// Finds the next surface that a helix meets, along its flight (direction +1) or against it (-1). For a detector type
/// without disks, the search for them is not compiled.
template <class Real, bool HasDisks, class Space>
struct Navigator {
  const DetectorView<Space>& detector;
  const Helix<Real>& helix;
  int direction;
  const LayerMask* visited;  ///< for each lane, the layers that it has crossed
  Real curvature = detector.curvature_per_qopt_at(helix) * helix.q_over_pt;

  /// `last` is the surface that the helix is on, or -1.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Crossing<Real> next(Index<Real> last, Mask<Real> wanted) const {
    Crossing<Real> crossing{-1, {curvature, 0.F}};
    consider_cylinders(last, wanted, crossing);
    if constexpr (HasDisks) consider_disks(last, wanted, crossing);
    return crossing;
  }

 private:
  /// Whether a crossing is predicted on a surface, or so near its edge that the real track may be on it.
  KOKKOS_FORCEINLINE_FUNCTION static Mask<Real> is_on(const SurfaceParameters<Real>& surface, Real z_or_r, Real arc,
                                                      Real depth_margin) {
    constexpr float least_margin = 1;          // mm; about the depth of a stave
    constexpr float scattering_angle = 0.02F;  // rad; that of a soft track in a layer
    const Real margin = least_margin + scattering_angle * abs(arc) + depth_margin;
    return both(surface.low - margin < z_or_r, z_or_r < surface.high + margin);
  }

  /// The cylinder that follows one and is new to a lane, or -1.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION int cylinder_after(int index, int track) const {
    do {
      if (direction < 0 && !HasDisks && index == 0) return -1;  // no hits lie further in
      index = direction > 0 ? detector.surfaces(index).outside : detector.surfaces(index).inside;
    } while (HasDisks && index >= 0 && index < detector.layers && has_layer(visited[track], index));
    return index;
  }

  /// The same from a point that is on no cylinder.
  [[nodiscard]] TRELLIS_LARGE_STEP int cylinder_ahead(float x, float y, int track) const {
    const IndexRange ranks{0, size_of(detector.cylinders)};
    const float radius = detector.radius_of(x, y);
    const int rank =
        partition_point(ranks, [&](int i) { return detector.surfaces(detector.cylinders(i)).position < radius; }) -
        (direction < 0 ? 1 : 0);
    if (!ranks.contains(rank)) return -1;
    const int index = detector.cylinders(rank);
    return index < detector.layers && has_layer(visited[track], index) ? cylinder_after(index, track) : index;
  }

  /// Whether a lane that crosses a cylinder at some z is on its way out, beyond the ends of all further ones.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION bool has_left_cylinders(int index, float z, int track) const {
    const Surface& cylinder = detector.surfaces(index);
    return direction > 0 && (lane(helix.tan_lambda, track) > 0 ? z > cylinder.outer_high : z < cylinder.outer_low);
  }

  /// Tries one cylinder after another, until each `open` lane has met one or can reach no more.
  KOKKOS_FORCEINLINE_FUNCTION void consider_cylinders(Index<Real> last, Mask<Real> open, Crossing<Real>& found) const {
    Index<Real> index = generate<Real>([&](int i) {
      const int from = lane(last, i);
      const bool on_cylinder = from >= 0 && !(HasDisks && detector.surfaces(from).is_disk());
      return on_cylinder ? cylinder_after(from, i) : cylinder_ahead(lane(helix.x, i), lane(helix.y, i), i);
    });
    while (any(open = both(open, index >= 0))) {
      index = max(index, Index<Real>{0});
      const SurfaceParameters<Real> surface = gather<SurfaceParameters>(detector.surfaces, index);
      const Real tan_half = helix.tan_half_to_cylinder(curvature, -detector.beam.x, -detector.beam.y, surface.position);
      open = all_of(open, tan_half < Real{huge}, !(tan_half * as_real(direction) < -surface.depth));
      const Step<Real> step{curvature, select(open, tan_half, Real{0.F})};
      const Real z = helix.z + helix.tan_lambda * step.arc;
      const Mask<Real> meets = both(open, is_on(surface, z, step.arc, surface.depth * abs(helix.tan_lambda)));
      found = select(meets, Crossing<Real>{index, step}, found);
      open = both(open, !meets);
      if (any(open))
        index = generate<Real>([&](int i) {
          return has_left_cylinders(lane(index, i), lane(z, i), i) ? -1 : cylinder_after(lane(index, i), i);
        });
    }
  }

  /// The first disk, from a rank on, that lies ahead of a lane and is new to it, or -1. The rank moves on beyond it.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION int disk_ahead(int& rank, int track) const {
    for (const int along_z = direction_in_z(track); IndexRange{0, detector.disks()}.contains(rank);) {
      const int index = detector.disk_of_rank(rank);
      rank += along_z;
      const Surface& disk = detector.surfaces(index);
      if ((disk.position - lane(helix.z, track)) * as_real(along_z) >= -disk.depth && !has_layer(visited[track], index))
        return index;
    }
    return -1;
  }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION int direction_in_z(int track) const {
    return lane(helix.tan_lambda, track) > 0 ? direction : -direction;
  }

  /// Replaces the crossing that was found by that of a disk, if the disk comes first.
  KOKKOS_FORCEINLINE_FUNCTION void consider_disks(Index<Real> last, Mask<Real> open, Crossing<Real>& found) const {
    if (detector.disks() == 0) return;
    int ranks[width<Real>]{};
    for_each_lane<Real>(bits(open), [&](int i) {
      const int along_z = direction_in_z(i), from = lane(last, i);
      ranks[i] = from >= detector.barrels && from < detector.layers
                     ? detector.surfaces(from).rank + along_z
                     : detector.first_disk_from(lane(helix.z, i) - as_real(along_z) * detector.disk_depth, along_z);
    });
    while (any(open)) {
      int next[width<Real>]{};
      for_each_lane<Real>(bits(open), [&](int i) { next[i] = disk_ahead(ranks[i], i); });
      const auto index = load<Index<Real>>(next);
      const SurfaceParameters<Real> disk = gather<SurfaceParameters>(detector.surfaces, max(index, Index<Real>{0}));
      const Mask<Real> is_later =
          both(found.surface >= 0, abs(disk.position - helix.z) > abs(found.step.arc * helix.tan_lambda));
      if (!any(open = all_of(open, index >= 0, !is_later))) return;
      const Real tan_half = helix.tan_half_to_plane(curvature, disk.position);
      open = both(open, tan_half < Real{huge});
      const Step<Real> step{curvature, select(open, tan_half, Real{0.F})};
      Helix<Real> there = helix;
      there.move(step);
      // On the way in, a track that heads away from the beam again has passed its origin. On the way out it may curl.
      if (direction < 0) open = both(open, there.along(there.x, there.y) > Real{0.F});
      const Mask<Real> meets = both(open, is_on(disk, detector.radius_of(there.x, there.y), step.arc, 0.F));
      found = select(meets, Crossing<Real>{index, step}, found);
      open = both(open, !meets);
    }
  }
};

}  // namespace trellis::detail::inline TRELLIS_TARGET

#pragma once

#include <tracking/detector/detector_view.hpp>
#include <tracking/detector/layer_set.hpp>

namespace trellis::detail::inline TRELLIS_TARGET {

template <class Real>
struct Crossing {
  Index<Real> surface;  ///< -1 if there is none
  Step<Real> step;
};

/// Where a surface stands among the others; as in Surface.
template <class Real>
struct SurfaceOrder {
  Index<Real> rank;
  Index<Real> next;  ///< the cylinder that follows a cylinder, or -1
  Real outer_low, outer_high;
};

/// Finds the next surface that a helix meets, along its flight (direction +1) or against it (-1). For a detector type
/// without disks, the search for them is not compiled.
template <class Real, bool HasDisks, class Space>
struct Navigator {
  const DetectorView<Space>& detector;
  const Helix<Real>& helix;
  int direction;
  const LayerSet<Real>& visited;  ///< the layers that it has crossed
  Real curvature = detector.curvature_per_qopt_at(helix) * helix.q_over_pt;

  /// `last` is the surface that the helix is on, or -1.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Crossing<Real> next(Index<Real> last, Mask<Real> wanted) const {
    Crossing<Real> crossing{-1, {curvature, 0.F}};
    if (!any(wanted)) return crossing;
    const SurfaceOrder<Real> order = order_of(max(last, Index<Real>{0}), wanted);
    const Mask<Real> on_disk = both(last >= detector.barrels, last < detector.layers);
    const Mask<Real> between = both(wanted, either(last < 0, on_disk));
    consider_cylinders(any(between) ? select(between, cylinder_ahead(), order.next) : order.next, wanted, crossing);
    if constexpr (HasDisks) {
      if (detector.disks() > 0) consider_disks(order.rank, on_disk, wanted, crossing);
    }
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

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION SurfaceOrder<Real> order_of(Index<Real> surfaces, Mask<Real> open) const {
    return look_up<SurfaceOrder>(surfaces, bits(open), [&](int index) {
      const Surface& surface = detector.surfaces(index);
      return SurfaceOrder<float>{surface.rank, direction > 0 ? surface.outside : surface.inside, surface.outer_low,
                                 surface.outer_high};
    });
  }

  /// The first cylinder from a point that is on none, or -1.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Index<Real> cylinder_ahead() const {
    const Real radius = detector.radius_of(helix.x, helix.y);
    const int count = size_of(detector.cylinders);
    Index<Real> nearest = -1;
    for (int i = 0; i < count; ++i) {
      const int index = detector.cylinders(direction > 0 ? count - 1 - i : i);
      if (direction < 0 && detector.surfaces(index).position < detector.inner_radius) continue;
      const Mask<Real> is_inside = Real{detector.surfaces(index).position} < radius;
      nearest = select(direction > 0 ? !is_inside : is_inside, Index<Real>{index}, nearest);
    }
    return nearest;
  }

  /// Tries one cylinder after another from `index` on, until each `open` lane has met one or can reach no more.
  KOKKOS_FORCEINLINE_FUNCTION void consider_cylinders(Index<Real> index, Mask<Real> open, Crossing<Real>& found) const {
    while (any(open = both(open, index >= 0))) {
      const auto surface = look_up<SurfaceParameters>(detector.surfaces, index, bits(open));
      const Real tan_half = helix.tan_half_to_cylinder(curvature, -detector.beam.x, -detector.beam.y, surface.position);
      const Mask<Real> is_old = all_of(open, index < detector.layers, visited.has(index));
      const Mask<Real> reaches =
          all_of(open, !is_old, tan_half < Real{huge}, !(tan_half * as_real(direction) < -surface.depth));
      const Step<Real> step{curvature, select(reaches, tan_half, Real{0.F})};
      const Real z = helix.z + helix.tan_lambda * step.arc;
      const Mask<Real> meets = both(reaches, is_on(surface, z, step.arc, surface.depth * abs(helix.tan_lambda)));
      found = select(meets, Crossing<Real>{index, step}, found);
      if (!any(open = either(is_old, both(reaches, !meets)))) return;
      const SurfaceOrder<Real> order = order_of(index, open);
      index = order.next;
      if (direction < 0) continue;
      // A track that is beyond the ends of all further cylinders, and on its way out, meets none.
      const Real beyond = select(helix.tan_lambda > Real{0.F}, z - order.outer_high, order.outer_low - z);
      open = both(open, either(is_old, !(beyond > Real{0.F})));
    }
  }

  /// Replaces the crossing that was found by that of a disk, if the disk comes first. `rank` is that of the disk that a
  /// lane is on.
  KOKKOS_FORCEINLINE_FUNCTION void consider_disks(Index<Real> rank, Mask<Real> on_disk, Mask<Real> open,
                                                  Crossing<Real>& found) const {
    const Index<Real> along_z = select(helix.tan_lambda > Real{0.F}, Index<Real>{direction}, Index<Real>{-direction});
    rank = rank + along_z;
    if (any(both(open, !on_disk)))
      rank = select(on_disk, rank, detector.first_disk_from(helix.z - as_real(along_z) * detector.disk_depth, along_z));
    for (; any(open = all_of(open, rank >= 0, rank < detector.disks())); rank = rank + along_z) {
      const Index<Real> index = detector.disk_of_rank(rank);
      const auto disk = look_up<SurfaceParameters>(detector.surfaces, index, bits(open));
      const Mask<Real> is_old = either((disk.position - helix.z) * as_real(along_z) < -disk.depth, visited.has(index));
      const Mask<Real> is_later =
          both(found.surface >= 0, abs(disk.position - helix.z) > abs(found.step.arc * helix.tan_lambda));
      const Mask<Real> skips = both(open, is_old);
      if (any(open = all_of(open, !is_old, !is_later))) open = try_disk(index, disk, open, found);
      open = either(open, skips);
    }
  }

  /// Returns the lanes that pass the disk by.
  KOKKOS_FORCEINLINE_FUNCTION Mask<Real> try_disk(Index<Real> index, const SurfaceParameters<Real>& disk,
                                                  Mask<Real> open, Crossing<Real>& found) const {
    const Real tan_half = helix.tan_half_to_plane(curvature, disk.position);
    open = both(open, tan_half < Real{huge});
    const Step<Real> step{curvature, select(open, tan_half, Real{0.F})};
    Helix<Real> there = helix;
    there.move(step);
    // On the way in, a track that heads away from the beam again has passed its origin. On the way out it may curl.
    if (direction < 0) open = both(open, there.along(there.x, there.y) > Real{0.F});
    const Mask<Real> meets = both(open, is_on(disk, detector.radius_of(there.x, there.y), step.arc, 0.F));
    found = select(meets, Crossing<Real>{index, step}, found);
    return both(open, !meets);
  }
};

}  // namespace trellis::detail::inline TRELLIS_TARGET

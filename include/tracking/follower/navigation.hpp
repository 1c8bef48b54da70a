#pragma once

#include <tracking/propagation/layout.hpp>

namespace trellis::detail {

template <class Real>
struct Crossing {
  Index<Real> surface;  ///< -1 if there is none
  Step<Real> step;
};

/// Finds the next surface that a helix meets, along its flight (direction +1) or against it (-1).
template <class Real, bool Disks>
struct Navigator {
  const Layout& layout;
  const Helix<Real>& helix;
  int direction;
  const LayerMask* visited;  ///< for each lane
  Real curvature = layout.bend_at(helix) * helix.q_over_pt;

  /// `last` is the surface that the helix is on, or -1.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Crossing<Real> next(Index<Real> last, Mask<Real> wanted) const {
    Crossing<Real> crossing{-1, {curvature, 0.F}};
    consider_cylinders(last, wanted, crossing);
    if constexpr (Disks) consider_disks(wanted, crossing);
    return crossing;
  }

 private:
  /// Whether a crossing is predicted on a surface, or so near its edge that it is worth a look.
  KOKKOS_FORCEINLINE_FUNCTION static Mask<Real> is_on(const Shell<Real>& surface, Real lengthwise, Real arc,
                                                      Real blur) {
    constexpr float scatter = 0.02F;  // rad
    const Real margin = 1.F + scatter * abs(arc) + blur;
    return both(surface.low - margin < lengthwise, lengthwise < surface.high + margin);
  }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION int cylinder_after(int index, int track) const {
    do {
      if (direction < 0 && !Disks && index == 0) return -1;  // no hits lie further in
      index = direction > 0 ? layout.surfaces(index).outside : layout.surfaces(index).inside;
    } while (Disks && index >= 0 && index < layout.layers && has_layer(visited[track], index));
    return index;
  }

  [[nodiscard]] TRELLIS_LARGE_STEP int cylinder_ahead(float x, float y, int track) const {
    const Span ranks{0, size_of(layout.cylinders)};
    const float radius = layout.radius_of(x, y);
    const int rank =
        partition_point(ranks, [&](int i) { return layout.surfaces(layout.cylinders(i)).position < radius; }) -
        (direction < 0 ? 1 : 0);
    if (!ranks.contains(rank)) return -1;
    const int index = layout.cylinders(rank);
    return index < layout.layers && has_layer(visited[track], index) ? cylinder_after(index, track) : index;
  }

  KOKKOS_FORCEINLINE_FUNCTION void consider_cylinders(Index<Real> last, Mask<Real> open, Crossing<Real>& found) const {
    Index<Real> index = each<Real>([&](int i) {
      const int from = lane(last, i);
      const bool on_cylinder = from >= 0 && !(Disks && layout.surfaces(from).is_disk());
      return on_cylinder ? cylinder_after(from, i) : cylinder_ahead(lane(helix.x, i), lane(helix.y, i), i);
    });
    while (any(open = both(open, index >= 0))) {
      index = max(index, Index<Real>{0});
      const Shell<Real> surface = gather<Shell>(layout.surfaces, index);
      const Real half = helix.half_to_cylinder(curvature, -layout.beam.x, -layout.beam.y, surface.position);
      open = all_of(open, half < Real{huge}, !(half * as_real(direction) < -surface.depth));
      const Step<Real> step{curvature, select(open, half, Real{0.F})};
      const Mask<Real> meets = both(
          open, is_on(surface, helix.z + helix.tan_lambda * step.arc, step.arc, surface.depth * abs(helix.tan_lambda)));
      found = select(meets, Crossing<Real>{index, step}, found);
      open = both(open, !meets);
      if (any(open)) index = each<Real>([&](int i) { return cylinder_after(lane(index, i), i); });
    }
  }

  /// The first disk from `index` on that lies ahead of a lane and is new to it, or -1.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION int disk_ahead(int index, int track) const {
    const float slope = lane(helix.tan_lambda, track), ahead = with_sign_of(slope, as_real(direction));
    const Span disks = layout.disks(slope > 0);
    for (index = direction > 0 ? max(index, disks.begin) : min(index, disks.end - 1); disks.contains(index);
         index += direction) {
      const Surface& disk = layout.surfaces(index);
      if ((disk.position - lane(helix.z, track)) * ahead >= -disk.depth && !has_layer(visited[track], index))
        return index;
    }
    return -1;
  }

  KOKKOS_FORCEINLINE_FUNCTION void consider_disks(Mask<Real> open, Crossing<Real>& found) const {
    if (layout.barrels == layout.layers) return;
    for (Index<Real> index = direction > 0 ? 0 : layout.layers; any(open); index = index + direction) {
      int next[width<Real>]{};
      for_each_lane<Real>(bits(open), [&](int i) { next[i] = disk_ahead(lane(index, i), i); });
      index = load<Index<Real>>(next);
      const Shell<Real> disk = gather<Shell>(layout.surfaces, max(index, Index<Real>{0}));
      const Mask<Real> is_later =
          both(found.surface >= 0, abs(disk.position - helix.z) > abs(found.step.arc * helix.tan_lambda));
      if (!any(open = all_of(open, index >= 0, !is_later))) return;
      const Real half = helix.half_to_plane(curvature, disk.position);
      open = both(open, half < Real{huge});
      const Step<Real> step{curvature, select(open, half, Real{0.F})};
      Helix<Real> there = helix;
      there.move(step);
      open = both(open, there.along(there.x, there.y) > Real{0.F});  // or it has turned back toward the beam
      const Mask<Real> meets = both(open, is_on(disk, layout.radius_of(there.x, there.y), step.arc, 0.F));
      found = select(meets, Crossing<Real>{index, step}, found);
      open = both(open, !meets);
    }
  }
};

}  // namespace trellis::detail

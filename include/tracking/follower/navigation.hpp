#pragma once

#include <tracking/propagation/layout.hpp>

namespace trellis::detail {

struct Crossing {
  int surface = -1;  ///< -1 if there is none
  Step<float> step{0, 0};
};

/// Finds the next surface that a helix meets, along its flight (direction +1) or against it (-1).
template <bool Disks>
struct Navigator {
  const Layout& layout;
  const Helix<float>& helix;
  int direction;
  LayerMask visited;

  /// `last` is the surface that the helix is on, or -1.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Crossing next(int last) const {
    Crossing crossing = next_cylinder(last);
    if constexpr (Disks) consider_disks(crossing);
    return crossing;
  }

 private:
  /// How far beyond a surface's edge a crossing may be predicted and still be worth a look.
  KOKKOS_FORCEINLINE_FUNCTION static float slack(const Step<float>& step) {
    constexpr float scatter = 0.02F;  // rad
    return 1 + scatter * abs(step.arc);
  }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Crossing next_cylinder(int last) const {
    const int count = size_of(layout.cylinders);
    int rank = 0;
    if (last >= 0 && !layout.surfaces(last).disk) {
      rank = layout.surfaces(last).rank + direction;
    } else {
      const float radius = layout.radius_of(helix.x, helix.y);
      rank = partition_point({0, count}, [&](int i) { return layout.surfaces(layout.cylinders(i)).position < radius; });
      if (direction < 0) --rank;
    }
    const int innermost = direction < 0 && !Disks ? layout.surfaces(0).rank : 0;  // no hits lie further in
    const float curvature = layout.bend_at(helix) * helix.q_over_pt;
    for (; innermost <= rank && rank < count; rank += direction) {
      const int index = layout.cylinders(rank);
      const Surface& surface = layout.surfaces(index);
      if (Disks && index < layout.layers && has_layer(visited, index)) continue;
      const float half = helix.half_to_cylinder(curvature, -layout.beam.x, -layout.beam.y, surface.position);
      if (half == huge || half * static_cast<float>(direction) < -surface.depth) break;
      const Step<float> step{curvature, half};
      const float z = helix.z + helix.tan_lambda * step.arc;
      const float margin = slack(step) + surface.depth * abs(helix.tan_lambda);
      if (surface.low - margin < z && z < surface.high + margin) return {index, step};
    }
    return {};
  }

  KOKKOS_FUNCTION void consider_disks(Crossing& nearest) const {
    const Span disks = layout.disks(helix.tan_lambda > 0);
    const float curvature = layout.bend_at(helix) * helix.q_over_pt;
    const float ahead = with_sign_of(helix.tan_lambda, static_cast<float>(direction));
    for (int index = direction > 0 ? disks.begin : disks.end - 1; disks.contains(index); index += direction) {
      const Surface& disk = layout.surfaces(index);
      if (has_layer(visited, index) || (disk.position - helix.z) * ahead < -disk.depth) continue;
      if (nearest.surface >= 0 && abs(disk.position - helix.z) > abs(nearest.step.arc * helix.tan_lambda)) return;
      const float half = helix.half_to_plane(curvature, disk.position);
      if (half == huge) return;
      const Step<float> step{curvature, half};
      Helix<float> there = helix;
      there.move(step);
      if (there.along(there.x, there.y) <= 0) return;  // it has turned back toward the beam
      const float radius = layout.radius_of(there.x, there.y);
      if (disk.low - slack(step) < radius && radius < disk.high + slack(step)) {
        nearest = {index, step};
        return;
      }
    }
  }
};

}  // namespace trellis::detail

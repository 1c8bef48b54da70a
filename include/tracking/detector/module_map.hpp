#pragma once

#include <tracking/kalman/helix.hpp>
#include <tracking/kokkos_ext/view.hpp>

namespace trellis::detail::inline TRELLIS_TARGET {

/// A live module, about the beam line.
struct ModuleOutline {
  Point<float> centre, normal;
  Point<float> per_u, per_v;  ///< their products with an offset from the centre are +-1 at the edges

  /// Whether a straight line passes through it.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION bool is_crossed(const Point<float>& through,
                                                            const Point<float>& direction) const {
    const auto dot = [](const Point<float>& a, const Point<float>& b) { return a.x * b.x + a.y * b.y + a.z * b.z; };
    const Point<float> offset{through.x - centre.x, through.y - centre.y, through.z - centre.z};
    const float way = -dot(offset, normal) / nonzero(dot(direction, normal));
    return max(abs(dot(offset, per_u) + way * dot(direction, per_u)),
               abs(dot(offset, per_v) + way * dot(direction, per_v))) <= 1;
  }
};

/// Cuts a layer into patches of about a module's size: rows in z (on a disk, in r) and columns in azimuth.
struct ModuleGrid {
  bool is_disk = false;
  float low = 0, rows_per_mm = 0;
  int rows = 0, columns = 0;  ///< 0 if the layer lists no modules
  int first_patch = 0;

  [[nodiscard]] KOKKOS_FUNCTION int row_of(float z_or_r) const {
    return truncated(clamp((z_or_r - low) * rows_per_mm, 0.F, as_real(rows - 1)));
  }
  [[nodiscard]] KOKKOS_FUNCTION int patch_at(const Point<float>& point) const {
    const int column =
        min(truncated((azimuth_of(point.x, point.y) * (0.5F / pi) + 0.5F) * as_real(columns)), columns - 1);
    return first_patch + row_of(is_disk ? sqrt(square(point.x) + square(point.y)) : point.z) * columns + max(column, 0);
  }
};

/// The live modules that a track may meet where it crosses each patch of a layer's nominal surface.
template <class Space>
struct ModuleMap {
  View<const ModuleGrid, Space> grids;  ///< by layer; empty if the geometry lists no modules
  View<const int, Space> first_of_patch, listed;
  View<const ModuleOutline, Space> outlines;

  /// Whether a track that crosses a layer at a point may pass between its live modules, being off by so many mm across
  /// or in height.
  [[nodiscard]] TRELLIS_OUT_OF_LINE bool may_miss(int layer, const Helix<float>& track, float across,
                                                  float height) const {
    const ModuleGrid& grid = grids(layer);
    if (grid.rows == 0) return false;
    const Point<float> direction{track.cos_phi, track.sin_phi, track.tan_lambda};
    int last = -1;
    for (int probe = 0; probe < 4; ++probe) {
      const float left = probe % 2 == 0 ? across : -across, up = probe < 2 ? height : -height;
      Point<float> at{track.x - left * track.sin_phi, track.y + left * track.cos_phi, track.z + up};
      if (last >= 0 && outlines(last).is_crossed(at, direction)) continue;
      if (grid.is_disk)
        at = {at.x - up * direction.x / nonzero(direction.z), at.y - up * direction.y / nonzero(direction.z), track.z};
      if ((last = module_crossed(grid.patch_at(at), at, direction)) < 0) return true;
    }
    return false;
  }

 private:
  /// Its outline, or -1.
  [[nodiscard]] KOKKOS_FUNCTION int module_crossed(int patch, const Point<float>& at,
                                                   const Point<float>& direction) const {
    for (int i = first_of_patch(patch); i < first_of_patch(patch + 1); ++i) {
      if (outlines(listed(i)).is_crossed(at, direction)) return listed(i);
    }
    return -1;
  }
};

}  // namespace trellis::detail::inline TRELLIS_TARGET

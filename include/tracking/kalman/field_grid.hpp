#pragma once

#include <array>
#include <geometry/description.hpp>
#include <geometry/maps.hpp>
#include <tracking/kalman/helix.hpp>
#include <tracking/kokkos_ext/view.hpp>

namespace trellis::detail::inline TRELLIS_TARGET {

/// The field at a node of a map, in T. Lanes read four words at a time.
template <class Real>
struct FieldNode {
  Point<Real> tesla;
  Real unused;
};

/// One axis of a map's grid.
struct FieldAxis {
  float low = 0, nodes_per_mm = 0;
  int cells = 0;
  int stride = 0;  ///< between neighbouring nodes; 0 if there is only one

  /// Adds the node below a position to an index, and returns the position's part of the way to the next.
  template <class Real>
  KOKKOS_FORCEINLINE_FUNCTION Real locate(Real position, Index<Real>& index) const {
    const Real place = clamp((position - low) * nodes_per_mm, 0.F, as_real(cells));
    const Index<Real> node = min(truncated(place), Index<Real>{max(cells - 1, 0)});
    index = index + node * stride;
    return place - as_real(node);
  }
};

/// A FieldMap as kernels see it. Positions are about the beam line.
template <class Space>
struct FieldGrid {
  View<const FieldNode<float>, Space> nodes;  ///< empty for a uniform field
  FieldAxis first, second, along_z;           ///< r and none, or x and y
  bool cylindrical = true;
  float beam_x = 0, beam_y = 0;

  static FieldGrid of(const FieldMap& map, const View<const FieldNode<float>, Space>& nodes, const Beam& beam) {
    const auto axis = [&](int i, int stride) {
      const auto [low, high, count] = map.axes[i];
      return FieldAxis{low, as_real(count - 1) / nonzero(high - low), count - 1, count > 1 ? stride : 0};
    };
    return {.nodes = nodes,
            .first = axis(0, map.axes[1].count * map.axes[2].count),
            .second = axis(1, map.axes[2].count),
            .along_z = axis(2, 1),
            .cylindrical = map.cylindrical,
            .beam_x = beam.x,
            .beam_y = beam.y};
  }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION bool is_mapped() const { return seldom(nodes.size() != 0); }

  /// Linear between the nodes, and constant beyond them.
  template <class Real>
  [[nodiscard]] TRELLIS_FLATTEN TRELLIS_OUT_OF_LINE Point<Real> at(Point<Real> position) const {
    const Real x = position.x + beam_x, y = position.y + beam_y, radius = sqrt(square(x) + square(y) + tiny);
    Index<Real> index = 0;
    const Real first_part = first.locate(cylindrical ? radius : x, index);
    const Real second_part = second.locate(cylindrical ? Real{0.F} : y, index),
               z_part = along_z.locate(position.z, index);
    const auto between = [](const Point<Real>& a, const Point<Real>& b, Real part) {
      return Point<Real>{a.x + part * (b.x - a.x), a.y + part * (b.y - a.y), a.z + part * (b.z - a.z)};
    };
    const auto on_line = [&](Index<Real> lower) {
      return between(gather<FieldNode>(nodes, lower).tesla, gather<FieldNode>(nodes, lower + along_z.stride).tesla,
                     z_part);
    };
    const auto on_plane = [&](Index<Real> lower) {
      return between(on_line(lower), on_line(lower + first.stride), first_part);
    };
    Point<Real> field = on_plane(index);
    if (second.stride > 0) field = between(field, on_plane(index + second.stride), second_part);
    if (!cylindrical) return field;
    const Real per_radius = 1.F / radius;
    return {(field.x * x - field.y * y) * per_radius, (field.x * y + field.y * x) * per_radius, field.z};
  }
};

/// The Lorentz force on a track, for each unit of q/pT and mm of arc. Derivation: docs/kalman.md#mapped-fields.
template <class Real>
struct Bending {
  Real turn;  ///< the change of the azimuth
  Real lift;  ///< that of tan lambda, over 1 + tan^2 lambda

  template <class Space>
  KOKKOS_FORCEINLINE_FUNCTION static Bending at(const FieldGrid<Space>& field, const Helix<Real>& helix) {
    const Point<Real> b = field.at(Point<Real>{helix.x, helix.y, helix.z});
    return {curvature_constant * (helix.tan_lambda * helix.along(b.x, b.y) - b.z),
            curvature_constant * helix.left(b.x, b.y)};
  }
};

}  // namespace trellis::detail::inline TRELLIS_TARGET

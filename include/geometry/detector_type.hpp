#pragma once

#include <algorithm>
#include <concepts>
#include <geometry/geometry.hpp>

namespace trellis {

/// What a detector type fixes at compile time. Layers are numbered as in Geometry.
struct Topology {
  static constexpr int as_disks_per_side = -1;  ///< marks a side that has no count of its own

  int barrels = 0;
  int disks_per_side = 0;
  int max_skipped = 2;                     ///< layers that one link, or one cell, may jump
  LayerMask seeding = all_layers;          ///< layers that the automaton may use; the follower uses all
  int forward_disks = as_disks_per_side;   ///< disks at +z; replaces disks_per_side on that side
  int backward_disks = as_disks_per_side;  ///< disks at -z; likewise
  bool two_way_disks = false;  ///< whether collisions lie between the disks, so that tracks cross them in either order

  /// The numbers of layers that apply, however they were given.
  [[nodiscard]] constexpr LayerCounts counts() const {
    return {barrels, forward_disks == as_disks_per_side ? disks_per_side : forward_disks,
            backward_disks == as_disks_per_side ? disks_per_side : backward_disks};
  }
  [[nodiscard]] constexpr int layers() const { return barrels + counts().forward_disks + counts().backward_disks; }
  /// The barrels and the larger side, since a track leaves through one side only.
  [[nodiscard]] constexpr int most_layers_crossed() const {
    return barrels + std::max(counts().forward_disks, counts().backward_disks);
  }
  /// Without barrels, the collisions can only be among the disks or in front of them.
  [[nodiscard]] constexpr bool has_two_way_disks() const { return two_way_disks || barrels == 0; }

  /// Whether it has room for a geometry with these numbers of layers.
  [[nodiscard]] constexpr bool holds(const LayerCounts& needed) const {
    return needed.barrels <= barrels && needed.forward_disks <= counts().forward_disks &&
           needed.backward_disks <= counts().backward_disks;
  }
  friend constexpr bool operator==(const Topology&, const Topology&) = default;
};

/// Two layers whose hits may form a doublet. A track from the beam crosses `inner` first.
struct Link {
  int inner = 0, outer = 0;
};

/// Two links, by id, whose doublets may form a cell of three hits. The outer link starts where the inner one ends.
struct CellType {
  int inner = 0, outer = 0;
};

/// A cell type as a detector lists it: by its three layers.
struct LayerTriplet {
  int inner = 0, middle = 0, outer = 0;
};

/// A detector is a type with a `static constexpr Topology topology`. It may also have
/// - a `static constexpr std::array<Link, N> links`, which replaces the generated links;
/// - a `static constexpr std::array<LayerTriplet, N> cell_types`, which replaces the generated cell types;
/// - a `static Geometry geometry()`, which gives default numbers.
template <class T>
concept DetectorType = requires {
  { T::topology } -> std::convertible_to<Topology>;
};

}  // namespace trellis

#pragma once

#include <climits>
#include <tracking/kokkos_ext/index_range.hpp>
#include <tracking/kokkos_ext/view.hpp>
#include <tracking/settings.hpp>

/// What the cellular automaton makes: doublets of two hits, cells of three, and roads.
namespace trellis::detail::inline TRELLIS_TARGET {

template <class Real>
struct Doublet {
  Real curvature;  ///< 1/mm, of the circle through both hits and the beam line
  Real tan_lambda;
  Index<Real> outer, inner;  ///< hits
  Index<Real> link;          ///< index in Graphs::links
};

/// What the doublet search notes of a hit, in one byte: its depth above three flags.
struct SearchMarks {
  enum Flag : std::uint8_t {
    searched = 1,
    paired = 2,
    narrowed = 4  ///< its window had more than max_partners hits
  };
  static constexpr int flags = 3;
  static constexpr std::uint8_t unreached = 255 >> flags << flags;

  /// Those of a hit that is so many links from the nearest start of a road.
  KOKKOS_FUNCTION static constexpr std::uint8_t of_depth(int depth) { return depth << flags; }
  template <class Marks>
  KOKKOS_FORCEINLINE_FUNCTION static Marks depth_of(Marks marks) {
    return marks >> flags;
  }
};

template <class Space>
struct Doublets {
  View<const Doublet<float>, Space> all;
  View<const float, Space> curvatures, tan_lambdas;  ///< theirs again, padded, to be read in lanes
  View<const IndexRange, Space> of_hit;              ///< by outer hit; padded
  View<const std::uint8_t, Space> marks;             ///< by hit, as SearchMarks; padded
  int starting = 0;  ///< so many of the first have their outer hit at the start of a road
};

/// Two doublets that meet at a hit.
struct Cell {
  static constexpr int pair = -1;  ///< the type of a cell that is only one doublet

  int outer, inner;  ///< doublets
  int type;          ///< index in Graphs::cells
  float score;       ///< log odds that the innermost hit belongs to the other two
  float curvature;   ///< 1/mm, of its three hits alone
  float curvature_variance;
};

template <class Space>
struct Cells {
  static constexpr int none = INT_MAX;
  View<const Cell, Space> all;              ///< by outer doublet
  View<const int, Space> first_of_doublet;  ///< or `none`

  /// Calls `visit(cell)` for those that have an outer doublet.
  template <class Visit>
  KOKKOS_FORCEINLINE_FUNCTION void for_each_from(int doublet, Visit visit) const {
    for (int cell = first_of_doublet(doublet); cell < size_of(all) && all(cell).outer == doublet; ++cell) visit(cell);
  }
};

/// The best chain of neighbouring cells that leads inward from a cell.
struct CellState {
  float score;  ///< log odds, summed over the chain
  int next;     ///< the inner neighbour, or -1
  int level;    ///< the number of cells in the chain
};

/// The hits of a chain of cells: the seed of the follower.
struct Road {
  int hits[max_road_layers];  ///< from the outside in
  int size;
  int cell;     ///< its outermost cell
  float score;  ///< log odds; holes are not charged
  bool has_holes;
};

}  // namespace trellis::detail::inline TRELLIS_TARGET

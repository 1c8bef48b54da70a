#pragma once

#include <geometry/graphs.hpp>
#include <tracking/kokkos_ext/index_range.hpp>

namespace trellis::detail::inline TRELLIS_TARGET {

/// A detector's compile-time graphs, as its kernels read them. A GPU cannot index a class's static member, but it can a
/// function's static copy of it.
template <class Detector>
struct GraphTables {
  using Graph = Graphs<Detector>;

  /// The id of one of the links that lead inward from a layer of the topology.
  KOKKOS_FORCEINLINE_FUNCTION static int link_from(int node, int position) {
    static constexpr auto incoming = Graph::incoming;
    static constexpr auto first = Graph::first_incoming;
    return incoming[first[node] + position];
  }

  /// The ids of the cell types that have an outer link.
  KOKKOS_FORCEINLINE_FUNCTION static IndexRange cell_types_from(int outer_link) {
    static constexpr auto first = Graph::neighbours;
    return {first[outer_link], first[outer_link + 1]};
  }

  KOKKOS_FORCEINLINE_FUNCTION static int inner_link_of(int cell_type) {
    static constexpr auto cells = Graph::cells;
    return cells[cell_type].inner;
  }

  /// The id of the cell type of two links, or -1 if the detector has none.
  KOKKOS_FORCEINLINE_FUNCTION static int cell_type(int outer_link, int inner_link) {
    for (IndexRange types = cell_types_from(outer_link); !types.empty(); ++types.begin) {
      if (inner_link_of(types.begin) == inner_link) return types.begin;
    }
    return -1;
  }

  /// The ids of the cell types that can continue one inward.
  KOKKOS_FORCEINLINE_FUNCTION static IndexRange neighbours_of(int cell_type) {
    return cell_types_from(inner_link_of(cell_type));
  }
};

}  // namespace trellis::detail::inline TRELLIS_TARGET

#pragma once

#include <tracking/kokkos_ext/expand.hpp>
#include <tracking/vertexing/sort_in_z.hpp>

/// Looks seed vertices up by time, for the passes.
namespace trellis::detail::inline TRELLIS_TARGET {

/// Seed vertices by ROF group, and then by z.
template <class Space>
struct SortedVertices {
  RofTable<Space> rof_table;
  View<const TimedVertex, Space> vertices;
  View<const int, Space> first_of_group;

  /// Calls `visit(vertex)` for the ordinary, or the peripheral, vertices of a ROF's time.
  template <class Visit>
  KOKKOS_FUNCTION void for_each_during(int rof, bool peripheral, Visit visit) const {
    const IndexRange time = rof_table.rofs(rof).time;
    const int group = rof_table.group_of(time);
    for (int i = first_of_group(group); i < first_of_group(group + 1); ++i) {
      if (vertices(i).peripheral == peripheral && vertices(i).time.overlaps(time)) visit(vertices(i));
    }
  }
};

template <class Space>
TRELLIS_LAUNCHER SortedVertices<Space> sort_vertices(Executor<Space>& executor, const RofTable<Space>& rof_table,
                                                     const View<VertexCandidate, Space>& candidates) {
  const View<TimedVertex, Space> vertices = allocate<TimedVertex>(executor, size_of(candidates));
  const Buckets<Space> order = sort_by_group_and_z<VertexCandidate, Space>(executor, rof_table, candidates);
  executor.for_each(
      "trellis::seed_vertices::sort", size_of(vertices),
      KOKKOS_LAMBDA(int i) { vertices(i) = candidates(order(i)).vertex; });
  return {rof_table, vertices, order.first};
}

template <class Space>
struct VerticesOfRof {
  SortedVertices<Space> sorted;
  View<const bool, Space> crowded;
  View<const bool, Space> chosen;  ///< by ROF; empty for all
  bool peripheral;

  template <class Visit>
  KOKKOS_FUNCTION void for_each(int rof, Visit visit) const {
    if (!crowded(rof) && (size_of(chosen) == 0 || chosen(rof))) sorted.for_each_during(rof, peripheral, visit);
  }
};

/// The table for tracks that may come from anywhere in the luminous region.
template <class Space>
SeedVertexTable<Space> no_seed_vertices(Executor<Space>& executor, const RofTable<Space>& rof_table) {
  return {.vertices = {}, .of_rof = filled(executor, size_of(rof_table.rofs), IndexRange{})};
}

/// The table of the ordinary, or the peripheral, vertices. A crowded ROF gets none, nor does one that is not `chosen`.
template <class Space>
TRELLIS_LAUNCHER SeedVertexTable<Space> tabulate_vertices(Executor<Space>& executor,
                                                          const SortedVertices<Space>& sorted,
                                                          const View<const bool, Space>& crowded, bool peripheral,
                                                          const View<const bool, Space>& chosen = {}) {
  const int rofs = size_of(crowded);
  const VerticesOfRof<Space> own{.sorted = sorted, .crowded = crowded, .chosen = chosen, .peripheral = peripheral};
  const View<int, Space> first = allocate_padded<int>(executor, rofs);
  executor.for_each(
      "trellis::seed_vertices::by_time", rofs, KOKKOS_LAMBDA(int rof) {
        first(rof) = 0;
        own.for_each(rof, [&](const TimedVertex&) { ++first(rof); });
      });
  const View<TimedVertex, Space> vertices = allocate<TimedVertex>(executor, exclusive_scan(executor, first).get());
  const View<IndexRange, Space> of_rof = allocate<IndexRange>(executor, rofs);
  executor.for_each(
      "trellis::seed_vertices::by_time", rofs, KOKKOS_LAMBDA(int rof) {
        IndexRange range{first(rof), first(rof)};
        own.for_each(rof, [&](const TimedVertex& vertex) { vertices(range.end++) = vertex; });
        of_rof(rof) = range;
      });
  return {.vertices = vertices, .of_rof = of_rof};
}

}  // namespace trellis::detail::inline TRELLIS_TARGET

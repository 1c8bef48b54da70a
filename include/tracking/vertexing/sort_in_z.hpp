#pragma once

#include <tracking/edm/rofs.hpp>
#include <tracking/edm/vertices.hpp>
#include <tracking/kokkos_ext/sort.hpp>

namespace trellis::detail::inline TRELLIS_TARGET {

template <class Space>
KOKKOS_FUNCTION SortKey group_and_z(const RofTable<Space>& rof_table, const TrackAtBeam<float>& line) {
  return {rof_table.group_of(line.time()), line.z0};
}

template <class Space>
KOKKOS_FUNCTION SortKey group_and_z(const RofTable<Space>& rof_table, const VertexCandidate& candidate) {
  return {rof_table.group_of(candidate.vertex.time), candidate.vertex.position.z};
}

/// The order of some lines or vertices by ROF group, and then by z.
template <class Item, class Space>
TRELLIS_LAUNCHER Buckets<Space> sort_by_group_and_z(Executor<Space>& executor, const RofTable<Space>& rof_table,
                                                    const View<const Item, Space>& items) {
  const View<SortKey, Space> keys = allocate<SortKey>(executor, size_of(items));
  executor.for_each(
      "trellis::vertices::keys", size_of(items), KOKKOS_LAMBDA(int i) { keys(i) = group_and_z(rof_table, items(i)); });
  return sort_into_buckets(executor, keys, size_of(rof_table.groups));
}

}  // namespace trellis::detail::inline TRELLIS_TARGET

#pragma once

#include <tracking/edm/automaton.hpp>
#include <tracking/edm/hits.hpp>
#include <tracking/edm/priority_key.hpp>
#include <tracking/kokkos_ext/expand.hpp>

namespace trellis::detail::inline TRELLIS_TARGET {

/// A particle makes many roads: from each of its hits at which one may start, and with each of two overlap hits. So the
/// best are followed first, and most others have lost their hits by then. Method: docs/algorithm.md#the-resolver.

/// Marks the roads that are the best on each of their hits.
template <class Space>
TRELLIS_LAUNCHER View<bool, Space> mark_leading_roads(Executor<Space>& executor, const View<const Road, Space>& roads,
                                                      int hits) {
  View<bool, Space> leads = allocate<bool>(executor, size_of(roads));
  const WorkspaceScope scope{executor.workspace};
  const View<std::uint64_t, Space> best_keys = filled(executor, size_of(roads) > 0 ? hits : 0, std::uint64_t{0});
  executor.for_each(
      "trellis::follow::rank_roads", size_of(roads), KOKKOS_LAMBDA(int index) {
        const Road& road = roads(index);
        for (int i = 0; i < road.size; ++i)
          Kokkos::atomic_fetch_max(&best_keys(road.hits[i]), priority_key(road.score, index));
      });
  executor.for_each(
      "trellis::follow::leading_roads", size_of(roads), KOKKOS_LAMBDA(int index) {
        const Road& road = roads(index);
        bool is_best = true;
        for (int i = 0; i < road.size; ++i)
          is_best = is_best && best_keys(road.hits[i]) == priority_key(road.score, index);
        leads(index) = is_best;
      });
  return leads;
}

/// Whether a road has not been followed yet, and still has all its hits.
template <class Space>
struct IsOpenRoad {
  View<const Road, Space> roads;
  View<const bool, Space> leads;
  View<const HitUsage, Space> usage;

  KOKKOS_FUNCTION bool operator()(int index) const {
    bool is_open = !leads(index);
    for (int i = 0; is_open && i < roads(index).size; ++i) is_open = usage(roads(index).hits[i]) == HitUsage::free;
    return is_open;
  }
};

}  // namespace trellis::detail::inline TRELLIS_TARGET

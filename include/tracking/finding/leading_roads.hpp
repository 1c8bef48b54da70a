#pragma once

#include <tracking/edm/automaton.hpp>
#include <tracking/edm/hit_claims.hpp>
#include <tracking/edm/hits.hpp>
#include <tracking/kokkos_ext/expand.hpp>

namespace trellis::detail::inline TRELLIS_TARGET {

/// A particle makes many roads: from each of its hits at which one may start, and with each of two overlap hits. So the
/// best are followed first, and most others have lost their hits by then. Method: docs/finding.md#the-resolver.

/// Whether a road is the best on each of its hits.
template <class Space>
struct IsLeadingRoad {
  View<const Road, Space> roads;
  Contest<Space> contest;
  View<bool, Space> leads;  ///< keeps the answer

  KOKKOS_FUNCTION bool operator()(int index) const {
    const Road& road = roads(index);
    return leads(index) = contest.wins(road.hits, road.size, contest.key_of(road.score, index));
  }
};

/// Lists the roads that are the best on each of their hits, and marks them in `leads`.
template <class Space>
TRELLIS_LAUNCHER View<int, Space> find_leading_roads(Executor<Space>& executor, const View<const Road, Space>& roads,
                                                     const Contest<Space>& contest, const View<bool, Space>& leads) {
  executor.for_each(
      "trellis::follow::rank_roads", size_of(roads), KOKKOS_LAMBDA(int index) {
        const Road& road = roads(index);
        prefetch_ahead(&road);
        constexpr int ahead = 8;  // roads
        if (has_lanes<RealOn<Space>> && index + ahead < size_of(roads)) {
          const Road& next = roads(index + ahead);
          for (const int i : {0, 1, next.size - 1}) prefetch(&contest.best_keys(next.hits[i]));
        }
        contest.claim(road.hits, road.size, contest.key_of(road.score, index));
      });
  return indices_where(executor, "trellis::follow::leading", size_of(roads),
                       IsLeadingRoad<Space>{roads, contest, leads});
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

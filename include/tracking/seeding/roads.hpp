#pragma once

#include <tracking/kokkos_ext/expand.hpp>
#include <tracking/kokkos_ext/relaxed_atomics.hpp>
#include <tracking/kokkos_ext/top_k.hpp>
#include <tracking/seeding/cells.hpp>
#include <tracking/seeding/doublet_score.hpp>
#include <tracking/seeding/neighbours.hpp>

/// Reads the roads off the automaton's chains of cells. Derivation: docs/seeding.md#road-score.
namespace trellis::detail::inline TRELLIS_TARGET {

/// The first cell of a road that is good enough to be followed.
struct RoadHead {
  float score;  ///< log odds
  int cell;
  int start;  ///< its outermost hit

  KOKKOS_FORCEINLINE_FUNCTION bool operator>(const RoadHead& other) const { return score > other.score; }
};

/// The automaton of one pass once it has evolved.
template <class Detector, class Space>
struct Automaton {
  SeedingConfig config;
  SeedingPlan<Detector, Space> plan;
  Doublets<Space> doublets;
  Cells<Space> cells;
  View<const CellState, Space> states;      ///< by cell
  View<const float, Space> doublet_scores;  ///< of the outer doublet of each cell that starts a long enough chain
  View<const RoadHead, Space> heads{};

  [[nodiscard]] KOKKOS_FUNCTION int start_of(int cell) const { return doublets.all(cells.all(cell).outer).outer; }
  [[nodiscard]] KOKKOS_FUNCTION bool can_start(int cell) const { return cells.all(cell).outer < doublets.starting; }

  /// The log odds of the road that starts with a cell.
  [[nodiscard]] KOKKOS_FUNCTION float road_score(int cell) const {
    const float own = cells.all(cell).score, chained = states(cell).score;
    const int type = cells.all(cell).type;
    return doublet_scores(cell) + (config.road_layers > 3 ? chained : max(own, chained)) -
           (type == Cell::pair ? 0 : config.hole_cost * as_real(plan.cell_holes(type)));
  }

  template <class Policy>
  [[nodiscard]] KOKKOS_FUNCTION bool is_long_enough(int cell, const Policy& cuts) const {
    return cuts.at_least(LossReason::road_layers, states(cell).level + 2, config.road_layers);
  }

  template <class Policy>
  [[nodiscard]] KOKKOS_FUNCTION bool makes_a_road(int cell, const Policy& cuts) const {
    return is_long_enough(cell, cuts) && cuts.at_least(LossReason::road_score, road_score(cell), config.min_road_score);
  }

  KOKKOS_FUNCTION void read_road(int head, Road& road) const {
    const Doublet<float>& first = doublets.all(cells.all(head).outer);
    road = {.hits = {first.outer, first.inner},
            .size = 2,
            .cell = head,
            .score = doublet_scores(head),
            .has_holes = plan.links(first.link).jumps};
    const int length = min(config.road_layers, road_capacity<Detector>);
    for (int cell = head; road.size < length && cell >= 0; cell = states(cell).next) {
      const Doublet<float>& next = doublets.all(cells.all(cell).inner);
      road.hits[road.size++] = next.inner;
      road.score += cells.all(cell).score;
      road.has_holes = road.has_holes || plan.links(next.link).jumps;
    }
  }
};

/// Scores the chains that are long enough, and emits those that make a road.
template <class Detector, class Space>
struct RoadHeadSearch {
  using Real = RealOn<Space>;
  SeedingInput<Detector, Space> input;
  Automaton<Detector, Space> automaton;
  View<float, Space> doublet_scores;  ///< the automaton's, to be written
  CellChunks<Space> chunks;           ///< of the cells

  KOKKOS_FORCEINLINE_FUNCTION void operator()(int chunk, Emitter<RoadHead>& emit) const {
    const auto score = [&](Index<Real> cells, Index<Real> doublets, unsigned lanes) {
      const Doublet<Real> first = gather<Doublet>(automaton.doublets.all, doublets);
      const Real scores = doublet_score(input, first);
      for_each_lane<Real>(lanes, [&](int i) {
        const int cell = lane(cells, i);
        doublet_scores(cell) = lane(scores, i);
        emit.when(automaton.makes_a_road(cell, CutPolicy{}), {automaton.road_score(cell), cell, lane(first.outer, i)});
      });
    };
    QueueStorage<Real> storage;
    CompactionQueue chains{storage, score, ElementPrefetch<Doublet<float>>{automaton.doublets.all.data()}};
    const IndexRange cells = chunks[chunk];
    for (int cell = cells.begin; cell < cells.end && automaton.can_start(cell); ++cell) {
      prefetch_ahead(&automaton.cells.all(cell));
      chains.add_one(cell, automaton.cells.all(cell).outer, automaton.is_long_enough(cell, CutPolicy{}));
    }
    chains.flush();
  }
};

template <class Detector, class Space>
TRELLIS_LAUNCHER Automaton<Detector, Space> evolve(Executor<Space>& executor,
                                                   const SeedingInput<Detector, Space>& input,
                                                   const Doublets<Space>& doublets, const Cells<Space>& cells) {
  const int count = size_of(cells.all);
  const View<float, Space> scores = allocate<float>(executor, count);
  Automaton<Detector, Space> automaton{.config = input.config,
                                       .plan = input.plan,
                                       .doublets = doublets,
                                       .cells = cells,
                                       .states = evolve_cells(executor, input, cells),
                                       .doublet_scores = scores};
  const auto chunks = CellChunks<Space>::shared_by(executor.threads(), count);
  automaton.heads = expand<RoadHead>(executor, "trellis::roads::heads", chunks.count(),
                                     RoadHeadSearch<Detector, Space>{input, automaton, scores, chunks});
  return automaton;
}

/// Emits the best roads of each start hit. Its heads are consecutive, and the first of them chooses among them all.
template <class Detector, class Space>
struct RoadSearch {
  Automaton<Detector, Space> automaton;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(int first, Emitter<Road>& emit) const {
    const View<const RoadHead, Space>& heads = automaton.heads;
    if constexpr (has_lanes<RealOn<Space>>) prefetch_road(first);
    const int start = heads(first).start;
    if (first > 0 && heads(first - 1).start == start) return;
    TopK<RoadHead, max_hypotheses> best{automaton.config.roads_per_hit};
    for (int head = first; head < size_of(heads) && heads(head).start == start; ++head) best.offer(heads(head));
    for (int i = 0; i < best.size && best.items[i].score > best.items[0].score - seeding::road_score_gap; ++i)
      emit.in_place([&](Road& road) { automaton.read_road(best.items[i].cell, road); });
  }

  /// Fetches the cell of a later head, and the doublets of one that is less far ahead.
  KOKKOS_FORCEINLINE_FUNCTION void prefetch_road(int head) const {
    constexpr int heads_ahead = 8;
    if (head + 2 * heads_ahead >= size_of(automaton.heads)) return;
    prefetch(&automaton.cells.all(automaton.heads(head + 2 * heads_ahead).cell));
    const Cell& cell = automaton.cells.all(automaton.heads(head + heads_ahead).cell);
    prefetch(&automaton.doublets.all(cell.outer));
    prefetch(&automaton.doublets.all(cell.inner));
  }
};

/// Drops the roads that start at the second cell of a convincing one: the follower would find the same track twice.
template <class Space>
TRELLIS_LAUNCHER View<const Road, Space> drop_covered_roads(Executor<Space>& executor,
                                                            const View<const Road, Space>& roads,
                                                            const View<const CellState, Space>& states) {
  const View<bool, Space> covered = filled(executor, size_of(states), false);
  executor.for_each(
      "trellis::roads::cover", size_of(roads), KOKKOS_LAMBDA(int road) {
        const int next = states(roads(road).cell).next;
        if (next >= 0 && roads(road).score > seeding::convincing_road) store_relaxed(covered(next), true);
      });
  return expand<Road>(
      executor, "trellis::roads::uncovered", size_of(roads),
      KOKKOS_LAMBDA(int road, Emitter<Road>& emit) { emit.when(!covered(roads(road).cell), roads(road)); });
}

/// The roads come in the order of their start hits.
template <class Detector, class Space>
TRELLIS_LAUNCHER View<const Road, Space> find_roads(Executor<Space>& executor,
                                                    const Automaton<Detector, Space>& automaton) {
  View<const Road, Space> roads =
      expand<Road>(executor, "trellis::roads", size_of(automaton.heads), RoadSearch<Detector, Space>{automaton});
  if (automaton.plan.longest_road <= automaton.config.road_layers) return roads;
  return drop_covered_roads(executor, roads, automaton.states);
}

}  // namespace trellis::detail::inline TRELLIS_TARGET

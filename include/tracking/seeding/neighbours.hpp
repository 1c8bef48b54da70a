#pragma once

#include <algorithm>
#include <tracking/edm/automaton.hpp>
#include <tracking/kalman/constants.hpp>
#include <tracking/kokkos_ext/allocation.hpp>
#include <tracking/seeding/input.hpp>

/// The cellular automaton proper. Each cell keeps the best chain of neighbours that leads inward from it, so a road is
/// read off without a search. Derivation: docs/seeding.md#neighbours.
namespace trellis::detail::inline TRELLIS_TARGET {

/// The most layers on a road in a detector type.
template <class Detector>
inline constexpr int road_capacity = std::clamp(Graphs<Detector>::longest_path, 3, max_road_layers);

/// One generation. A cell's neighbours are the cells that start with the doublet it ends with, and bend alike.
template <class Detector, class Space>
struct CellLevelUpdate {
  Cells<Space> cells;
  View<const CellState, Space> before;
  View<CellState, Space> after;
  float largest_chi2;
  bool is_first;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(int index) const {
    prefetch_ahead(&cells.all(index));
    // A cell that has found no neighbour never will.
    if (!is_first && before(index).next < 0) return;
    const Cell& cell = cells.all(index);
    if (GraphTables<Detector>::neighbours_of(cell.type).empty()) return;
    CellState best{.score = cell.score, .next = -1, .level = 1};
    cells.for_each_from(cell.inner, [&](int next) {
      const Cell& neighbour = cells.all(next);
      const float chi2 =
          square(cell.curvature - neighbour.curvature) / (cell.curvature_variance + neighbour.curvature_variance);
      const float score = cell.score + before(next).score - chi2 / kalman::tail_freedom;
      if (chi2 < largest_chi2 && (best.next < 0 || score > best.score))
        best = {.score = score, .next = next, .level = before(next).level + 1};
    });
    after(index) = best;
  }
};

/// Runs as many generations as the longest road has cells.
template <class Detector, class Space>
TRELLIS_LAUNCHER View<const CellState, Space> evolve_cells(Executor<Space>& executor,
                                                           const SeedingInput<Detector, Space>& input,
                                                           const Cells<Space>& cells) {
  const View<const Cell, Space> all = cells.all;
  const int count = size_of(all);
  const int generations = min(max(input.plan.longest_road, input.config.road_layers), road_capacity<Detector>) - 2;
  View<CellState, Space> states = allocate<CellState>(executor, count);
  View<CellState, Space> previous = allocate<CellState>(executor, generations > 1 ? count : 0);
  executor.for_each(
      "trellis::roads::lone_cells", count, KOKKOS_LAMBDA(int i) {
        prefetch_ahead(&all(i));
        const float score = all(i).score;
        states(i) = {.score = score, .next = -1, .level = 1};
        if (generations > 1) previous(i) = {.score = score, .next = -1, .level = 1};
      });
  for (int generation = 1; generation < generations; ++generation) {
    std::swap(previous, states);
    const CellLevelUpdate<Detector, Space> update{.cells = cells,
                                                  .before = previous,
                                                  .after = states,
                                                  .largest_chi2 = input.config.cell_chi2,
                                                  .is_first = generation == 1};
    executor.for_each("trellis::roads::levels", count, update);
  }
  return states;
}

}  // namespace trellis::detail::inline TRELLIS_TARGET

#pragma once

#include <tracking/kokkos_ext/expand.hpp>
#include <tracking/kokkos_ext/range_queue.hpp>
#include <tracking/seeding/triplet_compatibility.hpp>
#include <tracking/seeding/triplet_precut.hpp>

/// Finds the cells: two doublets that meet at a hit, have one of the detector's cell types, and kink little.
namespace trellis::detail::inline TRELLIS_TARGET {

template <class Space>
using CellChunks = Chunks<RealOn<Space>, 64>;

template <class Detector, class Space>
struct CellSearch {
  using Real = RealOn<Space>;

  SeedingInput<Detector, Space> input;
  Doublets<Space> doublets;
  CellChunks<Space> chunks;  ///< of the doublets

  /// Puts the partners of each outer doublet of a chunk to the precut, and joins those that pass.
  KOKKOS_FORCEINLINE_FUNCTION void operator()(int chunk, Emitter<Cell>& emit) const {
    const IndexRange range = chunks[chunk];
    const auto join_pairs = [&](Index<Real> outer_index, Index<Real> inner_index, unsigned lanes) {
      join(outer_index + range.begin, inner_index, lanes, emit);
    };
    TripletPrecuts<Real, CellChunks<Space>::size> precuts;
    const auto precut = [own = &precuts, tan_lambda = aligned_for_tests(doublets.tan_lambdas.data()),
                         curvature = aligned_for_tests(doublets.curvatures.data())](int outer,
                                                                                    int first) TRELLIS_INLINE {
      return Tested<Real>{lane_numbers<Real>() + first,
                          (*own)[outer].passes(load<Real>(tan_lambda + first), load<Real>(curvature + first))};
    };
    RangeStorage<Real> storage;
    RangeQueue pairs{storage, precut, join_pairs, ElementPrefetch<Doublet<float>>{doublets.all.data()}};
    for (int first = range.begin; first < range.end; first += width<Real>) {
      prefetch_ahead<width<Real>>(&doublets.all(first));
      const Doublet<Real> outer = load_records<Doublet, Real>(doublets.all, first, range.end);
      const IndexRanges<Real> partners = gather_ranges(doublets.of_hit, outer.inner);
      const unsigned lanes = bits(partners.end > 0) & first_lanes<Real>(range.end - first);
      if (lanes == 0) continue;
      precuts.set(first - range.begin, TripletPrecut<Real>::about(input, outer));
      pairs.add_each(lane_numbers<Real>() + (first - range.begin), partners, lanes);
    }
    pairs.flush();
  }

  KOKKOS_FORCEINLINE_FUNCTION void join(Index<Real> outer_index, Index<Real> inner_index, unsigned lanes,
                                        Emitter<Cell>& emit) const {
    const Doublet<Real> outer = gather<Doublet>(doublets.all, outer_index),
                        inner = gather<Doublet>(doublets.all, inner_index);
    const TripletCompatibility<Real> triplet{input, outer, inner};
    for_each_lane<Real>(lanes & bits(triplet.passes_cuts(input.config, CutPolicy{})), [&](int i) {
      const int type = GraphTables<Detector>::cell_type(lane(outer.link, i), lane(inner.link, i));
      if (type < 0 || input.plan.cell_holes(type) == masked_cell_type) return;
      if (input.hits.rof_table.is_staggered &&
          !input.hits.time_of(lane(outer.outer, i)).overlaps(input.hits.time_of(lane(inner.inner, i))))
        return;
      const Cell cell{.outer = lane(outer_index, i),
                      .inner = lane(inner_index, i),
                      .type = type,
                      .score = lane(triplet.score, i),
                      .curvature = lane(triplet.curvature, i),
                      .curvature_variance = lane(triplet.curvature_variance, i)};
      emit(cell);
    });
  }
};

/// In a pass whose roads are pairs, the beam line stands for the third hit, and each doublet is a cell by itself.
template <class Space>
TRELLIS_LAUNCHER Cells<Space> cells_of_pairs(Executor<Space>& executor, int doublets) {
  const View<Cell, Space> cells = allocate<Cell>(executor, doublets);
  const View<int, Space> first_of_doublet = allocate<int>(executor, doublets);
  executor.for_each(
      "trellis::cells::pairs", doublets, KOKKOS_LAMBDA(int i) {
        cells(i) = {.outer = i, .inner = i, .type = Cell::pair, .score = 0, .curvature = 0, .curvature_variance = 0};
        first_of_doublet(i) = i;
      });
  return {.all = cells, .first_of_doublet = first_of_doublet};
}

template <class Detector, class Space>
TRELLIS_LAUNCHER Cells<Space> find_cells(Executor<Space>& executor, const SeedingInput<Detector, Space>& input,
                                         const Doublets<Space>& doublets) {
  const int count = size_of(doublets.all);
  if (input.config.road_layers == 2) return cells_of_pairs(executor, count);
  const View<int, Space> first_of_doublet = filled(executor, count, int{Cells<Space>::none});
  const CellSearch<Detector, Space> search{
      .input = input, .doublets = doublets, .chunks = CellChunks<Space>::shared_by(executor.threads(), count)};
  const View<const Cell, Space> cells = expand<Cell>(executor, "trellis::cells", search.chunks.count(), search);
  executor.for_each(
      "trellis::cells::notes", size_of(cells), KOKKOS_LAMBDA(int i) {
        // From the last cell back, so that in sequence a doublet's first one is written last.
        const int cell = size_of(cells) - 1 - i;
        if (is_sequential<Space> || cell == 0 || cells(cell - 1).outer != cells(cell).outer)
          first_of_doublet(cells(cell).outer) = cell;
      });
  return {.all = cells, .first_of_doublet = first_of_doublet};
}

}  // namespace trellis::detail::inline TRELLIS_TARGET

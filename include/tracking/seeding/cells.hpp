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
  View<const float, Space> curvatures, tan_lambdas;  ///< of the doublets, padded, to be read in lanes

  /// Puts the partners of each outer doublet of a chunk to the precut, and joins those that pass.
  KOKKOS_FORCEINLINE_FUNCTION void operator()(int chunk, Emitter<Cell>& emit) const {
    const IndexRange range = CellChunks<Space>{size_of(doublets.all)}[chunk];
    const auto join_pairs = [&](Index<Real> outer_index, Index<Real> inner_index, unsigned lanes) {
      join(outer_index + range.begin, inner_index, lanes, emit);
    };
    TripletPrecuts<Real, CellChunks<Space>::size> precuts;
    const auto precut = [own = &precuts, tan_lambda = tan_lambdas.data(), curvature = curvatures.data()](
                            int outer, int first) TRELLIS_INLINE {
      return Tested<Real>{lane_numbers<Real>() + first,
                          (*own)[outer].passes(load<Real>(tan_lambda + first), load<Real>(curvature + first))};
    };
    RangeStorage<Real, Deferred::always> storage;
    RangeQueue pairs{storage, precut, join_pairs};
    for (int first = range.begin; first < range.end; first += width<Real>) {
      const Doublet<Real> outer = gather<Doublet>(doublets.all, consecutive<Real>(first, range.end));
      const EachIndex middle{outer.inner};
      IndexRange partners[width<Real>];
      int ends = 0;
      unrolled<width<Real>>([&](int i) { ends |= (partners[i] = doublets.of_hit(middle.values[i])).end; });
      if (ends == 0) continue;
      precuts.set(first - range.begin, TripletPrecut<Real>::about(input, outer));
      for (int i = 0; i < min(width<Real>, range.end - first); ++i) pairs.add(first - range.begin + i, partners[i]);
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
  using Real = RealOn<Space>;
  const View<const Doublet<float>, Space> all = doublets.all;
  const int count = size_of(all);
  if (input.config.road_layers == 2) return cells_of_pairs(executor, count);
  const View<float, Space> curvatures = allocate_padded<float>(executor, count),
                           tan_lambdas = allocate_padded<float>(executor, count);
  const View<int, Space> first_of_doublet = allocate_padded<int>(executor, count);
  executor.for_each(
      "trellis::cells::columns", Chunks<Real, 1>{count}.count(), KOKKOS_LAMBDA(int group) {
        const int first = group * width<Real>;
        const Doublet<Real> own = gather<Doublet>(all, consecutive<Real>(first, count));
        store(own.curvature, &curvatures(first));
        store(own.tan_lambda, &tan_lambdas(first));
        store(Index<Real>{Cells<Space>::none}, &first_of_doublet(first));
      });
  const CellSearch<Detector, Space> search{
      .input = input, .doublets = doublets, .curvatures = curvatures, .tan_lambdas = tan_lambdas};
  const View<const Cell, Space> cells =
      expand<Cell>(executor, "trellis::cells", CellChunks<Space>{count}.count(), search);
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

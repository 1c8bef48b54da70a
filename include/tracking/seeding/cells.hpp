#pragma once

#include <tracking/kokkos_ext/expand.hpp>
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
      join(outer_index, inner_index, lanes, emit);
    };
    QueueStorage<Real, Deferred::always> storage;
    CompactionQueue pairs{storage, join_pairs};
    for (int first = range.begin; first < range.end; first += width<Real>) {
      const Doublet<Real> outer = gather<Doublet>(doublets.all, consecutive<Real>(first, range.end));
      const EachIndex middle{outer.inner};
      unsigned has_partners = 0;
      unrolled<width<Real>>([&](int i) { has_partners |= (doublets.of_hit(middle.values[i]).end > 0 ? 1U : 0U) << i; });
      if (has_partners == 0) continue;
      const auto precuts = TripletPrecut<Real>::about(input, outer);
      for_each_lane<Real>(has_partners & first_lanes<Real>(range.end - first), [&](int i) {
        const TripletPrecut<Real> precut = precuts.broadcast(i);
        IndexRange partners = doublets.of_hit(middle.values[i]);
        do {
          const Mask<Real> passes =
              precut.passes(load<Real>(&tan_lambdas(partners.begin)), load<Real>(&curvatures(partners.begin)));
          pairs.add(first + i, lane_numbers<Real>() + partners.begin,
                    bits(passes) & first_lanes<Real>(partners.size()));
        } while ((partners.begin += width<Real>) < partners.end);
      });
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
      if (!input.hits.time_of(lane(outer.outer, i)).overlaps(input.hits.time_of(lane(inner.inner, i)))) return;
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
  const View<IndexRange, Space> of_doublet = allocate<IndexRange>(executor, doublets);
  executor.for_each(
      "trellis::cells::pairs", doublets, KOKKOS_LAMBDA(int i) {
        cells(i) = {.outer = i, .inner = i, .type = Cell::pair, .score = 0, .curvature = 0, .curvature_variance = 0};
        of_doublet(i) = {i, i + 1};
      });
  return {.all = cells, .of_doublet = of_doublet};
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
  const View<IndexRange, Space> of_doublet = allocate_padded<IndexRange>(executor, count);
  executor.for_each(
      "trellis::cells::columns", Chunks<Real, 1>{count}.count(), KOKKOS_LAMBDA(int group) {
        const int first = group * width<Real>;
        const Doublet<Real> own = gather<Doublet>(all, consecutive<Real>(first, count));
        store(own.curvature, &curvatures(first));
        store(own.tan_lambda, &tan_lambdas(first));
        IndexRange* const ranges = &of_doublet(first);
        unrolled<width<Real>>([&](int i) { ranges[i] = {}; });
      });
  const CellSearch<Detector, Space> search{
      .input = input, .doublets = doublets, .curvatures = curvatures, .tan_lambdas = tan_lambdas};
  const View<const Cell, Space> cells =
      expand<Cell>(executor, "trellis::cells", CellChunks<Space>{count}.count(), search);
  executor.for_each(
      "trellis::cells::notes", size_of(cells), KOKKOS_LAMBDA(int i) {
        note_range(of_doublet, {0, size_of(cells)}, i, [&](int index) { return cells(index).outer; });
      });
  return {.all = cells, .of_doublet = of_doublet};
}

}  // namespace trellis::detail::inline TRELLIS_TARGET

#pragma once

#include <tracking/kokkos_ext/expand.hpp>
#include <tracking/seeding/triplet_compatibility.hpp>
#include <tracking/seeding/triplet_precut.hpp>

/// Finds the cells: two doublets that meet at a hit, have one of the detector's cell types, and kink little.
namespace trellis::detail::inline TRELLIS_TARGET {

template <class Space>
using CellChunks = Chunks<RealOn<Space>, 16>;

template <class Detector, class Space>
struct CellSearch {
  using Real = RealOn<Space>;

  SeedingInput<Detector, Space> input;
  Doublets<Space> doublets;
  View<const float, Space> curvatures, tan_lambdas;  ///< of the doublets, padded, to be read in lanes

  /// Puts the partners of each outer doublet of a chunk to the precut, and joins those that pass.
  KOKKOS_FORCEINLINE_FUNCTION void operator()(int chunk, Emitter<Cell>& emit) const {
    int outer[CellChunks<Space>::size + width<Real>];
    const int count = select_outer_doublets(CellChunks<Space>{size_of(doublets.all)}[chunk], outer);
    const auto join_pairs = [&](Index<Real> outer_index, Index<Real> inner_index, unsigned lanes) {
      join(outer_index, inner_index, lanes, emit);
    };
    CompactionQueue<Real, decltype(join_pairs)> pairs{join_pairs};
    for (int first = 0; first < count; first += width<Real>) {
      const auto precuts =
          TripletPrecut<Real>::about(input, gather<Doublet>(doublets.all, load<Index<Real>>(outer + first)));
      for (int i = 0; i < min(width<Real>, count - first); ++i) {
        const int doublet = outer[first + i];
        const TripletPrecut<Real> precut = precuts.broadcast(i);
        for (IndexRange partners = partners_of(doublet); !partners.empty(); partners.begin += width<Real>) {
          const Mask<Real> passes =
              precut.passes(load<Real>(&tan_lambdas(partners.begin)), load<Real>(&curvatures(partners.begin)));
          pairs.add(doublet, lane_numbers<Real>() + partners.begin, bits(passes) & first_lanes<Real>(partners.size()));
        }
      }
    }
    pairs.flush();
  }

  /// The doublets that start where one ends.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION IndexRange partners_of(int doublet) const {
    return doublets.of_hit(doublets.all(doublet).inner);
  }

  /// Lists the doublets of a range that have partners, and returns their number.
  KOKKOS_FORCEINLINE_FUNCTION int select_outer_doublets(IndexRange range, int* selected) const {
    int count = 0;
    for (int index = range.begin; index < range.end; ++index) {
      selected[count] = index;
      count += partners_of(index).empty() ? 0 : 1;
    }
    if (has_lanes<Real> && count > 0) store(Index<Real>{selected[count - 1]}, selected + count);
    return count;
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
  const View<const Doublet<float>, Space> all = doublets.all;
  const int count = size_of(all);
  if (input.config.road_layers == 2) return cells_of_pairs(executor, count);
  const View<float, Space> curvatures = allocate_padded<float>(executor, count),
                           tan_lambdas = allocate_padded<float>(executor, count);
  const View<IndexRange, Space> of_doublet = allocate<IndexRange>(executor, count);
  executor.for_each(
      "trellis::cells::columns", count, KOKKOS_LAMBDA(int i) {
        curvatures(i) = all(i).curvature;
        tan_lambdas(i) = all(i).tan_lambda;
        of_doublet(i) = {};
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

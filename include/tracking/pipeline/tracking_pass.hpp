#pragma once

#include <tracking/pipeline/following.hpp>
#include <tracking/pipeline/seed_vertexer.hpp>

/// One pass over the hits that earlier ones left: doublets, cells and roads, then following and resolving.
namespace trellis::detail::inline TRELLIS_TARGET {

template <class Space>
struct HasMarks {
  View<const std::uint8_t, Space> marks;
  std::uint8_t among, set;  ///< of SearchMark
  KOKKOS_FUNCTION bool operator()(int hit) const { return (marks(hit) & among) == set; }
};

template <class Space>
struct IsEmpty {
  View<const IndexRange, Space> ranges;
  KOKKOS_FUNCTION bool operator()(int index) const { return ranges(index).empty(); }
};

/// The free hits and the seed vertices that a pass may use.
template <class Detector, class Space>
TRELLIS_LAUNCHER SeedingInput<Detector, Space> input_of_pass(const Batch<Detector, Space>& batch,
                                                             const SeedVertices<Space>& seeds, int pass) {
  Executor<Space>& executor = batch.executor;
  StageTimer timer = batch.start(Stage::grids, pass);
  const Pointing pointing = batch.config.settings.passes[pass].pointing;
  const bool peripheral = pointing == Pointing::peripheral_vertices;
  const HitGrid<Space> grid = pass == 0 && !peripheral
                                  ? batch.ordinary_grid
                                  : grid_of_free_hits(executor, batch.loaded.grid, batch.loaded.hits,
                                                      peripheral ? for_peripheral_passes : for_ordinary_passes);
  const SeedVertexTable<Space> vertices = pointing == Pointing::luminous_region
                                              ? no_seed_vertices(executor, batch.rof_table())
                                              : tabulate_vertices(executor, seeds.sorted, seeds.crowded, peripheral);
  timer.stop({.made = grid.size()});
  return batch.seeding_input(batch.config.pass_planners[pass], batch.tables.pass_plans[pass], grid, vertices);
}

template <class Detector, class Space, class DoubletCut, class Observer>
TRELLIS_LAUNCHER void run_pass(const Batch<Detector, Space>& batch, const SeedVertices<Space>& seeds, int pass,
                               const DoubletCut& cut, Observer& observer,
                               AcceptedCandidates<Detector, Space>& accepted) {
  Executor<Space>& executor = batch.executor;
  const SeedingInput<Detector, Space> input = input_of_pass(batch, seeds, pass);

  StageTimer pairing = batch.start(Stage::doublets, pass);
  const View<const bool, Space> skipped_rofs =
      batch.config.settings.passes[pass].in_crowded_frames
          ? View<const bool, Space>{filled(executor, size_of(seeds.crowded), false)}
          : seeds.crowded;
  const Doublets<Space> doublets = find_doublets(executor, input, skipped_rofs, cut);
  const int hits = input.hits.size();
  pairing.stop({.made = size_of(doublets.all),
                .dropped = count_where(executor, "trellis::doublets::unpaired", hits,
                                       HasMarks<Space>{doublets.marks, searched | paired, searched}),
                .limited = count_where(executor, "trellis::doublets::narrowed", hits,
                                       HasMarks<Space>{doublets.marks, narrowed, narrowed}),
                .searches = count_where(executor, "trellis::doublets::searched", hits,
                                        HasMarks<Space>{doublets.marks, searched, searched})});

  StageTimer joining = batch.start(Stage::cells, pass);
  const Cells<Space> cells = find_cells(executor, input, doublets);
  joining.stop({.made = size_of(cells.all),
                .dropped = count_where(executor, "trellis::cells::unjoined", size_of(doublets.all),
                                       IsEmpty<Space>{cells.of_doublet})});

  StageTimer chaining = batch.start(Stage::roads, pass);
  const Automaton<Detector, Space> automaton = evolve(executor, input, doublets, cells);
  const View<const Road, Space> roads = find_roads(executor, automaton);
  chaining.stop({.made = size_of(roads), .dropped = size_of(cells.all) - size_of(roads)});

  const RoadFollower<Detector, Space> follower{.input = batch.finding_input(pass, input.grid, input.vertices),
                                               .roads = roads};
  observer.before_following(input, skipped_rofs, automaton, follower);
  follow_roads(batch, follower, accepted);
}

}  // namespace trellis::detail::inline TRELLIS_TARGET

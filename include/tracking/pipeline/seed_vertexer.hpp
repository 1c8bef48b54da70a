#pragma once

#include <array>
#include <tracking/binning/free_hits.hpp>
#include <tracking/pipeline/batch.hpp>
#include <tracking/seeding/cells.hpp>
#include <tracking/seeding/doublets.hpp>
#include <tracking/seeding/road_lines.hpp>
#include <tracking/seeding/roads.hpp>
#include <tracking/vertexing/find_vertices.hpp>
#include <tracking/vertexing/pileup.hpp>
#include <tracking/vertexing/vertex_list.hpp>

/// Vertices before there are tracks: the automaton's own roads on the innermost layers serve as lines.
/// Method: docs/vertexing.md#seed-vertices.
namespace trellis::detail::inline TRELLIS_TARGET {

template <class Space>
struct SeedVertices {
  SortedVertices<Space> sorted;
  View<const bool, Space> crowded;  ///< by ROF: it has too many collisions for their vertices to help
  std::array<View<const TrackAtBeam<float>, Space>, line_searches>
      lines{};  ///< that they were found from, by LineSearch
};

/// The lines that start in the ROFs that are not settled yet.
template <class Detector, class Space>
TRELLIS_LAUNCHER View<const TrackAtBeam<float>, Space> find_lines(Executor<Space>& executor,
                                                                  const SeedingInput<Detector, Space>& input,
                                                                  const View<bool, Space>& settled,
                                                                  HitClaims<Space>& claims) {
  const Doublets<Space> doublets = find_doublets<Detector, Space>(executor, input, settled);
  const Cells<Space> cells = find_cells(executor, input, doublets);
  return lines_of_roads(executor, input, doublets, cells,
                        find_roads(executor, evolve(executor, input, doublets, cells)), claims.next_contest(executor));
}

/// Also appends the vertices to the result.
template <class Detector, class Space>
TRELLIS_LAUNCHER SeedVertices<Space> search_seed_vertices(const Batch<Detector, Space>& batch) {
  Executor<Space>& executor = batch.executor;
  const VertexerSettings& settings = batch.config.settings.vertexer;
  StageTimer timer = batch.start(Stage::seed_vertices);
  const int rofs = size_of(batch.rof_table().rofs);
  const View<bool, Space> crowded = filled(executor, rofs, false), settled = filled(executor, rofs, false);
  const SeedVertexTable<Space> no_vertices = no_seed_vertices(executor, batch.rof_table());
  SeedVertices<Space> seeds{.crowded = crowded};
  Buffer<VertexCandidate, Space> candidates{executor};
  const bool wants_peripheral = settings.peripheral_below > 0;
  for (int search = 0; search < (wants_peripheral ? line_searches : peripheral_search); ++search) {
    if (search > 0 && !wants_peripheral &&
        count_where(executor, "trellis::seed_vertices::open", rofs, Equals<bool, Space>{settled, false}) == 0)
      break;
    const bool peripheral = search == peripheral_search;
    const HitGrid<Space> grid =
        peripheral ? grid_of_free_hits(executor, batch.loaded.grid, batch.loaded.hits, for_peripheral_passes)
                   : batch.ordinary_grid;
    seeds.lines[search] = find_lines(
        executor,
        batch.seeding_input(batch.config.line_planners[search], batch.tables.line_plans[search], grid, no_vertices),
        settled, batch.claims);
    const Mixture<Space> mixture =
        make_mixture(executor, batch.rof_table(), batch.tables.detector, seeds.lines[search]);
    append_vertices(executor, find_vertices(executor, mixture, settings.min_significance, VertexKind::seed), peripheral,
                    candidates);
    seeds.sorted = sort_vertices(executor, batch.rof_table(), candidates.view());
    executor.for_each(
        "trellis::seed_vertices::pileup", rofs,
        ClassifyPileup<Space>{.vertices = seeds.sorted,
                              .mixture = mixture,
                              .crowded = crowded,
                              .settled = settled,
                              .crowded_vertices = settings.crowded_vertices,
                              .wanted_vertices = search == ordinary_search ? 1 : settings.peripheral_below});
  }
  const View<const Vertex, Space> listed =
      list_vertices(executor, batch.rof_table(), batch.beam(), candidates.view()).vertices;
  download(executor, listed, batch.output.result.seed_vertices);
  timer.stop({.made = size_of(listed)});
  return seeds;
}

/// The task that gives a batch its seed vertices: the caller's, or else those that it finds.
struct FindSeedVertices {
  std::optional<std::span<const Vertex>> given;
  const TimeIndex& given_times;

  template <class Detector, class Space>
  SeedVertices<Space> operator()(const Batch<Detector, Space>& batch) const {
    if (!given) return search_seed_vertices(batch);
    const StageTimer region = batch.start(Stage::seed_vertices);  // never stopped: no search is counted
    std::vector<VertexCandidate> timely;
    batch.rofs.for_each_overlap(given_times, [&](int index, IndexRange time) {
      timely.push_back(candidate_of((*given)[index], batch.beam(), time));
    });
    return {.sorted = sort_vertices(batch.executor, batch.rof_table(), upload(batch.executor, timely)),
            .crowded = filled(batch.executor, size_of(batch.rof_table().rofs), false)};
  }
};

}  // namespace trellis::detail::inline TRELLIS_TARGET

#pragma once

#include <tracking/ambiguity/greedy_resolver.hpp>
#include <tracking/finding/leading_roads.hpp>
#include <tracking/finding/road_follower.hpp>
#include <tracking/pipeline/seed_vertexer.hpp>

/// One pass over the hits that earlier ones left: doublets, cells and roads, then following and resolving.
namespace trellis::detail::inline TRELLIS_TARGET {

/// The candidates that all passes so far have accepted.
template <class Detector, class Space>
using AcceptedCandidates = Buffer<Candidate<track_layers<Detector>>, Space>;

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

template <class Space>
struct IsKept {
  View<const CandidateStatus, Space> statuses;
  bool keep_losers;
  KOKKOS_FUNCTION bool operator()(int index) const {
    return statuses(index) == CandidateStatus::won || (keep_losers && statuses(index) == CandidateStatus::lost);
  }
};

/// Adds the winners, and on request the losers, to the accepted candidates; returns how many.
template <class Space, int Layers>
TRELLIS_LAUNCHER int accept_candidates(Executor<Space>& executor, const View<Candidate<Layers>, Space>& candidates,
                                       const IsKept<Space>& is_kept, Buffer<Candidate<Layers>, Space>& accepted) {
  const View<const int, Space> kept = indices_where(executor, "trellis::resolve::kept", size_of(candidates), is_kept);
  const int first = accepted.size(), size = first + size_of(kept);
  if (size > accepted.capacity()) accepted.reserve(std::int64_t{2} * size);
  accepted.resize(size);
  const View<Candidate<Layers>, Space> all = accepted.view();
  executor.for_each(
      "trellis::resolve::accept", size_of(kept), KOKKOS_LAMBDA(int i) {
        all(first + i) = candidates(kept(i));
        all(first + i).lost = is_kept.statuses(kept(i)) == CandidateStatus::lost;
      });
  return size_of(kept);
}

/// Follows a follower's selected seeds, and accepts the candidates that win their hits. Returns the seeds of those that
/// lose, or stay below a score.
template <class Detector, class Space, class Follower>
TRELLIS_LAUNCHER View<const int, Space> follow_once(const Batch<Detector, Space>& batch, Follower follower,
                                                    ResolverSettings settings, float min_score,
                                                    AcceptedCandidates<Detector, Space>& accepted) {
  Executor<Space>& executor = batch.executor;
  const View<const int, Space> selected = follower.selected;
  const int pass = follower.input.config.pass, count = size_of(selected);
  StageTimer following = batch.start(Stage::follow, pass);
  follower.candidates = allocate<Candidate<track_layers<Detector>>>(executor, count);
  executor.for_each_shared("trellis::follow", SeedChunks<Space>{count}.count(), follower);
  following.stop();

  StageTimer resolving = batch.start(Stage::resolve, pass);
  const View<const CandidateStatus, Space> statuses =
      resolve_ambiguities(executor, follower.candidates, batch.loaded.usage, settings, min_score);
  const int kept =
      accept_candidates(executor, follower.candidates, IsKept<Space>{statuses, settings.keep_losers}, accepted);
  const View<const int, Space> losers = expand<int>(
      executor, "trellis::resolve::lost", count,
      KOKKOS_LAMBDA(int i, Emitter<int>& emit) { emit.when(statuses(i) == CandidateStatus::lost, selected(i)); });
  const int lost = size_of(losers), won = settings.keep_losers ? kept - lost : kept;
  resolving.stop({.made = won, .dropped = lost});
  add_counts(batch.counters(), Stage::follow, pass, {.made = won + lost, .dropped = count - won - lost});
  return losers;
}

/// The same, and a seed that loses gets a second try among the hits that are left.
template <class Detector, class Space, class Follower>
TRELLIS_LAUNCHER void follow_and_resolve(const Batch<Detector, Space>& batch, Follower follower,
                                         AcceptedCandidates<Detector, Space>& accepted) {
  for (int attempt = 0; attempt < 2 && size_of(follower.selected) > 0; ++attempt)
    follower.selected = follow_once(batch, follower, batch.config.settings.resolver, -huge, accepted);
}

/// Follows the leading roads, and returns the other roads that are then still worth following.
template <class Detector, class Space>
TRELLIS_LAUNCHER View<const int, Space> follow_leading_roads(const Batch<Detector, Space>& batch,
                                                             RoadFollower<Detector, Space> follower,
                                                             AcceptedCandidates<Detector, Space>& accepted) {
  Executor<Space>& executor = batch.executor;
  const ResolverSettings& settings = batch.config.settings.resolver;
  const int count = size_of(follower.roads);
  // Where tracks may share hits, no road makes another redundant.
  if (!settings.enabled || settings.keep_losers || settings.max_shared_hits > 0 || settings.share_first_hit ||
      count == 0)
    return all_indices(executor, count);

  const View<bool, Space> done = mark_leading_roads(executor, follower.roads, batch.loaded.hits.size());
  follower.selected = indices_where(executor, "trellis::follow::leading", count, Equals<bool, Space>{done, true});
  const View<const int, Space> losers = follow_once(batch, follower, settings, finding::convincing_track, accepted);
  executor.for_each(
      "trellis::follow::reopen", size_of(losers), KOKKOS_LAMBDA(int i) { done(losers(i)) = false; });
  return indices_where(executor, "trellis::follow::open", count,
                       IsOpenRoad<Space>{follower.roads, done, batch.loaded.usage});
}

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
                                       HasMarks<Space>{doublets.marks, narrowed, narrowed})});

  StageTimer joining = batch.start(Stage::cells, pass);
  const Cells<Space> cells = find_cells(executor, input, doublets);
  joining.stop({.made = size_of(cells.all),
                .dropped = count_where(executor, "trellis::cells::unjoined", size_of(doublets.all),
                                       IsEmpty<Space>{cells.of_doublet})});

  StageTimer chaining = batch.start(Stage::roads, pass);
  const Automaton<Detector, Space> automaton = evolve(executor, input, doublets, cells);
  const View<const Road, Space> roads = find_roads(executor, automaton);
  chaining.stop({.made = size_of(roads), .dropped = size_of(cells.all) - size_of(roads)});

  RoadFollower<Detector, Space> follower{.input = batch.finding_input(pass, input.grid, input.vertices),
                                         .roads = roads};
  observer.before_following(input, skipped_rofs, automaton, follower);
  follower.selected = follow_leading_roads(batch, follower, accepted);
  follow_and_resolve(batch, follower, accepted);
}

}  // namespace trellis::detail::inline TRELLIS_TARGET

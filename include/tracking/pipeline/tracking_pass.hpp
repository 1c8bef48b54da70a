#pragma once

#include <tracking/pipeline/following.hpp>
#include <tracking/pipeline/seed_vertexer.hpp>

/// One pass over the hits that earlier ones left: doublets, cells and roads, then following and resolving.
namespace trellis::detail::inline TRELLIS_TARGET {

/// Counts what the searches of a pass came to. An index stands for a cell, and for the hits of a vector of lanes.
template <class Space>
struct CountSearches {
  using Real = RealOn<Space>;
  enum Sum : int { searched, paired, narrowed, joined, count };
  using Counts = Sums<count, int>;

  View<const std::uint8_t, Space> marks;  ///< as in Doublets
  Cells<Space> cells;

  [[nodiscard]] int size() const { return std::max(Chunks<Real, 1>{size_of(marks)}.count(), size_of(cells.all)); }

  KOKKOS_FORCEINLINE_FUNCTION void operator()(int index, Counts& sums) const {
    if (index < size_of(cells.all))
      sums[joined] += index == 0 || cells.all(index - 1).outer != cells.all(index).outer ? 1 : 0;
    if (index >= Chunks<Real, 1>{size_of(marks)}.count()) return;
    const Index<Real> own = load_bytes<Real>(&marks(index * width<Real>));
    const auto count_of = [&](SearchMarks::Flag flag) { return count_bits(bits((own & int{flag}) > 0)); };
    sums[searched] += count_of(SearchMarks::searched);
    sums[paired] += count_of(SearchMarks::paired);
    sums[narrowed] += count_of(SearchMarks::narrowed);
  }
};

/// Runs the passes of a batch, and holds what they hand on to each other.
template <class Detector, class Space>
class Passes {
 public:
  AcceptedCandidates<Detector, Space> accepted;

  [[gnu::cold]] Passes(const Batch<Detector, Space>& batch, const SeedVertices<Space>& seeds)
      : accepted{batch.executor, batch.loaded.hits.size() / hits_per_track},
        batch_{batch},
        seeds_{seeds},
        free_hits_{batch.ordinary_grid} {
    const StageTimer region = batch.start(Stage::grids);  // never stopped: it counts for no pass
    counts_ = zeroed<typename Count::Counts>(batch.executor, std::ssize(batch.config.pass_planners));
    busy_ = mark_busy_rofs(batch.executor, batch.rof_table(), seeds.crowded, batch.config.settings.frames.busy_hits);
  }

  /// The free hits and the seed vertices that a pass may use. Their memory must outlast the later passes.
  [[gnu::cold]] SeedingInput<Detector, Space> input_of(int pass) {
    Executor<Space>& executor = batch_.executor;
    StageTimer timer = batch_.start(Stage::grids, pass);
    const bool peripheral = batch_.config.settings.passes[pass].pointing == Pointing::peripheral_vertices;
    if (!peripheral && accepted.size() > std::exchange(tracks_of_grid_, accepted.size()))
      free_hits_ = grid_of_free_hits(executor, free_hits_, batch_.loaded.hits);
    const HitGrid<Space> grid =
        peripheral ? grid_of_free_hits(executor, batch_.loaded.grid, batch_.loaded.hits, for_peripheral_passes)
                   : free_hits_;
    const SeedVertexTable<Space> vertices = vertices_of(batch_.config.settings.passes[pass]);
    timer.stop({.made = grid.size()});
    SeedingInput<Detector, Space> input =
        batch_.seeding_input(batch_.config.pass_planners[pass], batch_.tables.pass_plans[pass], grid, vertices);
    input.busy = busy_;
    return input;
  }

  template <class DoubletCut, class Observer>
  [[gnu::cold]] void run(const DoubletCut& cut, Observer& observer) {
    const std::vector<Planner>& planners = batch_.config.pass_planners;
    for (int pass = 0; pass < std::ssize(planners); ++pass) {
      if (planners[pass].is_idle()) continue;
      const SeedingInput<Detector, Space> input = input_of(pass);
      WorkspaceScope scope{batch_.executor.workspace};
      const int capacity = accepted.capacity();
      run_pass(pass, input, cut, observer);
      if (accepted.capacity() > capacity) scope.keep();  // the candidates have moved into this pass's memory
    }
    const StageTimer region = batch_.start(Stage::cells);  // never stopped: it counts for no pass
    const auto counts = on_the_host(batch_.executor, counts_);
    for (int pass = 0; pass < std::ssize(planners); ++pass) {
      if (planners[pass].is_idle()) continue;
      const auto& own = counts[pass];
      add_counts(batch_.counters(), Stage::doublets, pass,
                 {.dropped = own[Count::searched] - own[Count::paired],
                  .limited = own[Count::narrowed],
                  .searches = own[Count::searched]});
      add_counts(batch_.counters(), Stage::cells, pass, {.dropped = -own[Count::joined]});
    }
  }

 private:
  using Count = CountSearches<Space>;
  static constexpr int hits_per_track = 4;  // at least, unless tracks may share hits or be triplets

  /// Those that a pass points at. One that saves effort in busy frames has theirs in place of the luminous region.
  [[gnu::cold]] SeedVertexTable<Space> vertices_of(const Pass& pass) {
    Executor<Space>& executor = batch_.executor;
    const bool is_luminous = pass.pointing == Pointing::luminous_region;
    if (is_luminous && pass.busy_effort > 0 && pass.busy_effort < 1)
      return tabulate_vertices(executor, seeds_.sorted, seeds_.crowded, false, busy_);
    std::optional<SeedVertexTable<Space>>& vertices = vertices_[static_cast<int>(pass.pointing)];
    if (!vertices) {
      vertices = is_luminous ? no_seed_vertices(executor, batch_.rof_table())
                             : tabulate_vertices(executor, seeds_.sorted, seeds_.crowded,
                                                 pass.pointing == Pointing::peripheral_vertices);
    }
    return *vertices;
  }

  template <class DoubletCut, class Observer>
  [[gnu::cold]] void run_pass(int pass, const SeedingInput<Detector, Space>& input, const DoubletCut& cut,
                              Observer& observer) {
    Executor<Space>& executor = batch_.executor;
    StageTimer pairing = batch_.start(Stage::doublets, pass);
    const View<const bool, Space> skipped_rofs =
        batch_.config.settings.passes[pass].in_crowded_frames ? View<const bool, Space>{} : seeds_.crowded;
    const Doublets<Space> doublets = find_doublets(executor, input, skipped_rofs, cut);
    pairing.stop({.made = size_of(doublets.all)});

    StageTimer joining = batch_.start(Stage::cells, pass);
    const Cells<Space> cells = find_cells(executor, input, doublets);
    const Count count{doublets.marks, cells};
    count_into(executor, "trellis::cells::count", count.size(), count, decltype(counts_)(counts_.data() + pass, 1));
    joining.stop({.made = size_of(cells.all), .dropped = size_of(doublets.all)});  // less those that were joined

    StageTimer chaining = batch_.start(Stage::roads, pass);
    const Automaton<Detector, Space> automaton = evolve(executor, input, doublets, cells);
    const View<const Road, Space> roads = find_roads(executor, automaton);
    chaining.stop({.made = size_of(roads), .dropped = size_of(cells.all) - size_of(roads)});

    const RoadFollower<Detector, Space> follower{.input = batch_.finding_input(pass, input.grid, input.vertices),
                                                 .roads = roads};
    observer.before_following(input, skipped_rofs, automaton, follower);
    follow_roads(batch_, follower, accepted);
  }

  const Batch<Detector, Space>& batch_;
  const SeedVertices<Space>& seeds_;
  HitGrid<Space> free_hits_;  ///< for ordinary passes
  int tracks_of_grid_ = 0;    ///< that had been accepted when it was made
  std::array<std::optional<SeedVertexTable<Space>>, names_of(Pointing{}).size()> vertices_;  ///< by Pointing
  View<typename Count::Counts, Space> counts_;  ///< by pass; they are read once, so that no pass waits
  View<const bool, Space> busy_;
};

}  // namespace trellis::detail::inline TRELLIS_TARGET

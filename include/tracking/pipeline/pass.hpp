#pragma once

#include <tracking/follower/follow.hpp>
#include <tracking/pipeline/stopwatch.hpp>
#include <tracking/resolver/resolve.hpp>

/// One pass: doublets, cells, roads, then following and resolving.
namespace trellis::detail {

/// The candidates that all passes so far have accepted.
template <int Layers>
struct Accepted {
  Array<Candidate<Layers>> storage;
  int size = 0;
  bool moved = false;  ///< outgrew its storage, and now lies in the memory of the current pass

  [[nodiscard]] Array<Candidate<Layers>> all() const { return Array<Candidate<Layers>>(storage.data(), size); }
};

struct HasVerdict {
  Array<Verdict> verdicts;
  Verdict one, other;
  KOKKOS_FUNCTION bool operator()(int index) const { return verdicts(index) == one || verdicts(index) == other; }
};

struct HasMarks {
  Array<std::uint8_t> marks;
  std::uint8_t among, set;
  KOKKOS_FUNCTION bool operator()(int site) const { return (marks(site) & among) == set; }
};

struct IsEmpty {
  Array<Span> spans;
  KOKKOS_FUNCTION bool operator()(int index) const { return spans(index).empty(); }
};

/// Adds the winners, and on request the losers, to the accepted; returns how many.
template <class Space, int Layers>
TRELLIS_LAUNCHER int accept(Executor<Space>& executor, const Array<Candidate<Layers>>& candidates,
                            const Array<Verdict>& verdicts, bool keep_losers, Accepted<Layers>& accepted) {
  const Array<int> kept = indices_where(executor, "trellis::resolve::kept", size_of(verdicts),
                                        HasVerdict{verdicts, Verdict::won, keep_losers ? Verdict::lost : Verdict::won});
  const int first = accepted.size;
  accepted.size += size_of(kept);
  if (accepted.size > size_of(accepted.storage)) {
    executor.resize(accepted.storage, std::int64_t{2} * accepted.size);
    accepted.moved = true;
  }
  const Array<Candidate<Layers>> storage = accepted.storage;
  executor.for_each(
      "trellis::resolve::accept", size_of(kept), KOKKOS_LAMBDA(int i) {
        storage(first + i) = candidates(kept(i));
        storage(first + i).lost = verdicts(kept(i)) == Verdict::lost;
      });
  return size_of(kept);
}

/// A seed that lost only hits that the follower added gets a second try among those that are left.
template <class Space, class Follower, int Layers>
void follow_and_resolve(Executor<Space>& executor, Follower follower, int count, const ResolverSettings& settings,
                        Accepted<Layers>& accepted, Stopwatch<Space>& watch) {
  const int pass = follower.pass;
  for (int attempt = 0; attempt < 2 && count > 0; ++attempt) {
    follower.candidates = executor.template array<Candidate<Layers>>(count);
    executor.for_each_shared("trellis::follow", follower.chunks().count(), follower);
    watch.lap(Stage::follow, pass, 0);
    const Array<Verdict> verdicts = resolve(executor, follower.candidates, follower.scene.sites, settings);
    const int kept = accept(executor, follower.candidates, verdicts, settings.keep_losers, accepted);
    follower.chosen =
        indices_where(executor, "trellis::resolve::lost", count, HasVerdict{verdicts, Verdict::lost, Verdict::lost});
    const int lost = size_of(follower.chosen), won = settings.keep_losers ? kept - lost : kept;
    watch.lap(Stage::resolve, pass, won, lost);
    watch.lap(Stage::follow, pass, won + lost, attempt == 0 ? count - won - lost : 0);
    count = lost;
  }
}

/// Gives an automaton its doublets and cells, and returns its roads.
template <class Space, class UserCut>
Array<Road> run_automaton(Executor<Space>& executor, Automaton& automaton, const UserCut& user_cut, int pass,
                          Stopwatch<Space>& watch) {
  using Real = RealOn<Space>;
  const Scene& scene = automaton.scene;
  const Doublets& doublets = automaton.doublets = find_doublets<Real>(executor, scene, {}, user_cut);
  const int hits = scene.sites.size();
  watch.lap(Stage::doublets, pass, size_of(doublets.all),
            count_where(executor, "trellis::doublets::unpaired", hits,
                        HasMarks{doublets.marks, Doublets::searched | Doublets::paired, Doublets::searched}),
            count_where(executor, "trellis::doublets::narrowed", hits,
                        HasMarks{doublets.marks, Doublets::narrowed, Doublets::narrowed}));
  const Cells& cells = automaton.cells = find_cells<Real>(executor, scene, doublets);
  watch.lap(Stage::cells, pass, size_of(cells.all),
            count_where(executor, "trellis::cells::unjoined", size_of(doublets.all), IsEmpty{cells.of_doublet}));
  const Array<Road> roads = find_roads<Real>(executor, automaton);
  watch.lap(Stage::roads, pass, size_of(roads), size_of(cells.all) - size_of(roads));
  return roads;
}

}  // namespace trellis::detail

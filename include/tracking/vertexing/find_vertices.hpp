#pragma once

#include <tracking/vertexing/adaptive_fit.hpp>
#include <tracking/vertexing/assignment.hpp>
#include <tracking/vertexing/selection.hpp>
#include <tracking/vertexing/splitting.hpp>
#include <tracking/vertexing/vertex_seeds.hpp>

/// One vertex finder serves the lines of roads and those of fitted tracks. In each round the strongest unexplained
/// concentrations of lines become vertices, so a small collision shows once the large one beside it is explained.
namespace trellis::detail::inline TRELLIS_TARGET {

/// The state of a search. A vertex is known by its seed, the line at which it was found; all Views are by line.
template <class Space>
struct VertexSearch {
  Mixture<Space> mixture;
  View<float, Space> backgrounds;    ///< density
  View<float, Space> explained;      ///< the density of the background and of the accepted vertices
  View<float, Space> significances;  ///< as seeds
  View<VertexCandidate, Space> candidates;
  View<bool, Space> accepted;
  View<int, Space> seed_of_line;

  [[nodiscard]] int size() const { return size_of(mixture.lines); }

  /// Adds the vertices of some seeds to the density `before`, and gives each line its likeliest one.
  void assign(const Executor<Space>& executor, const View<const int, Space>& seeds,
              const View<const float, Space>& before) const {
    const AssignTracks<Space> kernel{.mixture = mixture,
                                     .candidates = candidates,
                                     .accepted = accepted,
                                     .seeds = seeds,
                                     .before = before,
                                     .explained = explained,
                                     .seed_of_line = seed_of_line};
    executor.for_each("trellis::vertices::assign", kernel.groups(), kernel);
  }

  void fit(const Executor<Space>& executor, const View<const int, Space>& seeds, bool is_new) const {
    for_each_team(
        executor, "trellis::vertices::fit", size_of(seeds),
        AdaptiveVertexFit<Space>{
            .mixture = mixture, .explained = explained, .seeds = seeds, .candidates = candidates, .is_new = is_new});
  }

  [[nodiscard]] View<const int, Space> accepted_seeds(Executor<Space>& executor) const {
    return indices_where(executor, "trellis::vertices::list", size(), Equals<bool, Space>{accepted, true});
  }
};

template <class Space>
TRELLIS_LAUNCHER VertexSearch<Space> start_vertex_search(Executor<Space>& executor, const Mixture<Space>& mixture) {
  const int count = size_of(mixture.lines);
  VertexSearch<Space> search{.mixture = mixture,
                             .backgrounds = allocate<float>(executor, count),
                             .explained = allocate_padded<float>(executor, count),
                             .significances = allocate_padded<float>(executor, count),
                             .candidates = allocate<VertexCandidate>(executor, count),
                             .accepted = allocate<bool>(executor, count),
                             .seed_of_line = allocate_padded<int>(executor, count)};
  executor.for_each(
      "trellis::vertices::start", count, KOKKOS_LAMBDA(int i) {
        search.explained(i) = search.backgrounds(i) = search.mixture.background(search.mixture.lines(i));
        search.significances(i) = 0;
        search.accepted(i) = false;
      });
  return search;
}

/// Fits vertices at the best seeds, and accepts those above a significance. Returns whether there were any seeds. Each
/// is used up, so the rounds come to an end.
template <class Space>
TRELLIS_LAUNCHER bool run_vertex_round(Executor<Space>& executor, const VertexSearch<Space>& search, float threshold) {
  const WorkspaceScope scope{executor.workspace};
  const SeedSignificance<Space> judge{.mixture = search.mixture,
                                      .explained = search.explained,
                                      .significances = search.significances,
                                      .threshold = threshold};
  executor.for_each("trellis::vertices::significance", judge.groups(), judge);
  const View<const int, Space> trials =
      indices_where(executor, "trellis::vertices::trials", search.size(), IsPositive<Space>{search.significances});
  const View<const int, Space> seeds = expand<int>(executor, "trellis::vertices::seeds", size_of(trials),
                                                   LocalMaxima<Space>{search.mixture, search.significances, trials});
  if (size_of(seeds) == 0) return false;
  search.fit(executor, seeds, true);
  executor.for_each_light(
      "trellis::vertices::accept", size_of(seeds), KOKKOS_LAMBDA(int i) {
        const Mixture<Space>& mixture = search.mixture;
        const int seed = seeds(i);
        const VertexCandidate& candidate = search.candidates(seed);
        search.accepted(seed) =
            candidate.significance > threshold && candidate.vertex.tracks > vertexing::fewest_tracks;
        store_relaxed(search.significances(seed), spent_seed);
        if (search.accepted(seed)) return;
        const IndexRange alike = mixture.near(
            seed, min(sqrt(mixture.lines(seed).z0_variance), mixture.coarseness * vertexing::rejection_reach));
        for (int line = alike.begin; line < alike.end; ++line) {
          if (mixture.lines(line).time().overlaps(candidate.vertex.time))
            store_relaxed(search.significances(line), spent_seed);
        }
      });
  search.assign(executor, seeds, search.explained);
  return true;
}

/// Splits merged vertices, and then fits all again, sharing their lines. Returns the new seeds.
template <class Space>
TRELLIS_LAUNCHER View<const int, Space> refine_vertices(Executor<Space>& executor, const VertexSearch<Space>& search,
                                                        const View<const int, Space>& seeds) {
  const View<bool, Space> accepted = search.accepted;
  fill(executor, accepted, false);
  executor.for_each_light(
      "trellis::vertices::mark", size_of(seeds), KOKKOS_LAMBDA(int i) { accepted(seeds(i)) = true; });
  for_each_team(executor, "trellis::vertices::split", size_of(seeds),
                VertexSplitting<Space>{.mixture = search.mixture,
                                       .seeds = seeds,
                                       .seed_of_line = search.seed_of_line,
                                       .candidates = search.candidates,
                                       .accepted = accepted});
  View<const int, Space> refined = search.accepted_seeds(executor);
  search.assign(executor, refined, search.backgrounds);
  search.fit(executor, refined, false);
  search.assign(executor, refined, search.backgrounds);
  return refined;
}

template <class Space>
struct FoundVertices {
  View<const VertexCandidate, Space> candidates;  ///< by seed
  View<const int, Space> seeds;                   ///< those of the vertices, by ROF group and then z
  View<const int, Space> seed_of_line;            ///< by line of the mixture: the seed of its vertex, or -1
};

/// Seed vertices only guide the search, and are not worth refining.
enum class VertexKind { seed, final };

template <class Space>
TRELLIS_LAUNCHER FoundVertices<Space> find_vertices(Executor<Space>& executor, const Mixture<Space>& mixture,
                                                    float min_significance, VertexKind kind) {
  const VertexSearch<Space> search = start_vertex_search(executor, mixture);
  while (run_vertex_round(executor, search, max(min_significance - vertexing::largest_discount, 0.F))) {
  }
  const VertexSelection<Space> selection{.mixture = mixture,
                                         .candidates = search.candidates,
                                         .seeds = search.accepted_seeds(executor),
                                         .min_significance = min_significance};
  View<const int, Space> seeds =
      expand<int>(executor, "trellis::vertices::select", size_of(selection.seeds), selection);
  search.assign(executor, seeds, search.backgrounds);
  if (kind == VertexKind::final) seeds = refine_vertices(executor, search, seeds);
  for_each_team(
      executor, "trellis::vertices::summary", size_of(seeds),
      VertexSummary<Space>{
          .mixture = mixture, .seeds = seeds, .seed_of_line = search.seed_of_line, .candidates = search.candidates});
  return {.candidates = search.candidates, .seeds = seeds, .seed_of_line = search.seed_of_line};
}

/// Appends the vertices found to a list, in the order of their seeds.
template <class Space>
TRELLIS_LAUNCHER void append_vertices(Executor<Space>& executor, const FoundVertices<Space>& found, bool peripheral,
                                      Buffer<VertexCandidate, Space>& list) {
  const int first = list.size();
  list.resize(first + size_of(found.seeds));
  const View<VertexCandidate, Space> all = list.view();
  executor.for_each_light(
      "trellis::vertices::gather", size_of(found.seeds), KOKKOS_LAMBDA(int i) {
        all(first + i) = found.candidates(found.seeds(i));
        all(first + i).vertex.peripheral = peripheral;
      });
}

}  // namespace trellis::detail::inline TRELLIS_TARGET

#pragma once

#include <tracking/automaton/cells.hpp>

/// The automaton proper. Each cell keeps the best chain of neighbours that leads inward from it, so a road is read off
/// without a search.
namespace trellis::detail {

struct Chain {
  float score;
  int next;   ///< the inner neighbour, or -1
  int level;  ///< cells in it
};

struct Road {
  int sites[max_road_layers];  ///< from the outside in
  int size;
  int cell;     ///< its outermost
  float score;  ///< log odds, holes not charged
  bool has_holes;
};

/// One generation: every cell looks at its inner neighbours, the cells that start with the doublet it ends with.
struct Evolution {
  Cells cells;
  Array<Chain> before, after;
  float largest_chi2;

  KOKKOS_FUNCTION void operator()(int index) const {
    const Cell<float>& cell = cells.all(index);
    Chain best{cell.score, -1, 1};
    const Span neighbours = before.data() == nullptr ? Span{} : cells.of_doublet(cell.inner);
    for (int next = neighbours.begin; next < neighbours.end; ++next) {
      const Cell<float>& neighbour = cells.all(next);
      const float chi2 =
          square(cell.curvature - neighbour.curvature) / (cell.curvature_variance + neighbour.curvature_variance);
      const float score = cell.score + before(next).score - chi2 / tail_freedom;
      if (chi2 < largest_chi2 && (best.next < 0 || score > best.score)) best = {score, next, before(next).level + 1};
    }
    after(index) = best;
  }
};

template <class Space>
Array<Chain> evolve(Executor<Space>& executor, const Scene& scene, const Cells& cells) {
  const int count = size_of(cells.all);
  const int generations = std::clamp(scene.plan.longest_road, scene.plan.cuts.road_layers, max_road_layers) - 2;
  Array<Chain> before, after = executor.template array<Chain>(count);
  for (int generation = 0; generation < generations; ++generation) {
    if (generation == 1) before = executor.template array<Chain>(count);
    if (generation > 0) std::swap(before, after);
    executor.for_each("trellis::roads::levels", count, Evolution{cells, before, after, scene.plan.cuts.cell_chi2});
  }
  return after;
}

/// The log odds that a doublet's inner hit belongs to its outer one: priors in pT and z0 against the hit density.
template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Real score_of(const Scene& scene, const Doublet<Real>& doublet) {
  constexpr float typical_inverse_pt = 5;  // 1/GeV: the mean of a soft spectrum
  const LinkShape<Real> link = gather<LinkShape>(scene.plan.links, doublet.link);
  const Pairing<Real> pair{scene, link, gather<Spot>(scene.sites.spots, doublet.outer),
                           gather<Spot>(scene.sites.spots, doublet.inner)};
  const Real lever = pair.chord / (pair.chord + pair.inner_arc);  // of the origin on the inner hit
  const Real sagitta = 0.5F * pair.inner_arc * pair.chord;
  const Real spread =
      typical_inverse_pt * abs(scene.layout.bend) * sagitta + lever * sqrt(pair.origin_blur + scene.origin_variance());
  const Real falloff = 1.F / (1.F + abs(pair.curvature) * sagitta / spread);
  const Real across = falloff * square(falloff) / spread;

  const auto peak = [&](Real z, Real z_variance) {
    const Real weight = 1.F / (pair.z0_variance(scene) + z_variance);
    return student_shape(square(pair.z0 - z) * weight) * sqrt(weight * (0.5F / pi));
  };
  const auto origins = [&](int i) { return scene.origins_of(lane(doublet.outer, i)); };
  Real density = 0.F, tracks = 0.F;
  scene.origins.for_each(each<Real>([&](int i) { return origins(i).begin; }),
                         each<Real>([&](int i) { return origins(i).end; }),
                         [&](const Apex<Real>& origin, Index<Real>, Mask<Real> valid) {
                           const Real weight = select(valid, origin.tracks, Real{0.F});
                           density += weight * peak(origin.position.z, origin.z_variance);
                           tracks += weight;
                         });
  const Real z0_density =
      select(tracks > Real{0.F}, density / max(tracks, Real{tiny}), peak(0.F, square(scene.layout.beam.sigma_z)));
  const Real hits = scene.grid.density(scene.raster_of(doublet.inner), pair.inner, link.inner.is_disk());
  return log(across * z0_density / (lever * hits) + tiny);
}

/// All that the automaton makes before its roads.
struct Automaton {
  Scene scene;
  float hole_cost;
  Doublets doublets{};
  Cells cells{};
  Array<Chain> chains{};
  Array<float> first_scores{};  ///< of the outer doublet of each cell that can start a road

  [[nodiscard]] KOKKOS_FUNCTION int start_of(int cell) const { return doublets.all(cells.all(cell).outer).outer; }
  [[nodiscard]] KOKKOS_FUNCTION bool can_start(int cell) const { return cells.all(cell).outer < doublets.starting; }

  /// The log odds of the road that starts with a cell.
  [[nodiscard]] KOKKOS_FUNCTION float worth_of(int cell) const {
    const float own = cells.all(cell).score, chained = chains(cell).score;
    return first_scores(cell) + (scene.plan.cuts.road_layers > 3 ? chained : max(own, chained)) -
           hole_cost * cells.all(cell).holes;
  }

  template <class Judge>
  [[nodiscard]] KOKKOS_FUNCTION bool makes_a_road(int cell, const Judge& judge) const {
    return judge.at_least(Cause::road_layers, chains(cell).level + 2, scene.plan.cuts.road_layers) &&
           judge.at_least(Cause::road_score, worth_of(cell), scene.plan.cuts.min_road_score);
  }

  [[nodiscard]] KOKKOS_FUNCTION Road road_from(int head) const {
    const Doublet<float>& first = doublets.all(cells.all(head).outer);
    Road road{{first.outer, first.inner}, 2, head, first_scores(head), scene.plan.links(first.link).jumps()};
    for (int cell = head; road.size < scene.plan.cuts.road_layers && cell >= 0; cell = chains(cell).next) {
      const Doublet<float>& next = doublets.all(cells.all(cell).inner);
      road.sites[road.size++] = next.inner;
      road.score += cells.all(cell).score;
      road.has_holes = road.has_holes || scene.plan.links(next.link).jumps();
    }
    return road;
  }
};

template <class Real>
struct FirstScores {
  Automaton automaton;

  KOKKOS_FUNCTION void operator()(int group) const {
    const int first = group * width<Real>;
    if (!automaton.can_start(first)) return;
    const Cell<Real> cells = gather<Cell>(automaton.cells.all, consecutive<Real>(first, size_of(automaton.cells.all)));
    store(score_of(automaton.scene, gather<Doublet>(automaton.doublets.all, cells.outer)),
          &automaton.first_scores(first));
  }
};

/// The cells of a start hit are consecutive, and the first of them chooses among them all.
struct RoadSearch {
  Automaton automaton;

  struct Choice {
    float score;
    int cell;
  };

  KOKKOS_FORCEINLINE_FUNCTION void operator()(int first, Emitter<Road>& emit) const {
    constexpr float hopeless = 5;  // a road this far behind the best of its hit is not followed
    if (!automaton.can_start(first)) return;
    const int start = automaton.start_of(first);
    if (first > 0 && automaton.start_of(first - 1) == start) return;
    Best<Choice, max_hypotheses> best{automaton.scene.plan.cuts.roads_per_hit};
    for (int cell = first; cell < size_of(automaton.cells.all) && automaton.start_of(cell) == start; ++cell) {
      if (automaton.makes_a_road(cell, Judge{})) best.offer({automaton.worth_of(cell), cell});
    }
    for (int i = 0; i < best.size && best.items[i].score > best.items[0].score - hopeless; ++i)
      emit(automaton.road_from(best.items[i].cell));
  }
};

/// Gives an automaton that has its cells their chains, and returns its roads.
template <class Real, class Space>
TRELLIS_LAUNCHER Array<Road> find_roads(Executor<Space>& executor, Automaton& automaton) {
  constexpr float convincing = 3;  // log odds
  const int cells = size_of(automaton.cells.all);
  const Array<Chain> chains = automaton.chains = evolve(executor, automaton.scene, automaton.cells);
  executor.make_padded(cells, automaton.first_scores);
  executor.for_each("trellis::roads::scores", Chunks<Real>{cells, 1}.count(), FirstScores<Real>{automaton});
  Array<Road> all;
  expand(executor, "trellis::roads", cells, RoadSearch{automaton}, all);
  if (automaton.scene.plan.longest_road <= automaton.scene.plan.cuts.road_layers) return all;
  // A convincing road makes those that start further down its own chain redundant.
  const Array<bool> covered = executor.filled(cells, false);
  executor.for_each(
      "trellis::roads::cover", size_of(all), KOKKOS_LAMBDA(int road) {
        const int next = chains(all(road).cell).next;
        if (next >= 0 && all(road).score > convincing) covered(next) = true;
      });
  Array<Road> roads;
  expand(
      executor, "trellis::roads::uncovered", size_of(all),
      KOKKOS_LAMBDA(int road, Emitter<Road>& emit) { emit.when(!covered(all(road).cell), all(road)); }, roads);
  return roads;
}

}  // namespace trellis::detail

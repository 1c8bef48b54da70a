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
  int hits[max_road_layers];  ///< in the grid, from the outside in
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
    const Cell& cell = cells.all(index);
    Chain best{cell.score, -1, 1};
    const Span neighbours = before.data() == nullptr ? Span{} : cells.of_doublet(cell.inner);
    for (int next = neighbours.begin; next < neighbours.end; ++next) {
      const Cell& neighbour = cells.all(next);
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

struct RoadSearch {
  Scene scene;
  Doublets doublets;
  Cells cells;
  Array<Chain> chains;
  float hole_cost;

  struct Choice {
    float score, first_score;
    int cell;
  };

  [[nodiscard]] KOKKOS_FUNCTION const ActiveLink& link_of(const Doublet& doublet) const {
    return scene.plan.link(scene.grid.entries(doublet.outer).layer, scene.grid.entries(doublet.inner).layer);
  }

  /// The log odds that a doublet's inner hit belongs to its outer one: priors in pT and z0 against the hit density.
  [[nodiscard]] KOKKOS_FUNCTION float score_of(const Doublet& doublet) const {
    constexpr float typical_inverse_pt = 5;  // 1/GeV: the mean of a soft spectrum
    const Grid& grid = scene.grid;
    const Pairing<float> pair{scene, link_of(doublet), doublet.outer, doublet.inner};
    const float lever = pair.chord / (pair.chord + pair.inner_arc);  // of the origin on the inner hit
    const float sagitta = 0.5F * pair.inner_arc * pair.chord;
    const float spread = typical_inverse_pt * abs(scene.layout.bend) * sagitta +
                         lever * sqrt(pair.origin_blur + scene.origin_variance());
    const float falloff = 1 / (1 + abs(pair.curvature) * sagitta / spread);
    const float across = falloff * square(falloff) / spread;
    const float lengthwise = z0_density(pair.z0, pair.z0_variance(scene), grid.entries(doublet.outer).slice) / lever;
    return log(across * lengthwise / grid.density(doublet.inner, scene.layer_of(doublet.inner).disk) + tiny);
  }

  [[nodiscard]] KOKKOS_FUNCTION float z0_density(float z0, float variance, int slice) const {
    const auto peak = [&](float z, float z_variance) {
      return student_shape(square(z0 - z) / (variance + z_variance)) / sqrt(2 * pi * (variance + z_variance));
    };
    const Span origins = scene.origins_of(slice);
    if (origins.empty()) return peak(0, square(scene.layout.beam.sigma_z));
    float density = 0, tracks = 0;
    for (int i = origins.begin; i < origins.end; ++i) {
      const Origin& origin = scene.origins.during_slices(i);
      density += origin.tracks * peak(origin.position.z, origin.z_variance);
      tracks += origin.tracks;
    }
    return density / tracks;
  }

  KOKKOS_FORCEINLINE_FUNCTION void operator()(int hit, Emitter<Road>& emit) const {
    if (doublets.depths(hit) == 0 && !doublets.of_hit(hit).empty()) start_at(hit, emit);
  }

  TRELLIS_SELDOM_REACHED void start_at(int start, Emitter<Road>& emit) const {
    constexpr float hopeless = 5;  // a road this far behind the best of its hit is not followed
    const PassCuts& cuts = scene.plan.cuts;
    Best<Choice, max_hypotheses> best{cuts.roads_per_hit};
    const Span firsts = doublets.of_hit(start);
    for (int first = firsts.begin; first < firsts.end; ++first) {
      const Span heads = cells.of_doublet(first);
      if (heads.empty()) continue;
      const float first_score = score_of(doublets.all(first));
      for (int head = heads.begin; head < heads.end; ++head) {
        if (chains(head).level + 2 < cuts.road_layers) continue;
        const float own = first_score + cells.all(head).score;
        const float chained = first_score + chains(head).score;
        const int holes = link_of(doublets.all(first)).holes + link_of(doublets.all(cells.all(head).inner)).holes;
        const float score =
            (cuts.road_layers > 3 ? chained : max(own, chained)) - hole_cost * static_cast<float>(holes);
        if (score > cuts.min_road_score) best.offer({score, first_score, head});
      }
    }
    for (int i = 0; i < best.size && best.items[i].score > best.items[0].score - hopeless; ++i) {
      const Choice& choice = best.items[i];
      const Doublet& first = doublets.all(cells.all(choice.cell).outer);
      Road road{{first.outer, first.inner}, 2, choice.cell, choice.first_score, link_of(first).jumps()};
      for (int cell = choice.cell; road.size < cuts.road_layers && cell >= 0; cell = chains(cell).next) {
        const Doublet& next = doublets.all(cells.all(cell).inner);
        road.hits[road.size++] = next.inner;
        road.score += cells.all(cell).score;
        road.has_holes = road.has_holes || link_of(next).jumps();
      }
      emit(road);
    }
  }
};

template <class Space>
Array<Road> find_roads(Executor<Space>& executor, const RoadSearch& search) {
  constexpr float convincing = 3;  // log odds
  Array<Road> all;
  expand(executor, "trellis::roads", search.scene.grid.size(), search, all);
  if (search.scene.plan.longest_road <= search.scene.plan.cuts.road_layers) return all;
  // A convincing road makes those that start further down its own chain redundant.
  const Array<bool> covered = executor.filled(size_of(search.cells.all), false);
  const Array<Chain> chains = search.chains;
  executor.for_each(
      "trellis::roads::cover", size_of(all), KOKKOS_LAMBDA(int road) {
        const int next = chains(all(road).cell).next;
        if (next >= 0 && all(road).score > convincing) covered(next) = true;
      });
  Array<Road> roads;
  expand(
      executor, "trellis::roads::uncovered", size_of(all),
      KOKKOS_LAMBDA(int road, Emitter<Road>& emit) {
        if (!covered(all(road).cell)) emit(all(road));
      },
      roads);
  return roads;
}

}  // namespace trellis::detail

#pragma once

#include <tracking/automaton/roads.hpp>
#include <tracking/resolver/bid.hpp>
#include <tracking/vertex/vertex_list.hpp>

/// Vertices before there are tracks: the automaton's own cells on the innermost layers serve as lines.
namespace trellis::detail {

/// The vertexer's searches, each for the frames that the earlier ones left empty.
enum VertexSearch : int { ordinary_search, search_with_holes, peripheral_search, vertex_searches };

inline Pass pass_for(VertexSearch search, const VertexerSettings& settings) {
  const int holes = search == ordinary_search ? 0 : 1;
  return {.pointing = Pointing::luminous_region,
          .min_pt = search == peripheral_search ? settings.peripheral_min_pt : settings.min_pt,
          .seeding_depth = 3 + holes,
          .start_depth = holes,
          .road_holes = holes,
          .doublet_sigmas = 3,
          .cell_chi2 = 14,
          .min_cell_score = 0,
          .min_road_score = -1,
          .roads_per_hit = 1,
          .max_partners = 40,
          .min_layers = 3};
}

struct LineOfRoad {
  Automaton automaton;
  Array<Road> roads;
  Array<std::uint64_t> bids;  ///< per site

  KOKKOS_FUNCTION void bid(int index) const {
    for (int i = 1; i < 3; ++i)
      Kokkos::atomic_fetch_max(&bids(roads(index).sites[i]), bid_of(roads(index).score, index));
  }

  /// Roads that share hits would agree on a vertex that is not there, so only the best of them makes a line.
  KOKKOS_FUNCTION void operator()(int index, Emitter<Line<float>>& emit) const {
    for (int i = 1; i < 3; ++i) {
      if (bids(roads(index).sites[i]) != bid_of(roads(index).score, index)) return;
    }
    const Scene& scene = automaton.scene;
    const Cell<float>& cell = automaton.cells.all(roads(index).cell);
    const Doublet<float>&outer = automaton.doublets.all(cell.outer), &inner = automaton.doublets.all(cell.inner);
    const Spot<float>& first = scene.sites.spots(inner.inner);
    const Pairing<float> pair{scene, scene.plan.links(inner.link), scene.sites.spots(inner.outer), first};
    const Kinks<float> kinks{scene, outer, inner};
    const Span time = scene.time_of(outer.outer) & scene.time_of(inner.outer) & scene.time_of(inner.inner);
    const float per_offset = nonzero(kinks.per_offset);
    emit({pair.z0, pair.origin_blur * (1 + square(pair.tan_lambda)), kinks.azimuth / per_offset,
          kinks.own_variance / square(per_offset) + pair.origin_blur, first.position.x / first.r,
          first.position.y / first.r, pair.tan_lambda, 1 / square(scene.layout.inverse_pt(outer.curvature)), time.begin,
          time.end, -1});
  }
};

/// The lines that start in the open slices of a scene.
template <class Real, class Space>
TRELLIS_LAUNCHER Array<Line<float>> find_lines(Executor<Space>& executor, const Scene& scene,
                                               const Array<bool>& open_slices) {
  constexpr float hole_cost = 1;  // low: holes are allowed only where the search without them has failed
  Automaton automaton{scene, hole_cost, find_doublets<Real>(executor, scene, open_slices)};
  automaton.cells = find_cells<Real>(executor, scene, automaton.doublets);
  const Array<Road> roads = find_roads<Real>(executor, automaton);
  const LineOfRoad line_of{automaton, roads,
                           executor.filled(size_of(roads) > 0 ? scene.sites.size() : 0, std::uint64_t{0})};
  executor.for_each(
      "trellis::seed_vertices::bid", size_of(roads), KOKKOS_LAMBDA(int road) { line_of.bid(road); });
  Array<Line<float>> lines;
  expand(executor, "trellis::seed_vertices::lines", size_of(roads), line_of, lines);
  return lines;
}

/// Sorts vertices by segment and z, for OriginsOfSlice.
template <class Space>
TRELLIS_LAUNCHER Array<Origin> sort_origins(Executor<Space>& executor, const Schedule& schedule,
                                            const Array<Peak>& peaks) {
  const int count = size_of(peaks);
  const Array<Origin> origins = executor.template array<Origin>(count);
  const typename Executor<Space>::Scope scope{executor};
  const Array<SortKey> keys = executor.template array<SortKey>(count);
  executor.for_each(
      "trellis::seed_vertices::keys", count, KOKKOS_LAMBDA(int i) {
        keys(i) = {schedule.segment_of(peaks(i).origin.time), peaks(i).origin.position.z};
      });
  const Buckets order = sort_into_buckets(executor, keys, size_of(schedule.segments));
  executor.for_each(
      "trellis::seed_vertices::sort", count, KOKKOS_LAMBDA(int i) { origins(i) = peaks(order(i)).origin; });
  return origins;
}

/// Judges each slice by the vertices of its time: whether it is crowded, and whether to search it again.
struct SliceReview {
  OriginsOfSlice origins;
  Mixture mixture;
  Array<bool> open;
  int crowded_vertices, wanted_vertices;

  KOKKOS_FUNCTION void operator()(int slice) const {
    constexpr float blurred = 0.01F;  // of the beam's length: the vertices then hide others between them
    int count = 0;
    float largest = 2, precision = 0;
    origins.for_each(slice, [&](const Origin& origin) {
      ++count;
      precision += 1 / sqrt(origin.z_variance);
      largest = max(largest, origin.tracks);
    });
    // A sample of the lines of very many collisions shows only few of them.
    const float lines = mixture.lines_during(origins.schedule.slices(slice).time);
    const bool many = count > crowded_vertices || lines > largest * static_cast<float>(crowded_vertices);
    const bool unresolved = square(static_cast<float>(count)) >= precision * blurred * mixture.beam.sigma_z;
    if ((many && unresolved) || lines > 2 * largest * static_cast<float>(crowded_vertices))
      origins.crowded(slice) = true;
    open(slice) = count < wanted_vertices && !origins.crowded(slice);
  }
};

struct SeedVertices {
  Array<Peak> peaks;
  Array<Origin> origins;
  Array<bool> crowded;
  Array<Line<float>> lines[vertex_searches]{};
};

/// `scene` needs no plan and no origins; `plans` has one for each VertexSearch.
template <class Real, class Space>
SeedVertices find_seed_vertices(Executor<Space>& executor, Scene scene, const Grid& all_hits,
                                std::span<const Plan> plans, const VertexerSettings& settings) {
  const Schedule schedule = scene.grid.schedule;
  const int slices = size_of(schedule.slices);
  SeedVertices seeds{{}, {}, executor.filled(slices, false)};
  const Array<bool> open = executor.filled(slices, true);
  scene.origins.crowded = seeds.crowded;
  for (int search = 0; search < (settings.peripheral_below > 0 ? vertex_searches : peripheral_search); ++search) {
    if (search > 0 && settings.peripheral_below == 0 &&
        count_where(executor, "trellis::seed_vertices::open", slices, IsSet{open}) == 0)
      break;
    if (search == peripheral_search) scene.grid = free_hits(executor, all_hits, scene.sites, peripheral_use);
    scene.plan = plans[search];
    scene.plan.cuts.sampled_hits = settings.sampled_hits;
    seeds.lines[search] = find_lines<Real>(executor, scene, open);
    const Mixture mixture = sort_lines(executor, schedule, scene.layout.beam, seeds.lines[search]);
    gather_peaks(executor, find_vertices(executor, mixture, settings.min_significance, false),
                 search == peripheral_search, seeds.peaks);
    seeds.origins = sort_origins(executor, schedule, seeds.peaks);
    const int wanted = search == ordinary_search ? 1 : settings.peripheral_below;
    executor.for_each(
        "trellis::seed_vertices::review", slices,
        SliceReview{{schedule, seeds.origins, seeds.crowded, false}, mixture, open, settings.crowded_vertices, wanted});
  }
  return seeds;
}

}  // namespace trellis::detail

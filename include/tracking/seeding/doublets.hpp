#pragma once

#include <tracking/conditions.hpp>
#include <tracking/edm/automaton.hpp>
#include <tracking/edm/window_queue.hpp>
#include <tracking/kokkos_ext/expand.hpp>
#include <tracking/kokkos_ext/relaxed_atomics.hpp>
#include <tracking/seeding/doublet_parameters.hpp>
#include <tracking/seeding/doublet_window.hpp>

/// Finds the doublets: pairs of hits on a link of the detector that point at a vertex.
namespace trellis::detail::inline TRELLIS_TARGET {

template <class Space>
using DoubletChunks = Chunks<RealOn<Space>, 256>;

/// What the search notes of each hit; as in Doublets.
template <class Space>
struct SearchNotes {
  using Clearing = Chunks<RealOn<Space>, 256>;

  View<IndexRange, Space> of_hit;
  View<std::uint8_t, Space> marks;

  /// Clears a chunk.
  KOKKOS_FUNCTION void operator()(int chunk) const {
    const IndexRange hits = Clearing{size_of(marks)}[chunk];
    set_all(of_hit, hits, IndexRange{});
    set_all(marks, hits, std::uint8_t{SearchMarks::unreached});
  }
};

/// Calls `visit(plan, places)` for each layer that has some of the places of a grid.
template <class Detector, class Space, class Visit>
KOKKOS_FORCEINLINE_FUNCTION void for_each_layer_in(const SeedingInput<Detector, Space>& input, IndexRange places,
                                                   Visit visit) {
  const RofTable<Space>& table = input.hits.rof_table;
  const auto layer_at = [&](int place) { return input.hits.layers(input.grid.hits(place)); };
  while (!places.empty()) {
    const int layer = layer_at(places.begin);
    const int end = layer_at(places.end - 1) == layer
                        ? places.end
                        : input.grid.places_of(table.rofs(table.rofs_of(layer).end - 1)).end;
    visit(input.plan.layers(layer), IndexRange{places.begin, end});
    places.begin = end;
  }
}

/// Gives depth 0 to the hits at which roads may start.
template <class Detector, class Space>
struct MarkStarts {
  using Real = RealOn<Space>;

  SeedingInput<Detector, Space> input;
  View<const bool, Space> skipped_rofs;  ///< empty if none is
  SearchNotes<Space> notes;
  DoubletChunks<Space> chunks;  ///< of the grid

  KOKKOS_FUNCTION void operator()(int chunk) const {
    for_each_layer_in(input, chunks[chunk], [&](const LayerPlan& layer, IndexRange places) {
      if (layer.starts.set == 0) return;
      if (size_of(skipped_rofs) == 0 && input.config.sampled_hits == 0) return mark(layer, places, 1);
      while (!places.empty()) {
        const int rof = input.hits.rofs(input.grid.hits(places.begin)), sampled = input.config.sampled_hits;
        const IndexRange own = input.grid.places_of(input.hits.rof_table.rofs(rof));
        if (size_of(skipped_rofs) == 0 || !skipped_rofs(rof))
          mark(layer, places & own, sampled > 0 ? as_real(sampled) / as_real(own.size()) : 1);
        places.begin = own.end;
      }
    });
  }

  /// Takes the hits in a share of each wedge.
  KOKKOS_FORCEINLINE_FUNCTION void mark(const LayerPlan& layer, IndexRange places, float share) const {
    const HitGrid<Space>& grid = input.grid;
    const Index<Real> starts = static_cast<int>(layer.starts.set);
    for (int first = places.begin; first < places.end; first += width<Real>) {
      const Real sectors = seeding::sampled_wedges * load<Real>(&grid.phi_fractions(first));
      const Mask<Real> is_start = both(!(sectors - as_real(truncated(sectors)) > Real{share}),
                                       (starts >> layer.banding.of(load<Real>(&grid.z_or_r(first))) & 1) > 0);
      const int* const hits = &grid.hits(first);
      std::uint8_t* const marks = notes.marks.data();
      const auto start = [&](int i) TRELLIS_INLINE { marks[hits[i]] = SearchMarks::of_depth(0); };
      const unsigned lanes = bits(is_start) & first_lanes<Real>(places.end - first);
      if (lanes == all_lanes<Real>) {
        unrolled<width<Real>>(start);
      } else {
        for_each_lane<Real>(lanes, start);
      }
    }
  }
};

template <class Space>
struct DoubletQueries {
  View<const RofQuery, Space> all;
  View<const IndexRange, Space> of_rof;
  View<const int, Space> outer_bands, dead_layers;  ///< those of each query again, padded, to be read in lanes
};

template <class Detector, class Space>
TRELLIS_LAUNCHER DoubletQueries<Space> list_queries(Executor<Space>& executor,
                                                    const SeedingInput<Detector, Space>& input) {
  const int rofs = size_of(input.hits.rof_table.rofs);
  const View<const RofQuery, Space> all =
      expand<RofQuery>(executor, "trellis::doublets::queries", rofs, DoubletQueryBuilder<Detector, Space>{input});
  const View<IndexRange, Space> of_rof = filled(executor, rofs, IndexRange{});
  const View<int, Space> outer_bands = allocate_padded<int>(executor, size_of(all)),
                         dead_layers = allocate_padded<int>(executor, size_of(all));
  executor.for_each_light(
      "trellis::doublets::queries", size_of(all), KOKKOS_LAMBDA(int i) {
        outer_bands(i) = static_cast<int>(all(i).outer_bands.set);
        dead_layers(i) = all(i).dead_layer;
        const int rof = all(i).outer_rof;
        if (i == 0 || all(i - 1).outer_rof != rof) of_rof(rof).begin = i;
        if (i + 1 == size_of(all) || all(i + 1).outer_rof != rof) of_rof(rof).end = i + 1;
      });
  return {all, of_rof, outer_bands, dead_layers};
}

/// An outer hit, with all that the hits in its window are tested by.
template <class Real>
struct OuterHit {
  Index<Real> hit, link;
  SpacePoint<Real> point;
  DoubletErrors<Real> errors;
  Real largest_curvature;                ///< 1/mm
  Index<Real> first_vertex, end_vertex;  ///< this and `own` are those of its DoubletQuery
  ZRange<Real> own;
};

/// Emits the doublets whose outer hit has one depth.
template <class Detector, class UserCut, class Space>
struct DoubletSearch {
  using Real = RealOn<Space>;

  SeedingInput<Detector, Space> input;
  DoubletQueries<Space> queries;
  UserCut user_cut;
  SearchNotes<Space> notes;
  DoubletChunks<Space> chunks;  ///< of the grid
  int depth = 0;
  View<const int, Space> listed{};  ///< if not empty, the places in the grid of the hits that have this depth

  KOKKOS_FORCEINLINE_FUNCTION void operator()(int chunk, Emitter<Doublet<float>>& emit) const {
    const int own_chunk = size_of(listed) > 0 ? listed(chunk) : chunk;
    const auto test = [&](const OuterHit<Real>& outer, Index<Real> inner, unsigned lanes) {
      test_pairs(outer, inner, lanes, emit);
    };
    WindowStorage<OuterHit, Real, Windows::wide> for_windows;
    WindowQueue windows{for_windows, input.grid, ElementPrefetch<SpacePoint<float>>{input.hits.points.data()}, test};
    const auto visit = [&](Index<Real> outer, Index<Real> query, unsigned lanes) {
      open_windows(outer, query, lanes, windows);
    };
    QueueStorage<Real> for_needed, for_searches;
    CompactionQueue needed{for_needed, visit};
    const auto screen = [&](Index<Real> outer, Index<Real> query, unsigned lanes) {
      if (input.detector.has_dead_areas())
        lanes = needs_search<Real>(input, outer, gather(queries.dead_layers, query), lanes);
      needed.add_each(outer, query, lanes);
    };
    CompactionQueue searches{for_searches, screen};
    const IndexRange places = chunks[own_chunk];
    // Hits that the grid lacks are never reached, so the marks can be read without a gap.
    for (IndexRange rest{input.grid.hits(places.begin), input.grid.hits(places.end - 1) + 1}; !rest.empty();) {
      const int rof = input.hits.rofs(rest.begin);
      const LayerRof& own = input.hits.rof_table.rofs(rof);
      const LayerPlan& layer = input.plan.layers(own.layer);
      if (may_search(layer)) list_searches(layer.banding, rest & own.hits, queries.of_rof(rof), searches);
      const RofTable<Space>& table = input.hits.rof_table;
      rest.begin =
          !has_lanes<Real> || may_search(layer) ? own.hits.end : table.rofs(table.rofs_of(own.layer).end - 1).hits.end;
    }
    searches.flush();
    needed.flush();
    windows.flush();
  }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION bool may_search(const LayerPlan& layer) const {
    return layer.links != 0 && (layer.depths >> depth & 1) != 0;
  }

  /// Adds to a CompactionQueue `all` the queries of a ROF, for those of some of its hits that have this depth.
  template <class Queue>
  KOKKOS_FORCEINLINE_FUNCTION void list_searches(const Banding& banding, IndexRange hits, IndexRange all,
                                                 Queue& searches) const {
    if (all.empty()) return;
    for (int first = hits.begin; first < hits.end; first += width<Real>) {
      const unsigned lanes = mark_searched(first, first_lanes<Real>(hits.end - first));
      if (!has_lanes<Real> && lanes == 0) return;
      const Index<Real> bands = banding.of(load<Real>(&input.hits.z_or_r(first)));
      if (has_lanes<Real> && all.size() == 1) {
        searches.add_each(lane_numbers<Real>() + first, all.begin,
                          lanes & bits((Index<Real>{queries.outer_bands(all.begin)} >> bands & 1) > 0));
      } else {
        const EachIndex band{bands};
        for_each_lane<Real>(lanes,
                            [&](int i) TRELLIS_INLINE { list_searches_of(first + i, band.values[i], all, searches); });
      }
    }
  }

  /// Marks those of some lanes whose hits, from `first` on, have this depth, and returns them.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION unsigned mark_searched(int first, unsigned lanes) const {
    std::uint8_t* const marks = &notes.marks(first);
    if (has_lanes<Real> && (is_sequential<Space> || lanes == all_lanes<Real>)) {
      const Index<Real> own = load_bytes<Real>(marks);
      lanes &= bits(SearchMarks::depth_of(own) == depth);
      store_bytes(own | one_if<Real>(mask_of_lanes<Real>(lanes)) * int{SearchMarks::searched}, marks);
    } else {
      // The hits behind these lanes may be another thread's.
      for_each_lane<Real>(lanes, [&](int i) {
        if (SearchMarks::depth_of(marks[i]) == depth) {
          marks[i] |= SearchMarks::searched;
        } else {
          lanes &= ~(1U << i);
        }
      });
    }
    return lanes;
  }

  /// Adds those of some queries that one hit makes, in a band of its layer.
  template <class Queue>
  KOKKOS_FORCEINLINE_FUNCTION void list_searches_of(int hit, int band, IndexRange own, Queue& searches) const {
    for (; !own.empty(); own.begin += width<Real>) {
      const unsigned lanes =
          bits((load<Index<Real>>(&queries.outer_bands(own.begin)) >> band & 1) > 0) & first_lanes<Real>(own.size());
      searches.add(hit, lane_numbers<Real>() + own.begin, lanes);
    }
  }

  template <class Queue>
  KOKKOS_FORCEINLINE_FUNCTION void open_windows(Index<Real> outer, Index<Real> indices, unsigned lanes,
                                                Queue& queue) const {
    const DoubletQuery<Real> all = look_up<DoubletQuery>(queries.all, indices);
    const DoubletWindow<Real> windows{input, outer, all};
    const unsigned open = bits(windows.window.low < windows.window.high) & lanes;
    // In a busy frame, narrowing is no loss to warn of.
    const Mask<Real> is_narrowed = both(windows.inverse_pt < Real{input.config.largest_inverse_pt},
                                        !(all.max_partners < Real{as_real(input.config.max_partners)}));
    for_each_lane<Real>(open & bits(is_narrowed), [&](int i) { notes.marks(lane(outer, i)) |= SearchMarks::narrowed; });

    queue.add({.hit = outer,
               .link = all.link,
               .point = windows.outer,
               .errors = windows.link.errors(),
               .largest_curvature = abs(input.config.model.curvature_per_qopt) * windows.inverse_pt,
               .first_vertex = all.first_vertex,
               .end_vertex = all.end_vertex,
               .own = all.own},
              windows.binning, windows.window, open);
  }

  KOKKOS_FORCEINLINE_FUNCTION void test_pairs(const OuterHit<Real>& outer, Index<Real> inner, unsigned lanes,
                                              Emitter<Doublet<float>>& emit) const {
    const DoubletParameters<Real> pair{input.config, outer.errors, outer.point, input.point(inner)};
    const Real z_miss = pair.z0_miss(input.config.beam, input.vertices, outer.first_vertex, outer.end_vertex);
    lanes &= bits(all_of(pair.passes_cuts(input.config, z_miss, outer.largest_curvature, CutPolicy{}),
                         pair.z0 > outer.own.low, !(pair.z0 > outer.own.high)));
    const Doublet<Real> doublets{.curvature = pair.curvature,
                                 .tan_lambda = pair.tan_lambda,
                                 .outer = outer.hit,
                                 .inner = inner,
                                 .link = outer.link};
    emit.from_lanes(doublets, kept_by_user(doublets, lanes));
  }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION unsigned kept_by_user(const Doublet<Real>& doublets, unsigned lanes) const {
    if constexpr (!std::is_same_v<UserCut, AnyDoublet>) {
      const View<const int, Space>& indices = input.hits.input_indices;
      for_each_lane<Real>(lanes, [&](int i) {
        if (!user_cut(indices(lane(doublets.inner, i)), indices(lane(doublets.outer, i)))) lanes &= ~(1U << i);
      });
    }
    return lanes;
  }
};

/// Gives the inner hits of the doublets from `first` on a depth, so that they are searched from next.
template <class Space>
TRELLIS_LAUNCHER void reach_inner_hits(Executor<Space>& executor, const View<const Doublet<float>, Space>& all,
                                       int first, const View<std::uint8_t, Space>& marks, int depth) {
  const auto chunks = DoubletChunks<Space>::shared_by(executor.threads(), size_of(all) - first);
  executor.for_each(
      "trellis::doublets::reach", chunks.count(), KOKKOS_LAMBDA(int chunk) {
        const IndexRange own = chunks[chunk];
        // NOLINTNEXTLINE(performance-unnecessary-copy-initialization): a store of a byte cannot change a copy
        const View<std::uint8_t, Space> of_hit = marks;
        const int reached = SearchMarks::of_depth(depth);
        for (const Doublet<float>*one = &all(first + own.begin), *end = one + own.size(); one != end; ++one) {
          // All threads that reach a hit store the same. Only a lone one is quicker without the test.
          std::uint8_t& known = of_hit(one->inner);
          const int before = load_relaxed(known);
          if (is_sequential<Space> || reached < before) store_relaxed(known, min(before, reached));
        }
      });
}

/// Enters a vector of doublets with their outer hits, and in the columns.
template <class Space>
struct IndexDoublets {
  using Real = RealOn<Space>;

  View<const Doublet<float>, Space> all;
  SearchNotes<Space> notes;
  View<float, Space> curvatures, tan_lambdas;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(int group) const {
    const int first = group * width<Real>, count = size_of(all);
    prefetch_ahead<width<Real>>(&all(first));
    prefetch_ahead(&curvatures(first));
    prefetch_ahead(&tan_lambdas(first));
    const Doublet<Real> own = load_records<Doublet, Real>(all, first, count);
    store(own.curvature, &curvatures(first));
    store(own.tan_lambda, &tan_lambdas(first));

    // Where the outer hit changes, the doublets of one end and those of the next begin.
    Index<Real> before = first > 0 ? all(first - 1).outer : -1;
    if constexpr (has_lanes<Real>)
      before =
          select(lane_numbers<Real>() > 0, permuted(own.outer, max(lane_numbers<Real>() - 1, Index<Real>{0})), before);
    for_each_lane<Real>(all_lanes<Real> & ~bits(own.outer == before), [&](int i) {
      const int index = first + i, hit = all(index).outer;
      notes.of_hit(hit).begin = index;
      notes.marks(hit) |= SearchMarks::paired;
      if (index > 0) notes.of_hit(all(index - 1).outer).end = index;
    });
    if (count - first <= width<Real>) notes.of_hit(all(count - 1).outer).end = count;
  }
};

/// Whether a search has a hit to start from at a place of its grid.
template <class Search>
struct HasOuterHit {
  Search search;

  KOKKOS_FUNCTION bool operator()(int place) const {
    const int hit = search.input.grid.hits(place);
    return SearchMarks::depth_of(search.notes.marks(hit)) == search.depth &&
           search.may_search(search.input.plan.layers(search.input.hits.layers(hit)));
  }
};

/// Lists such places in `room`, so that a GPU's threads all have work. It leaves the workspace as it was.
template <class Space, class Search>
View<const int, Space> list_outer_hits(Executor<Space>& executor, const Search& search, const View<int, Space>& room) {
  using Memory = typename Space::memory_space;
  const WorkspaceScope scope{executor.workspace};
  const auto places = indices_where(executor, "trellis::doublets::outer", size_of(room), HasOuterHit<Search>{search});
  executor.template copy<Memory, Memory>(room.data(), places.data(), places.size());
  return View<const int, Space>(room.data(), places.size());
}

/// Searches inward from the hits that roads start at, then from the hits that those reach, and so on. No road starts in
/// the `skipped_rofs`, which may be empty.
template <class Detector, class Space, class UserCut = AnyDoublet>
TRELLIS_LAUNCHER Doublets<Space> find_doublets(Executor<Space>& executor, const SeedingInput<Detector, Space>& input,
                                               const View<const bool, Space>& skipped_rofs,
                                               const UserCut& user_cut = {}) {
  const int hits = input.hits.size();
  constexpr int per_thread = 16;  // chunks; only the hits of a layer or two have each depth
  const auto chunks = DoubletChunks<Space>::shared_by(executor.threads(), input.grid.size(), per_thread);
  const SearchNotes<Space> notes{.of_hit = allocate_padded<IndexRange>(executor, hits),
                                 .marks = allocate_padded<std::uint8_t>(executor, hits)};
  executor.for_each("trellis::doublets::clear", typename SearchNotes<Space>::Clearing{hits}.count(), notes);
  executor.for_each("trellis::doublets::starts", chunks.count(),
                    MarkStarts<Detector, Space>{input, skipped_rofs, notes, chunks});
  DoubletSearch<Detector, UserCut, Space> search{
      .input = input, .queries = list_queries(executor, input), .user_cut = user_cut, .notes = notes, .chunks = chunks};
  constexpr int worth_a_list = 1 << 17;  // hits; a GPU takes about so many at once
  const View<int, Space> room =
      allocate<int>(executor, like_gpu<Space> && chunks.items > worth_a_list ? chunks.items : 0);
  Buffer<Doublet<float>, Space> all{executor};
  int starting = 0;
  for (const int links = input.config.road_layers - 1; search.depth < links; ++search.depth) {
    const int first = all.size(), next = search.depth + 1;
    if constexpr (like_gpu<Space>) search.listed = list_outer_hits(executor, search, room);
    expand_into<SmallTiles>(executor, "trellis::doublets", size_of(room) > 0 ? size_of(search.listed) : chunks.count(),
                            search, all);
    if (all.size() == first) break;
    if (next < links) reach_inner_hits<Space>(executor, all.view(), first, notes.marks, next);
    if (search.depth == 0) starting = all.size();
  }
  const IndexDoublets<Space> index{.all = all.view(),
                                   .notes = notes,
                                   .curvatures = allocate_padded<float>(executor, all.size()),
                                   .tan_lambdas = allocate_padded<float>(executor, all.size())};
  executor.for_each("trellis::doublets::index", Chunks<RealOn<Space>, 1>{all.size()}.count(), index);
  return {.all = index.all,
          .curvatures = index.curvatures,
          .tan_lambdas = index.tan_lambdas,
          .of_hit = notes.of_hit,
          .marks = notes.marks,
          .starting = starting};
}

}  // namespace trellis::detail::inline TRELLIS_TARGET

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
using DoubletChunks = Chunks<RealOn<Space>, 64>;

/// What the search notes of each hit; as in Doublets.
template <class Space>
struct SearchNotes {
  using Clearing = Chunks<RealOn<Space>, 256>;

  View<IndexRange, Space> of_hit;
  View<std::uint8_t, Space> depths;
  View<SearchMarks, Space> marks;

  /// Clears a chunk.
  KOKKOS_FUNCTION void operator()(int chunk) const {
    const IndexRange hits = Clearing{size_of(marks)}[chunk];
    set_all(of_hit, hits, IndexRange{});
    set_all(depths, hits, Doublets<Space>::unreached);
    set_all(marks, hits, SearchMarks{});
  }
};

/// Gives depth 0 to the hits at which roads may start.
template <class Detector, class Space>
struct MarkStarts {
  using Real = RealOn<Space>;

  SeedingInput<Detector, Space> input;
  View<const bool, Space> skipped_rofs;
  SearchNotes<Space> notes;

  KOKKOS_FUNCTION void operator()(int chunk) const {
    const HitGrid<Space>& grid = input.grid;
    for (IndexRange places = DoubletChunks<Space>{grid.size()}[chunk]; !places.empty();) {
      const int index = input.hits.rofs(grid.hits(places.begin));
      const LayerRof& rof = input.hits.rof_table.rofs(index);
      const IndexRange own = grid.places_of(rof);
      const int end = min(places.end, own.end);
      const LayerPlan layer = input.plan.layers(rof.layer);
      const Index<Real> starts = static_cast<int>(skipped_rofs(index) ? 0 : layer.starts.set);
      const int sampled = input.config.sampled_hits;
      const float share = sampled > 0 ? as_real(sampled) / as_real(own.size()) : 1;
      for (int first = places.begin; first < end && any(!(starts == 0)); first += width<Real>) {
        const Real sectors = seeding::sampled_wedges * load<Real>(&grid.phi_fractions(first));
        const Mask<Real> is_start = both(!(sectors - as_real(truncated(sectors)) > Real{share}),
                                         (starts >> layer.banding.of(load<Real>(&grid.z_or_r(first))) & 1) > 0);
        for_each_lane<Real>(bits(is_start) & first_lanes<Real>(end - first),
                            [&](int i) { notes.depths(grid.hits(first + i)) = 0; });
      }
      places.begin = end;
    }
  }
};

template <class Space>
struct DoubletQueries {
  View<const RofQuery, Space> all;
  View<const IndexRange, Space> of_rof;
};

template <class Detector, class Space>
TRELLIS_LAUNCHER DoubletQueries<Space> list_queries(Executor<Space>& executor,
                                                    const SeedingInput<Detector, Space>& input) {
  const int rofs = size_of(input.hits.rof_table.rofs);
  const View<const RofQuery, Space> all =
      expand<RofQuery>(executor, "trellis::doublets::queries", rofs, DoubletQueryBuilder<Detector, Space>{input});
  const View<IndexRange, Space> of_rof = filled(executor, rofs, IndexRange{});
  executor.for_each(
      "trellis::doublets::queries", size_of(all), KOKKOS_LAMBDA(int i) {
        note_range(of_rof, {0, size_of(all)}, i, [&](int index) { return all(index).outer_rof; });
      });
  return {all, of_rof};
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
  int depth = 0;
  View<const int, Space> listed{};  ///< if not empty, the places in the grid of the hits that have this depth

  KOKKOS_FORCEINLINE_FUNCTION void operator()(int chunk, Emitter<Doublet<float>>& emit) const {
    int places[DoubletChunks<Space>::size];
    const int own_chunk = size_of(listed) > 0 ? listed(chunk) : chunk;
    const int count = select_outer_hits(DoubletChunks<Space>{input.grid.size()}[own_chunk], places);
    if (count == 0) return;
    const auto test = [&](const OuterHit<Real>& outer, Index<Real> inner, unsigned lanes) {
      test_pairs(outer, inner, lanes, emit);
    };
    WindowStorage<OuterHit, Real, Deferred::always> for_windows;
    const auto prefetch_hit = input.hits.position_prefetch();
    WindowQueue windows{for_windows, input.grid, prefetch_hit, test};
    const auto visit = [&](Index<Real> outer, Index<Real> query, unsigned lanes) {
      open_windows(outer, query, lanes, windows);
    };
    QueueStorage<Real> storage;
    CompactionQueue searches{storage, visit};
    for (int i = 0; i < count;) {
      const int rof = input.hits.rofs(input.grid.hits(places[i]));
      const LayerRof& own_rof = input.hits.rof_table.rofs(rof);
      const Banding banding = input.plan.layers(own_rof.layer).banding;
      const IndexRange own = queries.of_rof(rof);
      for (const int end = own_rof.hits.end; i < count && input.grid.hits(places[i]) < end; ++i) {
        const int hit = input.grid.hits(places[i]), band = banding.of(input.grid.z_or_r(places[i]));
        prefetch_hit(hit);
        notes.marks(hit).searched = !own.empty();
        for (int query = own.begin; query < own.end; ++query)
          searches.add_one(hit, query, queries.all(query).is_for(input, hit, band));
      }
    }
    searches.flush();
    windows.flush();
  }

  /// Lists those of some places of the grid whose hits have this depth, and returns their number.
  KOKKOS_FORCEINLINE_FUNCTION int select_outer_hits(IndexRange places, int* selected) const {
    if (input.hits.layers(input.grid.hits(places.end - 1)) < input.plan.first_outer_layer) return 0;
    int count = 0;
    for (int place = places.begin; place < places.end; ++place) {
      selected[count] = place;
      count += notes.depths(input.grid.hits(place)) == depth ? 1 : 0;
    }
    return count;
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
    for_each_lane<Real>(open & bits(is_narrowed), [&](int i) { notes.marks(lane(outer, i)).narrowed = true; });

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

/// Enters the doublets of one depth, from `first` on, with their outer hits. If the roads are still too short, their
/// inner hits are searched from next.
template <class Space>
TRELLIS_LAUNCHER void note_doublets(Executor<Space>& executor, const View<const Doublet<float>, Space>& all, int first,
                                    const SearchNotes<Space>& notes, int inner_depth) {
  executor.for_each(
      "trellis::doublets::notes", size_of(all) - first, KOKKOS_LAMBDA(int i) {
        note_range(notes.of_hit, {first, size_of(all)}, first + i, [&](int index) { return all(index).outer; });
        store_relaxed(notes.marks(all(first + i).outer).paired, true);
        if (inner_depth == Doublets<Space>::unreached) return;
        // All threads that reach a hit store the same.
        std::uint8_t& depth = notes.depths(all(first + i).inner);
        store_relaxed(depth, min(int{load_relaxed(depth)}, inner_depth));
      });
}

/// Whether a search has a hit to start from at a place of its grid.
template <class Search>
struct HasOuterHit {
  Search search;

  KOKKOS_FUNCTION bool operator()(int place) const {
    int selected = 0;
    return search.select_outer_hits({place, place + 1}, &selected) > 0;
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
/// the `skipped_rofs`.
template <class Detector, class Space, class UserCut = AnyDoublet>
TRELLIS_LAUNCHER Doublets<Space> find_doublets(Executor<Space>& executor, const SeedingInput<Detector, Space>& input,
                                               const View<const bool, Space>& skipped_rofs,
                                               const UserCut& user_cut = {}) {
  const int hits = input.hits.size(), chunks = DoubletChunks<Space>{input.grid.size()}.count();
  const SearchNotes<Space> notes{.of_hit = allocate<IndexRange>(executor, hits),
                                 .depths = allocate<std::uint8_t>(executor, hits),
                                 .marks = allocate_padded<SearchMarks>(executor, hits)};
  executor.for_each("trellis::doublets::clear", typename SearchNotes<Space>::Clearing{hits}.count(), notes);
  executor.for_each("trellis::doublets::starts", chunks, MarkStarts<Detector, Space>{input, skipped_rofs, notes});
  DoubletSearch<Detector, UserCut, Space> search{
      .input = input, .queries = list_queries(executor, input), .user_cut = user_cut, .notes = notes};
  constexpr int worth_a_list = 1 << 17;  // hits; a GPU takes about so many at once
  const View<int, Space> room = allocate<int>(executor, like_gpu<Space> && chunks > worth_a_list ? chunks : 0);
  Buffer<Doublet<float>, Space> all{executor};
  int starting = 0;
  for (const int links = input.config.road_layers - 1; search.depth < links; ++search.depth) {
    const int first = all.size(), next = search.depth + 1;
    if constexpr (like_gpu<Space>) search.listed = list_outer_hits(executor, search, room);
    expand(executor, "trellis::doublets", size_of(room) > 0 ? size_of(search.listed) : chunks, search, all);
    if (all.size() == first) break;
    note_doublets<Space>(executor, all.view(), first, notes, next < links ? next : Doublets<Space>::unreached);
    if (search.depth == 0) starting = all.size();
  }
  return {
      .all = all.view(), .of_hit = notes.of_hit, .depths = notes.depths, .marks = notes.marks, .starting = starting};
}

}  // namespace trellis::detail::inline TRELLIS_TARGET

#pragma once

#include <tracking/conditions.hpp>
#include <tracking/edm/automaton.hpp>
#include <tracking/kokkos_ext/expand_single_pass.hpp>
#include <tracking/kokkos_ext/relaxed_atomics.hpp>
#include <tracking/seeding/doublet_parameters.hpp>
#include <tracking/seeding/doublet_window.hpp>

/// Finds the doublets: pairs of hits on a link of the detector that point at a vertex.
namespace trellis::detail::inline TRELLIS_TARGET {

template <class Space>
using DoubletChunks = Chunks<RealOn<Space>, 64>;

/// Gives depth 0 to the hits at which roads may start.
template <class Detector, class Space>
struct MarkStarts {
  SeedingInput<Detector, Space> input;
  View<const bool, Space> skipped_rofs;
  View<std::uint8_t, Space> depths;

  KOKKOS_FUNCTION void operator()(int chunk) const {
    const HitGrid<Space>& grid = input.grid;
    for (IndexRange places = DoubletChunks<Space>{grid.size()}[chunk]; !places.empty();) {
      const int index = input.hits.rofs(grid.hits(places.begin));
      const LayerRof& rof = input.hits.rof_table.rofs(index);
      const IndexRange own = grid.places_of(rof);
      const int end = min(places.end, own.end);
      if (const LayerPlan layer = input.plan.layers(rof.layer); layer.starts.set != 0 && !skipped_rofs(index)) {
        const int sampled = input.config.sampled_hits;
        const float share = sampled > 0 ? as_real(sampled) / as_real(own.size()) : 1;
        for (int place = places.begin; place < end; ++place) {
          const float sectors = seeding::sampled_wedges * grid.phi_fractions(place);
          const bool is_start = both(sectors - as_real(truncated(sectors)) <= share,
                                     layer.starts.has(layer.banding.of(grid.z_or_r(place))));
          depths(grid.hits(place)) = is_start ? 0 : Doublets<Space>::unreached;
        }
      }
      places.begin = end;
    }
  }
};

/// Emits the doublets whose outer hit has one depth.
template <class Detector, class UserCut, class Space>
struct DoubletSearch {
  using Real = RealOn<Space>;

  SeedingInput<Detector, Space> input;
  UserCut user_cut;
  int depth;
  View<IndexRange, Space> of_hit;
  View<std::uint8_t, Space> depths, marks;

  /// Collects the queries of a chunk of hits until they fill the lanes.
  KOKKOS_FORCEINLINE_FUNCTION void operator()(int chunk, auto& emit) const {
    int outer_hits[DoubletChunks<Space>::size];
    const int outer_count = select_outer_hits(DoubletChunks<Space>{input.grid.size()}[chunk], outer_hits);
    DoubletQuery<float> queries[width<Real>];
    int count = 0;
    for (int i = 0; i < outer_count; ++i) {
      marks(outer_hits[i]) = searched;
      DoubletQueryBuilder<Detector, Space>{input}.for_each_query(outer_hits[i], [&](const DoubletQuery<float>& query) {
        queries[count] = query;
        if (++count == width<Real>) search(queries, std::exchange(count, 0), emit);
      });
    }
    if (has_lanes<Real> && count > 0) search(queries, count, emit);
  }

  /// Lists the hits of this depth among some places of the grid, and returns their number.
  KOKKOS_FORCEINLINE_FUNCTION int select_outer_hits(IndexRange places, int* hits) const {
    if (input.hits.layers(input.grid.hits(places.end - 1)) < input.plan.first_outer_layer) return 0;
    int count = 0;
    for (int place = places.begin; place < places.end; ++place) {
      const int hit = hits[count] = input.grid.hits(place);
      count += load_relaxed(depths(hit)) == depth ? 1 : 0;
    }
    return count;
  }

  /// Opens the windows of some queries, one in each lane, and tests the hits in them.
  TRELLIS_LARGE_STEP void search(const DoubletQuery<float>* queries, int count, auto& emit) const {
    const DoubletQuery<Real> all = gather<DoubletQuery>(queries, consecutive<Real>(0, count));
    const DoubletWindow<Real> windows{input, all};
    const unsigned open = bits(windows.window.low < windows.window.high) & first_lanes<Real>(count);
    for_each_lane<Real>(open & bits(windows.inverse_pt < Real{input.config.largest_inverse_pt}),
                        [&](int i) { marks(queries[i].outer) |= narrowed; });
    // Pairs are accepted one round late, so that a CPU's branches need not wait for the divisions of their test.
    Doublet<Real> tested{};
    unsigned passed = 0;
    const auto accept_tested = [&]() TRELLIS_INLINE {
      for_each_lane<Real>(passed, [&](int i) { accept(lane(tested, i), emit); });
    };
    // Each lane now holds an inner hit, and `owners` says from which lane's window.
    const auto test_pairs = [&](Index<Real> owners, Index<Real> inner, unsigned lanes) {
      const DoubletQuery<Real> query = permuted(all, owners);
      const DoubletParameters<Real> pair{input.config, permuted(windows.link, owners), permuted(windows.outer, owners),
                                         input.point(inner)};
      const Real largest_curvature = abs(input.config.model.curvature_per_qopt) * permuted(windows.inverse_pt, owners);
      const Real z_miss = pair.z0_miss(input.config.beam, input.vertices, query.first_vertex, query.end_vertex);
      const Mask<Real> passes = all_of(pair.passes_cuts(input.config, z_miss, largest_curvature, CutPolicy{}),
                                       pair.z0 > query.own.low, !(pair.z0 > query.own.high));
      accept_tested();
      tested = {.curvature = pair.curvature,
                .tan_lambda = pair.tan_lambda,
                .outer = query.outer,
                .inner = inner,
                .link = query.link};
      passed = lanes & bits(passes);
    };
    input.grid.for_each_match(
        windows.binning, windows.window, open, [&](int hit) { input.hits.prefetch_position(hit); }, test_pairs);
    accept_tested();
  }

  KOKKOS_FORCEINLINE_FUNCTION void accept(const Doublet<float>& doublet, auto& emit) const {
    if (!user_cut(input.hits.input_indices(doublet.inner), input.hits.input_indices(doublet.outer))) return;
    emit(doublet, doublet.outer, of_hit);
    marks(doublet.outer) |= paired;
    // The inner hit is searched from next, if the road is still too short. All threads that reach it store the same.
    std::uint8_t& inner_depth = depths(doublet.inner);
    if (depth + 2 < input.config.road_layers)
      store_relaxed(inner_depth, min(int{load_relaxed(inner_depth)}, depth + 1));
  }
};

/// Searches inward from the hits that roads start at, then from the hits that those reach, and so on. No road starts in
/// the `skipped_rofs`.
template <class Detector, class Space, class UserCut = AnyDoublet>
TRELLIS_LAUNCHER Doublets<Space> find_doublets(Executor<Space>& executor, const SeedingInput<Detector, Space>& input,
                                               const View<const bool, Space>& skipped_rofs,
                                               const UserCut& user_cut = {}) {
  const int hits = input.hits.size(), chunks = DoubletChunks<Space>{input.grid.size()}.count();
  DoubletSearch<Detector, UserCut, Space> search{.input = input,
                                                 .user_cut = user_cut,
                                                 .depth = 0,
                                                 .of_hit = filled(executor, hits, IndexRange{}),
                                                 .depths = filled(executor, hits, Doublets<Space>::unreached),
                                                 .marks = filled(executor, hits, std::uint8_t{0})};
  executor.for_each("trellis::doublets::starts", chunks,
                    MarkStarts<Detector, Space>{input, skipped_rofs, search.depths});
  Buffer<Doublet<float>, Space> all{executor};
  int starting = 0;
  for (; search.depth + 1 < input.config.road_layers; ++search.depth) {
    expand_single_pass(executor, "trellis::doublets", chunks, search, all, search.of_hit);
    if (search.depth == 0) starting = all.size();
  }
  return {
      .all = all.view(), .of_hit = search.of_hit, .depths = search.depths, .marks = search.marks, .starting = starting};
}

}  // namespace trellis::detail::inline TRELLIS_TARGET

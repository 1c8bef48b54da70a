#pragma once

#include <tracking/binning/free_hits.hpp>
#include <tracking/binning/load_hits.hpp>
#include <tracking/kokkos_ext/expand.hpp>

/// Showers, halo and hot pixels put hits far closer together than the mean of their row says. Each hit gets the factor
/// by which they do, and where no track could be told from chance the hits are set aside.
/// Method: docs/algorithm.md#dense-patches.
namespace trellis::detail::inline TRELLIS_TARGET {

namespace patches {
/// Hits of a row, consecutive in azimuth, that measure a local density. By chance, one such run in 5,000 is dense.
inline constexpr int run_hits = 16;
/// The factor over the mean of its row at which a run is dense.
inline constexpr float least_crowding = 3;
/// The least length of a run, in radii. A thinner ring of hits can still be told apart in azimuth.
inline constexpr float least_length = 0.06F;
/// Dense runs that a ROF must have before they count, and hopeless ones before they are set aside. The core of a jet
/// has fewer, and they cost little.
inline constexpr int many_runs = 64;
}  // namespace patches

struct DenseRun {
  int first;  ///< its place in the grid
  int rof;
  float crowding;
  bool is_hopeless;  ///< denser than FrameSettings::max_density
};

template <class Space>
struct DenseRunSearch {
  using Real = RealOn<Space>;
  /// Few runs are dense, so a GPU's thread also looks at several.
  using Chunk = Chunks<Real, 32, 8>;

  SortedHits<Space> hits;
  HitGrid<Space> grid;
  float max_density;

  [[nodiscard]] int chunks() const { return Chunk{grid.size()}.count(); }

  KOKKOS_FUNCTION void operator()(int chunk, Emitter<DenseRun>& emit) const {
    constexpr int gaps = patches::run_hits - 1;
    for (IndexRange places = Chunk{grid.size()}[chunk]; !places.empty();) {
      const int rof = hits.rofs(grid.hits(places.begin));
      // A ROF with fewer hits cannot have a patch.
      if (const IndexRange own = grid.places_of(hits.rof_table.rofs(rof)); own.size() < patches::many_runs) {
        places.begin = own.end;
        continue;
      }
      const IndexRange row = grid.row_at(hits.rof_table.rofs(rof), places.begin);
      // As a fraction of the circle. A wider run is neither dense nor hopeless.
      const float widest =
          gaps / min(patches::least_crowding * as_real(row.size()), 2 * pi * patches::least_length * max_density);
      const int end = min(places.end, row.end - gaps);
      for (int first = places.begin; first < end; first += width<Real>) {
        const Real spans = load<Real>(&grid.phi_fractions(first + gaps)) - load<Real>(&grid.phi_fractions(first));
        for_each_lane<Real>(first_lanes<Real>(end - first) & bits(spans < Real{widest}), [&](int i) {
          measure(first + i, rof, gaps / (lane(spans, i) + tiny), as_real(row.size()), emit);
        });
      }
      places.begin = row.end;
    }
  }

 private:
  /// `per_circle` is how many hits the row would have if it were like the run all round.
  KOKKOS_FUNCTION void measure(int first, int rof, float per_circle, float row_hits, Emitter<DenseRun>& emit) const {
    float low = huge, high = -huge;
    for (int place = first; place < first + patches::run_hits; ++place) {
      low = min(low, grid.z_or_r(place));
      high = max(high, grid.z_or_r(place));
    }
    const float r = hits.points(grid.hits(first)).r, length = max(high - low, patches::least_length * r);
    const float crowding = per_circle / (row_hits * min(length * hits.rof_table.rofs(rof).rows_per_mm, 1.F));
    const bool is_hopeless = per_circle * r > 2 * pi * length * max_density;
    emit.when(crowding > patches::least_crowding || is_hopeless,
              {.first = first, .rof = rof, .crowding = crowding, .is_hopeless = is_hopeless});
  }
};

template <class Space>
struct HasManyRuns {
  View<const int, Space> runs;  ///< by ROF

  KOKKOS_FUNCTION bool operator()(int rof) const { return runs(rof) >= patches::many_runs; }
};

/// Fills in the crowding of the hits of a grid, and sets hopeless ones aside. Returns whether there were patches.
template <class Space>
TRELLIS_LAUNCHER bool mark_dense_patches(Executor<Space>& executor, LoadedHits<Space>& loaded,
                                         const HitGrid<Space>& grid, float max_density) {
  WorkspaceScope scope{executor.workspace};
  const DenseRunSearch<Space> search{.hits = loaded.hits, .grid = grid, .max_density = max_density};
  const View<const DenseRun, Space> runs =
      expand<DenseRun>(executor, "trellis::hits::dense_runs", search.chunks(), search);
  if (size_of(runs) < patches::many_runs) return false;

  const int rofs = size_of(loaded.hits.rof_table.rofs);
  const View<int, Space> dense_runs = filled(executor, rofs, 0), hopeless_runs = filled(executor, rofs, 0);
  executor.for_each(
      "trellis::hits::count_runs", size_of(runs), KOKKOS_LAMBDA(int i) {
        Kokkos::atomic_fetch_add(&dense_runs(runs(i).rof), 1);
        if (runs(i).is_hopeless) Kokkos::atomic_fetch_add(&hopeless_runs(runs(i).rof), 1);
      });
  if (count_where(executor, "trellis::hits::patches", rofs, HasManyRuns<Space>{dense_runs}) == 0) return false;
  const View<float, Space> crowding = filled(executor, loaded.hits.size(), 1.F);
  loaded.hits.crowding = crowding;
  scope.keep();
  const View<HitUsage, Space> usage = loaded.usage;
  executor.for_each(
      "trellis::hits::crowding", size_of(runs), KOKKOS_LAMBDA(int i) {
        const DenseRun run = runs(i);
        if (dense_runs(run.rof) < patches::many_runs) return;
        for (int place = run.first; place < run.first + patches::run_hits; ++place) {
          raise_positive(crowding(grid.hits(place)), run.crowding);
          if (run.is_hopeless && hopeless_runs(run.rof) >= patches::many_runs)
            store_relaxed(usage(grid.hits(place)), HitUsage::set_aside);
        }
      });
  return true;
}

/// The grid of the hits that ordinary passes may use, before any is taken. It lacks repeated hits, those that are set
/// aside, and with `has_closed_rofs` those that are only for peripheral passes.
template <class Space>
TRELLIS_LAUNCHER HitGrid<Space> grid_of_usable_hits(Executor<Space>& executor, LoadedHits<Space>& loaded,
                                                    float max_density, bool has_closed_rofs) {
  const auto any_hit_is = [&](HitUsage usage) {
    return count_where(executor, "trellis::hits::unusable", loaded.hits.size(),
                       Equals<HitUsage, Space>{loaded.usage, usage}) > 0;
  };
  const auto free_hits = [&] { return grid_of_free_hits(executor, loaded.grid, loaded.hits, for_ordinary_passes); };
  const HitGrid<Space> grid = has_closed_rofs || any_hit_is(HitUsage::repeated) ? free_hits() : loaded.grid;
  const bool has_patches = max_density > 0 && mark_dense_patches(executor, loaded, grid, max_density);
  return has_patches && any_hit_is(HitUsage::set_aside) ? free_hits() : grid;
}

}  // namespace trellis::detail::inline TRELLIS_TARGET

#pragma once

#include <tracking/detail/sort.hpp>
#include <tracking/grid/grid.hpp>
#include <tracking/hit_source.hpp>

/// From the caller's hits to Sites, and the Grid of them all.
namespace trellis::detail {

/// The numbers of a Hit.
template <class Real>
struct Reading {
  Real x, y, z, alpha, stereo, sigma_u, sigma_v;

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Spot<Real> spot(const Beam& beam) const {
    return {{x - beam.x, y - beam.y, z}, sqrt(square(x - beam.x) + square(y - beam.y))};
  }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Axes<Real> axes(const Shell<Real>& layer) const {
    const auto error = [&](Real own, Real typical) {
      const Real sigma = max(select(own > Real{0.F}, own, typical), Real{finest_resolution});
      return sqrt(square(sigma) + square(layer.alignment_error));
    };
    const Real u = error(sigma_u, layer.sigma_u), v = error(sigma_v, layer.sigma_v);
    const auto [sine, cosine] = SineCosine{alpha};
    const auto [tilt, upright] = SineCosine{stereo};
    return select(layer.is_disk(), Axes<Real>{{u * cosine, u * sine, 0.F}, {-v * sine, v * cosine, 0.F}},
                  Axes<Real>{{-u * upright * sine, u * upright * cosine, u * tilt},
                             {v * tilt * sine, -v * tilt * cosine, v * upright}});
  }
};

template <class Real, class UserHit>
KOKKOS_FORCEINLINE_FUNCTION Reading<Real> read_hits(const UserHit* hits, const Index<Real>& inputs) {
  const auto member = [&](float Hit::*number) {
    return each<Real>([&](int i) { return HitAccess<UserHit>::get(hits[lane(inputs, i)]).*number; });
  };
  return {member(&Hit::x),      member(&Hit::y),       member(&Hit::z),      member(&Hit::alpha),
          member(&Hit::stereo), member(&Hit::sigma_u), member(&Hit::sigma_v)};
}

template <class UserHit>
struct ByCoordinates {
  const UserHit* hits;
  Array<int> inputs;

  TRELLIS_LARGE_STEP bool operator()(int first, int second) const {
    const Hit& a = HitAccess<UserHit>::get(hits[inputs(first)]);
    const Hit& b = HitAccess<UserHit>::get(hits[inputs(second)]);
    if (a.z != b.z) return a.z < b.z;
    if (a.x != b.x) return a.x < b.x;
    if (a.y != b.y) return a.y < b.y;
    return a.id != b.id ? a.id < b.id : inputs(first) < inputs(second);
  }
};

/// Sorting keeps a hit within its slice, so a slice and a layer go with a place before the sort as after it.
template <class Real, class UserHit>
struct Loader {
  const UserHit* hits;
  Array<int> order;
  Layout layout;
  Sites sites;
  Grid grid;
  Array<int> inputs;
  Array<SortKey> keys;
  Buckets sorted;

  [[nodiscard]] KOKKOS_FUNCTION Chunks<Real> chunks() const { return {sites.size(), 32}; }

  KOKKOS_FUNCTION void bin(int chunk) const {
    const Span span = chunks()[chunk];
    const Array<Slice>& slices = grid.schedule.slices;
    int slice = partition_point({0, size_of(slices)}, [&](int i) { return slices(i).hits.end <= span.begin; });
    for (int place = span.begin; place < span.end; ++slice) {
      const Slice own = slices(slice);
      for (; place < min(span.end, own.hits.end); ++place) {
        inputs(place) = order(own.first_input + place - own.hits.begin);
        prefetch_hit(hits + inputs(place));
        sites.slices(place) = slice;
        sites.layers(place) = own.layer;
      }
    }
    for (int first = span.begin; first < span.end; first += width<Real>) {
      const Index<Real> places = consecutive<Real>(first, span.end);
      const Spot<Real> spot = read_hits<Real>(hits, gather(inputs, places)).spot(layout.beam);
      const Raster<Real> raster = gather<Raster>(slices, gather(sites.slices, places));
      const Real turn = turn_of(spot.position.x, spot.position.y);
      const Index<Real> row = raster.row_of(spot.lengthwise(gather(sites.layers, places) >= layout.barrels));
      const Index<Real> cell = raster.first_cell_of(row) + truncated(turn * as_real(raster.columns));
      for (int i = 0; i < min(width<Real>, span.end - first); ++i) keys(first + i) = {lane(cell, i), lane(turn, i)};
    }
  }

  /// Whole lanes are written, so the arrays need padding.
  KOKKOS_FUNCTION void fill(int chunk) const {
    const Span span = chunks()[chunk];
    for (int site = span.begin; site < span.end; ++site) {
      const SortedItem item = sorted.items(site);
      sites.inputs(site) = inputs(item.index);
      sites.turns(site) = item.key;
      prefetch_hit(hits + inputs(item.index));
      // A hit given twice would give its track twice.
      sites.claims(site) =
          site > 0 && sorted.items(site - 1).key == item.key && repeats(site) ? Claim::taken : Claim::free;
    }
    for (int first = span.begin; first < span.end; first += width<Real>) {
      const Index<Real> places = consecutive<Real>(first, span.end);
      const Reading<Real> reading = read_hits<Real>(hits, gather(sites.inputs, places));
      const Shell<Real> layer = gather<Shell>(layout.surfaces, gather(sites.layers, places));
      const Spot<Real> spot = reading.spot(layout.beam);
      unpack(spot, &sites.spots(first));
      unpack(reading.axes(layer), &sites.axes(first));
      for (int i = 0; i < width<Real>; ++i)
        sites.ids.data()[first + i] = HitAccess<UserHit>::get(hits[sites.inputs(lane(places, i))]).id;
      store(places, &grid.sites(first));
      store(spot.lengthwise(layer.is_disk()), &grid.lengthwise(first));
    }
  }

  [[nodiscard]] TRELLIS_LARGE_STEP bool repeats(int site) const {
    const Hit& hit = HitAccess<UserHit>::get(hits[inputs(sorted(site))]);
    const Hit& before = HitAccess<UserHit>::get(hits[inputs(sorted(site - 1))]);
    return sites.slices(site) == sites.slices(site - 1) && before.x == hit.x && before.y == hit.y && before.z == hit.z;
  }
};

struct LoadedHits {
  Sites sites;
  Grid grid;
};

/// `order` lists the hits frame by frame.
template <class Real, class Space, class UserHit>
TRELLIS_LAUNCHER LoadedHits load_hits(Executor<Space>& executor, const Layout& layout, const Schedule& schedule,
                                      const UserHit* hits, const Array<int>& order) {
  const int count = schedule.hits;
  Loader<Real, UserHit> loader{hits, order, layout, {}, make_grid(executor, schedule, count)};
  Sites& sites = loader.sites;
  executor.make_padded(count, sites.spots, sites.axes, sites.slices, sites.layers, sites.claims, sites.inputs,
                       sites.ids);
  sites.turns = loader.grid.turns;
  const typename Executor<Space>::Scope scope{executor};
  executor.make_padded(count, loader.inputs, loader.keys);
  executor.for_each(
      "trellis::hits::bin", loader.chunks().count(), KOKKOS_LAMBDA(int chunk) { loader.bin(chunk); });
  loader.sorted = sort_into_buckets(executor, loader.keys, schedule.cells, ByCoordinates<UserHit>{hits, loader.inputs});
  executor.for_each(
      "trellis::hits::load", loader.chunks().count(), KOKKOS_LAMBDA(int chunk) { loader.fill(chunk); });
  using Memory = typename Space::memory_space;
  executor.template copy<Memory, Memory>(loader.grid.first_of_cell.data(), loader.sorted.first.data(),
                                         schedule.cells + 1);
  return {sites, loader.grid};
}

}  // namespace trellis::detail

#pragma once

#include <tracking/binning/choose_binning.hpp>
#include <tracking/detector/detector_view.hpp>
#include <tracking/edm/hit_grid.hpp>
#include <tracking/edm/raw_hit.hpp>
#include <tracking/kokkos_ext/relaxed_atomics.hpp>
#include <tracking/kokkos_ext/sort.hpp>

/// From the caller's hits to SortedHits, and the grid of them all.
namespace trellis::detail::inline TRELLIS_TARGET {

template <class Space>
using LoadChunks = Chunks<RealOn<Space>, 32>;

/// For a loop over a chunk of listed hits, at the vector from `first` on: fetches the hits of one further on. Fetching
/// the whole chunk at once would stall a CPU.
template <class UserHit, class Space>
KOKKOS_FORCEINLINE_FUNCTION void prefetch_listed(const View<const UserHit, Space>& input, const View<int, Space>& list,
                                                 IndexRange chunk, int first) {
  if constexpr (has_lanes<RealOn<Space>>) {
    constexpr int ahead = 32;  // hits
    const int end = min(first + ahead + width<RealOn<Space>>, chunk.end);
    for (int i = first == chunk.begin ? first : first + ahead; i < end; ++i) prefetch_whole(input(list(i)));
  }
}

/// Gives each hit of a batch its ROF, its layer and its bin. Sorting keeps a hit within its ROF, so the first two go
/// with a place after the sort as before it.
template <class UserHit, class Space>
struct BinHits {
  using Real = RealOn<Space>;

  View<const UserHit, Space> input;
  View<const int, Space> by_frame;  ///< indices in `input`
  View<const LayerRof, Space> layer_rofs;
  View<const ModulePlane, Space> modules;
  Beam beam;
  Shear shear;
  int barrels;
  View<int, Space> input_indices, rofs;
  View<std::uint8_t, Space> layers;
  View<SortKey, Space> keys;  ///< padded

  KOKKOS_FUNCTION void operator()(int chunk) const {
    const IndexRange places = LoadChunks<Space>{size_of(keys)}[chunk];
    find_rofs(places);
    for (int first = places.begin; first < places.end; first += width<Real>) {
      prefetch_listed(input, input_indices, places, first);
      const Index<Real> own = consecutive<Real>(first, places.end);
      const SpacePoint<Real> point =
          RawHit<Real>::at(input, load_up_to(input_indices, own, places.end)).point(modules, beam, shear);
      const Binning<Real> binning = look_up<Binning>(layer_rofs, load_up_to(rofs, own, places.end));
      const Real phi_fraction = phi_fraction_of(point.position.x, point.position.y);
      const Index<Real> row = binning.row_of(point.z_or_r(load_bytes<Real>(&layers(first)) >= barrels));
      const Index<Real> bin = binning.first_bin_of(row) + truncated(phi_fraction * as_real(binning.columns));
      store_keys(bin, phi_fraction, &keys(first));
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION static void store_keys(Index<Real> bins, Real phi_fractions, SortKey* to) {
    if constexpr (has_lanes<Real>) {
      unrolled<2>([&](int half) TRELLIS_INLINE {
        const Index<Real> from = (lane_numbers<Real>() >> 1) + half * (width<Real> / 2);
        store(select((lane_numbers<Real>() & 1) > 0, permuted(phi_fractions, from), recast(permuted(bins, from))),
              to + half * (width<Real> / 2));
      });
    } else {
      *to = {bins, phi_fractions};
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION void find_rofs(IndexRange places) const {
    int index =
        partition_point({0, size_of(layer_rofs)}, [&](int i) { return layer_rofs(i).hits.end <= places.begin; });
    for (int place = places.begin; place < places.end; ++index) {
      const LayerRof rof = layer_rofs(index);
      const IndexRange own{place, min(places.end, rof.hits.end)};
      place = own.end;
      const int* const from = &by_frame(rof.first_input + own.begin - rof.hits.begin);
      int *const to = &input_indices(own.begin), *const of_hit = &rofs(own.begin);
      for (int i = 0; i < own.size(); ++i) {
        to[i] = from[i];
        of_hit[i] = index;
      }
      set_all(layers, own, static_cast<std::uint8_t>(rof.layer));
    }
  }
};

/// Orders hits of equal azimuth, so that the order of the input's rows does not matter.
template <class UserHit, class Space>
struct ByCoordinates {
  View<const UserHit, Space> input;
  View<const int, Space> input_indices;

  TRELLIS_LARGE_STEP bool operator()(int first, int second) const {
    const Hit& a = HitAccess<UserHit>::get(input(input_indices(first)));
    const Hit& b = HitAccess<UserHit>::get(input(input_indices(second)));
    if (a.z != b.z) return a.z < b.z;
    if (a.x != b.x) return a.x < b.x;
    if (a.y != b.y) return a.y < b.y;
    return a.id != b.id ? a.id < b.id : input_indices(first) < input_indices(second);
  }
};

/// The padded Views that StoreHits fills.
template <class Space>
struct HitColumns {
  HitColumns(Executor<Space>& executor, int count, int rofs)
      : points{allocate_padded<SpacePoint<float>>(executor, count)},
        axes{allocate_padded<ErrorAxes<float>>(executor, count)},
        phi_fractions{allocate_padded<float>(executor, count)},
        z_or_r{allocate_padded<float>(executor, count)},
        indices{allocate_padded<int>(executor, count)},
        input_indices{allocate_padded<int>(executor, count)},
        usage{allocate_padded<HitUsage>(executor, count)},
        ids{allocate_padded<std::uint64_t>(executor, count)},
        largest_variances{filled(executor, rofs, HitVariances<float>{})} {}

  View<SpacePoint<float>, Space> points;
  View<ErrorAxes<float>, Space> axes;
  View<float, Space> phi_fractions, z_or_r;
  View<int, Space> indices;  ///< 0, 1, 2 and so on: the hits of the grid of them all
  View<int, Space> input_indices;
  View<HitUsage, Space> usage;
  View<std::uint64_t, Space> ids;
  View<HitVariances<float>, Space> largest_variances;  ///< by ROF
};

/// Converts the caller's hits, in their sorted order.
template <class UserHit, class Space>
struct StoreHits {
  using Real = RealOn<Space>;

  View<const UserHit, Space> input;
  View<const int, Space> unsorted_input_indices, rofs;
  View<const std::uint8_t, Space> layers;
  Buckets<Space> sorted;
  View<const Surface, Space> surfaces;
  View<const ModulePlane, Space> modules;
  Beam beam;
  Shear shear;
  HitColumns<Space> out;

  KOKKOS_FUNCTION void operator()(int chunk) const {
    const IndexRange hits = LoadChunks<Space>{sorted.size()}[chunk];
    for (int hit = hits.begin; hit < hits.end; ++hit) {
      const SortedItem item = sorted.items(hit);
      out.input_indices(hit) = unsorted_input_indices(item.index);
      out.phi_fractions(hit) = item.key;
      // A hit given twice would give its track twice.
      const bool is_repeat = hit > 0 && sorted.items(hit - 1).key == item.key && repeats_previous(hit);
      out.usage(hit) = is_repeat ? HitUsage::repeated : HitUsage::free;
    }
    for (int first = hits.begin; first < hits.end; first += width<Real>) {
      prefetch_listed(input, out.input_indices, hits, first);
      const Index<Real> own = consecutive<Real>(first, hits.end);
      const RawHit<Real> raw = RawHit<Real>::at(input, load_up_to(out.input_indices, own, hits.end));
      const SurfaceParameters<Real> layer =
          look_up<SurfaceParameters>(surfaces, load_bytes<Real>(&layers(first)), first_lanes<Real>(hits.end - first));
      const SpacePoint<Real> point = raw.point(modules, beam, shear);
      unpack(point, &out.points(first));
      const ErrorAxes<Real> axes = raw.axes(modules, layer);
      unpack(axes, &out.axes(first));
      note_variances(load_up_to(rofs, own, hits.end), HitVariances<Real>::of(point, axes, layer.is_disk()));
      std::uint64_t* const ids = &out.ids(first);
      for (int i = 0; i < width<Real>; ++i) ids[i] = HitAccess<UserHit>::get(input(out.input_indices(lane(own, i)))).id;
      store(own, &out.indices(first));
      store(point.z_or_r(layer.is_disk()), &out.z_or_r(first));
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION void note_variances(Index<Real> of_rofs, const HitVariances<Real>& variances) const {
    const auto raise = [](float& largest, float variance) {
      if (variance > load_relaxed(largest)) raise_positive(largest, variance);
    };
    const auto known = look_up<HitVariances>(of_rofs, all_lanes<Real>, [&](int rof) {
      const HitVariances<float>& largest = out.largest_variances(rof);
      return HitVariances<float>{load_relaxed(largest.azimuthal), load_relaxed(largest.z_or_r)};
    });
    for_each_lane<Real>(bits(either(variances.azimuthal > known.azimuthal, variances.z_or_r > known.z_or_r)),
                        [&](int i) {
                          HitVariances<float>& largest = out.largest_variances(lane(of_rofs, i));
                          raise(largest.azimuthal, lane(variances.azimuthal, i));
                          raise(largest.z_or_r, lane(variances.z_or_r, i));
                        });
  }

  [[nodiscard]] TRELLIS_LARGE_STEP bool repeats_previous(int hit) const {
    const Hit& own = HitAccess<UserHit>::get(input(unsorted_input_indices(sorted(hit))));
    const Hit& before = HitAccess<UserHit>::get(input(unsorted_input_indices(sorted(hit - 1))));
    return rofs(hit) == rofs(hit - 1) && before.x == own.x && before.y == own.y && before.z == own.z;
  }
};

template <class Space>
struct LoadedHits {
  SortedHits<Space> hits;
  HitGrid<Space> grid;          ///< of all hits
  View<HitUsage, Space> usage;  ///< the same as `hits.usage`, for the resolver to write
};

/// `by_frame` lists the input's hits frame by frame.
template <class Space, class UserHit>
TRELLIS_LAUNCHER LoadedHits<Space> load_hits(Executor<Space>& executor, const DetectorView<Space>& detector,
                                             const View<const ModulePlane, Space>& modules,
                                             const RofTable<Space>& rof_table, GridSize size,
                                             const View<const UserHit, Space>& input,
                                             const View<const int, Space>& by_frame) {
  const HitColumns<Space> columns{executor, size.hits, size_of(rof_table.rofs)};
  const View<int, Space> rofs = allocate<int>(executor, size.hits),
                         first_of_bin = allocate<int>(executor, size.bins + 1);
  const View<std::uint8_t, Space> layers = allocate_padded<std::uint8_t>(executor, size.hits);

  const WorkspaceScope scope{executor.workspace};
  const int chunks = LoadChunks<Space>{size.hits}.count();
  const BinHits<UserHit, Space> binned{.input = input,
                                       .by_frame = by_frame,
                                       .layer_rofs = rof_table.rofs,
                                       .modules = modules,
                                       .beam = detector.beam,
                                       .shear = detector.shear,
                                       .barrels = detector.barrels,
                                       .input_indices = allocate<int>(executor, size.hits),
                                       .rofs = rofs,
                                       .layers = layers,
                                       .keys = allocate_padded<SortKey>(executor, size.hits)};
  executor.for_each("trellis::hits::bin", chunks, binned);
  const Buckets<Space> sorted =
      sort_into_buckets(executor, binned.keys, size.bins, ByCoordinates<UserHit, Space>{input, binned.input_indices});
  const StoreHits<UserHit, Space> stored{.input = input,
                                         .unsorted_input_indices = binned.input_indices,
                                         .rofs = rofs,
                                         .layers = layers,
                                         .sorted = sorted,
                                         .surfaces = detector.surfaces,
                                         .modules = modules,
                                         .beam = detector.beam,
                                         .shear = detector.shear,
                                         .out = columns};
  executor.for_each("trellis::hits::load", chunks, stored);
  using Memory = typename Space::memory_space;
  executor.template copy<Memory, Memory>(first_of_bin.data(), sorted.first.data(), first_of_bin.size());

  return {.hits = {.points = columns.points,
                   .axes = columns.axes,
                   .phi_fractions = columns.phi_fractions,
                   .z_or_r = columns.z_or_r,
                   .rofs = rofs,
                   .layers = layers,
                   .usage = columns.usage,
                   .input_indices = columns.input_indices,
                   .ids = columns.ids,
                   .largest_variances = columns.largest_variances,
                   .rof_table = rof_table},
          .grid = {.hits = columns.indices,
                   .phi_fractions = columns.phi_fractions,
                   .z_or_r = columns.z_or_r,
                   .first_of_bin = first_of_bin},
          .usage = columns.usage};
}

}  // namespace trellis::detail::inline TRELLIS_TARGET

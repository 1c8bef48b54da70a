#pragma once

#include <tracking/edm/hit_grid.hpp>
#include <tracking/kokkos_ext/allocation.hpp>
#include <tracking/kokkos_ext/scan.hpp>

namespace trellis::detail::inline TRELLIS_TARGET {

/// Copies the free hits of one grid to another.
template <class Space>
struct KeepFreeHits {
  HitGrid<Space> all;
  SortedHits<Space> hits;
  RofMask passes;
  View<int, Space> places;  ///< in the new grid, by place in the old
  View<int, Space> kept{};
  View<float, Space> phi_fractions{}, z_or_r{};

  /// Sets some of the `places` to 1 if their hit is kept. The one behind the last hit gets 0.
  KOKKOS_FORCEINLINE_FUNCTION void select(IndexRange range) const {
    if (range.end > all.size()) places(--range.end) = 0;
    const int* const own = all.hits.data();
    const HitUsage* const usage = hits.usage.data();
    int* const is_kept = places.data();
    for (int old = range.begin; old < range.end; ++old) is_kept[old] = int{usage[own[old]] == HitUsage::free};
    if (passes == any_passes) return;
    for (int old = range.begin; old < range.end; ++old)
      is_kept[old] &= int{(hits.rof_table.rofs(hits.rofs(own[old])).mask & passes) != 0};
  }

  /// Takes the places of one vector. Its free hits go to consecutive places, and later ones overwrite the rest.
  KOKKOS_FORCEINLINE_FUNCTION void operator()(int vector) const {
    using Real = std::conditional_t<is_sequential<Space>, RealOn<Space>, float>;
    const int old = vector * width<Real>, place = places(old);
    if constexpr (has_lanes<Real>) {
      const unsigned lanes = bits(load<Index<Real>>(&places(old)) < load<Index<Real>>(&places(old + 1)));
      store(packed(load<Index<Real>>(&all.hits(old)), lanes), padded_element(kept, place));
      store(packed(load<Real>(&all.phi_fractions(old)), lanes), padded_element(phi_fractions, place));
      store(packed(load<Real>(&all.z_or_r(old)), lanes), padded_element(z_or_r, place));
    } else if (places(old + 1) > place) {
      kept(place) = all.hits(old);
      phi_fractions(place) = all.phi_fractions(old);
      z_or_r(place) = all.z_or_r(old);
    }
  }

  [[nodiscard]] int vectors() const {
    return is_sequential<Space> ? Chunks<RealOn<Space>, 1>{all.size()}.count() : all.size();
  }
};

/// Finds where the bins of one grid start in another.
template <class Space>
struct MoveBins {
  using Real = RealOn<Space>;
  using Chunk = Chunks<Real, 16>;

  View<const int, Space> before;
  View<const int, Space> places;  ///< in the new grid, by place in the old; padded
  View<int, Space> after;         ///< padded

  [[nodiscard]] int chunks() const { return Chunk{size_of(after)}.count(); }

  KOKKOS_FUNCTION void operator()(int chunk) const {
    const IndexRange bins = Chunk{size_of(after)}[chunk];
    for (int first = bins.begin; first < bins.end; first += width<Real>) {
      const Index<Real> old = load_up_to(before, consecutive<Real>(first, bins.end), bins.end);
      // Bins hold a hit or less, so the places of a vector of them mostly lie in two vectors.
      const int start = before(first);
      if (has_lanes<Real> && start + width<Real> < size_of(places) && !any(old >= start + 2 * width<Real>)) {
        const auto from = [&](int place) { return permuted(load<Index<Real>>(&places(place)), old - start); };
        store(select(old < start + width<Real>, from(start), from(start + width<Real>)), &after(first));
      } else {
        store(gather(places, old), &after(first));
      }
    }
  }
};

/// The grid of those hits of another that no track has taken, in the ROFs that are open to some passes.
template <class Space>
TRELLIS_LAUNCHER HitGrid<Space> grid_of_free_hits(Executor<Space>& executor, const HitGrid<Space>& all,
                                                  const SortedHits<Space>& hits, RofMask passes = any_passes) {
  const int count = all.size();
  const View<int, Space> places = allocate_padded<int>(executor, count + 1);
  KeepFreeHits<Space> keep{all, hits, passes, places};
  using Chunk = Chunks<RealOn<Space>, 64>;
  executor.for_each(
      "trellis::grids::select", Chunk{count + 1}.count(),
      KOKKOS_LAMBDA(int chunk) { keep.select(Chunk{count + 1}[chunk]); });
  const std::int64_t size = exclusive_scan(executor, places).get();
  keep.kept = allocate_padded<int>(executor, size);
  keep.phi_fractions = allocate_padded<float>(executor, size);
  keep.z_or_r = allocate_padded<float>(executor, size);
  executor.for_each("trellis::grids::fill", keep.vectors(), keep);
  const MoveBins<Space> bins{all.first_of_bin, places, allocate_padded<int>(executor, size_of(all.first_of_bin))};
  executor.for_each("trellis::grids::bins", bins.chunks(), bins);
  return {.hits = keep.kept, .phi_fractions = keep.phi_fractions, .z_or_r = keep.z_or_r, .first_of_bin = bins.after};
}

}  // namespace trellis::detail::inline TRELLIS_TARGET

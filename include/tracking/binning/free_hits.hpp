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

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION bool keeps(int old) const {
    const int hit = all.hits(old);
    return (passes == any_passes || (hits.rof_table.rofs(hits.rofs(hit)).mask & passes) != 0) && hits.is_free(hit);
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

/// The grid of those hits of another that no track has taken, in the ROFs that are open to some passes.
template <class Space>
TRELLIS_LAUNCHER HitGrid<Space> grid_of_free_hits(Executor<Space>& executor, const HitGrid<Space>& all,
                                                  const SortedHits<Space>& hits, RofMask passes = any_passes) {
  const int count = all.size();
  const View<int, Space> places = allocate_padded<int>(executor, count + 1);
  KeepFreeHits<Space> keep{all, hits, passes, places};
  executor.for_each(
      "trellis::grids::select", count + 1,
      KOKKOS_LAMBDA(int old) { places(old) = int{old < count && keep.keeps(old)}; });
  const std::int64_t size = exclusive_scan(executor, places).get();
  keep.kept = allocate_padded<int>(executor, size);
  keep.phi_fractions = allocate_padded<float>(executor, size);
  keep.z_or_r = allocate_padded<float>(executor, size);
  executor.for_each("trellis::grids::fill", keep.vectors(), keep);
  const View<int, Space> first_of_bin = allocate<int>(executor, size_of(all.first_of_bin));
  executor.for_each(
      "trellis::grids::bins", size_of(first_of_bin),
      KOKKOS_LAMBDA(int bin) { first_of_bin(bin) = places(all.first_of_bin(bin)); });
  return {.hits = keep.kept, .phi_fractions = keep.phi_fractions, .z_or_r = keep.z_or_r, .first_of_bin = first_of_bin};
}

}  // namespace trellis::detail::inline TRELLIS_TARGET

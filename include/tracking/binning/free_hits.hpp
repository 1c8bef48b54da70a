#pragma once

#include <tracking/edm/hit_grid.hpp>
#include <tracking/kokkos_ext/allocation.hpp>
#include <tracking/kokkos_ext/scan.hpp>

namespace trellis::detail::inline TRELLIS_TARGET {

/// The grid of those hits of another that no track has taken, in the ROFs that are open to some passes.
template <class Space>
TRELLIS_LAUNCHER HitGrid<Space> grid_of_free_hits(Executor<Space>& executor, const HitGrid<Space>& all,
                                                  const SortedHits<Space>& hits, RofMask passes) {
  const int count = all.size();
  const View<int, Space> places = allocate_padded<int>(executor, count + 1);
  const View<const LayerRof, Space> layer_rofs = hits.rof_table.rofs;
  const View<const int, Space> rofs = hits.rofs;
  const View<const HitUsage, Space> usage = hits.usage;
  executor.for_each(
      "trellis::grids::select", count + 1, KOKKOS_LAMBDA(int old) {
        if (old == count) return void(places(old) = 0);
        const int hit = all.hits(old);
        places(old) = (layer_rofs(rofs(hit)).mask & passes) != 0 ? static_cast<int>(usage(hit) == HitUsage::free) : 0;
      });
  const std::int64_t size = exclusive_scan(executor, places).get();

  const View<int, Space> kept = allocate_padded<int>(executor, size);
  const View<float, Space> phi_fractions = allocate_padded<float>(executor, size),
                           z_or_r = allocate_padded<float>(executor, size);
  const View<int, Space> first_of_bin = allocate<int>(executor, size_of(all.first_of_bin));
  executor.for_each(
      "trellis::grids::fill", count, KOKKOS_LAMBDA(int old) {
        // In sequence, the next free hit overwrites a taken one, and no branch is needed.
        const int place = places(old);
        if (!is_sequential<Space> && places(old + 1) == place) return;
        *padded_element(kept, place) = all.hits(old);
        *padded_element(phi_fractions, place) = all.phi_fractions(old);
        *padded_element(z_or_r, place) = all.z_or_r(old);
      });
  executor.for_each(
      "trellis::grids::bins", size_of(first_of_bin),
      KOKKOS_LAMBDA(int bin) { first_of_bin(bin) = places(all.first_of_bin(bin)); });
  return {.hits = kept, .phi_fractions = phi_fractions, .z_or_r = z_or_r, .first_of_bin = first_of_bin};
}

}  // namespace trellis::detail::inline TRELLIS_TARGET

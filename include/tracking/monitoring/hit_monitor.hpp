#pragma once

#include <tracking/edm/hits.hpp>
#include <tracking/health.hpp>

namespace trellis::detail::inline TRELLIS_TARGET {

KOKKOS_INLINE_FUNCTION void add_to(std::int64_t& sum, std::int64_t value) {
  if (has_lanes<NativeSimd> || value != 0) Kokkos::atomic_fetch_add(&sum, value);
}

/// Counts, layer by layer, what became of the hits of the ROFs that a batch owns.
template <class Space>
struct HitMonitor {
  using Chunk = FixedChunks<128>;  // neighbours share a ROF, and then one atomic addition

  SortedHits<Space> hits;
  View<LayerHealth, Space> layers;

  [[nodiscard]] int chunks() const { return Chunk{hits.size()}.count(); }

  KOKKOS_FUNCTION void operator()(int chunk) const {
    for (IndexRange rest = Chunk{hits.size()}[chunk]; !rest.empty();) {
      const LayerRof& rof = hits.rof_table.rofs(hits.rofs(rest.begin));
      if (hits.rof_table.owns(rof.time)) count(rest & rof.hits, layers(rof.layer));
      rest.begin = rof.hits.end;
    }
  }

 private:
  KOKKOS_FUNCTION void count(IndexRange range, LayerHealth& layer) const {
    // A byte for each HitUsage holds its count.
    static_assert(Chunk::size < 256);
    std::uint64_t counts = 0;
    for (int hit = range.begin; hit < range.end; ++hit)
      counts += std::uint64_t{1} << 8 * static_cast<int>(hits.usage(hit));
    const auto count_of = [&](HitUsage usage) {
      return static_cast<int>(counts >> 8 * static_cast<int>(usage) & 0xff);
    };
    const int free = count_of(HitUsage::free), repeated = count_of(HitUsage::repeated),
              set_aside = count_of(HitUsage::set_aside);
    add_to(layer.hits, range.size());
    add_to(layer.used, range.size() - free - repeated - set_aside);
    add_to(layer.repeated, repeated);
    add_to(layer.set_aside, set_aside);
  }
};

}  // namespace trellis::detail::inline TRELLIS_TARGET

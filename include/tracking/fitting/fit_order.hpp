#pragma once

#include <geometry/graphs.hpp>
#include <tracking/edm/tracks.hpp>
#include <tracking/kokkos_ext/allocation.hpp>

namespace trellis::detail::inline TRELLIS_TARGET {

/// Lanes wait for the longest of their tracks, so tracks of one length are fitted together. Only those of a chunk are
/// sorted, since their hits lie near each other in memory.
template <int Layers, class Space>
struct OrderByLength {
  using Chunk = Chunks<RealOn<Space>, 32>;
  static constexpr int longest = Candidate<Layers>::capacity;

  View<const Candidate<Layers>, Space> candidates;
  LayerMask barrels;
  View<int, Space> order;

  void operator()(int chunk) const {
    const IndexRange own = Chunk{size_of(order)}[chunk];
    int lengths[Chunk::size], places[longest + 2]{own.begin};
    for (int i = own.begin; i < own.end; ++i) ++places[(lengths[i - own.begin] = length_of(candidates(i))) + 1];
    for (int length = 0; length < longest; ++length) places[length + 1] += places[length];
    for (int i = own.begin; i < own.end; ++i) order(places[lengths[i - own.begin]]++) = i;
  }

  /// About the nodes of its fit: its hits, and the barrels that it passes without one.
  [[nodiscard]] int length_of(const Candidate<Layers>& candidate) const {
    const LayerMask on_barrels = candidate.layers & barrels;
    return min(candidate.size + static_cast<int>(std::bit_width(on_barrels)) - count_bits(on_barrels), longest);
  }
};

/// The indices of all candidates, in the order that is quickest to fit.
template <class Space, int Layers>
TRELLIS_LAUNCHER View<int, Space> in_order_of_length(Executor<Space>& executor,
                                                     const View<Candidate<Layers>, Space>& candidates, int barrels) {
  if constexpr (has_lanes<RealOn<Space>>) {
    using Kernel = OrderByLength<Layers, Space>;
    const Kernel kernel{candidates, mask_of_range(0, barrels), allocate<int>(executor, size_of(candidates))};
    executor.for_each("trellis::fit::order", typename Kernel::Chunk{size_of(candidates)}.count(), kernel);
    return kernel.order;
  } else {
    return all_indices(executor, size_of(candidates));
  }
}

}  // namespace trellis::detail::inline TRELLIS_TARGET

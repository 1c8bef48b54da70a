#pragma once

#include <tracking/edm/tracks.hpp>
#include <tracking/kokkos_ext/allocation.hpp>

namespace trellis::detail::inline TRELLIS_TARGET {

/// Lanes wait for the longest of their tracks, so tracks of one length are fitted together. Only those of a chunk are
/// sorted, since their hits lie near each other in memory.
template <int Layers, class Space>
struct OrderByLength {
  using Chunk = Chunks<RealOn<Space>, 32>;
  View<const Candidate<Layers>, Space> candidates;
  View<int, Space> order;

  void operator()(int chunk) const {
    const IndexRange own = Chunk{size_of(order)}[chunk];
    int places[Candidate<Layers>::capacity + 2]{own.begin};
    for (int i = own.begin; i < own.end; ++i) ++places[candidates(i).size + 1];
    for (int size = 0; size < Candidate<Layers>::capacity; ++size) places[size + 1] += places[size];
    for (int i = own.begin; i < own.end; ++i) order(places[candidates(i).size]++) = i;
  }
};

/// The indices of all candidates, in the order that is quickest to fit.
template <class Space, int Layers>
TRELLIS_LAUNCHER View<int, Space> in_order_of_length(Executor<Space>& executor,
                                                     const View<Candidate<Layers>, Space>& candidates) {
  if constexpr (has_lanes<RealOn<Space>>) {
    using Kernel = OrderByLength<Layers, Space>;
    const Kernel kernel{candidates, allocate<int>(executor, size_of(candidates))};
    executor.for_each("trellis::fit::order", typename Kernel::Chunk{size_of(candidates)}.count(), kernel);
    return kernel.order;
  } else {
    return all_indices(executor, size_of(candidates));
  }
}

}  // namespace trellis::detail::inline TRELLIS_TARGET

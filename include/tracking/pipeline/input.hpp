#pragma once

#include <algorithm>
#include <limits>
#include <span>
#include <string>
#include <tracking/conditions.hpp>
#include <tracking/hit_source.hpp>
#include <tracking/kokkos_ext/allocation.hpp>

/// Checks what a caller gives, and brings the hits to where kernels can read them.
namespace trellis::detail::inline TRELLIS_TARGET {

[[gnu::cold]] inline void validate_vertices(std::span<const Vertex> vertices) {
  for (const Vertex& vertex : vertices) {
    const auto& c = vertex.covariance;
    require(finite(vertex.x, vertex.y, vertex.z, c[0], c[2], c[5]) && c[0] >= 0 && c[2] >= 0 && c[5] >= 0,
            "a given vertex is not finite, or has a negative variance");
  }
}

[[gnu::cold]] inline void validate_seeds(std::span<const Seed> seeds) {
  for (std::size_t i = 0; i < seeds.size(); ++i) {
    const TrackState& state = seeds[i].state;
    bool sound = finite(state.x, state.y, state.z, state.phi, state.tan_lambda, state.q_over_pt);
    for (const float element : state.covariance) sound = sound && finite(element);
    for (int row = 0; row < 5; ++row) sound = sound && state.covariance[triangle_index(row, row)] > 0;
    if (!sound)
      throw std::invalid_argument("seed " + std::to_string(i) + " is not finite, or lacks a positive variance");
  }
}

/// `Memory` is where the hits are.
template <class Memory, class Space, class UserHit>
View<const UserHit, Space> readable_hits(Executor<Space>& executor, const UserHit* hits, std::size_t count) {
  require(count <= std::numeric_limits<int>::max() / 2, "one input can hold a billion hits; pass more in parts");
  // A GPU can read pinned host memory, but one copy is faster than reading it three times.
  constexpr bool in_place = on_host<Space> ? static_cast<bool>(Kokkos::SpaceAccessibility<Space, Memory>::accessible)
                                           : std::is_same_v<Memory, typename Space::memory_space>;
  if constexpr (!in_place) {
    UserHit* const copy = allocate<UserHit>(executor, count).data();
    executor.template copy<typename Space::memory_space, Memory>(copy, hits, count);
    hits = copy;
  }
  return View<const UserHit, Space>(hits, count);
}

template <class Space, HitSource Hits>
auto readable_hits(Executor<Space>& executor, const Hits& hits) {
  if constexpr (HitView<Hits>) {
    static_assert(Hits::rank == 1, "Trellis: a View of hits must have one dimension");
    require(hits.span_is_contiguous(), "a View of hits must be contiguous");
    return readable_hits<typename Hits::memory_space>(executor, hits.data(), hits.size());
  } else {
    return readable_hits<Kokkos::HostSpace>(executor, std::ranges::data(hits), std::ranges::size(hits));
  }
}

}  // namespace trellis::detail::inline TRELLIS_TARGET

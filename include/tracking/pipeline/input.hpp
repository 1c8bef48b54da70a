#pragma once

#include <limits>
#include <tracking/pipeline/engine.hpp>

/// Brings a caller's hits to where kernels can read them, indexes them by time, and groups their blocks into batches.
namespace trellis::detail {

template <class Memory, class Space, class UserHit>
const UserHit* make_readable(Executor<Space>& executor, const UserHit* hits, std::size_t count) {
  // A GPU can read pinned host memory, but one copy is faster than reading it three times.
  if constexpr (on_host<Space> ? static_cast<bool>(Kokkos::SpaceAccessibility<Space, Memory>::accessible)
                               : std::is_same_v<Memory, typename Space::memory_space>) {
    return hits;
  } else {
    auto* const copy = reinterpret_cast<UserHit*>(executor.arena.allocate(count * sizeof(UserHit)));
    executor.template copy<typename Space::memory_space, Memory>(copy, hits, count);
    return copy;
  }
}

template <class Space, HitSource Hits>
auto make_readable(Executor<Space>& executor, const Hits& hits) {
  if constexpr (HitView<Hits>) {
    static_assert(Hits::rank == 1, "Trellis: a View of hits must have one dimension");
    require(hits.span_is_contiguous(), "a View of hits must be contiguous");
    return std::span{make_readable<typename Hits::memory_space>(executor, hits.data(), hits.size()), hits.size()};
  } else {
    const std::size_t count = std::ranges::size(hits);
    return std::span{make_readable<Kokkos::HostSpace>(executor, std::ranges::data(hits), count), count};
  }
}

/// A Crew of one.
template <class Engine>
struct Solo {
  Engine* engines;

  static int size() { return 1; }
  void share(int /*count*/, const auto& work) const { work(0, *engines); }
};

/// Readies a timeline and the first engine of a crew for some hits.
template <class Crew, HitSource Hits>
auto open_job(const Crew& crew, const Blueprint& blueprint, const Hits& source, const Conditions& conditions,
              Timeline& timeline, Draft& draft) {
  for (const Vertex& vertex : conditions.vertices.value_or(std::span<const Vertex>{})) {
    const auto& c = vertex.covariance;
    require(finite(vertex.x, vertex.y, vertex.z, c[0], c[2], c[5]) && c[0] >= 0 && c[2] >= 0 && c[5] >= 0,
            "a given vertex is not finite, or has a negative variance");
  }
  auto& engine = crew.engines[0];
  draft.clear();
  Result& result = draft.result;
  const Layout& layout = engine.prepare(blueprint);
  Stopwatch watch{engine.executor, result.counters};
  const auto hits = make_readable(engine.executor, source);
  require(hits.size() <= std::numeric_limits<int>::max() / 2, "one input can hold a billion hits; pass more in parts");
  timeline.index(crew, blueprint.geometry, layout, hits, conditions, result.counters);
  timeline.divide(conditions, blueprint.settings.frames, result.counters);
  const Counters& counters = result.counters;
  watch.lap(Stage::hits, -1, 0, counters.invalid_hits + counters.off_layer_hits + counters.masked_hits);
  return Job<typename decltype(hits)::value_type>{hits.data(), &timeline, conditions};
}

/// How many hits to work on together: on one core few, to stay in cache; on a GPU enough to fill it.
template <class Space>
std::int64_t batch_hits(const Space& space) {
  constexpr std::int64_t per_thread = 1 << 16, per_device = 1 << 23;
  return !on_host<Space> ? per_device : is_sequential<Space> ? 0 : per_thread * space.concurrency();
}

/// The first blocks of some, up to a number of hits, and at least one.
inline std::span<const Block> first_batch(std::span<const Block> blocks, std::int64_t hits) {
  std::size_t count = 0;
  for (std::int64_t sum = 0; count < blocks.size() && (count == 0 || sum + blocks[count].hits <= hits); ++count) {
    sum += blocks[count].hits;
  }
  return blocks.first(count);
}

}  // namespace trellis::detail

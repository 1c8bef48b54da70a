#pragma once

#include <cstddef>
#include <geometry/topology.hpp>
#include <span>
#include <tracking/conditions.hpp>
#include <tracking/hit_source.hpp>
#include <tracking/pipeline/input.hpp>
#include <tracking/pipeline/tasks.hpp>
#include <tracking/result.hpp>
#include <tracking/settings.hpp>

namespace trellis {

/// The default cut on doublets. Yours is a functor `KOKKOS_FUNCTION bool(int inner, int outer) const`
/// of the two hits' indices in the input.
using AnyDoublet = detail::AnyDoublet;

/// Turns hits into vertices and fitted tracks. It keeps its memory between calls, and serves one thread at a time.
/// Kokkos must be initialised for as long as it lives.
template <DetectorType Detector, class ExecutionSpace = Kokkos::DefaultExecutionSpace>
class Tracker {
  static_assert(Kokkos::is_execution_space<ExecutionSpace>::value, "Trellis: a Tracker needs a Kokkos execution space");
  using Shape = detail::ShapeOf<Detector>;
  using Arena = detail::Arena<typename ExecutionSpace::memory_space>;

 public:
  /// Throws std::invalid_argument if the geometry or a setting is impossible.
  Tracker(const ExecutionSpace& space, const Geometry& geometry, const Settings& settings = {})
      : blueprint_{detail::Blueprint::of<Detector>(geometry, settings)}, engine_{space, Arena{settings.max_memory}} {}

  /// Works in the caller's memory, which must belong to the space and outlive the tracker.
  Tracker(const ExecutionSpace& space, const Geometry& geometry, const Settings& settings, std::span<std::byte> memory)
      : blueprint_{detail::Blueprint::of<Detector>(geometry, settings)}, engine_{space, Arena{memory}} {}

  /// Reconstructs hits in any order, from any number of frames. The result is valid until the next call.
  template <HitSource Hits, std::predicate<int, int> DoubletCut = AnyDoublet>
  const Result& run(const ExecutionSpace& space, const Hits& hits, const Conditions& conditions = {},
                    const DoubletCut& cut = {}) {
    return complete(open(space, hits, conditions), detail::Reconstruct<Shape, DoubletCut>{cut});
  }

  /// Runs the seeding vertexer alone, and fills only Result::seed_vertices and the counters.
  template <HitSource Hits>
  const Result& find_seed_vertices(const ExecutionSpace& space, const Hits& hits, const Conditions& conditions = {}) {
    return complete(open(space, hits, conditions), detail::FindSeedVertices{});
  }

  /// Follows the caller's seeds in place of the automaton's roads, then resolves and fits as `run` does. The limits on
  /// holes, length and score are those of the first pass. Track::seed says where each track came from.
  template <HitSource Hits>
  const Result& follow(const ExecutionSpace& space, const Hits& hits, std::span<const Seed> seeds,
                       const Conditions& conditions = {}) {
    detail::require(!settings().passes.empty(), "following seeds needs a pass to take its limits from");
    detail::validate(seeds);
    seed_times_.assign(seeds, &Seed::time);
    return complete(open(space, hits, conditions), detail::FollowSeeds<Shape>{seeds, seed_times_});
  }

  /// Says, in sentences for the user, if the settings can find no track in this detector or on some of its layers.
  [[nodiscard]] std::vector<std::string> warnings(LayerMask layers_with_hits = all_layers) const {
    return blueprint_.warnings(layers_with_hits);
  }

  [[nodiscard]] const Geometry& geometry() const { return blueprint_.geometry; }
  [[nodiscard]] const Settings& settings() const { return blueprint_.settings; }

 private:
  template <class Hits>
  auto open(const ExecutionSpace& space, const Hits& hits, const Conditions& conditions) {
    engine_.executor.space = space;
    return detail::open_job(detail::Solo<decltype(engine_)>{&engine_}, blueprint_, hits, conditions, timeline_, draft_);
  }

  template <class Job, class Task>
  const Result& complete(const Job& job, const Task& task) {
    const std::int64_t batch_hits = detail::batch_hits(engine_.executor.space);
    for (std::span<const detail::Block> blocks = timeline_.blocks; !blocks.empty();) {
      const auto batch = detail::first_batch(blocks, batch_hits);
      engine_.run(job, batch, task, draft_);
      blocks = blocks.subspan(batch.size());
    }
    engine_.executor.arena.reset();
    return draft_.finish();
  }

  detail::Blueprint blueprint_;
  detail::Engine<ExecutionSpace> engine_;
  detail::Timeline timeline_;
  detail::TimeIndex seed_times_;
  detail::Draft draft_;
};

}  // namespace trellis

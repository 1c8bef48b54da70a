#pragma once

#include <cstddef>
#include <geometry/topology.hpp>
#include <span>
#include <tracking/conditions.hpp>
#include <tracking/hit.hpp>
#include <tracking/pipeline/input.hpp>
#include <tracking/result.hpp>
#include <tracking/settings.hpp>

namespace trellis {

/// The default for a tracker's cut on doublets. Yours is a functor `KOKKOS_FUNCTION bool(int inner, int outer) const`
/// of the two hits' indices in the input.
using AnyDoublet = detail::AnyDoublet;

namespace detail {
template <class Detector, class Space, class DoubletCut>
using EngineFor =
    Engine<Space, Detector::topology.most_layers_crossed(), (Detector::topology.disks_per_side > 0), DoubletCut>;
}

/// Turns hits into vertices and fitted tracks. It keeps its memory between calls, and serves one thread at a time.
/// Kokkos must be initialised for as long as it lives.
template <DetectorType Detector, class ExecutionSpace = Kokkos::DefaultExecutionSpace, class DoubletCut = AnyDoublet>
class Tracker {
  static_assert(Kokkos::is_execution_space<ExecutionSpace>::value, "Trellis: a Tracker needs a Kokkos execution space");
  using Arena = detail::Arena<typename ExecutionSpace::memory_space>;

 public:
  /// Throws std::invalid_argument if the geometry or a setting is impossible.
  Tracker(const ExecutionSpace& space, const Geometry& geometry, const Settings& settings = {})
      : blueprint_{detail::Blueprint::of<Detector>(geometry, settings)}, engine_{space, Arena{settings.max_memory}} {}

  /// Works in the caller's memory, which must belong to the space and outlive the tracker.
  Tracker(const ExecutionSpace& space, const Geometry& geometry, const Settings& settings, std::span<std::byte> memory)
      : blueprint_{detail::Blueprint::of<Detector>(geometry, settings)}, engine_{space, Arena{memory}} {}

  /// Reconstructs hits in any order, from any number of frames. The result is valid until the next call.
  template <HitSource Hits>
  const Result& run(const ExecutionSpace& space, const Hits& hits, const Conditions& conditions = {},
                    const DoubletCut& cut = {}) {
    return complete(open(space, hits, conditions), cut);
  }

  /// Runs the seeding vertexer alone, and fills only Result::seed_vertices and the counters.
  template <HitSource Hits>
  const Result& find_seed_vertices(const ExecutionSpace& space, const Hits& hits, const Conditions& conditions = {}) {
    auto job = open(space, hits, conditions);
    job.vertices_only = true;
    return complete(job, {});
  }

  [[nodiscard]] const Geometry& geometry() const { return blueprint_.geometry; }
  [[nodiscard]] const Settings& settings() const { return blueprint_.settings; }

 private:
  template <class Hits>
  auto open(const ExecutionSpace& space, const Hits& hits, const Conditions& conditions) {
    engine_.executor.space = space;
    return detail::open_job(engine_, blueprint_, hits, conditions, timeline_, result_);
  }

  template <class Job>
  const Result& complete(const Job& job, const DoubletCut& cut) {
    const std::int64_t batch_hits = detail::batch_hits(engine_.executor.space);
    for (std::span<const detail::Block> blocks = timeline_.blocks; !blocks.empty();) {
      const auto batch = detail::first_batch(blocks, batch_hits);
      engine_.run(job, batch, cut, result_);
      blocks = blocks.subspan(batch.size());
    }
    engine_.executor.arena.reset();
    return result_;
  }

  detail::Blueprint blueprint_;
  detail::EngineFor<Detector, ExecutionSpace, DoubletCut> engine_;
  detail::Timeline timeline_;
  Result result_;
};

}  // namespace trellis

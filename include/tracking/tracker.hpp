#pragma once

#include <concepts>
#include <cstddef>
#include <geometry/topology.hpp>
#include <span>
#include <string>
#include <tracking/conditions.hpp>
#include <tracking/errors.hpp>
#include <tracking/hit_source.hpp>
#include <tracking/pipeline/pipeline.hpp>
#include <tracking/plan.hpp>
#include <tracking/result.hpp>
#include <tracking/settings.hpp>
#include <vector>

namespace trellis::inline TRELLIS_TARGET {

/// Turns hits into vertices and fitted tracks. It keeps its memory between calls, and serves one thread at a time.
/// Kokkos must be initialised for as long as it lives.
template <DetectorType Detector, class ExecutionSpace = Kokkos::DefaultExecutionSpace>
class Tracker {
  static_assert(Kokkos::is_execution_space<ExecutionSpace>::value, "Trellis: a Tracker needs a Kokkos execution space");

 public:
  /// Throws std::invalid_argument if the geometry or a setting is impossible.
  Tracker(const ExecutionSpace& space, const Geometry& geometry, const Settings& settings = {})
      : pipeline_{geometry, settings} {
    pipeline_.runners.emplace_back(space, Workspace{settings.max_memory});
  }

  /// Works in the caller's memory, which must belong to the space and outlive the tracker.
  Tracker(const ExecutionSpace& space, const Geometry& geometry, const Settings& settings, std::span<std::byte> memory)
      : pipeline_{geometry, settings} {
    pipeline_.runners.emplace_back(space, Workspace{memory});
  }

  /// Reconstructs hits in any order, from any number of frames. The result is valid until the next call.
  template <HitSource Hits, std::predicate<int, int> DoubletCut = AnyDoublet>
  const Result& run(const ExecutionSpace& space, const Hits& hits, const Conditions& conditions = {},
                    const DoubletCut& cut = {}) {
    return pipeline_.run(space, hits, conditions, pipeline_.reconstruct(conditions, cut));
  }

  /// The same for a caller whose own kernels go on with the tracks: they are not copied to the host. The Views are
  /// valid until the next call. Their memory comes on top of Settings::max_memory, as a Result's does.
  template <HitSource Hits, std::predicate<int, int> DoubletCut = AnyDoublet>
  ResultViews<ExecutionSpace> run_to_views(const ExecutionSpace& space, const Hits& hits,
                                           const Conditions& conditions = {}, const DoubletCut& cut = {}) {
    return pipeline_.run_to_views(space, hits, conditions, pipeline_.reconstruct(conditions, cut));
  }

  /// Runs the seeding vertexer alone, and fills only Result::seed_vertices and the counters.
  template <HitSource Hits>
  const Result& find_seed_vertices(const ExecutionSpace& space, const Hits& hits, const Conditions& conditions = {}) {
    return pipeline_.run(space, hits, conditions, pipeline_.find_seed_vertices(conditions));
  }

  /// Follows the caller's seeds in place of the automaton's roads, then resolves and fits as `run` does. The limits on
  /// holes, length and score are those of the first pass; with its usual four layers, whole triplets are kept if any
  /// pass has Pass::min_layers `automatic`. Track::seed says where each track came from.
  template <HitSource Hits>
  const Result& follow(const ExecutionSpace& space, const Hits& hits, std::span<const Seed> seeds,
                       const Conditions& conditions = {}) {
    return pipeline_.run(space, hits, conditions, pipeline_.follow(seeds));
  }

  /// Says, in sentences for the user, if the settings can find no track in this detector or on some of its layers.
  [[nodiscard]] std::vector<std::string> warnings(LayerMask layers_with_hits = all_layers) const {
    return pipeline_.config.warnings(layers_with_hits);
  }

  /// Which layers each pass seeds on, and how many its tracks need, in each direction.
  [[nodiscard]] std::vector<PassPlan> plan() const { return pipeline_.config.pass_plans(); }

  /// The geometry that it was made with.
  [[nodiscard]] const Geometry& geometry() const { return pipeline_.config.geometry; }
  /// The settings that it was made with.
  [[nodiscard]] const Settings& settings() const { return pipeline_.config.settings; }

 private:
  using Workspace = detail::Workspace<typename ExecutionSpace::memory_space>;

  detail::Pipeline<Detector, ExecutionSpace> pipeline_;
};

}  // namespace trellis::inline TRELLIS_TARGET

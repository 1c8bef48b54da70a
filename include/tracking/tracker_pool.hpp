#pragma once

#include <tracking/beam.hpp>
#include <tracking/pipeline/threaded_pipeline.hpp>
#include <tracking/tracker.hpp>

namespace trellis::inline TRELLIS_TARGET {

/// A tracker that spreads the blocks of one input over host threads, which gives threads to a Serial Kokkos. The result
/// does not depend on their number, and is valid until the next call.
template <DetectorType Detector, class ExecutionSpace = Kokkos::DefaultExecutionSpace>
class TrackerPool {
 public:
  /// A space that is parallel itself, such as OpenMP or CUDA, gets one thread whatever `threads` is. On a GPU each pool
  /// has an instance of its own, so kernels that write the hits must have finished before `run`.
  TrackerPool(int threads, const Geometry& geometry, const Settings& settings = {})
      : threaded_{threads, geometry, settings} {}

  /// As Tracker::run. Several threads call the cut at once.
  template <HitSource Hits, std::predicate<int, int> DoubletCut = AnyDoublet>
  const Result& run(const Hits& hits, const Conditions& conditions = {}, const DoubletCut& cut = {}) {
    return threaded_.run(hits, conditions, threaded_.pipeline.reconstruct(conditions, cut));
  }

  /// As Tracker::find_seed_vertices.
  template <HitSource Hits>
  const Result& find_seed_vertices(const Hits& hits, const Conditions& conditions = {}) {
    return threaded_.run(hits, conditions, threaded_.pipeline.find_seed_vertices(conditions));
  }

  /// As Tracker::follow.
  template <HitSource Hits>
  const Result& follow(const Hits& hits, std::span<const Seed> seeds, const Conditions& conditions = {}) {
    return threaded_.run(hits, conditions, threaded_.pipeline.follow(seeds));
  }

  /// Measures the beam from some hits; see trellis::measure_beam. The pool itself keeps the beam that it was made with.
  template <HitSource Hits>
  [[nodiscard]] BeamEstimate measure_beam(const Hits& hits) const {
    return trellis::measure_beam(geometry(), [&](const Geometry& trial, Settings search) {
      search.max_memory = settings().max_memory;
      return Result{TrackerPool{threaded_.threads(), trial, search}.run(hits)};
    });
  }

  /// The same without its errors.
  template <HitSource Hits>
  [[nodiscard]] Beam estimate_beam(const Hits& hits) const {
    return measure_beam(hits).beam;
  }

  /// As Tracker::warnings.
  [[nodiscard]] std::vector<std::string> warnings(LayerMask layers_with_hits = all_layers) const {
    return threaded_.pipeline.config.warnings(layers_with_hits);
  }

  /// As Tracker::plan.
  [[nodiscard]] std::vector<PassPlan> plan() const { return threaded_.pipeline.config.pass_plans(); }

  /// The geometry that it was made with.
  [[nodiscard]] const Geometry& geometry() const { return threaded_.pipeline.config.geometry; }
  /// The settings that it was made with.
  [[nodiscard]] const Settings& settings() const { return threaded_.pipeline.config.settings; }

 private:
  detail::ThreadedPipeline<Detector, ExecutionSpace> threaded_;
};

}  // namespace trellis::inline TRELLIS_TARGET

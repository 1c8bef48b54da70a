#pragma once

#include <algorithm>
#include <atomic>
#include <numeric>
#include <tracking/beam.hpp>
#include <tracking/pipeline/collector.hpp>
#include <tracking/pipeline/crew.hpp>
#include <tracking/tracker.hpp>
#include <vector>

namespace trellis {

/// A tracker that spreads the blocks of one input over host threads, which gives threads to a Serial Kokkos. The result
/// does not depend on their number.
template <DetectorType Detector, class ExecutionSpace = Kokkos::DefaultExecutionSpace>
class TrackerPool {
  using Engine = detail::Engine<ExecutionSpace>;
  using Task = detail::Reconstruct<detail::ShapeOf<Detector>, AnyDoublet>;
  using Arena = detail::Arena<typename ExecutionSpace::memory_space>;

 public:
  /// A space that is parallel itself, such as OpenMP or CUDA, gets one engine whatever `threads` is. On a GPU each
  /// pool has an instance of its own, so kernels that write the hits must have finished before `run`.
  TrackerPool(int threads, const Geometry& geometry, const Settings& settings = {})
      : blueprint_{detail::Blueprint::of<Detector>(geometry, settings)} {
    detail::require(threads >= 1, "a tracker pool needs at least one thread");
    threads_ = detail::is_sequential<ExecutionSpace> ? threads : 1;
    make_engines(threads_);
  }

  /// The result is valid until the next call.
  template <HitSource Hits>
  const Result& run(const Hits& hits, const Conditions& conditions = {}) {
    if (blueprint_.settings.max_memory != 0 && threads_ > 1) {
      // Each engine has a share of the memory. If that is too little, one engine gets all of it.
      try {
        if (std::ssize(engines_) != threads_) make_engines(threads_);
        if (const Result& result = run_engines(hits, conditions); result.skipped.empty()) return result;
      } catch (const OutOfMemory&) {
      }
      make_engines(1);
    }
    return run_engines(hits, conditions);
  }

  /// Finds the beam from some hits; see find_beam. The pool itself keeps the beam that it was made with.
  template <HitSource Hits>
  [[nodiscard]] Beam estimate_beam(const Hits& hits) const {
    return find_beam(blueprint_.geometry, [&](const Geometry& geometry, Settings settings) {
      settings.max_memory = blueprint_.settings.max_memory;
      return Result{TrackerPool{threads_, geometry, settings}.run(hits)};
    });
  }

  /// As Tracker::warnings.
  [[nodiscard]] std::vector<std::string> warnings(LayerMask layers_with_hits = all_layers) const {
    return blueprint_.warnings(layers_with_hits);
  }

 private:
  detail::Crew<Engine> crew() { return {engines_}; }

  void make_engines(int count) {
    const std::size_t limit = blueprint_.settings.max_memory;
    engines_.clear();
    for (const ExecutionSpace& space : detail::independent_instances<ExecutionSpace>(count)) {
      engines_.emplace_back(space, Arena{limit == 0 ? 0 : std::max<std::size_t>(limit / count, 1)});
    }
  }

  template <class Hits>
  const Result& run_engines(const Hits& hits, const Conditions& conditions) {
    for (Engine& engine : engines_) engine.executor.arena.reset();  // an exception may have cut the last run short
    const auto job = detail::open_job(crew(), blueprint_, hits, conditions, timeline_, draft_);
    const std::int64_t batch_hits = detail::batch_hits(engines_[0].executor.space);
    batches_.clear();
    for (std::span<const detail::Block> blocks = timeline_.blocks; !blocks.empty();) {
      blocks = blocks.subspan(batches_.emplace_back(detail::first_batch(blocks, batch_hits)).size());
    }
    if (engines_.size() == 1) {
      for (const auto& batch : batches_) engines_[0].run(job, batch, Task{}, draft_);
      draft_.finish();
    } else {
      draft_.finish();
      run_in_parallel(job);
    }
    for (Engine& engine : engines_) engine.executor.arena.reset();
    return draft_.result;
  }

  template <class Job>
  void run_in_parallel(const Job& job) {
    // Toward the end the largest go first, so that no thread is left alone with one.
    constexpr std::size_t last_per_thread = 8;
    std::vector<std::size_t> queue(batches_.size());
    std::iota(queue.begin(), queue.end(), 0);
    std::ranges::stable_sort(std::span{queue}.last(std::min(queue.size(), last_per_thread * engines_.size())),
                             std::greater{}, [&](std::size_t batch) { return batches_[batch][0].hits; });
    detail::Collector collector{draft_.result, spare_parts_, batches_.size()};
    std::atomic<std::size_t> next = 0;
    crew().share(static_cast<int>(std::min(engines_.size(), queue.size())), [&](int number, Engine& engine) {
      if (number > 0) engine.prepare(blueprint_);
      for (std::size_t place = next++; place < queue.size(); place = next++) {
        detail::Draft part = collector.blank();
        engine.run(job, batches_[queue[place]], Task{}, part);
        collector.hand_in(queue[place], std::move(part));
      }
    });
  }

  detail::Blueprint blueprint_;
  int threads_;
  std::vector<Engine> engines_;
  detail::Timeline timeline_;
  std::vector<std::span<const detail::Block>> batches_;
  std::vector<detail::Draft> spare_parts_;
  detail::Draft draft_;
};

}  // namespace trellis

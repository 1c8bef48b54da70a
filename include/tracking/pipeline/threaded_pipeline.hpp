#pragma once

#include <algorithm>
#include <atomic>
#include <functional>
#include <future>
#include <numeric>
#include <span>
#include <tracking/pipeline/ordered_merger.hpp>
#include <tracking/pipeline/pipeline.hpp>
#include <vector>

/// Host threads for a Serial Kokkos. Only a TrackerPool needs this.
namespace trellis::detail::inline TRELLIS_TARGET {

/// Runners that work side by side, each on a host thread.
template <class Runner>
struct WorkerGroup {
  std::span<Runner> runners;

  [[nodiscard]] int size() const { return static_cast<int>(runners.size()); }
  [[nodiscard]] auto& executor(int worker) const { return runners[worker].executor; }

  /// Calls `work(worker)` for the first `count`, and waits for them.
  void share(int count, const std::function<void(int)>& work) const {
    std::vector<std::future<void>> others;
    for (int worker = 1; worker < count; ++worker)
      others.push_back(std::async(std::launch::async, std::cref(work), worker));
    work(0);
    for (std::future<void>& other : others) other.get();
  }
};

/// A Pipeline whose batches are spread over threads.
template <class Detector, class Space>
class ThreadedPipeline {
 public:
  Pipeline<Detector, Space> pipeline;

  /// A space that is parallel itself gets one thread.
  ThreadedPipeline(int threads, const Geometry& geometry, const Settings& settings)
      : pipeline{geometry, settings}, threads_{is_sequential<Space> ? threads : 1} {
    require(threads >= 1, "a tracker pool needs at least one thread");
    make_runners(threads_);
  }

  [[nodiscard]] int threads() const { return threads_; }

  template <HitSource Hits, class Task>
  const Result& run(const Hits& hits, const Conditions& conditions, const Task& task) {
    if (pipeline.config.settings.max_memory != 0 && threads_ > 1) {
      // Each runner has a share of the memory. If that is too little, one runner gets all of it.
      try {
        if (std::ssize(pipeline.runners) != threads_) make_runners(threads_);
        if (const Result& result = run_on_all(hits, conditions, task); result.skipped.empty()) return result;
      } catch (const OutOfMemory&) {
      }
      make_runners(1);
    }
    return run_on_all(hits, conditions, task);
  }

 private:
  using Runner = BatchRunner<Detector, Space>;

  void make_runners(int count) {
    const std::size_t limit = pipeline.config.settings.max_memory;
    pipeline.runners.clear();
    for (const Space& space : independent_instances<Space>(count))
      pipeline.runners.emplace_back(
          space, Workspace<typename Space::memory_space>{limit == 0 ? 0 : std::max<std::size_t>(limit / count, 1)});
  }

  void reset_workspaces() {
    for (Runner& runner : pipeline.runners) runner.executor.workspace.reset();
  }

  template <class Hits, class Task>
  const Result& run_on_all(const Hits& hits, const Conditions& conditions, const Task& task) {
    reset_workspaces();  // an exception may have cut the last run short
    const WorkerGroup<Runner> workers{pipeline.runners};
    const auto job = pipeline.open(workers, hits, conditions);
    if (workers.size() == 1) return pipeline.run_in_order(job, task);

    pipeline.output.finish();
    const std::vector<std::size_t> queue = order_of_batches();
    OrderedMerger merger{pipeline.output.result, spare_parts_, queue.size()};
    std::atomic<std::size_t> next = 0;
    workers.share(static_cast<int>(std::min<std::size_t>(workers.size(), queue.size())), [&](int worker) {
      Runner& runner = pipeline.runners[worker];
      if (worker > 0) runner.prepare(pipeline.config);
      for (std::size_t place = next++; place < queue.size(); place = next++) {
        ResultBuilder part = merger.empty_part();
        runner.run(job, pipeline.batches[queue[place]], task, part);
        merger.hand_in(queue[place], std::move(part));
      }
    });
    reset_workspaces();
    return pipeline.output.result;
  }

  /// In time, but toward the end the largest go first, so that no thread is left alone with one.
  [[nodiscard]] std::vector<std::size_t> order_of_batches() const {
    constexpr std::size_t last_per_thread = 8;  // batches
    std::vector<std::size_t> queue(pipeline.batches.size());
    std::iota(queue.begin(), queue.end(), 0);
    std::ranges::sort(std::span{queue}.last(std::min(queue.size(), last_per_thread * pipeline.runners.size())),
                      std::greater{}, [&](std::size_t batch) { return pipeline.batches[batch][0].hits; });
    return queue;
  }

  int threads_;
  std::vector<ResultBuilder> spare_parts_;
};

}  // namespace trellis::detail::inline TRELLIS_TARGET

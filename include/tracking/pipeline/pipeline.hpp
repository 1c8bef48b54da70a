#pragma once

#include <span>
#include <tracking/pipeline/batch_runner.hpp>
#include <tracking/pipeline/input.hpp>
#include <tracking/pipeline/tasks.hpp>
#include <tracking/result_views.hpp>
#include <tracking/timeframe/frame_indexer.hpp>
#include <tracking/timeframe/timeline.hpp>
#include <vector>

namespace trellis::detail::inline TRELLIS_TARGET {

/// The calling thread alone, as the workers that index an input. WorkerGroup has the same interface.
template <class Space>
struct SingleWorker {
  Executor<Space>& own;

  static int size() { return 1; }
  [[nodiscard]] Executor<Space>& executor(int /*worker*/) const { return own; }
  static void share(int /*count*/, const auto& work) { work(0); }
};

/// How many of an input's hits to work on together: on a GPU enough to fill it. A core takes enough to fill its lanes
/// and few enough to stay in cache, and fewer still if other `workers` would be left without.
template <class Space>
std::int64_t batch_hits(const Space& space, std::int64_t hits, int workers) {
  constexpr std::int64_t per_core = 1 << 14, per_thread = 1 << 16, per_device = 1 << 23, batches_per_worker = 16;
  if (like_gpu<Space>) return per_device;
  if (!is_sequential<Space>) return per_thread * space.concurrency();
  return workers == 1 ? per_core : std::min(per_core, hits / (workers * batches_per_worker));
}

/// Takes an input through its frames and blocks to batches, and runs a task on those. It keeps its storage between
/// inputs.
template <class Detector, class Space>
struct Pipeline {
  TrackerConfig config;
  std::vector<BatchRunner<Detector, Space>> runners{};  ///< one for each host thread
  std::vector<std::span<const Block>> batches{};        ///< of the input that is open
  ResultBuilder output{};

  Pipeline(const Geometry& geometry, const Settings& settings)
      : config{TrackerConfig::of<Detector>(geometry, settings)} {}

  // The tasks. Each is valid until the next is asked for.

  FindSeedVertices find_seed_vertices(const Conditions& conditions) {
    if (conditions.vertices) {
      validate_vertices(*conditions.vertices);
      given_times_.assign(*conditions.vertices);
    }
    return {conditions.vertices, given_times_};
  }

  template <class DoubletCut>
  Reconstruct<DoubletCut> reconstruct(const Conditions& conditions, const DoubletCut& cut) {
    return {find_seed_vertices(conditions), cut};
  }

  FollowSeeds follow(std::span<const Seed> seeds) {
    require(!config.settings.passes.empty(), "following seeds needs a pass to take its limits from");
    validate_seeds(seeds);
    given_times_.assign(seeds);
    return {seeds, given_times_};
  }

  /// Indexes an input by time, cuts it into `batches`, and empties the output. It prepares the first runner only.
  template <class Workers, HitSource Hits>
  auto open(const Workers& workers, const Hits& source, const Conditions& conditions) {
    Executor<Space>& executor = runners[0].executor;
    output.clear();
    Counters& counters = output.result.counters;
    const DetectorView<Space>& detector = runners[0].prepare(config);
    StageTimer timer{executor, counters, Stage::hits};
    const auto hits = readable_hits(executor, source);
    const int hits_seen = conditions.part != nullptr ? static_cast<int>(conditions.part->hits_seen) : 0;
    const View<const int, Space> by_frame =
        indexer_.index(workers, config.geometry, detector.surfaces, hits, hits_seen, timeline_.frames, counters);
    timeline_.divide(config.geometry, conditions, config.settings.frames, output.result);
    form_batches(batch_hits(executor.space, size_of(hits), workers.size()));
    timer.stop({.dropped = counters.invalid_hits + counters.off_layer_hits + counters.masked_hits});
    return Job<typename decltype(hits)::non_const_value_type, Space>{
        .config = config,
        .hits = hits,
        .by_frame = by_frame,
        .frames = timeline_.frames,
        .has_peripheral_triggers = conditions.peripheral_triggers.has_value()};
  }

  /// Runs the batches one after another, on the first runner.
  template <class UserHit, class Task>
  const Result& run_in_order(const Job<UserHit, Space>& job, const Task& task) {
    Courier<Space>& courier = runners[0].device_output.courier;
    try {
      for (const std::span<const Block> batch : batches) runners[0].run(job, batch, task, output);
    } catch (...) {
      courier.wait();
      throw;
    }
    courier.wait();
    runners[0].executor.workspace.reset();
    return output.finish();
  }

  /// All of it, on the calling thread.
  template <HitSource Hits, class Task>
  const Result& run(const Space& space, const Hits& hits, const Conditions& conditions, const Task& task) {
    runners[0].executor.space = space;
    return run_in_order(open(SingleWorker<Space>{runners[0].executor}, hits, conditions), task);
  }

  /// The same, with the tracks left in the space's memory.
  template <HitSource Hits, class Task>
  ResultViews<Space> run_to_views(const Space& space, const Hits& hits, const Conditions& conditions,
                                  const Task& task) {
    Executor<Space>& executor = runners[0].executor;
    DeviceOutput<Space>& device = runners[0].device_output;
    executor.space = space;
    const auto job = open(SingleWorker<Space>{executor}, hits, conditions);
    device.is_wanted = true;
    for (const std::span<const Block> batch : batches) runners[0].run(job, batch, task, output);
    executor.workspace.reset();
    const std::vector<Vertex>& vertices = output.result.vertices;
    const View<Vertex, Space> copy = device.vertices.rows(executor, 0, vertices.size());
    executor.template copy<typename Space::memory_space, Kokkos::HostSpace>(copy.data(), vertices.data(),
                                                                            vertices.size());
    executor.wait();
    return {.tracks = device.tracks.rows(executor, 0, output.tracks.size()),
            .hit_ids = device.hit_ids.rows(executor, 0, output.hit_ids.size()),
            .vertices = copy,
            .summary = &output.result};
  }

  /// Each batch takes blocks up to a number of hits, and at least one.
  void form_batches(std::int64_t hits) {
    batches.clear();
    for (std::span<const Block> blocks = timeline_.blocks; !blocks.empty();
         blocks = blocks.subspan(batches.back().size())) {
      std::size_t count = 1;
      for (std::int64_t sum = blocks[0].hits; count < blocks.size() && sum + blocks[count].hits <= hits; ++count)
        sum += blocks[count].hits;
      batches.push_back(blocks.first(count));
    }
  }

 private:
  FrameIndexer<Space> indexer_;
  Timeline timeline_;
  TimeIndex given_times_;  ///< of the caller's vertices or seeds
};

}  // namespace trellis::detail::inline TRELLIS_TARGET

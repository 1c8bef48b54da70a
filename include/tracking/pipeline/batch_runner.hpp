#pragma once

#include <algorithm>
#include <span>
#include <tracking/binning/dense_patches.hpp>

#include <tracking/pipeline/batch.hpp>
#include <tracking/timeframe/readout_frame.hpp>
#include <vector>

namespace trellis::detail::inline TRELLIS_TARGET {

/// One input, indexed by time. Several runners may read it at once.
template <class UserHit, class Space>
struct Job {
  const TrackerConfig& config;
  View<const UserHit, Space> hits;
  View<const int, Space> by_frame;  ///< indices in `hits`
  std::span<const ReadoutFrame> frames;
  bool has_peripheral_triggers;
};

/// Loads batches of blocks and runs a task on each, on one execution space instance and within its memory.
template <class Detector, class Space>
class BatchRunner {
 public:
  Executor<Space> executor;
  DeviceOutput<Space> device_output;

  BatchRunner(const Space& space, Workspace<typename Space::memory_space> workspace)
      : executor{space, std::move(workspace)} {}

  /// Frees the workspace, and uploads the tables that all batches of an input need.
  const DetectorView<Space>& prepare(const TrackerConfig& config) {
    executor.workspace.reset();
    executor.is_profiled = Kokkos::Profiling::profileLibraryLoaded();
    device_output.is_wanted = false;
    Counters unused;
    const StageTimer region{executor, unused, Stage::hits};  // never stopped: it is only for a profiler
    tables_.upload_from(config, executor);
    return tables_.detector;
  }

  /// Appends the result of some blocks. If they do not fit in memory together, they run in halves.
  template <class UserHit, class Task>
  void run(const Job<UserHit, Space>& job, std::span<const Block> blocks, const Task& task, ResultBuilder& output) {
    if (try_run(job, job.frames, blocks, task, output)) return;
    if (blocks.size() == 1) return run_pieces(job, blocks[0], task, output);
    run(job, blocks.first(blocks.size() / 2), task, output);
    run(job, blocks.subspan(blocks.size() / 2), task, output);
  }

 private:
  /// Splits a block where no frame straddles, which changes no track.
  template <class UserHit, class Task>
  [[gnu::cold]] void run_pieces(const Job<UserHit, Space>& job, const Block& block, const Task& task,
                                ResultBuilder& output) {
    for (int begin = block.frames.begin, end = begin; begin < block.frames.end; begin = end) {
      std::int64_t busy_until = job.frames[begin].widened.end;
      for (; end < block.frames.end && job.frames[end].widened.begin < busy_until; ++end) {
        busy_until = std::max(busy_until, job.frames[end].widened.end);
      }
      run_piece(job, job.frames.subspan(begin, end - begin), block.owned, task, output);
    }
  }

  /// Staggered frames that do not fit run in two halves that overlap. What cannot be halved loses its densest frames.
  template <class UserHit, class Task>
  [[gnu::cold]] void run_piece(const Job<UserHit, Space>& job, std::span<const ReadoutFrame> piece,
                               const TimeRange& owned, const Task& task, ResultBuilder& output) {
    std::vector<ReadoutFrame> frames(piece.begin(), piece.end());
    while (!frames.empty()) {
      const Block whole{.frames = {0, static_cast<int>(frames.size())}, .owned = owned, .hits = 0};
      if (try_run(job, frames, {&whole, 1}, task, output)) return;
      if (const std::optional<std::array<Block, 2>> halves = halves_of(frames, owned)) {
        for (const Block& half : *halves)
          run_piece(job, std::span{frames}.subspan(half.frames.begin, half.frames.size()), half.owned, task, output);
        return;
      }
      drop_densest_frames(frames, output.result);
    }
  }

  /// Each try takes a share of the hits, or a hopeless piece would be run once for each of its frames.
  [[gnu::cold]] static void drop_densest_frames(std::vector<ReadoutFrame>& frames, Result& result) {
    constexpr int parts = 8;
    std::int64_t hits = 0;
    for (const ReadoutFrame& frame : frames) hits += frame.hits.size();
    for (std::int64_t dropped = 0; parts * dropped < hits;) {
      const auto densest =
          std::ranges::max_element(frames, {}, [](const ReadoutFrame& frame) { return frame.hits.size(); });
      const SkippedFrame skipped{.layer = densest->layer, .frame = densest->number, .hits = densest->hits.size()};
      result.note_skipped(skipped);
      dropped += densest->hits.size();
      frames.erase(densest);
    }
  }

  /// Adds nothing, and returns false, if the blocks do not fit in memory.
  template <class UserHit, class Task>
  bool try_run(const Job<UserHit, Space>& job, std::span<const ReadoutFrame> frames, std::span<const Block> blocks,
               const Task& task, ResultBuilder& output) {
    output.save();
    try {
      const WorkspaceScope scope{executor.workspace};
      task(load(job, frames, blocks, output));
      return true;
    } catch (const OutOfMemory&) {
      executor.wait();  // a copy into the output may be under way
      output.roll_back();
      return false;
    }
  }

  template <class UserHit>
  Batch<Detector, Space> load(const Job<UserHit, Space>& job, std::span<const ReadoutFrame> frames,
                              std::span<const Block> blocks, ResultBuilder& output) {
    StageTimer timer{executor, output.result.counters, Stage::hits};
    const GridSize size =
        choose_binning(rofs_.build(tables_.detector.layers, frames, blocks), job.config.detector.surfaces());
    LoadedHits<Space> loaded =
        load_hits(executor, tables_.detector, tables_.modules, rofs_.table(executor), size, job.hits, job.by_frame);
    // All of a test beam is one dense patch.
    const float max_density = tables_.detector.shear.is_used() ? 0 : job.config.settings.frames.max_density;
    const HitGrid<Space> ordinary_grid =
        grid_of_usable_hits(executor, loaded, max_density, job.has_peripheral_triggers);
    timer.stop({.made = size.hits});
    return {.executor = executor,
            .config = job.config,
            .tables = tables_,
            .rofs = rofs_,
            .loaded = loaded,
            .ordinary_grid = ordinary_grid,
            .claims = {executor, size.hits},
            .output = output,
            .device_output = device_output};
  }

  ConfigTables<Detector, Space> tables_;
  RofTableBuilder rofs_;
};

}  // namespace trellis::detail::inline TRELLIS_TARGET

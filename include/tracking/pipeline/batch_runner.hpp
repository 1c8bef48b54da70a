#pragma once

#include <algorithm>
#include <span>
#include <tracking/binning/free_hits.hpp>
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

  BatchRunner(const Space& space, Workspace<typename Space::memory_space> workspace)
      : executor{space, std::move(workspace)} {}

  /// Frees the workspace, and uploads the tables that all batches of an input need.
  const DetectorView<Space>& prepare(const TrackerConfig& config) {
    executor.workspace.reset();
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
  /// Splits a block where no frame straddles, which changes no track. What then still does not fit loses its densest
  /// frames.
  template <class UserHit, class Task>
  [[gnu::cold]] void run_pieces(const Job<UserHit, Space>& job, const Block& block, const Task& task,
                                ResultBuilder& output) {
    for (int begin = block.frames.begin, end = begin; begin < block.frames.end; begin = end) {
      std::int64_t busy_until = job.frames[begin].widened.end;
      for (; end < block.frames.end && job.frames[end].widened.begin < busy_until; ++end) {
        busy_until = std::max(busy_until, job.frames[end].widened.end);
      }
      std::vector<ReadoutFrame> frames(job.frames.begin() + begin, job.frames.begin() + end);
      while (!frames.empty()) {
        const Block piece{.frames = {0, static_cast<int>(frames.size())}, .owned = block.owned, .hits = 0};
        if (try_run(job, frames, {&piece, 1}, task, output)) break;
        const auto densest =
            std::ranges::max_element(frames, {}, [](const ReadoutFrame& frame) { return frame.hits.size(); });
        output.result.skipped.push_back(
            {.layer = densest->layer, .frame = densest->number, .hits = densest->hits.size()});
        frames.erase(densest);
      }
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
    const LoadedHits<Space> loaded =
        load_hits(executor, tables_.detector, rofs_.table(executor), size, job.hits, job.by_frame);
    const HitGrid<Space> ordinary_grid =
        job.has_peripheral_triggers ? grid_of_free_hits(executor, loaded.grid, loaded.hits, for_ordinary_passes)
                                    : loaded.grid;
    timer.stop({.made = size.hits});
    return {.executor = executor,
            .config = job.config,
            .tables = tables_,
            .rofs = rofs_,
            .loaded = loaded,
            .ordinary_grid = ordinary_grid,
            .output = output};
  }

  ConfigTables<Detector, Space> tables_;
  RofTableBuilder rofs_;
};

}  // namespace trellis::detail::inline TRELLIS_TARGET

#pragma once

#include <algorithm>
#include <span>
#include <tracking/grid/load.hpp>
#include <tracking/pipeline/blueprint.hpp>
#include <tracking/pipeline/draft.hpp>
#include <tracking/pipeline/stopwatch.hpp>
#include <vector>

namespace trellis::detail {

/// One input, indexed by time. Several engines may read it at once.
template <class UserHit>
struct Job {
  const UserHit* hits;  ///< where kernels can read them
  const Timeline* timeline;
  Conditions conditions;
};

/// Some blocks with their hits loaded: what a task works on.
template <class Space>
struct Batch {
  Executor<Space>& executor;
  const Settings& settings;
  const Conditions& conditions;
  const TimeIndex& given_vertices;
  const Scheduler& scheduler;
  std::span<const Plan> vertex_plans, plans;
  Scene scene;
  Stopwatch<Space> watch;
  Draft& draft;
  Grid all_hits{};
};

/// Runs a task on batches of blocks, on one execution space instance.
template <class Space>
class Engine {
 public:
  using Scope = typename Executor<Space>::Scope;

  Executor<Space> executor;

  Engine(const Space& space, Arena<typename Space::memory_space> arena) : executor{space, std::move(arena)} {}

  /// Readies the engine for an input, and returns the layout in its memory.
  const Layout& prepare(const Blueprint& blueprint) {
    executor.arena.reset();
    blueprint_ = &blueprint;
    layout_ = blueprint.survey.layout([&](const auto& values) { return executor.upload(values); });
    vertex_plans_.clear();
    plans_.clear();
    for (const Planner& planner : blueprint.vertex_searches) vertex_plans_.push_back(planner.upload(executor));
    for (const Planner& planner : blueprint.passes) plans_.push_back(planner.upload(executor));
    return layout_;
  }

  /// Appends the result of some blocks. If they do not fit in memory together, they run in halves.
  template <class UserHit, class Task>
  void run(const Job<UserHit>& job, std::span<const Block> blocks, const Task& task, Draft& draft) {
    if (try_run(job, job.timeline->frames, blocks, task, draft)) return;
    if (blocks.size() == 1) return run_pieces(job, blocks[0], task, draft);
    run(job, blocks.first(blocks.size() / 2), task, draft);
    run(job, blocks.subspan(blocks.size() / 2), task, draft);
  }

 private:
  /// Splits a block where no frame straddles, which changes no track. What then still does not fit loses its densest
  /// frames.
  template <class UserHit, class Task>
  [[gnu::cold]] void run_pieces(const Job<UserHit>& job, const Block& block, const Task& task, Draft& draft) {
    const std::vector<Frame>& all = job.timeline->frames;
    for (int begin = block.frames.begin, end = begin; begin < block.frames.end; begin = end) {
      std::int64_t busy_until = all[begin].widened.end;
      for (; end < block.frames.end && all[end].widened.begin < busy_until; ++end) {
        busy_until = std::max(busy_until, all[end].widened.end);
      }
      std::vector<Frame> frames(all.begin() + begin, all.begin() + end);
      while (!frames.empty()) {
        const Block piece{{0, static_cast<int>(frames.size())}, block.owned, 0};
        if (try_run(job, frames, {&piece, 1}, task, draft)) break;
        const auto densest = std::ranges::max_element(frames, {}, [](const Frame& frame) { return frame.hits.size(); });
        draft.result.skipped.push_back({densest->layer, densest->number, densest->hits.size()});
        frames.erase(densest);
      }
    }
  }

  template <class UserHit, class Task>
  bool try_run(const Job<UserHit>& job, std::span<const Frame> frames, std::span<const Block> blocks, const Task& task,
               Draft& draft) {
    const std::size_t seed_vertices = draft.result.seed_vertices.size();
    counters_ = draft.result.counters;
    try {
      run_batch(job, frames, blocks, task, draft);
      return true;
    } catch (const OutOfMemory&) {
      draft.result.seed_vertices.resize(seed_vertices);
      draft.result.counters = counters_;
      return false;
    }
  }

  template <class UserHit, class Task>
  void run_batch(const Job<UserHit>& job, std::span<const Frame> frames, std::span<const Block> blocks,
                 const Task& task, Draft& draft) {
    const Scope scope{executor};
    Batch<Space> batch{executor,
                       blueprint_->settings,
                       job.conditions,
                       job.timeline->given_vertices,
                       scheduler_,
                       vertex_plans_,
                       plans_,
                       {},
                       {executor, draft.result.counters},
                       draft};
    const Schedule schedule = scheduler_.build(executor, blueprint_->survey.surfaces(), layout_.layers, frames, blocks);
    batch.scene.layout = layout_;
    const LoadedHits loaded = load_hits<RealOn<Space>>(executor, layout_, schedule, job.hits, job.timeline->order);
    batch.scene.sites = loaded.sites;
    batch.scene.grid = batch.all_hits = loaded.grid;
    if (job.conditions.peripheral_triggers)
      batch.scene.grid = free_hits(executor, loaded.grid, loaded.sites, ordinary_use);
    batch.watch.lap(Stage::hits, -1, batch.scene.sites.size());
    task(batch);
  }

  const Blueprint* blueprint_ = nullptr;
  Layout layout_;
  std::vector<Plan> vertex_plans_, plans_;
  Scheduler scheduler_;
  Counters counters_;
};

}  // namespace trellis::detail

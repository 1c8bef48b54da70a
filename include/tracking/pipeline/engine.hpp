#pragma once

#include <algorithm>
#include <optional>
#include <span>
#include <tracking/describe.hpp>
#include <tracking/pipeline/pass.hpp>
#include <tracking/pipeline/report.hpp>
#include <tracking/vertex/seed_vertexer.hpp>
#include <vector>

namespace trellis::detail {

/// What a detector and settings imply, worked out once on the host.
struct Blueprint {
  Geometry geometry;
  Settings settings;
  Survey survey;
  std::vector<Planner> vertex_searches, passes;

  template <class Detector>
  [[gnu::cold]] static Blueprint of(const Geometry& geometry, const Settings& settings) {
    validate(geometry);
    validate(settings);
    const LayerCounts counts = count_layers(geometry);
    constexpr Topology topology = Detector::topology;
    require(topology.holds(counts), "detector '" + geometry.name + "' has more layers than this tracker's " +
                                        std::to_string(topology.barrels) + " barrels and " +
                                        std::to_string(topology.disks_per_side) + " disks per side");
    Blueprint blueprint{geometry, settings, Survey{geometry, settings.fit}, {}, {}};
    const RuntimeGraphs graphs = RuntimeGraphs::of<Detector>(counts);
    for (const VertexSearch search : {ordinary_search, search_with_holes, peripheral_search}) {
      blueprint.vertex_searches.emplace_back(blueprint.survey, graphs, pass_for(search, settings.vertexer));
    }
    for (const Pass& pass : settings.passes) blueprint.passes.emplace_back(blueprint.survey, graphs, pass);
    return blueprint;
  }
};

/// One input, indexed by time. Several engines may read it at once.
template <class UserHit>
struct Job {
  const UserHit* hits;  ///< where kernels can read them
  const Timeline* timeline;
  Conditions conditions;
  bool vertices_only = false;
};

/// Runs the pipeline on batches of blocks, on one execution space instance.
template <class Space, int Layers, bool Disks, class UserCut>
class Engine {
 public:
  using Real = std::conditional_t<on_host<Space>, Wide, float>;
  using Scope = typename Executor<Space>::Scope;

  Executor<Space> executor;

  Engine(const Space& space, Arena<typename Space::memory_space> arena) : executor{space, std::move(arena)} {}

  /// Readies the engine for an input, and returns the layout in its memory.
  const Layout& prepare(const Blueprint& blueprint) {
    executor.arena.reset();
    blueprint_ = &blueprint;
    layout_ = blueprint.survey.upload(executor);
    vertex_plans_.clear();
    plans_.clear();
    for (const Planner& planner : blueprint.vertex_searches) vertex_plans_.push_back(planner.upload(executor));
    for (const Planner& planner : blueprint.passes) plans_.push_back(planner.upload(executor));
    return layout_;
  }

  /// Appends the result of some blocks. If they do not fit in memory together, they run in halves.
  template <class UserHit>
  void run(const Job<UserHit>& job, std::span<const Block> blocks, const UserCut& cut, Result& result) {
    if (try_run(job, job.timeline->frames, blocks, cut, result)) return;
    if (blocks.size() == 1) return run_pieces(job, blocks[0], cut, result);
    run(job, blocks.first(blocks.size() / 2), cut, result);
    run(job, blocks.subspan(blocks.size() / 2), cut, result);
  }

 private:
  /// Splits a block where no frame straddles, which changes no track. What then still does not fit loses its densest
  /// frames.
  template <class UserHit>
  [[gnu::cold]] void run_pieces(const Job<UserHit>& job, const Block& block, const UserCut& cut, Result& result) {
    const std::vector<Frame>& all = job.timeline->frames;
    for (int begin = block.frames.begin, end = begin; begin < block.frames.end; begin = end) {
      std::int64_t busy_until = all[begin].widened.end;
      for (; end < block.frames.end && all[end].widened.begin < busy_until; ++end) {
        busy_until = std::max(busy_until, all[end].widened.end);
      }
      std::vector<Frame> frames(all.begin() + begin, all.begin() + end);
      while (!frames.empty()) {
        const Block piece{{0, static_cast<int>(frames.size())}, block.owned, 0};
        if (try_run(job, frames, {&piece, 1}, cut, result)) break;
        const auto densest = std::ranges::max_element(frames, {}, [](const Frame& frame) { return frame.hits.size(); });
        result.skipped.push_back({densest->layer, densest->number, densest->hits.size()});
        frames.erase(densest);
      }
    }
  }

  template <class UserHit>
  bool try_run(const Job<UserHit>& job, std::span<const Frame> frames, std::span<const Block> blocks,
               const UserCut& cut, Result& result) {
    const std::size_t seed_vertices = result.seed_vertices.size();
    counters_ = result.counters;
    try {
      run_batch(job, frames, blocks, cut, result);
      return true;
    } catch (const OutOfMemory&) {
      result.seed_vertices.resize(seed_vertices);
      result.counters = counters_;
      return false;
    }
  }

  template <class UserHit>
  void run_batch(const Job<UserHit>& job, std::span<const Frame> frames, std::span<const Block> blocks,
                 const UserCut& cut, Result& result) {
    const Settings& settings = blueprint_->settings;
    const Scope scope{executor};
    Stopwatch<Space> watch{executor, result.counters};
    const Schedule schedule = scheduler_.build(executor, blueprint_->survey.surfaces(), layout_.layers, frames, blocks);
    Scene scene{layout_, {}, load_sites(executor, layout_, schedule, job.hits, job.timeline->order), {}, {}};
    watch.lap(Stage::hits, -1, scene.sites.size());

    scene.grid = build_grid(executor, schedule, scene.sites, ordinary_use);
    const std::size_t known = result.seed_vertices.size();
    const SeedVertices seeds = seed_vertices(scene, job.conditions, result);
    watch.lap(Stage::seed_vertices, -1, static_cast<std::int64_t>(result.seed_vertices.size() - known));
    if (job.vertices_only) return;

    constexpr int hits_per_track = 4;  // at least, unless tracks may share hits
    Accepted<Layers> accepted{executor.template array<Candidate<Layers>>(scene.sites.size() / hits_per_track)};
    for (int pass = 0; pass < std::ssize(plans_); ++pass) {
      Scope pass_scope{executor};
      scene.plan = plans_[pass];
      const bool peripheral = scene.plan.cuts.pointing == Pointing::peripheral_vertices;
      if (pass > 0 || peripheral)
        scene.grid = build_grid(executor, schedule, scene.sites, peripheral ? peripheral_use : ordinary_use);
      scene.origins = list_origins(executor, {schedule, seeds.origins, seeds.crowded, peripheral});
      watch.lap(Stage::grids, pass, scene.grid.size());
      run_pass<Real, Disks>(executor, scene, settings, cut, pass, accepted, watch);
      if (std::exchange(accepted.moved, false)) pass_scope.keep();
    }

    const Fitted<Layers> fitted{schedule,
                                layout_,
                                scene.sites,
                                accepted.all(),
                                fit_candidates<Real>(executor, layout_, scene.sites, accepted.all(), settings.fit),
                                settings.fit};
    watch.lap(Stage::fit, -1, 0);
    const auto tracks = std::ssize(result.tracks), vertices = std::ssize(result.vertices);
    report(executor, fitted, settings.vertices, result);
    watch.lap(Stage::vertices, -1, std::ssize(result.vertices) - vertices);
    watch.lap(Stage::fit, -1, std::ssize(result.tracks) - tracks, accepted.size - (std::ssize(result.tracks) - tracks));
  }

  SeedVertices seed_vertices(const Scene& scene, const Conditions& conditions, Result& result) {
    const Schedule& schedule = scene.grid.schedule;
    if (conditions.vertices) {
      given_.clear();
      for (const Vertex& vertex : *conditions.vertices) {
        scheduler_.for_each_overlap(vertex.time,
                                    [&](Span time) { given_.push_back(peak_of(vertex, layout_.beam, time)); });
      }
      const Array<Peak> peaks = executor.upload(given_);
      return {peaks, sort_origins(executor, schedule, peaks), executor.filled(size_of(schedule.slices), false)};
    }
    const SeedVertices seeds = find_seed_vertices<Real>(executor, scene, vertex_plans_, blueprint_->settings.vertexer);
    const Scope scope{executor};
    executor.download(list_vertices(executor, schedule, layout_.beam, seeds.peaks).vertices, result.seed_vertices);
    return seeds;
  }

  const Blueprint* blueprint_ = nullptr;
  Layout layout_;
  std::vector<Plan> vertex_plans_, plans_;
  Scheduler scheduler_;
  std::vector<Peak> given_;
  Counters counters_;
};

}  // namespace trellis::detail

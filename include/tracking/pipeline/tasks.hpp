#pragma once

#include <tracking/follower/seeds.hpp>
#include <tracking/pipeline/engine.hpp>
#include <tracking/pipeline/pass.hpp>
#include <tracking/pipeline/report.hpp>
#include <utility>
#include <vector>

/// What a tracker can do with a batch of hits. Only the tasks that a program calls are compiled.
namespace trellis::detail {

/// All that the kernels know of a detector's type.
template <int Layers, bool Disks>
struct Shape {
  static constexpr int layers = Layers;
  static constexpr bool disks = Disks;
};

template <class Detector>
using ShapeOf = Shape<Detector::topology.most_layers_crossed(), (Detector::topology.disks_per_side > 0)>;

struct FindSeedVertices {
  template <class Space>
  SeedVertices operator()(Batch<Space>& batch) const {
    Executor<Space>& executor = batch.executor;
    const Schedule& schedule = batch.scene.grid.schedule;
    const Beam& beam = batch.scene.layout.beam;
    if (batch.conditions.vertices) {
      std::vector<Peak> given;
      batch.scheduler.for_each_overlap(batch.given_vertices, [&](int index, Span time) {
        given.push_back(peak_of((*batch.conditions.vertices)[index], beam, time));
      });
      const Array<Peak> peaks = executor.upload(given);
      return {peaks, sort_origins(executor, schedule, peaks), executor.filled(size_of(schedule.slices), false)};
    }
    const SeedVertices seeds = find_seed_vertices<RealOn<Space>>(executor, batch.scene, batch.all_hits,
                                                                 batch.vertex_plans, batch.settings.vertexer);
    const Array<Vertex> listed = list_vertices(executor, schedule, beam, seeds.peaks).vertices;
    executor.download(listed, batch.draft.result.seed_vertices);
    batch.watch.lap(Stage::seed_vertices, -1, size_of(listed));
    return seeds;
  }
};

template <class Space, int Layers>
Fitted<Layers> fit_and_report(Batch<Space>& batch, const Accepted<Layers>& accepted) {
  const Scene& scene = batch.scene;
  const FitSettings& settings = batch.settings.fit;
  Draft& draft = batch.draft;
  const Array<Fit> fits =
      fit_candidates<RealOn<Space>>(batch.executor, scene.layout, scene.sites, accepted.all(), settings);
  batch.watch.lap(Stage::fit, -1, 0);
  const auto tracks = std::ssize(draft.tracks), vertices = std::ssize(draft.result.vertices);
  const Fitted<Layers> fitted{scene.grid.schedule, scene.layout, scene.sites, accepted.all(), fits, settings};
  report(batch.executor, fitted, batch.settings.vertices, draft);
  batch.watch.lap(Stage::vertices, -1, std::ssize(draft.result.vertices) - vertices);
  const auto reported = std::ssize(draft.tracks) - tracks;
  batch.watch.lap(Stage::fit, -1, reported, accepted.size - reported);
  return fitted;
}

/// The points at which an Inquirer looks at the chain.
struct NoObserver {
  static void begin(const auto& /*batch*/, const SeedVertices& /*seeds*/) {}
  static void before_following(const Automaton& /*automaton*/, const auto& /*follower*/) {}
  static void end(const auto& /*fitted*/) {}
};

/// The whole chain.
template <class Shape, class DoubletCut, class Observer = NoObserver>
struct Reconstruct {
  DoubletCut cut;
  Observer observer{};

  template <class Space>
  void operator()(Batch<Space>& batch) const {
    constexpr int hits_per_track = 4;  // at least, unless tracks may share hits
    Executor<Space>& executor = batch.executor;
    Scene& scene = batch.scene;
    const Schedule schedule = scene.grid.schedule;
    const SeedVertices seeds = FindSeedVertices{}(batch);
    observer.begin(batch, seeds);
    Accepted<Shape::layers> accepted{
        executor.template array<Candidate<Shape::layers>>(scene.sites.size() / hits_per_track)};
    for (int pass = 0; pass < std::ssize(batch.plans); ++pass) {
      typename Executor<Space>::Scope scope{executor};
      scene.plan = batch.plans[pass];
      if (scene.plan.is_idle()) continue;
      const bool peripheral = scene.plan.cuts.pointing == Pointing::peripheral_vertices;
      if (pass > 0 || peripheral)
        scene.grid = free_hits(executor, batch.all_hits, scene.sites, peripheral ? peripheral_use : ordinary_use);
      scene.origins = list_origins(executor, {schedule, seeds.origins, seeds.crowded, peripheral});
      batch.watch.lap(Stage::grids, pass, scene.grid.size());
      Automaton automaton{scene, hole_cost_of(batch.settings.follower)};
      const Array<Road> roads = run_automaton(executor, automaton, cut, pass, batch.watch);
      const RoadFollower<RealOn<Space>, Shape::layers, Shape::disks> follower{
          {scene, batch.settings.follower, automaton.hole_cost, pass}, roads};
      observer.before_following(automaton, follower);
      follow_and_resolve(executor, follower, size_of(roads), batch.settings.resolver, accepted, batch.watch);
      if (std::exchange(accepted.moved, false)) scope.keep();
    }
    observer.end(fit_and_report(batch, accepted));
  }
};

template <class Shape>
struct FollowSeeds {
  std::span<const Seed> seeds;
  const TimeIndex& times;

  template <class Space>
  void operator()(Batch<Space>& batch) const {
    std::vector<TimedSeed> timed;
    batch.scheduler.for_each_overlap(times, [&](int i, Span time) { timed.push_back({seeds[i].state, time, i}); });
    batch.scene.plan = batch.plans[0];
    const FollowerSettings& settings = batch.settings.follower;
    const SeedFollower<RealOn<Space>, Shape::layers, Shape::disks> follower{
        {batch.scene, settings, hole_cost_of(settings), 0}, batch.executor.upload(timed)};
    Accepted<Shape::layers> accepted;
    follow_and_resolve(batch.executor, follower, static_cast<int>(timed.size()), batch.settings.resolver, accepted,
                       batch.watch);
    fit_and_report(batch, accepted);
  }
};

}  // namespace trellis::detail

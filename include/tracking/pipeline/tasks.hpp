#pragma once

#include <tracking/ambiguity/join_pieces.hpp>
#include <tracking/finding/seed_follower.hpp>
#include <tracking/fitting/fit_candidates.hpp>
#include <tracking/pipeline/final_vertexer.hpp>
#include <tracking/pipeline/health_monitor.hpp>
#include <tracking/pipeline/track_output.hpp>
#include <tracking/pipeline/tracking_pass.hpp>
#include <vector>

/// The order of the stages: what a tracker can do with a batch of hits. Only the tasks that a program calls are
/// compiled.
namespace trellis::detail::inline TRELLIS_TARGET {

/// The end of every task that makes tracks: the fit, the final vertices, and the output of both.
template <class Detector, class Space>
TRELLIS_LAUNCHER FittedTracks<track_layers<Detector>, Space> fit_and_report(
    const Batch<Detector, Space>& batch, const AcceptedCandidates<Detector, Space>& accepted) {
  Executor<Space>& executor = batch.executor;
  const Settings& settings = batch.config.settings;
  ResultBuilder& output = batch.output;

  StageTimer fitting = batch.start(Stage::fit);
  const DetectorView<Space>& detector = batch.tables.detector;
  const SortedHits<Space>& hits = batch.loaded.hits;
  const View<FitResult, Space> fits = fit_candidates(executor, detector, hits, accepted.view(), settings.fit);
  if (settings.resolver.enabled && settings.resolver.join_pieces) {
    const WorkspaceScope scope{executor.workspace};
    const PieceSearch<track_layers<Detector>, Space> search{
        .detector = detector, .hits = hits, .candidates = accepted.view(), .fits = fits};
    const JoinedTracks<track_layers<Detector>, Space> joined = find_pieces(executor, search);
    adopt_joined_tracks(executor, joined, fit_candidates(executor, detector, hits, joined.candidates, settings.fit),
                        settings.fit.good_chi2, accepted.view(), fits);
  }
  if (detector.shear.is_used()) remove_shear(executor, detector.shear, fits);
  FittedTracks<track_layers<Detector>, Space> fitted{
      .hits = hits, .candidates = accepted.view(), .fits = fits, .settings = settings.fit};
  fitting.stop();

  StageTimer vertexing = batch.start(Stage::vertices);
  const FinalVertices<Space> found = find_final_vertices(executor, fitted, detector, settings.vertices);
  const TrackSelection<Space> selection = select_tracks(executor, fitted, found.times);
  const auto earlier_tracks = std::ssize(output.tracks);
  append_tracks(executor, fitted, selection, found.of_track, batch.tables.detector.model.has_field(), output,
                batch.device_output);
  download(executor, found.vertices, output.result.vertices);
  const FitFailures failures = read(executor, selection.failures);
  vertexing.stop({.made = size_of(found.vertices)});

  const auto reported = std::ssize(output.tracks) - earlier_tracks;
  add_counts(batch.counters(), Stage::fit, -1, {.made = reported, .dropped = accepted.size() - reported});
  batch.counters().unstable_fits += failures.unstable;
  batch.counters().poor_fits += failures.poor;
  batch.counters().joined_pieces += failures.joined_pieces;
  batch.counters().removed_hits += failures.removed_hits;
  monitor_health(batch, fitted, selection.keys, std::span{output.result.vertices}.last(found.vertices.size()));
  return fitted;
}

/// The points at which a LossObserver looks at the chain.
struct NoObserver {
  static void after_seed_vertices(const auto& /*batch*/, const auto& /*seeds*/) {}
  static void before_following(const auto& /*input*/, const auto& /*skipped_rofs*/, const auto& /*automaton*/,
                               const auto& /*follower*/) {}
  static void before_fit(const auto& /*candidates*/) {}
  static void after_fit(const auto& /*fitted*/) {}
};

/// The whole chain.
template <class DoubletCut, class Observer = NoObserver>
struct Reconstruct {
  FindSeedVertices find_seed_vertices;
  DoubletCut cut;
  Observer observer{};

  template <class Detector, class Space>
  void operator()(const Batch<Detector, Space>& batch) const {
    const SeedVertices<Space> seeds = find_seed_vertices(batch);
    observer.after_seed_vertices(batch, seeds);
    Passes<Detector, Space> passes{batch, seeds};
    passes.run(cut, observer);
    observer.before_fit(passes.accepted.view());
    observer.after_fit(fit_and_report(batch, passes.accepted));
  }
};

/// Follows the caller's seeds, with the limits of the first pass.
struct FollowSeeds {
  std::span<const Seed> seeds;
  const TimeIndex& times;

  template <class Detector, class Space>
  void operator()(const Batch<Detector, Space>& batch) const {
    const Shear& shear = batch.tables.detector.shear;
    std::vector<TimedSeed> timely;
    batch.rofs.for_each_overlap(times, [&](int i, IndexRange time) {
      timely.push_back(
          {.state = shear.is_used() ? sheared(seeds[i].state, shear, +1) : seeds[i].state, .time = time, .index = i});
    });
    SeedFollower<Detector, Space> follower{.input = batch.finding_input(0, batch.ordinary_grid, {}),
                                           .seeds = upload(batch.executor, timely),
                                           .selected = all_indices(batch.executor, static_cast<int>(timely.size()))};
    // The first pass leaves whole triplets to later ones, but a seed has no later pass.
    FindingConfig& config = follower.input.config;
    config.takes_whole_triplets = config.min_layers == usual_min_layers &&
                                  std::ranges::count(batch.config.settings.passes, automatic, &Pass::min_layers) > 0;
    AcceptedCandidates<Detector, Space> accepted{batch.executor};
    follow_and_resolve(batch, follower, accepted);
    fit_and_report(batch, accepted);
  }
};

}  // namespace trellis::detail::inline TRELLIS_TARGET

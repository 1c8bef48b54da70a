#pragma once

#include <algorithm>
#include <span>
#include <tracking/diagnostics/loss_tracer.hpp>
#include <tracking/losses.hpp>
#include <tracking/pipeline/pipeline.hpp>
#include <tuple>
#include <vector>

namespace trellis::detail::inline TRELLIS_TARGET {

/// Watches the chain without changing it. In each pass it runs a LossTracer, and may keep what the stages make.
template <class Detector, class Space>
class LossObserver {
 public:
  LossObserver(std::span<const Hit> hits, const LossQuery& query, LossReport& report)
      : hits_{hits}, query_{query}, report_{report} {}

  [[gnu::cold]] void after_seed_vertices(const Batch<Detector, Space>& batch, const SeedVertices<Space>& seeds) {
    executor_ = &batch.executor;
    input_indices_ = copy_of(batch.loaded.hits.input_indices);
    list_particles();
    if (query_.keep_objects) keep_lines(copy_of(batch.rof_table().time_bins), seeds);
  }

  [[gnu::cold]] void before_following(const SeedingInput<Detector, Space>& input,
                                      const View<const bool, Space>& skipped_rofs,
                                      const Automaton<Detector, Space>& automaton,
                                      RoadFollower<Detector, Space> follower) {
    Executor<Space>& executor = *executor_;
    const WorkspaceScope scope{executor.workspace};
    const int count = static_cast<int>(particles_.size()), pass = follower.input.config.pass;
    const View<int, Space> selected_roads = allocate<int>(executor, count);
    follower.selected = selected_roads;
    follower.candidates = allocate<Candidate<track_layers<Detector>>>(executor, count);
    const LossTracer<Detector, Space> tracer{.input = input,
                                             .skipped_rofs = skipped_rofs,
                                             .automaton = automaton,
                                             .follower = follower,
                                             .selected_roads = selected_roads,
                                             .hits = upload(executor, particle_hits_),
                                             .particles = upload(executor, particles_),
                                             .losses = allocate<Loss>(executor, count)};
    executor.for_each_large("trellis::explain", count, tracer);
    const std::span<const Loss> losses = on_the_host(executor, tracer.losses);
    for (int i = 0; i < count; ++i) note(losses[i], particle_of(particle_hits_[particles_[i].begin]), pass);
    if (query_.keep_objects) keep_doublets_and_cells(automaton, pass);
  }

  [[gnu::cold]] void before_fit(const View<const Candidate<track_layers<Detector>>, Space>& candidates) {
    unfitted_ = copy_of(candidates);
  }

  /// What the fit does to a candidate concerns the particle that made most of its hits.
  [[gnu::cold]] void after_fit(const FittedTracks<track_layers<Detector>, Space>& fitted) {
    const auto fits = copy_of(fitted.fits);
    const auto candidates = copy_of(fitted.candidates);
    const auto hits_of = [&](int particle, const auto& candidate) {
      return std::ranges::count(std::span{candidate.hits}.first(candidate.size), particle,
                                [&](int hit) { return particle_of(hit); });
    };
    for (std::size_t i = 0; i < fits.size(); ++i) {
      const auto& before = unfitted_[i];
      const int particle = particle_of(std::ranges::max(std::span{before.hits}.first(before.size), {},
                                                        [&](int hit) { return hits_of(particle_of(hit), before); }));
      const auto own = hits_of(particle, before);
      if (particle < 0 || 2 * own <= before.size) continue;
      Loss loss;
      const RecordingCutPolicy cuts{loss};
      cuts.holds(LossReason::piece, !candidates[i].absorbed);
      cuts.holds(LossReason::fit_chi2, fitted.is_kept(fits[i]), fits[i].chi2_per_ndf(), fitted.settings.max_chi2);
      cuts.at_least(LossReason::outliers, hits_of(particle, candidates[i]), own);
      if (loss.reason != LossReason::none) note(loss, particle, before.pass);
    }
  }

 private:
  template <class T>
  std::vector<T> copy_of(const View<const T, Space>& values) {
    const std::span<const T> arrived = on_the_host(*executor_, values);
    return {arrived.begin(), arrived.end()};
  }

  [[nodiscard]] int particle_of(int hit) const { return query_.particle_of_hit[input_indices_[hit]]; }

  /// Groups the batch's hits by particle, each from the outside in.
  [[gnu::cold]] void list_particles() {
    particle_hits_.clear();
    for (int hit = 0; hit < std::ssize(input_indices_); ++hit) {
      if (particle_of(hit) >= 0) particle_hits_.push_back(hit);
    }
    std::ranges::sort(particle_hits_, {}, [&](int hit) {
      const Hit& given = hits_[input_indices_[hit]];
      return std::tuple{particle_of(hit), -square(given.x) - square(given.y), hit};
    });
    particles_.clear();
    for (int i = 0; i < std::ssize(particle_hits_); ++i) {
      if (i == 0 || particle_of(particle_hits_[i]) != particle_of(particle_hits_[i - 1])) particles_.push_back({i, i});
      ++particles_.back().end;
    }
  }

  void note(Loss loss, int particle, int pass) {
    for (int* const hit : {&loss.outer, &loss.inner}) *hit = *hit < 0 ? -1 : input_indices_[*hit];
    loss.particle = particle;
    loss.pass = pass;
    report_.losses.push_back(loss);
  }

  [[gnu::cold]] void keep_lines(const std::vector<TimeBin>& time_bins, const SeedVertices<Space>& seeds) {
    for (const View<const TrackAtBeam<float>, Space>& lines : seeds.lines) {
      for (const TrackAtBeam<float>& line : on_the_host(*executor_, lines)) {
        report_.lines.push_back({.time = {time_bins[line.first_time_bin].start, time_bins[line.end_time_bin].start},
                                 .z0 = line.z0,
                                 .z0_variance = line.z0_variance,
                                 .d0 = line.d0,
                                 .d0_variance = line.d0_variance,
                                 .cos_phi = line.cos_phi,
                                 .sin_phi = line.sin_phi,
                                 .tan_lambda = line.tan_lambda});
      }
    }
  }

  [[gnu::cold]] void keep_doublets_and_cells(const Automaton<Detector, Space>& automaton, int pass) {
    const std::vector<Doublet<float>> doublets = copy_of(automaton.doublets.all);
    const std::vector<CellState> states = copy_of(automaton.states);
    const std::vector<Cell> cells = copy_of(automaton.cells.all);
    for (const Doublet<float>& one : doublets) {
      report_.doublets.push_back({.pass = pass,
                                  .outer = input_indices_[one.outer],
                                  .inner = input_indices_[one.inner],
                                  .curvature = one.curvature,
                                  .tan_lambda = one.tan_lambda});
    }
    for (std::size_t i = 0; i < cells.size() && cells[i].type != Cell::pair; ++i) {
      const Doublet<float>&outer = doublets[cells[i].outer], &inner = doublets[cells[i].inner];
      report_.cells.push_back({.pass = pass,
                               .outer = input_indices_[outer.outer],
                               .middle = input_indices_[outer.inner],
                               .inner = input_indices_[inner.inner],
                               .curvature = cells[i].curvature,
                               .score = cells[i].score,
                               .level = states[i].level});
    }
  }

  std::span<const Hit> hits_;
  const LossQuery& query_;
  LossReport& report_;
  Executor<Space>* executor_ = nullptr;
  std::vector<int> input_indices_;  ///< of the batch's hits
  std::vector<Candidate<track_layers<Detector>>> unfitted_;
  std::vector<int> particle_hits_;
  std::vector<IndexRange> particles_;  ///< in `particle_hits_`
};

template <class Detector, class Space>
[[gnu::cold]] LossReport trace_losses(const Space& space, const Geometry& geometry, const Settings& settings,
                                      std::span<const Hit> hits, const LossQuery& query, const Conditions& conditions) {
  require(query.particle_of_hit.size() == hits.size(), "a loss query needs an entry for each hit");
  Pipeline<Detector, Space> pipeline{geometry, settings};
  Executor<Space>& executor = pipeline.runners.emplace_back(space, Workspace<typename Space::memory_space>{}).executor;
  LossReport report;
  LossObserver<Detector, Space> observer{hits, query, report};
  const Reconstruct<AnyDoublet, LossObserver<Detector, Space>&> task{
      pipeline.find_seed_vertices(conditions), {}, observer};
  const auto job = pipeline.open(SingleWorker<Space>{executor}, hits, conditions);
  pipeline.form_batches(0);  // a particle in the overlap of two blocks must be traced in each alone
  report.result = pipeline.run_in_order(job, task);
  return report;
}

}  // namespace trellis::detail::inline TRELLIS_TARGET

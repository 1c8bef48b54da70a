#pragma once

#include <tracking/explain/detective.hpp>
#include <tracking/pipeline/input.hpp>
#include <tracking/pipeline/tasks.hpp>

/// Runs the chain with an observer that sends a Detective after each particle, and may keep what the stages make.
namespace trellis::detail {

template <class Space>
class Inquirer {
 public:
  Inquirer(std::span<const Hit> hits, const Inquiry& inquiry, Findings& findings)
      : hits_{hits}, inquiry_{inquiry}, findings_{findings} {}

  [[gnu::cold]] void begin(Batch<Space>& batch, const SeedVertices& seeds) {
    executor_ = &batch.executor;
    inputs_ = copy_of(batch.scene.sites.inputs);
    list_particles();
    if (!inquiry_.keep_objects) return;
    const std::vector<Instant> instants = copy_of(batch.scene.grid.schedule.instants);
    for (const Array<Line<float>>& lines : seeds.lines) {
      for (const Line<float>& l : executor_->on_the_host(lines)) {
        const TimeRange time{instants[l.first_instant].start, instants[l.end_instant].start};
        findings_.lines.push_back({time, l.z0, l.z0_variance, l.d0, l.d0_variance, l.cos_phi, l.sin_phi, l.tan_lambda});
      }
    }
  }

  template <class Real, int Layers, bool Disks>
  [[gnu::cold]] void before_following(const Automaton& automaton, RoadFollower<Real, Layers, Disks> follower) {
    const typename Executor<Space>::Scope scope{*executor_};
    const int count = static_cast<int>(particles_.size());
    follower.chosen = executor_->template array<int>(count);
    follower.candidates = executor_->template array<Candidate<Layers>>(count);
    const Detective<decltype(follower)> detective{automaton, follower, executor_->upload(sites_),
                                                  executor_->upload(particles_),
                                                  executor_->template array<Finding>(count)};
    executor_->for_each_shared("trellis::explain", count, detective);
    const std::span<const Finding> found = executor_->on_the_host(detective.findings);
    for (int i = 0; i < count; ++i) note(found[i], particle_at(sites_[particles_[i].begin]), follower.pass);
    if (inquiry_.keep_objects) keep_objects(automaton, follower.pass);
  }

  /// A dropped fit concerns each particle that made most of its hits.
  template <int Layers>
  [[gnu::cold]] void end(Fitted<Layers> fitted) {
    std::vector<Fit> fits = copy_of(fitted.fits);
    const std::vector<Candidate<Layers>> candidates = copy_of(fitted.candidates);
    fitted.fits = {fits.data(), std::ssize(fits)};
    for (int i = 0; i < std::ssize(fits); ++i) {
      if (fitted.holds(i)) continue;
      const std::span sites{candidates[i].sites, static_cast<std::size_t>(candidates[i].size)};
      const auto votes = [&](int site) {
        return std::ranges::count(sites, particle_at(site), [&](int other) { return particle_at(other); });
      };
      const int site = std::ranges::max(sites, {}, votes);
      if (particle_at(site) >= 0 && 2 * votes(site) > std::ssize(sites))
        note({Cause::fit_chi2, fits[i].badness(), fitted.settings.max_chi2}, particle_at(site), candidates[i].pass);
    }
  }

 private:
  template <class T>
  std::vector<T> copy_of(const Array<T>& values) {
    const std::span<const T> arrived = executor_->on_the_host(values);
    return {arrived.begin(), arrived.end()};
  }

  [[nodiscard]] int particle_at(int site) const { return inquiry_.particle_of_hit[inputs_[site]]; }

  [[gnu::cold]] void list_particles() {
    sites_.clear();
    for (int site = 0; site < std::ssize(inputs_); ++site) {
      if (particle_at(site) >= 0) sites_.push_back(site);
    }
    std::ranges::sort(sites_, {}, [&](int site) {
      const Hit& hit = hits_[inputs_[site]];
      return std::tuple{particle_at(site), -square(hit.x) - square(hit.y), site};
    });
    particles_.clear();
    for (int i = 0; i < std::ssize(sites_); ++i) {
      if (i == 0 || particle_at(sites_[i]) != particle_at(sites_[i - 1])) particles_.push_back({i, i});
      ++particles_.back().end;
    }
  }

  void note(Finding finding, int particle, int pass) {
    for (int* const hit : {&finding.outer, &finding.inner}) *hit = *hit < 0 ? -1 : inputs_[*hit];
    finding.particle = particle;
    finding.pass = pass;
    findings_.all.push_back(finding);
  }

  [[gnu::cold]] void keep_objects(const Automaton& automaton, int pass) {
    const std::vector<Doublet<float>> doublets = copy_of(automaton.doublets.all);
    const std::vector<Chain> chains = copy_of(automaton.chains);
    const std::vector<Cell<float>> cells = copy_of(automaton.cells.all);
    for (const Doublet<float>& one : doublets)
      findings_.doublets.push_back({pass, inputs_[one.outer], inputs_[one.inner], one.curvature, one.tan_lambda});
    for (std::size_t i = 0; i < cells.size(); ++i) {
      const Doublet<float>&outer = doublets[cells[i].outer], &inner = doublets[cells[i].inner];
      findings_.cells.push_back({pass, inputs_[outer.outer], inputs_[outer.inner], inputs_[inner.inner],
                                 cells[i].curvature, cells[i].score, chains[i].level});
    }
  }

  std::span<const Hit> hits_;
  const Inquiry& inquiry_;
  Findings& findings_;
  Executor<Space>* executor_ = nullptr;
  std::vector<int> inputs_, sites_;
  std::vector<Span> particles_;
};

/// Reconstructs some hits as a Tracker without a memory limit does, and says what became of the particles.
template <class Detector, class Space>
[[gnu::cold]] Findings inquire(const Space& space, const Geometry& geometry, const Settings& settings,
                               std::span<const Hit> hits, const Conditions& conditions, const Inquiry& inquiry) {
  require(inquiry.particle_of_hit.size() == hits.size(), "an inquiry needs an entry for each hit");
  const Blueprint blueprint = Blueprint::of<Detector>(geometry, settings);
  Engine<Space> engine{space, Arena<typename Space::memory_space>{}};
  Timeline timeline;
  Draft draft;
  Findings findings;
  Inquirer<Space> inquirer{hits, inquiry, findings};
  const auto job = open_job(Solo<Engine<Space>>{&engine}, blueprint, hits, conditions, timeline, draft);
  for (const Block& block : timeline.blocks)
    engine.run(job, {&block, 1}, Reconstruct<ShapeOf<Detector>, AnyDoublet, Inquirer<Space>&>{{}, inquirer}, draft);
  findings.result = draft.finish();
  return findings;
}

}  // namespace trellis::detail

#include <reco/engine.hpp>
#include <simulate/material.hpp>
#include <simulate/simulate.hpp>
#include <study/grid.hpp>
#include <study/probes.hpp>

namespace trellis::study {
namespace {

constexpr double fewest_probes = 20;       // in an event; with fewer, the time would go into the collisions
constexpr double probe_share = 0.1;        // of a busier event's particles, which hardly changes its occupancy
constexpr double batch_particles = 5e4;    // that are held in memory at once
constexpr double background_margin = 0.5;  // of eta beyond the probes, from where particles still cross their hits

/// The tracker must not allow for an effect of the material that the simulation leaves out.
Geometry as_simulated(Geometry geometry, const SimulationSettings& simulation) {
  constexpr float next_to_nothing = 1e-9F;  // g/cm^2; 0 would stand for silicon
  const auto strip = [&](auto& body) {
    if (body.g_per_cm2 == 0) body.g_per_cm2 = static_cast<float>(body.x_over_x0 * simulation::silicon_radiation_length);
    if (!simulation.scattering) body.x_over_x0 = 0;
    if (!simulation.energy_loss) body.g_per_cm2 = next_to_nothing;
  };
  std::ranges::for_each(geometry.layers, strip);
  std::ranges::for_each(geometry.passives, strip);
  std::ranges::for_each(geometry.passive_surfaces, strip);
  for (MaterialCell& cell : geometry.material_map.cells)
    cell = {simulation.scattering ? cell.x0_per_mm : 0, simulation.energy_loss ? cell.g_per_cm3 : 0};
  return geometry;
}

/// Simulates, reconstructs and counts one batch of events after another.
class ProbeRun {
 public:
  ProbeRun(const Geometry& geometry, const StudySettings& settings)
      : geometry_{geometry},
        settings_{settings},
        grid_{settings},
        random_{settings.simulation.seed, simulation::Random::Stream::probes},
        engine_{reco::find_layout(geometry)->make_engine(settings.threads, as_simulated(geometry, settings.simulation),
                                                         tracker_settings())} {
    const Tally empty{*settings.min_layers, has_field(geometry)};
    tallies_ = {std::vector(grid_.size(), empty), std::vector(settings.pt.size(), empty),
                engine_->warnings(all_layers)};
  }

  ProbeTallies run() {
    SimulationSettings batch = settings_.simulation;
    batch.max_eta = std::min(std::max(-settings_.eta->low, settings_.eta->high) + background_margin, largest_eta);
    const double background = particles_per_collision(batch) * batch.pile_up;
    const double per_event = std::ceil(std::max(fewest_probes, probe_share * background));
    while (probes_left() > 0) {
      batch.events =
          static_cast<int>(std::ceil(std::min(probes_left() / per_event, batch_particles / (background + per_event))));
      batch.seed = random_.seed();
      std::vector<Collision> collisions = generate_collisions(geometry_, batch);
      const std::vector<Probe> probes = add_probes(collisions, static_cast<int>(per_event));
      count(simulate(geometry_, batch, collisions), probes);
    }
    if (skipped_frames_ > 0) {
      tallies_.warnings.push_back(std::to_string(skipped_frames_) +
                                  " frames did not fit in max_memory and were skipped, which lowers the efficiency");
    }
    return std::move(tallies_);
  }

 private:
  struct Probe {
    std::size_t particle;  ///< index in the sample
    int point;
  };

  [[nodiscard]] Settings tracker_settings() const {
    Settings tracker = settings_.tracker;
    if (!geometry_.material_map.cells.empty() && tracker.fit.material == MaterialMode::per_layer)
      tracker.fit.material = MaterialMode::map;
    return tracker;
  }

  [[nodiscard]] int probes_left() const { return settings_.probes * grid_.size() - shot_; }

  /// To the first collision of each event. The points take turns.
  std::vector<Probe> add_probes(std::vector<Collision>& collisions, int per_event) {
    std::vector<Probe> probes;
    std::size_t earlier = 0;
    for (std::size_t i = 0; i < collisions.size(); ++i) {
      std::vector<Emission>& particles = collisions[i].particles;
      const int wanted = i % settings_.simulation.pile_up == 0 ? std::min(per_event, probes_left()) : 0;
      for (int added = 0; added < wanted; ++added) {
        const int point = shot_++ % grid_.size();
        const auto [pt, eta] = grid_.at(point);
        probes.push_back({earlier + particles.size(), point});
        particles.push_back(draw_from_gun({.species = settings_.species, .pt = {pt, pt}, .eta = eta}, random_));
      }
      earlier += particles.size();
    }
    return probes;
  }

  void count(const LabelledSample& sample, std::span<const Probe> probes) {
    const Result& result = engine_->run(sample.hits, {});
    skipped_frames_ += result.skipped.size();
    const std::vector<FoundTrack> tracks = to_reconstruction(result).tracks;
    const Matching matching = match(sample, tracks, *settings_.min_layers);
    for (const auto& [index, point] : probes) {
      const TrueParticle& particle = sample.particles[index];
      const TrueParameters truth = true_parameters(particle, geometry_.beam);
      for (Tally* tally : tallies_at(point))
        tally->add_particle(particle.charge, truth, matching.particles.at(particle.id), tracks);
    }
    // Without a field a track has no pT of its own, and counts at each.
    const bool measures_pt = has_field(geometry_);
    for (std::size_t i = 0; i < tracks.size(); ++i) {
      for (const double pt : measures_pt ? std::span{&tracks[i].pt, 1} : std::span{settings_.pt}) {
        const std::optional<int> point = grid_.find(pt, tracks[i].eta);
        if (!point) continue;
        for (Tally* tally : tallies_at(*point)) tally->fake.add(!matching.tracks[i].matches);
      }
    }
  }

  std::array<Tally*, 2> tallies_at(int point) {
    return {&tallies_.by_point[point], &tallies_.by_pt[grid_.row_of(point)]};
  }

  const Geometry& geometry_;
  const StudySettings& settings_;
  Grid grid_;
  simulation::Random random_;
  std::unique_ptr<reco::Engine> engine_;
  ProbeTallies tallies_;
  int shot_ = 0;
  std::size_t skipped_frames_ = 0;
};

}  // namespace

ProbeTallies simulate_probes(const Geometry& geometry, const StudySettings& settings) {
  return ProbeRun{geometry, settings}.run();
}

}  // namespace trellis::study

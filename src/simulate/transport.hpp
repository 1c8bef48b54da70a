#pragma once

#include <algorithm>
#include <cmath>
#include <simulate/field_map.hpp>
#include <simulate/motion.hpp>
#include <simulate/shell.hpp>
#include <vector>

namespace trellis::simulation {

struct Crossing {
  const Shell* shell;
  const Surface* surface;
  Particle particle;  ///< on arrival
  double path;        ///< since the start of the step
};

/// Takes particles through the detector in short steps, and finds the surfaces that each step crosses.
class Transport {
 public:
  Transport(const Geometry& geometry, const SimulationSettings& settings)
      : settings_{settings},
        shells_{make_shells(geometry, settings.staves)},
        motion_{geometry.bz, choose_field(geometry, settings)},
        random_{settings.seed, Random::Stream::material} {
    for (const Layer& layer : geometry.layers) {
      radius_ = std::max<double>(radius_, layer.r_max);
      half_length_ = std::max<double>({half_length_, -layer.z_min, layer.z_max});
    }
  }

  [[nodiscard]] const std::vector<Shell>& shells() const { return shells_; }

  /// Calls `record(const Crossing&)` for each sensor, until the particle leaves, stops or has curled enough.
  template <class Record>
  void run(Particle particle, Record record) {
    double angle_left = 2 * pi * settings_.max_turns;
    while (angle_left > 0 && !has_left(particle)) {
      const double turn_rate = motion_.turn_rate(particle);
      double path = step_length(particle, turn_rate);
      const Particle end = motion_.advance(particle, path);
      find_first_crossings(particle, end, path);
      particle = crossings_.empty() ? end : crossings_.front().particle;
      for (const Crossing& crossing : crossings_) {
        if (crossing.shell->index != Shell::passive) record(crossing);
        if (!pass_through(particle, crossing)) return;
      }
      if (!crossings_.empty()) {
        path = crossings_.front().path;
        particle = motion_.advance(particle, clearance);
      }
      angle_left -= turn_rate * path;
    }
  }

 private:
  static constexpr double tolerance = 1e-10;  // mm, to which a crossing is found
  static constexpr double clearance = 1e-6;   // mm; a particle moves on by this, so as not to cross a surface again

  [[nodiscard]] bool has_left(const Particle& particle) const {
    const auto& [species, position, momentum] = particle;
    return (transverse(position) > radius_ && position.head<2>().dot(momentum.head<2>()) >= 0) ||
           (std::abs(position.z()) > half_length_ && position.z() * momentum.z() >= 0);
  }

  /// Short enough that only a grazing particle crosses one surface twice in a step.
  [[nodiscard]] double step_length(const Particle& particle, double turn_rate) const {
    constexpr double most_turn = 0.1;        // rad
    constexpr double share_of_radius = 0.2;  // that a step moves across the beam
    constexpr double near_axis = 1;          // mm, added so that a particle can leave the axis
    const double across = near_axis + share_of_radius * transverse(particle.position);
    const double sin_theta = transverse(particle.momentum) / particle.momentum.norm();
    return 1 / std::max({1 / motion_.longest_step(), turn_rate / most_turn, sin_theta / across});
  }

  /// Leaves the nearest crossing in crossings_, with any others at the same point.
  void find_first_crossings(const Particle& start, const Particle& end, double path) {
    crossings_.clear();
    const double radius = transverse(start.position);
    for (const Shell& shell : shells_) {
      if (shell.distance(radius, start.position.z()) > path) continue;
      shell.for_each_near(start.position, path, [&](const Surface& surface) {
        if ((surface.signed_distance(start.position) < 0) == (surface.signed_distance(end.position) < 0)) return;
        const double to_surface = path_to(surface, start, path);
        const Particle there = motion_.advance(start, to_surface);
        if (shell.covers(surface, there.position)) crossings_.push_back({&shell, &surface, there, to_surface});
      });
    }
    if (crossings_.size() < 2) return;
    std::ranges::stable_sort(crossings_, {}, &Crossing::path);
    const double reach = crossings_.front().path + clearance;
    std::erase_if(crossings_, [&](const Crossing& crossing) { return crossing.path > reach; });
  }

  /// Newton's method, falling back on bisection, for a surface that lies between 0 and `beyond`.
  [[nodiscard]] double path_to(const Surface& surface, const Particle& start, double beyond) const {
    const bool starts_below = surface.signed_distance(start.position) < 0;
    double before = 0;
    double path = beyond / 2;
    while (beyond - before > tolerance) {
      const Particle there = motion_.advance(start, path);
      const double distance = surface.signed_distance(there.position);
      if (std::abs(distance) < tolerance) break;
      ((distance < 0) == starts_below ? before : beyond) = path;
      path -= distance / surface.normal(there.position).dot(there.momentum.normalized());
      if (!(before < path && path < beyond)) path = (before + beyond) / 2;
    }
    return path;
  }

  /// Returns false if the particle stops.
  bool pass_through(Particle& particle, const Crossing& crossing) {
    constexpr double most_grazing = 0.02;  // cosine; a flatter path leaves real material through its curvature or edge
    const double incidence = crossing.surface->normal(particle.position).dot(particle.momentum.normalized());
    const double lengthening = 1 / std::max(std::abs(incidence), most_grazing);
    const Layer& layer = crossing.shell->layer;
    if (settings_.scattering) scatter(particle, layer.x_over_x0 * lengthening, random_);
    return !settings_.energy_loss || slow_down(particle, layer.g_per_cm2 * lengthening);
  }

  SimulationSettings settings_;
  std::vector<Shell> shells_;
  Motion motion_;
  Random random_;
  double radius_ = 0, half_length_ = 0;  ///< of a cylinder around all layers
  std::vector<Crossing> crossings_;
};

}  // namespace trellis::simulation

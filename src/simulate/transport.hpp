#pragma once

#include <algorithm>
#include <cmath>
#include <functional>
#include <simulate/field_map.hpp>
#include <simulate/material_map.hpp>
#include <simulate/motion.hpp>
#include <simulate/shell.hpp>
#include <vector>

namespace trellis::simulation {

/// Where a particle meets a sensor or material.
struct Crossing {
  const Shell* shell = nullptr;  ///< null, like the surface, for the material of a map
  const Surface* surface = nullptr;
  Particle particle;  ///< on arrival
  double path = 0;    ///< since the start of the step
  Material material{};
  double flight = 0;  ///< mm, since the particle's origin

  [[nodiscard]] bool is_sensor() const { return shell != nullptr && shell->index != Shell::passive; }
};

/// Takes particles through the detector in short steps, and finds the surfaces that each step crosses. It refers to the
/// geometry.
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
    if (settings.material_map && !geometry.material_map.cells.empty()) map_ = &geometry.material_map;
  }

  [[nodiscard]] const std::vector<Shell>& shells() const { return shells_; }
  [[nodiscard]] const Motion& motion() const { return motion_; }

  /// Whether it is outside a cylinder around all layers, and moves away.
  [[nodiscard]] bool has_left(const Particle& particle) const {
    const auto& [species, position, momentum] = particle;
    return (transverse(position) > radius_ && position.head<2>().dot(momentum.head<2>()) >= 0) ||
           (std::abs(position.z()) > half_length_ && position.z() * momentum.z() >= 0);
  }

  /// Records each crossing, until the particle leaves, stops or has curled enough.
  void run(Particle particle, const std::function<void(const Crossing&)>& record) {
    double angle_left = 2 * pi * settings_.max_turns, flight = 0;
    double counted = 0;   // mm ahead whose mapped material has acted already
    double upstream = 0;  // radiation lengths since the last sensor
    while (angle_left > 0 && !has_left(particle)) {
      const double turn_rate = motion_.turn_rate(particle);
      double path = std::min(step_length(particle, turn_rate), counted > 0 ? counted : HUGE_VAL);
      const Particle end = motion_.advance(particle, path);
      find_first_crossings(particle, end, path);
      if (map_ != nullptr && counted <= 0) counted = stop_at_mapped_material(particle, end, path, upstream);
      particle = crossings_.empty() ? end : crossings_.front().particle;
      if (!crossings_.empty()) path = crossings_.front().path;
      flight += path;
      counted -= path;
      angle_left -= turn_rate * path;
      for (Crossing& crossing : crossings_) {
        crossing.flight = flight;
        record(crossing);
        upstream = crossing.is_sensor() ? 0 : upstream + crossing.material.x_over_x0;
        if (settings_.scattering) scatter(particle, crossing.material, random_);
        if (settings_.energy_loss && !slow_down(particle, crossing.material.g_per_cm2)) return;
      }
      if (!crossings_.empty() && crossings_.front().surface != nullptr) particle = motion_.advance(particle, clearance);
    }
  }

 private:
  static constexpr double tolerance = 1e-10;  // mm, to which a crossing is found
  static constexpr double clearance = 1e-6;   // mm; a particle moves on by this, so as not to cross a surface again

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
        if (shell.covers(surface, there.position))
          crossings_.push_back({&shell, &surface, there, to_surface, material_of(shell, surface, there)});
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

  [[nodiscard]] Material material_of(const Shell& shell, const Surface& surface, const Particle& particle) const {
    constexpr double most_grazing = 0.02;  // cosine; a flatter path leaves real material through its curvature or edge
    if (map_ != nullptr) return {};
    const double incidence = surface.normal(particle.position).dot(particle.momentum.normalized());
    const double lengthening = 1 / std::max(std::abs(incidence), most_grazing);
    return {shell.layer.x_over_x0 * lengthening, shell.layer.g_per_cm2 * lengthening};
  }

  /// The map's material up to the next surface, or the end of the step, acts at its centre. If there is any, it takes
  /// the place of crossings_. Returns the path that it stands for.
  double stop_at_mapped_material(const Particle& start, const Particle& end, double path, double upstream) {
    if (!crossings_.empty()) path = crossings_.front().path;
    const Vector& to = crossings_.empty() ? end.position : crossings_.front().particle.position;
    MappedMaterial found = material_along(*map_, start.position, to, path);
    if (found.sum.x_over_x0 == 0 && found.sum.g_per_cm2 == 0) return 0;
    found.sum.upstream_x_over_x0 = upstream;
    // Material that begins at the surface must not take the particle onto it, or it would never be crossed.
    const double stop = std::min(found.centre * path, std::max(path - clearance, path / 2));
    crossings_ = {{nullptr, nullptr, motion_.advance(start, stop), stop, found.sum}};
    return path + clearance;  // beyond the surface, which ever shorter steps might otherwise never reach
  }

  SimulationSettings settings_;
  std::vector<Shell> shells_;
  const MaterialMap* map_ = nullptr;  ///< if there is one, it holds all material
  Motion motion_;
  Random random_;
  double radius_ = 0, half_length_ = 0;  ///< of a cylinder around all layers
  std::vector<Crossing> crossings_;
};

}  // namespace trellis::simulation

#pragma once

#include <algorithm>
#include <cmath>
#include <simulate/particle.hpp>
#include <simulate/random.hpp>

/// What thin material does to a particle, after the Particle Data Group's formulae.
namespace trellis::simulation {

inline constexpr double silicon_radiation_length = 21.82;  // g/cm^2

/// What a particle passes through at one place, along its path.
struct Material {
  double x_over_x0 = 0, g_per_cm2 = 0;
  double upstream_x_over_x0 = 0;  ///< of the same thick scatterer, if this is only a slice of one
};

/// Highland's formula for the rms of a projected angle. Its logarithm is of the whole thickness, so a slice adds what
/// the variance gains through it.
inline double scattering_angle(const Particle& particle, const Material& material) {
  constexpr double scale = 0.0136;  // GeV
  constexpr double log_weight = 0.038;
  const double momentum = particle.momentum.norm();
  const double beta = momentum / std::hypot(momentum, particle.species.mass);
  const auto variance = [&](double x_over_x0) {
    if (x_over_x0 <= 0) return 0.0;
    const double angle =
        scale / (beta * momentum) * std::sqrt(x_over_x0) * (1 + log_weight * std::log(x_over_x0 / (beta * beta)));
    return angle * angle;
  };
  const double before = material.upstream_x_over_x0;
  return std::sqrt(std::max(0.0, variance(before + material.x_over_x0) - variance(before)));
}

/// A Gaussian kick in each of two directions.
inline void scatter(Particle& particle, const Material& material, Random& random) {
  if (material.x_over_x0 <= 0) return;
  const double momentum = particle.momentum.norm(), sigma = scattering_angle(particle, material);
  const Vector direction = particle.momentum / momentum;
  const Vector sideways = direction.unitOrthogonal();
  Vector turned = direction + sigma * random.normal() * sideways;
  turned += sigma * random.normal() * direction.cross(sideways);
  particle.momentum = momentum * turned.normalized();
}

/// Bethe's mean loss in silicon, in GeV per g/cm^2, with the density effect in its high-energy form.
inline double stopping_power(double momentum, double mass) {
  constexpr double strength = 0.307075e-3 * 0.49848;  // K Z / A, GeV cm^2 / g
  constexpr double excitation = 173e-9;               // GeV
  constexpr double plasma_energy = 31.05e-9;          // GeV
  constexpr double slowest = 0.05;                    // beta gamma; the formula fails below
  const double beta_gamma = std::max(momentum / mass, slowest);
  const double gamma = std::hypot(1, beta_gamma);
  const double beta_squared = beta_gamma * beta_gamma / (gamma * gamma);
  const double mass_ratio = electron.mass / mass;
  const double free_transfer = 2 * electron.mass * beta_gamma * beta_gamma;
  const double max_transfer = free_transfer / (1 + 2 * gamma * mass_ratio + mass_ratio * mass_ratio);
  const double half_density_effect = std::max(0.0, std::log(plasma_energy / excitation * beta_gamma) - 0.5);
  return strength / beta_squared *
         (std::log(std::sqrt(free_transfer * max_transfer) / excitation) - beta_squared - half_density_effect);
}

/// Returns false if the particle stops in the material.
inline bool slow_down(Particle& particle, double g_per_cm2) {
  const double mass = particle.species.mass;
  const double momentum = particle.momentum.norm();
  const double energy = std::hypot(momentum, mass) - g_per_cm2 * stopping_power(momentum, mass);
  if (energy <= mass) return false;
  particle.momentum *= std::sqrt(energy * energy - mass * mass) / momentum;
  return true;
}

}  // namespace trellis::simulation

#pragma once

#include <algorithm>
#include <cmath>
#include <simulate/particle.hpp>
#include <utility>

namespace trellis::simulation {

/// Moves particles through vacuum: on a helix in a uniform field, otherwise by short Runge-Kutta steps.
class Motion {
 public:
  Motion(double bz, FieldFunction field) : bz_{bz}, field_{std::move(field)} {}

  /// The angle by which the field turns the particle, per mm of path.
  [[nodiscard]] double turn_rate(const Particle& particle) const {
    return bending * (field_ ? field_at(particle.position).norm() : std::abs(bz_)) / particle.momentum.norm();
  }

  /// The longest path for which `advance` is accurate.
  [[nodiscard]] double longest_step() const { return field_ ? runge_kutta_step : helix_step; }

  [[nodiscard]] Particle advance(const Particle& particle, double path) const {
    return field_ ? runge_kutta(particle, path) : helix(particle, path);
  }

 private:
  static constexpr double bending = 0.299792458e-3;                // GeV / (T mm)
  static constexpr double runge_kutta_step = 5, helix_step = 100;  // mm

  [[nodiscard]] Vector field_at(const Vector& point) const { return to_vector(field_(to_triple(point))); }

  [[nodiscard]] Particle helix(Particle particle, double path) const {
    const double momentum = particle.momentum.norm();
    const double half_turn = -particle.species.charge * bending * bz_ * path / momentum / 2;
    const Eigen::Matrix2d rotation = Eigen::Rotation2Dd{half_turn}.toRotationMatrix();
    const double chord_over_arc = half_turn == 0 ? 1 : rotation(1, 0) / half_turn;
    const Eigen::Vector2d halfway = rotation * particle.momentum.head<2>();
    particle.position.head<2>() += halfway * (chord_over_arc * path / momentum);
    particle.position.z() += particle.momentum.z() * path / momentum;
    particle.momentum.head<2>() = rotation * halfway;
    return particle;
  }

  [[nodiscard]] Particle runge_kutta(Particle particle, double path) const {
    using State = Eigen::Matrix<double, 3, 2>;  // position and direction
    const double momentum = particle.momentum.norm();
    const auto slope = [&](const State& state) {
      State change;
      change << state.col(1), particle.species.charge * bending / momentum * state.col(1).cross(field_at(state.col(0)));
      return change;
    };
    State state;
    state << particle.position, particle.momentum / momentum;
    const State first = slope(state);
    const State second = slope(state + path / 2 * first);
    const State third = slope(state + path / 2 * second);
    const State fourth = slope(state + path * third);
    state += path / 6 * (first + 2 * second + 2 * third + fourth);
    particle.position = state.col(0);
    particle.momentum = momentum * state.col(1).normalized();
    return particle;
  }

  double bz_;
  FieldFunction field_;
};

}  // namespace trellis::simulation

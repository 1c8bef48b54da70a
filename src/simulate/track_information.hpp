#pragma once

#include <Eigen/LU>
#include <simulate/material.hpp>
#include <simulate/motion.hpp>
#include <simulate/readout.hpp>

/// The covariance of a Kalman filter, along a known path. Derivation: docs/study.md#the-kalman-covariance.
namespace trellis::simulation {

/// How a track may differ from a particle: by offsets across and upward in the plane that faces it, by angles toward
/// those two directions, and by a relative change of 1/p.
using Deviation = Eigen::Matrix<double, 5, 1>;
using Matrix5 = Eigen::Matrix<double, 5, 5>;

/// The two directions of that plane, as columns. The first is horizontal.
inline Eigen::Matrix<double, 3, 2> facing_plane(const Particle& particle) {
  const Vector across = Vector::UnitZ().cross(particle.momentum).normalized();
  Eigen::Matrix<double, 3, 2> plane;
  plane.col(0) = across;
  plane.col(1) = particle.momentum.normalized().cross(across);
  return plane;
}

/// The derivatives of the deviation at the end of a flight by that at its start, where it loses energy in `g_per_cm2`.
/// They are differences, and so hold in any field.
inline Matrix5 flight_jacobian(const Motion& motion, const Particle& start, double g_per_cm2, double path) {
  constexpr double nudge = 1e-6;  // mm, rad, or relative; linear, yet a million times the rounding of a position
  const auto fly = [&](Particle particle) {
    slow_down(particle, g_per_cm2);
    const int steps = 1 + static_cast<int>(path / motion.longest_step());
    for (int step = 0; step < steps; ++step) particle = motion.advance(particle, path / steps);
    return particle;
  };
  const Particle end = fly(start);
  const Eigen::Matrix<double, 3, 2> start_plane = facing_plane(start), end_plane = facing_plane(end);
  const double momentum = end.momentum.norm();
  Matrix5 jacobian;
  for (int i = 0; i < 5; ++i) {
    const Deviation change = nudge * Deviation::Unit(i);
    const Vector turn = start_plane * change.segment<2>(2);
    Particle other = fly({start.species, start.position + start_plane * change.head<2>(),
                          (start.momentum + start.momentum.norm() * turn) / (1 + change[4])});
    other = motion.advance(other, (end.position - other.position).dot(end.momentum) / momentum);
    jacobian.block<2, 1>(0, i) = end_plane.transpose() * (other.position - end.position);
    jacobian.block<2, 1>(2, i) = end_plane.transpose() * other.momentum.normalized();
    jacobian(4, i) = momentum / other.momentum.norm() - 1;
  }
  return jacobian / nudge;
}

/// What the hits further out say about a track's deviation: a Kalman filter that runs inward, in information form, so
/// that it needs no prior. Its assumed scattering may differ from the true one.
class TrackInformation {
 public:
  /// `u` and `v` are the sensor's axes.
  void add_hit(const Particle& particle, const Vector& u, const Vector& v, const Layer& layer) {
    const Vector normal = u.cross(v);
    for (const auto& [axis, sigma] : {std::pair{u, layer.sigma_u}, std::pair{v, layer.sigma_v}}) {
      // An offset slides along the track onto the sensor.
      const Vector gradient = axis - normal * (axis.dot(particle.momentum) / normal.dot(particle.momentum));
      Deviation row = Deviation::Zero();
      row.head<2>() = facing_plane(particle).transpose() * gradient / sigma;
      const Matrix5 weight = row * row.transpose();
      weight_ += weight;
      spread_ += weight;
    }
  }

  /// The angles are rms values in rad.
  void add_scattering(double true_angle, double assumed_angle) {
    const Matrix5 angles = Deviation{0, 0, 1, 1, 0}.asDiagonal();
    const Matrix5 kinked = product(weight_, angles);
    const Matrix5 kept = inverted(Matrix5::Identity() + assumed_angle * assumed_angle * kinked);
    spread_ = sandwich(kept, spread_ + true_angle * true_angle * product(kinked, weight_));
    weight_ = product(kept, weight_);
  }

  /// To the start of a flight.
  void move_back(const Matrix5& jacobian) {
    weight_ = sandwich(jacobian.transpose(), weight_);
    spread_ = sandwich(jacobian.transpose(), spread_);
  }

  /// Without a field the hits say nothing of the momentum, which is then held fixed.
  [[nodiscard]] Matrix5 covariance(bool has_field) const {
    Matrix5 weight = weight_;
    if (!has_field) weight(4, 4) += 1;
    return sandwich(inverted(weight), spread_);
  }

 private:
  // Plain functions, since each new expression of Eigen's is slow to compile.
  [[gnu::noinline]] static Matrix5 product(const Matrix5& left, const Matrix5& right) { return left * right; }
  static Matrix5 inverted(const Matrix5& matrix) { return matrix.inverse(); }
  static Matrix5 sandwich(const Matrix5& map, const Matrix5& inner) {
    return product(product(map, inner), map.transpose());
  }

  Matrix5 weight_ = Matrix5::Zero();  ///< the inverse of the covariance that the filter believes in
  Matrix5 spread_ = Matrix5::Zero();  ///< the true covariance of its weight times its estimate
};

}  // namespace trellis::simulation

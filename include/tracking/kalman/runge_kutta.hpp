#pragma once

#include <Eigen/Core>
#include <tracking/kalman/covariance.hpp>
#include <tracking/kalman/field_grid.hpp>
#include <tracking/result.hpp>

/// Precise motion in a mapped field, for the Propagator: fourth-order Runge-Kutta in the transverse arc, with an
/// adaptive step. Derivation: docs/kalman.md#mapped-fields.
namespace trellis::detail::inline TRELLIS_TARGET {

template <class Space>
class RungeKutta {
 public:
  /// Moves a helix by an arc, and returns the Jacobian of its five parameters. That leaves out the field's gradient.
  static Matrix5<float> integrate(const FieldGrid<Space>& field, Helix<float>& helix, float arc) {
    constexpr float tolerance = 1e-4F;                      // mm a step
    constexpr float first_step = 40, shortest_step = 0.5F;  // mm
    constexpr float longest_arc = 1e4F;                     // mm; bounds the work on a track that has gone wrong
    Motion motion = start(helix);
    float remaining = clamp(arc, -longest_arc, longest_arc), length = first_step;
    while (abs(remaining) > 0) {
      const float step = clamp(remaining, -length, length);
      const Motion k1 = rate(field, motion), k2 = rate(field, plus(motion, 0.5F * step, k1)),
                   k3 = rate(field, plus(motion, 0.5F * step, k2)), k4 = rate(field, plus(motion, step, k3));
      float error = tiny;
      for (const int row : {int{cos_phi}, int{sin_phi}, int{slope}}) {
        error += square(step) * abs(k1(row, 0) - k2(row, 0) - k3(row, 0) + k4(row, 0));
      }
      const float taken = error > 4 * tolerance && length > shortest_step ? 0 : step;
      motion = plus(motion, taken * (1.F / 6), plus(plus(k1, 1.F, k4), 2.F, plus(k2, 1.F, k3)));
      remaining -= taken;
      length = max(length * clamp(sqrt(sqrt(tolerance / error)), 0.25F, 2.F), shortest_step);
      length = min(length, longest_arc);
    }
    return finish(field, motion, helix);
  }

 private:
  enum Row : int { x, y, z, cos_phi, sin_phi, slope, q_over_pt, rows };
  /// The track, then its derivatives by each of the five parameters that it started with.
  using Motion = Eigen::Matrix<float, rows, 6>;

  static Motion start(const Helix<float>& helix) {
    Motion motion;
    motion.fill(0.F);
    motion(x, 0) = helix.x;
    motion(y, 0) = helix.y;
    motion(z, 0) = helix.z;
    motion(cos_phi, 0) = motion(y, 1 + across) = motion(sin_phi, 1 + azimuth) = helix.cos_phi;
    motion(sin_phi, 0) = helix.sin_phi;
    motion(x, 1 + across) = motion(cos_phi, 1 + azimuth) = -helix.sin_phi;
    motion(slope, 0) = helix.tan_lambda;
    motion(q_over_pt, 0) = helix.q_over_pt;
    motion(z, 1 + height) = motion(slope, 1 + dip) = motion(q_over_pt, 1 + inverse_pt) = 1.F;
    return motion;
  }

  static Motion plus(const Motion& motion, float factor, const Motion& change) { return motion + factor * change; }

  /// The Lorentz force, and its linearisation.
  static Motion rate(const FieldGrid<Space>& field, const Motion& m) {
    const Point<float> b = field.at(Point<float>{m(x, 0), m(y, 0), m(z, 0)});
    const auto along = [&](int i) { return curvature_constant * (m(cos_phi, i) * b.x + m(sin_phi, i) * b.y); };
    const auto left = [&](int i) { return curvature_constant * (m(cos_phi, i) * b.y - m(sin_phi, i) * b.x); };
    const float t = m(slope, 0), q = m(q_over_pt, 0);
    const float turn_per_qopt = t * along(0) - curvature_constant * b.z, turn = q * turn_per_qopt, lift = q * left(0);
    Motion d;
    for (int i = 0; i < 6; ++i) {
      d(x, i) = m(cos_phi, i);
      d(y, i) = m(sin_phi, i);
      d(z, i) = m(slope, i);
      d(cos_phi, i) = -turn * m(sin_phi, i);
      d(sin_phi, i) = turn * m(cos_phi, i);
    }
    d(slope, 0) = lift * (1.F + square(t));
    d(q_over_pt, 0) = lift * t * q;
    for (int i = 1; i < 6; ++i) {
      const float dt = m(slope, i), dq = m(q_over_pt, i);
      const float more_turn = dq * turn_per_qopt + q * (dt * along(0) + t * along(i)),
                  more_lift = dq * left(0) + q * left(i);
      d(cos_phi, i) -= more_turn * m(sin_phi, 0);
      d(sin_phi, i) += more_turn * m(cos_phi, 0);
      d(slope, i) = more_lift * (1.F + square(t)) + 2.F * lift * t * dt;
      d(q_over_pt, i) = more_lift * t * q + lift * (dt * q + t * dq);
    }
    return d;
  }

  /// Sets the helix to the end of a motion, and returns the Jacobian in the plane there.
  static Matrix5<float> finish(const FieldGrid<Space>& field, const Motion& m, Helix<float>& helix) {
    const float per_length = 1.F / sqrt(square(m(cos_phi, 0)) + square(m(sin_phi, 0)));
    helix = {m(x, 0),     m(y, 0),        m(z, 0), m(cos_phi, 0) * per_length, m(sin_phi, 0) * per_length,
             m(slope, 0), m(q_over_pt, 0)};
    const Motion d = rate(field, m);
    Matrix5<float> jacobian;
    for (int i = 0; i < 5; ++i) {
      // A neighbouring track that is ahead goes back to the plane of this one.
      const float ahead = helix.along(m(x, i + 1), m(y, i + 1));
      const auto change = [&](int row) { return m(row, i + 1) - ahead * d(row, 0); };
      jacobian(across, i) = helix.left(change(x), change(y));
      jacobian(height, i) = change(z);
      jacobian(azimuth, i) = helix.left(change(cos_phi), change(sin_phi));
      jacobian(dip, i) = change(slope);
      jacobian(inverse_pt, i) = change(q_over_pt);
    }
    return jacobian;
  }
};

}  // namespace trellis::detail::inline TRELLIS_TARGET

#pragma once

#include <Eigen/Core>
#include <Eigen/LU>
#include <tracking/decay.hpp>
#include <tracking/detector/material_between.hpp>
#include <tracking/detector/propagate.hpp>
#include <tracking/kalman/track_state.hpp>

/// Takes a particle to a vertex through the field and the material, on the host or in a kernel.
namespace trellis::detail::inline TRELLIS_TARGET {

/// A mass is a small difference of large numbers, so decays are fitted in double precision. Unaligned, since Eigen's
/// alignment depends on -march.
template <int Rows, int Columns = 1>
using Doubles = Eigen::Matrix<double, Rows, Columns, Eigen::DontAlign>;

/// The row of the mass, after those of trellis::Parameter.
inline constexpr int mass_row = 5;

/// The covariance of some functions, from their derivatives.
template <int Rows, int Columns>
TRELLIS_OUT_OF_LINE Doubles<Rows, Rows> propagated(const Doubles<Columns, Columns>& covariance,
                                                   const Doubles<Rows, Columns>& derivatives) {
  const Doubles<Rows, Columns> left = derivatives.lazyProduct(covariance);
  return left.lazyProduct(derivatives.transpose());
}

/// pT times |q/pT|. A particle of charge 2 bends and scatters like one of charge 1 with half its momentum and mass.
KOKKOS_INLINE_FUNCTION float charge_number(int charge) { return max(abs(as_real(charge)), 1.F); }

KOKKOS_INLINE_FUNCTION float inverse_p2_of(const Helix<float>& helix) {
  return square(helix.q_over_pt) / helix.secant2();
}

KOKKOS_INLINE_FUNCTION Point<float> position_of(const Helix<float>& helix) { return {helix.x, helix.y, helix.z}; }

template <class Memory>
KOKKOS_FUNCTION float curvature_of(const DetectorView<Memory>& detector, const Helix<float>& helix, int charge) {
  return charge == 0 ? 0 : detector.curvature_per_qopt_at(helix) * helix.q_over_pt;
}

/// To the closest approach in the transverse plane, without material.
template <class Memory>
TRELLIS_OUT_OF_LINE void move_to_point(const DetectorView<Memory>& detector, KalmanState<float>& state,
                                       const Point<float>& point) {
  propagate(detector, state, [&](const Helix<float>& helix, float curvature) {
    return helix.step_to_point(curvature, point.x, point.y);
  });
}

/// The material between two points of a track, the second further out, less that of some layers.
template <class Memory>
struct Passage {
  const DetectorView<Memory>& detector;
  Point<float> from, to;
  LayerMask skipped = 0;

  /// Sets the scatterer with an index, and returns how many there are. There are too few to be worth a list.
  TRELLIS_OUT_OF_LINE int find(int index, Scatterer<float>& found) const {
    int count = 0;
    for_each_scatterer_between(detector, from, to, skipped, [&](const Scatterer<float>& scatterer) {
      if (count++ == index) found = scatterer;
    });
    return count;
  }

  /// Takes a state through it all, along the flight (direction +1) or against it (-1). `noise_share` of the scattering
  /// is added to the covariance; a negative share takes out what the track fit has added.
  TRELLIS_OUT_OF_LINE void cross(KalmanState<float>& state, float mass, int direction, float noise_share) const {
    Scatterer<float> scatterer{};
    for (int i = 0, count = find(0, scatterer); i < count; ++i) {
      find(direction > 0 ? i : count - 1 - i, scatterer);
      move_to_point(detector, state, scatterer.plane.position);
      const Matrix5<float> before = state.covariance;
      const float path = scatterer.plane.axes.path_factor(state.helix);
      state.apply_material(scatterer.effect_on(path, inverse_p2_of(state.helix), mass, direction));
      for (int k = 0; k < before.size(); ++k)
        state.covariance(k) = before(k) + noise_share * (state.covariance(k) - before(k));
    }
  }
};

/// The derivatives of a point's offset from a track, across it and in height, by the point's x, y and z.
KOKKOS_INLINE_FUNCTION Doubles<2, 3> offset_derivatives(const Helix<float>& helix) {
  Doubles<2, 3> derivatives;
  derivatives << -helix.sin_phi, helix.cos_phi, 0, -helix.tan_lambda * helix.cos_phi, -helix.tan_lambda * helix.sin_phi,
      1;
  return derivatives;
}

/// A particle at its closest approach to a point.
struct Arrival {
  Helix<float> helix;
  float curvature;           ///< 1/mm
  Doubles<6, 6> covariance;  ///< over its parameters and its mass
  Doubles<2> offset;         ///< mm; the point minus the particle, across it and in height

  [[nodiscard]] KOKKOS_FUNCTION Doubles<2, 2> position_covariance() const { return covariance.topLeftCorner<2, 2>(); }
};

/// The point is about the beam line, and within half a turn. A neutral particle flies straight and meets nothing.
template <class Memory>
TRELLIS_OUT_OF_LINE Arrival arrival_at(const DetectorView<Memory>& detector, const ParticleState& particle,
                                       const Point<float>& point) {
  KalmanState<float> state = kalman_state_of(particle.state, detector.beam);
  const Helix<float> start = state.helix;
  const float curvature = curvature_of(detector, start, particle.charge);
  const Step<float> step = start.step_to_point(curvature, point.x, point.y);
  if (particle.charge == 0) {
    state.move(step, 0);
  } else {
    Helix<float> end = start;
    end.move(step);
    const bool is_forward = step.arc > 0;
    const Passage<Memory> passage{detector, position_of(is_forward ? start : end),
                                  position_of(is_forward ? end : start)};
    passage.cross(state, particle.mass / charge_number(particle.charge), is_forward ? 1 : -1, 1);
    move_to_point(detector, state, point);
  }

  // The covariance with the mass changes like a small error of the parameters.
  const HelixJacobian<float> jacobian{step, curvature / nonzero(start.q_over_pt)};
  const auto& given = particle.mass_covariance;
  const BendingVector<float> bending{given[across], given[azimuth], given[inverse_pt]};
  const float with_mass[]{jacobian.of_across.dot(bending),
                          given[height] + step.arc * given[dip] + start.tan_lambda * jacobian.of_arc.dot(bending),
                          jacobian.of_azimuth.dot(bending),
                          given[dip],
                          given[inverse_pt],
                          given[mass_row]};
  Arrival arrival{state.helix, curvature_of(detector, state.helix, particle.charge), {}, {}};
  for (int i = 0; i <= mass_row; ++i) {
    for (int j = 0; j <= i; ++j)
      arrival.covariance(i, j) = arrival.covariance(j, i) = i == mass_row ? with_mass[j] : state.covariance(i, j);
  }
  const Residual<float> residual{state.helix, {point, {}}};
  arrival.offset << residual.across, residual.height;
  return arrival;
}

}  // namespace trellis::detail::inline TRELLIS_TARGET

#pragma once

#include <tracking/analysis/meeting_point.hpp>

/// The least-squares fit of a decay vertex, after Billoir: each daughter measures two coordinates of the vertex, and
/// the vertex then corrects the daughter's momentum. Method: docs/analysis.md#method.
namespace trellis::detail::inline TRELLIS_TARGET {

/// px, py, pz and the energy, in GeV.
KOKKOS_INLINE_FUNCTION Doubles<4> four_momentum(const Helix<float>& helix, int charge, float mass) {
  const double pt = charge_number(charge) / abs(helix.q_over_pt);
  const double px = pt * helix.cos_phi, py = pt * helix.sin_phi, pz = pt * helix.tan_lambda;
  return {px, py, pz, ::sqrt(px * px + py * py + pz * pz + double{mass} * mass)};
}

KOKKOS_INLINE_FUNCTION float invariant_mass(const Doubles<4>& p) {
  return sqrt(max(static_cast<float>(p[3] * p[3] - p[0] * p[0] - p[1] * p[1] - p[2] * p[2]), 0.F));
}

/// Four numbers at a vertex, such as a momentum and a mass, to first order in the vertex's error.
struct VertexFunction {
  Doubles<4, 3> slope;  ///< their derivatives by its x, y and z
  Doubles<4, 4> noise;  ///< their covariance for a vertex without error

  /// Other numbers, with these derivatives.
  [[nodiscard]] KOKKOS_FUNCTION VertexFunction as(const Doubles<4, 4>& derivatives) const {
    return {derivatives.lazyProduct(slope), propagated(noise, derivatives)};
  }
};

/// A particle that starts or ends at a vertex.
struct ParticleAtVertex {
  Helix<float> helix;
  float curvature;  ///< 1/mm
  int charge;
  float mass;
  VertexFunction errors;  ///< of its azimuth, tan lambda, q/pT and mass

  /// The Kalman update of a daughter, with the vertex as a hit without errors.
  KOKKOS_FUNCTION static ParticleAtVertex of_daughter(const Arrival& arrival, const ParticleState& daughter) {
    const Doubles<4, 2> with_position = arrival.covariance.bottomLeftCorner<4, 2>();
    const Doubles<2, 2> weight = arrival.position_covariance().inverse();
    const Doubles<4, 2> gain = with_position.lazyProduct(weight);
    const Doubles<4> change = gain.lazyProduct(arrival.offset);
    ParticleAtVertex refitted{arrival.helix,
                              arrival.curvature,
                              daughter.charge,
                              static_cast<float>(daughter.mass + change[3]),
                              {gain.lazyProduct(offset_derivatives(arrival.helix)),
                               arrival.covariance.bottomRightCorner<4, 4>() - propagated(weight, with_position)}};
    refitted.helix.correct(arrival.offset[0], arrival.offset[1], change[0], change[1], change[2]);
    refitted.add_turn(+1);
    return refitted;
  }

  /// From a four-momentum and its errors.
  template <class Memory>
  KOKKOS_FUNCTION static ParticleAtVertex of_parent(const DetectorView<Memory>& detector, const Point<float>& at,
                                                    int charge, const Doubles<4>& p, const VertexFunction& errors) {
    const double per_pt = 1 / ::sqrt(p[0] * p[0] + p[1] * p[1]), c = p[0] * per_pt, s = p[1] * per_pt;
    const double t = p[2] * per_pt, w = (charge == 0 ? 1 : charge) * per_pt;
    const float mass = invariant_mass(p);
    Doubles<4, 4> derivatives;
    derivatives << -s * per_pt, c * per_pt, 0, 0,     //
        -t * c * per_pt, -t * s * per_pt, per_pt, 0,  //
        -w * c * per_pt, -w * s * per_pt, 0, 0,       //
        -p[0] / mass, -p[1] / mass, -p[2] / mass, p[3] / mass;
    const Helix<float> helix{
        at.x, at.y, at.z, static_cast<float>(c), static_cast<float>(s), static_cast<float>(t), static_cast<float>(w)};
    return {helix, curvature_of(detector, helix, charge), charge, mass, errors.as(derivatives)};
  }

  /// Those of its four-momentum.
  [[nodiscard]] KOKKOS_FUNCTION VertexFunction momentum_errors(const Doubles<4>& p) const {
    const double pt = charge_number(charge) / abs(helix.q_over_pt), shrinking = -1 / helix.q_over_pt;
    const double p2 = pt * pt * helix.secant2();
    Doubles<4, 4> derivatives;
    derivatives << -p[1], 0, p[0] * shrinking, 0,  //
        p[0], 0, p[1] * shrinking, 0,              //
        0, pt, p[2] * shrinking, 0,                //
        0, pt * p[2] / p[3], p2 * shrinking / p[3], mass / p[3];
    return errors.as(derivatives);
  }

  /// A state's parameters hold in a fixed plane, so they do not turn as the vertex slides along the particle.
  [[nodiscard]] TRELLIS_OUT_OF_LINE ParticleState state(const Doubles<3, 3>& vertex_covariance,
                                                        const Beam& beam) const {
    ParticleAtVertex in_plane = *this;
    in_plane.add_turn(-1);
    Doubles<6, 3> slope;
    slope.topRows<2>() = offset_derivatives(helix);
    slope.bottomRows<4>() = in_plane.errors.slope;
    const Doubles<6, 6> from_vertex = propagated(vertex_covariance, slope);
    ParticleState particle{.charge = charge, .mass = mass};
    KalmanState<float> kalman{helix, {}};
    for (int i = 0; i <= mass_row; ++i) {
      for (int j = 0; j <= i; ++j) {
        const double element = from_vertex(i, j) + (j < azimuth ? 0 : errors.noise(i - azimuth, j - azimuth));
        (i == mass_row ? particle.mass_covariance[j] : kalman.covariance(i, j)) = static_cast<float>(element);
      }
    }
    particle.state = track_state_of(kalman, beam);
    return particle;
  }

 private:
  KOKKOS_FUNCTION void add_turn(float sign) {
    errors.slope(0, 0) += sign * curvature * helix.cos_phi;
    errors.slope(0, 1) += sign * curvature * helix.sin_phi;
  }
};

/// The normal equations of a vertex, about a point.
struct VertexEquations {
  Point<float> at;
  double chi2 = 0;
  Doubles<3, 3> covariance;
  Doubles<3> step;  ///< mm, to their solution
  double gain;      ///< the chi2 of that step

  template <class Memory>
  KOKKOS_FUNCTION VertexEquations(const DetectorView<Memory>& detector, const ParticleState* daughters, int count,
                                  const Point<float>& point)
      : at{point} {
    Doubles<3, 3> information = Doubles<3, 3>::Identity() * (1 / square(double{analysis::longest_vertex_step}));
    Doubles<3> pull = Doubles<3>::Zero();
    for (int i = 0; i < count; ++i) {
      const Arrival arrival = arrival_at(detector, daughters[i], at);
      const Doubles<2, 2> weight = arrival.position_covariance().inverse();
      const Doubles<3, 2> derivatives = offset_derivatives(arrival.helix).transpose();
      const Doubles<2> weighted = weight.lazyProduct(arrival.offset);
      information += propagated(weight, derivatives);
      pull -= derivatives.lazyProduct(weighted);
      chi2 += weighted.dot(arrival.offset);
    }
    covariance = information.inverse();
    step = covariance.lazyProduct(pull);
    gain = step.dot(pull);
  }
};

/// Starts where the first daughter meets the one whose direction differs most from its own.
template <class Memory>
KOKKOS_FUNCTION Point<float> vertex_seed(const DetectorView<Memory>& detector, const ParticleState* daughters,
                                         int count) {
  const Trajectory first = Trajectory::of(detector, daughters[0]);
  const auto alikeness = [&](const Helix<float>& other) {
    const Helix<float>& own = first.helix;
    return square(own.along(other.cos_phi, other.sin_phi) + own.tan_lambda * other.tan_lambda) / other.secant2();
  };
  Trajectory partner = Trajectory::of(detector, daughters[1]);
  for (int i = 2; i < count; ++i) {
    const Trajectory other = Trajectory::of(detector, daughters[i]);
    if (alikeness(other.helix) < alikeness(partner.helix)) partner = other;
  }
  return meeting_of(first, partner, detector.outer_radius).position();
}

/// Fits two daughters or more, and writes them to `refitted`. Returns whether the fit has settled in the detector.
template <class Memory>
TRELLIS_OUT_OF_LINE bool fit_decay(const DetectorView<Memory>& detector, const ParticleState* daughters, int count,
                                   DecayVertex& decay, ParticleState* refitted) {
  VertexEquations best{detector, daughters, count, vertex_seed(detector, daughters, count)};
  // Gauss-Newton, with a step that is halved until it lowers the chi2.
  double share = 1;
  for (int round = 0; square(share) * best.gain > analysis::settled_chi2; ++round) {
    if (round == analysis::vertex_rounds) return false;
    const auto moved = [&](float from, int axis) { return static_cast<float>(from + share * best.step[axis]); };
    const VertexEquations trial{
        detector, daughters, count, {moved(best.at.x, 0), moved(best.at.y, 1), moved(best.at.z, 2)}};
    const bool is_better = trial.chi2 < best.chi2;
    share *= is_better ? (share < 1 ? 2 : 1) : 0.5;
    if (is_better) best = trial;
  }
  if (!(best.chi2 >= 0 && best.chi2 < huge && best.gain >= 0 && is_within(best.at, detector.outer_radius)))
    return false;

  Doubles<4> momentum = Doubles<4>::Zero();
  VertexFunction errors{Doubles<4, 3>::Zero(), Doubles<4, 4>::Zero()};
  int charge = 0;
  for (int i = 0; i < count; ++i) {
    const auto daughter = ParticleAtVertex::of_daughter(arrival_at(detector, daughters[i], best.at), daughters[i]);
    const Doubles<4> own = four_momentum(daughter.helix, daughter.charge, daughter.mass);
    const VertexFunction own_errors = daughter.momentum_errors(own);
    momentum += own;
    errors.slope += own_errors.slope;
    errors.noise += own_errors.noise;
    charge += daughter.charge;
    refitted[i] = daughter.state(best.covariance, detector.beam);
  }
  decay.parent =
      ParticleAtVertex::of_parent(detector, best.at, charge, momentum, errors).state(best.covariance, detector.beam);
  const TrackState& at = decay.parent.state;
  decay.vertex = {.x = at.x, .y = at.y, .z = at.z, .chi2 = static_cast<float>(best.chi2), .contributors = count};
  for (int i = 0; i < 3; ++i) {
    for (int j = 0; j <= i; ++j) decay.vertex.covariance[triangle_index(i, j)] = best.covariance(i, j);
  }
  decay.ndf = 2 * count - 3;
  const float mass_variance = decay.parent.mass_covariance[mass_row];
  return mass_variance >= 0 && mass_variance < huge;
}

}  // namespace trellis::detail::inline TRELLIS_TARGET

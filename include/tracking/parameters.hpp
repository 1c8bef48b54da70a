#pragma once

#include <Eigen/Core>
#include <array>
#include <cmath>
#include <optional>
#include <tracking/result.hpp>

/// A TrackState in the parameters of other programs, on the host. None of these moves the track; a Propagator does.
/// Each covariance is a lower triangle, read with triangle_index. `bz` is the field at the state's point.
namespace trellis {

/// Track parameters as ALICE's O2 has them, but in mm: on the plane at `x`, in a frame turned about z by `alpha`.
struct LocalParameters {
  float alpha = 0, x = 0;
  float y = 0, z = 0, sin_phi = 0, tan_lambda = 0, q_over_pt = 0;
  std::array<float, 15> covariance{};  ///< over y to q_over_pt
};

/// Track parameters at the closest approach to a line along z.
/// `d0` is positive if the track passes on the line's left, as Track::d0.
struct PerigeeParameters {
  float d0 = 0, z0 = 0, phi = 0, theta = 0, q_over_p = 0;
  std::array<float, 15> covariance{};
};

/// A position in mm and a momentum in GeV, with their covariance.
struct CartesianParameters {
  float x = 0, y = 0, z = 0, px = 0, py = 0, pz = 0;
  std::array<float, 21> covariance{};  ///< of rank 5: the point has no error along the track's azimuth
  int charge = 0;
};

namespace detail {

/// By the new parameters, and by Parameter. Unaligned, since Eigen's alignment depends on -march.
template <int Rows>
using Derivatives = Eigen::Matrix<double, Rows, 5, Eigen::DontAlign>;

template <int Rows>
auto converted_covariance(const TrackState& state, const Derivatives<Rows>& derivatives) {
  Eigen::Matrix<double, 5, 5> before;
  for (int row = 0; row < 5; ++row) {
    for (int column = 0; column < 5; ++column) before(row, column) = state.covariance[triangle_index(row, column)];
  }
  const Eigen::Matrix<double, Rows, Rows, Eigen::DontAlign> after =
      (derivatives * before).eval().lazyProduct(derivatives.transpose());
  std::array<float, triangle_index(Rows, 0)> triangle{};
  for (int row = 0; row < Rows; ++row) {
    for (int column = 0; column <= row; ++column) triangle[triangle_index(row, column)] = after(row, column);
  }
  return triangle;
}

/// Positive to the left.
inline double curvature_in(float bz, const TrackState& state) { return -curvature_constant * bz * state.q_over_pt; }

}  // namespace detail

/// `bz` is in tesla, where O2 has kilogauss.
/// Gives nothing unless the track heads towards the frame's +x. With `alpha` = `state.phi` it always does.
[[nodiscard]] inline std::optional<LocalParameters> to_local(const TrackState& state, float alpha, float bz) {
  const double sine = std::sin(double{state.phi} - alpha), cosine = std::cos(double{state.phi} - alpha);
  if (!(cosine > 0 && std::abs(static_cast<float>(sine)) < 1)) return std::nullopt;
  // A track that is offset across its direction meets the plane this much further on, for each mm.
  const double arc = sine / cosine;
  const detail::Derivatives<5> derivatives{{1 / cosine, 0, 0, 0, 0},
                                           {arc * state.tan_lambda, 1, 0, 0, 0},
                                           {sine * detail::curvature_in(bz, state), 0, cosine, 0, 0},
                                           {0, 0, 0, 1, 0},
                                           {0, 0, 0, 0, 1}};
  return LocalParameters{.alpha = alpha,
                         .x = state.x * std::cos(alpha) + state.y * std::sin(alpha),
                         .y = state.y * std::cos(alpha) - state.x * std::sin(alpha),
                         .z = state.z,
                         .sin_phi = static_cast<float>(sine),
                         .tan_lambda = state.tan_lambda,
                         .q_over_pt = state.q_over_pt,
                         .covariance = detail::converted_covariance(state, derivatives)};
}

/// About the line through (x, y). Gives nothing unless the state is at its closest approach to that line, as
/// Track::at_beam is to the beam, and as Propagator::to_point makes it.
[[nodiscard]] inline std::optional<PerigeeParameters> to_perigee(const TrackState& state, float x, float y, float bz) {
  constexpr double tolerance = 0.01;  // mm; ten times what the Propagator leaves
  const double sine = std::sin(state.phi), cosine = std::cos(state.phi);
  const double ahead = (state.x - x) * cosine + (state.y - y) * sine;
  const double d0 = (state.y - y) * cosine - (state.x - x) * sine;
  // A turn of the track slides its closest approach along it, by -d0 / leverage for each rad.
  const double leverage = 1 + detail::curvature_in(bz, state) * d0;
  if (!(std::abs(ahead) < tolerance && leverage > 0)) return std::nullopt;
  const double tan_lambda = state.tan_lambda, sin_theta = 1 / std::hypot(1.0, tan_lambda);
  const detail::Derivatives<5> derivatives{
      {1, 0, 0, 0, 0},
      {0, 1, -tan_lambda * d0 / leverage, 0, 0},
      {0, 0, 1 / leverage, 0, 0},
      {0, 0, 0, -sin_theta * sin_theta, 0},
      {0, 0, 0, -state.q_over_pt * tan_lambda * std::pow(sin_theta, 3), sin_theta}};
  return PerigeeParameters{.d0 = static_cast<float>(d0),
                           .z0 = state.z,
                           .phi = state.phi,
                           .theta = std::atan2(1.F, state.tan_lambda),
                           .q_over_p = static_cast<float>(state.q_over_pt * sin_theta),
                           .covariance = detail::converted_covariance(state, derivatives)};
}

/// The position and the momentum of a state, for a particle of one charge.
[[nodiscard]] inline CartesianParameters to_cartesian(const TrackState& state) {
  const float sine = std::sin(state.phi), cosine = std::cos(state.phi), pt = state.pt();
  const float px = pt * cosine, py = pt * sine, pz = pt * state.tan_lambda;
  const double shrinking = -1.0 / state.q_over_pt;
  const detail::Derivatives<6> derivatives{
      {-sine, 0, 0, 0, 0},           {cosine, 0, 0, 0, 0},         {0, 1, 0, 0, 0}, {0, 0, -py, 0, px * shrinking},
      {0, 0, px, 0, py * shrinking}, {0, 0, 0, pt, pz * shrinking}};
  return {state.x, state.y, state.z, px, py, pz, detail::converted_covariance(state, derivatives), state.charge()};
}

}  // namespace trellis

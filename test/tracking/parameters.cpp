// Each conversion against finite differences of an exact helix in double precision.
#include <tracking/fixtures.hpp>
#include <tracking/parameters.hpp>

using namespace trellis;
using namespace trellis::test;

namespace {

constexpr float strong_field = 3;  // T, so that the terms with the curvature matter

using Numbers = std::vector<double>;

struct ExactPoint {
  double x, y, z, phi, tan_lambda, q_over_pt;

  [[nodiscard]] ExactPoint moved(double arc) const {
    const double curvature = -0.299792458e-3 * strong_field * q_over_pt, turned = phi + curvature * arc;
    return {x + (std::sin(turned) - std::sin(phi)) / curvature,
            y - (std::cos(turned) - std::cos(phi)) / curvature,
            z + arc * tan_lambda,
            turned,
            tan_lambda,
            q_over_pt};
  }

  /// The nearby point of the helix at which `distance(point)` is 0, by Newton's method.
  template <class Distance>
  [[nodiscard]] ExactPoint where_zero(Distance distance) const {
    constexpr double step = 1e-3;  // mm
    double arc = 0;
    for (int round = 0; round < 5; ++round) {
      arc -= step * distance(moved(arc)) / (distance(moved(arc + step)) - distance(moved(arc)));
    }
    return moved(arc);
  }
};

ExactPoint shifted(const TrackState& state, int parameter, double size) {
  const auto change = [&](Parameter which) { return which == parameter ? size : 0; };
  return {state.x - change(across) * std::sin(state.phi),
          state.y + change(across) * std::cos(state.phi),
          state.z + change(height),
          state.phi + change(azimuth),
          state.tan_lambda + change(dip),
          state.q_over_pt + change(inverse_pt)};
}

/// A state in which all parameters are correlated, and all errors of one size.
TrackState correlated_state() {
  const float q_over_pt = GENERATE(-4.F, 0.5F), phi = GENERATE(-3.F, 0.7F);
  TrackState state{35, -20, 12, phi, -0.3F * q_over_pt, q_over_pt};
  for (int row = 0; row < 5; ++row) {
    for (int column = 0; column <= row; ++column)
      state.covariance[triangle_index(row, column)] = std::pow(0.6, row - column);
  }
  return state;
}

/// `exact(point)` gives the values that a track through that point has.
template <class Exact>
void check_conversion(const TrackState& state, const Numbers& values, std::span<const float> covariance, Exact exact) {
  constexpr double step = 1e-4;
  CHECK_THAT(values, Catch::Approx(exact(shifted(state, 0, 0))).margin(1e-4));
  const int count = static_cast<int>(values.size());
  std::vector<Numbers> slopes(5);
  for (int parameter = 0; parameter < 5; ++parameter) {
    const Numbers above = exact(shifted(state, parameter, step)), below = exact(shifted(state, parameter, -step));
    for (int row = 0; row < count; ++row) slopes[parameter].push_back((above[row] - below[row]) / (2 * step));
  }
  for (int row = 0; row < count; ++row) {
    for (int column = 0; column <= row; ++column) {
      double expected = 0;
      for (int i = 0; i < 5; ++i) {
        for (int j = 0; j < 5; ++j)
          expected += slopes[i][row] * state.covariance[triangle_index(i, j)] * slopes[j][column];
      }
      CAPTURE(row, column);
      CHECK(covariance[triangle_index(row, column)] == Approx(expected).epsilon(1e-4).margin(1e-5));
    }
  }
}

}  // namespace

TEST_CASE("Local parameters are those at which the helix meets the turned plane") {
  const TrackState state = correlated_state();
  const float alpha = state.phi + GENERATE(-1.F, 0.F, 0.4F);
  const LocalParameters local = to_local(state, alpha, strong_field).value();
  const double sine = std::sin(double{alpha}), cosine = std::cos(double{alpha});
  CHECK(local.alpha == alpha);
  check_conversion(
      state, {local.y, local.z, local.sin_phi, local.tan_lambda, local.q_over_pt}, local.covariance,
      [&](const ExactPoint& start) {
        const ExactPoint at =
            start.where_zero([&](const ExactPoint& point) { return point.x * cosine + point.y * sine - local.x; });
        return Numbers{at.y * cosine - at.x * sine, at.z, std::sin(at.phi - alpha), at.tan_lambda, at.q_over_pt};
      });
  CHECK_FALSE(to_local(state, state.phi + 2, strong_field));
}

TEST_CASE("Perigee parameters are those at the helix's closest approach") {
  const TrackState state = correlated_state();
  const float d0 = GENERATE(-30.F, 0.F, 2.F);
  const float x = state.x + d0 * std::sin(state.phi), y = state.y - d0 * std::cos(state.phi);
  const PerigeeParameters perigee = to_perigee(state, x, y, strong_field).value();
  CHECK(perigee.d0 == Approx(d0).margin(1e-4));
  check_conversion(state, {perigee.d0, perigee.z0, perigee.phi, perigee.theta, perigee.q_over_p}, perigee.covariance,
                   [&](const ExactPoint& start) {
                     const ExactPoint at = start.where_zero([&](const ExactPoint& point) {
                       return (point.x - x) * std::cos(point.phi) + (point.y - y) * std::sin(point.phi);
                     });
                     const double theta = M_PI / 2 - std::atan(at.tan_lambda);
                     return Numbers{(at.y - y) * std::cos(at.phi) - (at.x - x) * std::sin(at.phi), at.z, at.phi, theta,
                                    at.q_over_pt * std::sin(theta)};
                   });
  CHECK_FALSE(to_perigee(state, x + 1, y, strong_field));
}

TEST_CASE("Cartesian parameters are the point and the momentum") {
  const TrackState state = correlated_state();
  const auto [x, y, z, px, py, pz, covariance, charge] = to_cartesian(state);
  CHECK(charge * state.q_over_pt > 0);
  check_conversion(state, {x, y, z, px, py, pz}, covariance, [](const ExactPoint& at) {
    const double pt = 1 / std::abs(at.q_over_pt);
    return Numbers{at.x, at.y, at.z, pt * std::cos(at.phi), pt * std::sin(at.phi), pt * at.tan_lambda};
  });
}

TEST_CASE("Every found track has a perigee at the beam, with the track's d0") {
  Geometry geometry = Its2::geometry();
  geometry.beam.x = 2;
  const Result result = reconstruct(pp_collisions(geometry, 20));
  REQUIRE(result.tracks.size() > 300);
  CHECK(std::ranges::all_of(result.tracks, [&](const Track& track) {
    return std::abs(to_perigee(track.at_beam, 2, 0, geometry.bz).value().d0 - track.d0) < 1e-4;
  }));
}

#include <Eigen/Geometry>
#include <numbers>
#include <tracking/detector/propagate.hpp>
#include <tracking/fixtures.hpp>
#include <tracking/propagator.hpp>

using namespace trellis;
using namespace trellis::test;

namespace {

using Parameters = Eigen::Matrix<double, 5, 1>;

/// A solenoid whose field falls by 30% at |z| = 700 mm, without sources.
Triple solenoid(const Triple& at) {
  constexpr double central = 2, fall = 0.3 / (700.0 * 700.0);
  return {central * fall * at[2] * at[0], central * fall * at[2] * at[1], central * (1 - fall * at[2] * at[2])};
}

Triple uniform(const Triple& /*at*/) { return {0, 0, 2}; }

FieldMap tabulate(const FieldFunction& field) {
  FieldMap map{true, {Axis{0, 500, 26}, Axis{}, Axis{-900, 900, 181}}};
  for (int r = 0; r <= 500; r += 20) {
    for (int z = -900; z <= 900; z += 10) {
      const Triple b = field({1.0 * r, 0, 1.0 * z});
      map.tesla.push_back({static_cast<float>(b[0]), static_cast<float>(b[1]), static_cast<float>(b[2])});
    }
  }
  return map;
}

Geometry in_field(const FieldFunction& field) {
  Geometry geometry = Its2::geometry();
  geometry.bz = 2;
  if (field) geometry.field_map = tabulate(field);
  return geometry;
}

struct Exact {
  Eigen::Vector3d position, momentum;
};

/// The reference: many small midpoint steps of the Lorentz force, in double precision, up to a vertical plane.
Exact integrate(const FieldFunction& field, const TrackState& start, const Parameters& change, const TrackState& end) {
  const double phi = start.phi + change[azimuth], q_over_pt = start.q_over_pt + change[inverse_pt];
  const Eigen::Vector3d left{-std::sin(start.phi), std::cos(start.phi), 0},
      normal{std::cos(end.phi), std::sin(end.phi), 0};
  Exact track{Eigen::Vector3d{start.x, start.y, start.z + change[height]} + change[across] * left,
              Eigen::Vector3d{std::cos(phi), std::sin(phi), start.tan_lambda + change[dip]} / std::abs(q_over_pt)};
  const auto advanced = [&](const Exact& from, const Exact& at, double length) {
    const Triple b = field({at.position.x(), at.position.y(), at.position.z()});
    const Eigen::Vector3d force = at.momentum.normalized().cross(Eigen::Vector3d{b[0], b[1], b[2]});
    return Exact{from.position + length * at.momentum.normalized(),
                 from.momentum + length * std::copysign(0.299792458e-3, q_over_pt) * force};
  };
  for (double ahead = 1; std::abs(ahead) > 1e-10;) {
    ahead = (Eigen::Vector3d{end.x, end.y, end.z} - track.position).dot(normal);
    const double length = std::min(ahead, 0.1);
    track = advanced(track, advanced(track, track, length / 2), length);
  }
  return track;
}

Parameters difference(const Exact& track, const TrackState& state) {
  const Eigen::Vector3d& p = track.momentum;
  return {(track.position.y() - state.y) * std::cos(state.phi) - (track.position.x() - state.x) * std::sin(state.phi),
          track.position.z() - state.z, std::remainder(std::atan2(p.y(), p.x()) - state.phi, 2 * std::numbers::pi),
          p.z() / p.head<2>().norm() - state.tan_lambda, state.charge() / p.head<2>().norm() - state.q_over_pt};
}

}  // namespace

TEST_CASE("The polynomials agree with the standard library") {
  for (int step = -700; step <= 700; ++step) {
    const float x = 0.01F * static_cast<float>(step) + 1e-4F;
    CHECK(detail::atan_ratio(x) * x == Approx(std::atan(x)).epsilon(1e-6));
    CHECK(detail::SineCosine{x}.sine == Approx(std::sin(x)).margin(1e-6));
    CHECK(detail::SineCosine{x}.cosine == Approx(std::cos(x)).margin(1e-6));
    CHECK(detail::azimuth_of(std::cos(x), std::sin(x)) == Approx(std::atan2(std::sin(x), std::cos(x))).margin(1e-6));
    CHECK(detail::log(std::exp(4 * x)) == Approx(4 * x).margin(3e-5));
    CHECK(detail::asin_ratio(x / 8) * x / 8 == Approx(std::asin(x / 8)).epsilon(2e-4));
  }
}

TEST_CASE("Helix and Runge-Kutta steps agree with a fine integration, and their Jacobians with finite differences") {
  const int kind = GENERATE(0, 1, 2);  // no map, a uniform one, a solenoid
  const float q_over_pt = GENERATE(-5.F, 0.01F, 1.F);
  const FieldFunction field = kind == 2 ? solenoid : uniform;
  const Propagator propagator{in_field(kind == 0 ? nullptr : field), {.material = MaterialMode::none}};
  const TrackState start{20, -10, 30, -0.3F, 1.2F, q_over_pt};
  const TrackState end = propagator.to_radius(start, 380).value();
  CAPTURE(kind, q_over_pt);
  CHECK(std::hypot(end.x, end.y) == Approx(380).margin(2e-3));
  const Parameters miss = difference(integrate(field, start, Parameters::Zero(), end), end);
  CHECK(miss.head<2>().norm() < (kind == 2 ? 0.03 : 0.002));  // mm; the map is only linear between its nodes
  CHECK(miss.tail<3>().norm() < (kind == 2 ? 1e-3 : 2e-4));

  // A covariance of rank one comes out as the outer product of one column of the Jacobian.
  for (int column = 0; column < 5; ++column) {
    TrackState unit = start;
    unit.covariance[triangle_index(column, column)] = 1;
    const TrackState moved = propagator.to_radius(unit, 380).value();
    const Parameters step = 1e-5 * Parameters::Unit(column);
    const Parameters slope =
        (difference(integrate(field, start, step, end), end) - difference(integrate(field, start, -step, end), end)) /
        2e-5;
    // The stepper leaves out the field's gradient, which a shift of the track feels.
    const double tolerance = kind == 2 ? 0.12 : 2e-3;
    for (int row = 0; row < 5; ++row) {
      CAPTURE(row, column);
      const double scale = slope.head<2>().squaredNorm() * (row < 2 ? 1 : 0.01) + 1e-4;
      CHECK(moved.covariance[triangle_index(row, across)] ==
            Approx(slope[row] * slope[across]).margin(tolerance * scale));
      CHECK(moved.covariance[triangle_index(row, row)] == Approx(slope[row] * slope[row]).margin(tolerance * scale));
    }
  }
}

TEST_CASE("A track goes to a plane, a point and back, and says when it cannot") {
  const Propagator vacuum{Its2::geometry(), {.material = MaterialMode::none}}, detector{Its2::geometry()};
  const TrackState start{0, 0, 0, 0.5F, 0.4F, 4};
  const TrackState on_plane = vacuum.to_plane(start, {0, 0, 100}, {0.1F, 0, 1}).value();
  CHECK(0.1F * on_plane.x + on_plane.z == Approx(100).margin(2e-3));
  const TrackState back = vacuum.to_point(on_plane, 0, 0).value();
  CHECK(std::hypot(back.x, back.y, back.z) < 2e-3);
  CHECK_FALSE(vacuum.to_radius(start, 4000));

  const TrackState outside = detector.to_radius(start, 420).value();
  CHECK(start.pt() - outside.pt() == Approx(0.0051).margin(0.001));  // 2.4 g/cm^2 at 1.8 MeV each, and the slope
  CHECK(outside.sigma(azimuth) == Approx(0.013).margin(0.003));
  CHECK(detector.to_point(outside, 0, 0).value().pt() == Approx(start.pt()).epsilon(1e-3));
}

TEST_CASE("A track that flies toward the beam loses energy too") {
  const Propagator detector{Its2::geometry()};
  const TrackState outgoing{0, 0, 0, 0.5F, 0.4F, 4};
  TrackState incoming = detector.to_radius(outgoing, 420).value();
  incoming.phi -= std::numbers::pi_v<float>;
  incoming.tan_lambda = -incoming.tan_lambda;
  incoming.q_over_pt = -incoming.q_over_pt;
  CHECK(incoming.pt() - detector.to_point(incoming, 0, 0).value().pt() == Approx(0.0051).margin(0.001));
}

TEST_CASE("The filters cross a mapped field with an error far below the scattering in a layer") {
  const float q_over_pt = GENERATE(-5.F, 0.2F, 1.F), tan_lambda = GENERATE(0.1F, 1.2F, -2.F);
  const detail::HostDetector detector{in_field(solenoid), {}};
  const TrackState start{20, -10, 30, -0.3F, tan_lambda, q_over_pt};
  detail::KalmanState<float> state = detail::kalman_state_of(start, {});
  detail::propagate(*detector, state, [](const detail::Helix<float>& helix, float curvature) {
    return detail::Step<float>{curvature, helix.tan_half_to_cylinder(curvature, 0, 0, 380)};
  });
  const TrackState end = detail::track_state_of(state, {});
  const Parameters miss = difference(integrate(solenoid, start, Parameters::Zero(), end), end);
  const double angle = 1e-3 * std::abs(q_over_pt);  // rad; the scattering in 0.5% of a radiation length
  CAPTURE(q_over_pt, tan_lambda, miss);
  CHECK(std::hypot(end.x, end.y) == Approx(380).margin(0.01));
  CHECK(miss.head<2>().norm() < 0.1 * angle * 380);
  CHECK(miss.segment<2>(2).norm() < 0.25 * angle);
  CHECK(std::abs(miss[4] / q_over_pt) < 5e-4);
}

TEST_CASE("In a falling field the pulls are right with its map, and wrong without") {
  std::vector<Collision> collisions;
  collisions.reserve(40);
  for (int i = 0; i < 40; ++i) collisions.push_back(fan(50, 0.5 + 0.05 * i, {0, 0, 5.0 * i - 100}, 1 + 2e4 * i));
  for (Collision& collision : collisions) {
    for (Emission& particle : collision.particles) particle.momentum[2] *= 1.5;
  }
  LabelledSample sample = shoot(in_field(solenoid), collisions, {.field = solenoid});
  const auto mean_pull = [&](const Result& result) {
    double sum = 0;
    for (const Track& track : result.tracks) {
      const TrueParticle& particle = sample.particles[sample.truth[result.hits_of(track)[1]] - 1];
      sum += (1 / track.at_beam.pt() - 1 / std::hypot(particle.px, particle.py)) / track.at_beam.sigma(inverse_pt);
    }
    return sum / static_cast<double>(result.tracks.size());
  };
  const Result mapped = reconstruct(sample);
  const Score with_map = score(sample, mapped, {.max_eta = 1.2});
  CHECK(with_map.efficiency > 0.99);
  CHECK(std::abs(mean_pull(mapped)) < 0.1);
  for (const double width : {with_map.pull_qopt, with_map.pull_d0, with_map.pull_z0})
    CHECK(width == Approx(1).margin(0.1));

  sample.geometry.field_map = {};
  const Result plain = reconstruct(sample);
  CHECK(std::abs(mean_pull(plain)) > 0.5);
  CHECK(score(sample, plain, {.max_eta = 1.2}).pull_qopt > 1.2);
}

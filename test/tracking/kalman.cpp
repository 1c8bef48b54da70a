// The hand-written, sparse Kalman algebra against the textbook's dense form in Eigen, in double precision.
#include <Eigen/Cholesky>
#include <Eigen/LU>
#include <catch2/catch.hpp>
#include <random>
#include <tracking/kalman/decoupled_state.hpp>
#include <tracking/kalman/kalman_state.hpp>

namespace trellis::detail {
namespace {

using Dense = Matrix5<double>;

constexpr float test_curvature_per_qopt = -2 * curvature_constant;

/// A track with a random, well-conditioned covariance, and a hit near it on a sensor that is turned every way.
struct RandomTrack {
  std::mt19937 random;
  KalmanState<float> state;
  Measurement<float> hit;

  explicit RandomTrack(int seed) : random(seed) {
    const float phi = 3 * uniform();
    state.helix = {10 * uniform(), 10 * uniform(), 10 * uniform(), std::cos(phi),
                   std::sin(phi),  2 * uniform(),  4 * uniform()};
    const Vector5<float> scales{0.05F, 0.05F, 1e-3F, 1e-3F, 0.02F};
    const Matrix5<float> root =
        scales.asDiagonal() * (2 * Matrix5<float>::Identity() + Matrix5<float>::NullaryExpr([&] { return uniform(); }));
    state.covariance = Matrix5<float>{root * root.transpose()}.selfadjointView<Eigen::Lower>();
    const auto small = [&] { return Point<float>{0.1F * uniform(), 0.1F * uniform(), 0.1F * uniform()}; };
    const Point<float> miss = small();
    hit = {{state.helix.x + miss.x, state.helix.y + miss.y, state.helix.z + miss.z}, {small(), small()}};
  }

  float uniform() { return std::uniform_real_distribution<float>{-1, 1}(random); }
};

/// The largest difference between two covariances, in units of the standard deviations.
double covariance_error(const Matrix5<float>& actual, const Dense& expected) {
  const Vector5<double> sigmas = expected.diagonal().cwiseSqrt();
  return ((actual.cast<double>() - expected).array() / (sigmas * sigmas.transpose()).array()).abs().maxCoeff();
}

/// A covariance without the correlations between the bending plane and z.
Dense decoupled(const Dense& covariance) {
  return Dense::NullaryExpr([&](Eigen::Index i, Eigen::Index j) { return i % 2 == j % 2 ? covariance(i, j) : 0; });
}

/// The Jacobian of a step along a helix, from its closed form.
Dense dense_jacobian(const Helix<float>& helix, double arc) {
  const double k = double{test_curvature_per_qopt} * helix.q_over_pt, b = test_curvature_per_qopt, t = helix.tan_lambda;
  const double sine = std::sin(k * arc), cosine = std::cos(k * arc);
  return Dense{{cosine, 0, sine / k, 0, b * (1 - cosine) / (k * k)},
               {-t * sine, 1, -t * (1 - cosine) / k, arc, -t * b * (k * arc - sine) / (k * k)},
               {-k * sine, 0, cosine, 0, b * sine / k},
               {0, 0, 0, 1, 0},
               {0, 0, 0, 0, 1}};
}

struct DenseUpdate {
  Vector5<double> change;
  Dense covariance;
  double chi2;

  DenseUpdate(const Dense& before, const Residual<float>& hit) {
    const Eigen::Matrix<double, 2, 5> h = Eigen::Matrix<double, 2, 5>::Identity();
    const Eigen::Matrix2d v{{hit.across_variance, hit.covariance}, {hit.covariance, hit.height_variance}};
    const Eigen::Vector2d residual{hit.across, hit.height};
    const Eigen::Matrix2d weight = (h * before * h.transpose() + v).inverse();
    const Eigen::Matrix<double, 5, 2> gain = before * h.transpose() * weight;
    change = gain * residual;
    covariance = (Dense::Identity() - gain * h) * before;
    chi2 = residual.dot(weight * residual);
  }

  /// The largest error of the change from one helix to another, in units of the standard deviations.
  [[nodiscard]] double error_of(const Helix<float>& from, const Helix<float>& to) const {
    const Vector5<double> actual{from.left(to.x - from.x, to.y - from.y), to.z - from.z,
                                 from.left(to.cos_phi, to.sin_phi), to.tan_lambda - from.tan_lambda,
                                 to.q_over_pt - from.q_over_pt};
    return ((actual - change).array() / covariance.diagonal().array().sqrt()).abs().maxCoeff();
  }
};

}  // namespace

TEST_CASE("A helix step moves a covariance as the dense Jacobian does") {
  RandomTrack track{GENERATE(range(0, 20))};
  const Helix<float> helix = track.state.helix;
  const Step<float> step{test_curvature_per_qopt * helix.q_over_pt, 150 * track.uniform()};
  const Dense before = track.state.covariance.cast<double>(), jacobian = dense_jacobian(helix, step.arc);
  const Dense expected = jacobian * before * jacobian.transpose();
  CHECK(covariance_error(transported(track.state.covariance, Matrix5<float>{jacobian.cast<float>()}), expected) < 1e-4);

  DecoupledState<float> cheap{helix};
  cheap.set_covariance(track.state.covariance);
  cheap.move(step, test_curvature_per_qopt);
  CHECK(covariance_error(cheap.full_covariance(),
                         decoupled(jacobian) * decoupled(before) * decoupled(jacobian).transpose()) < 1e-4);

  track.state.move(step, test_curvature_per_qopt);
  CHECK(covariance_error(track.state.covariance, expected) < 1e-4);
}

TEST_CASE("The Kalman updates are the dense one") {
  RandomTrack track{GENERATE(range(0, 20))};
  const KalmanState<float> before = track.state;
  const Residual<float> residual{before.helix, track.hit};

  const DenseUpdate full{before.covariance.cast<double>(), residual};
  CHECK(track.state.update(residual, 0) == 0);
  CHECK(track.state.covariance == before.covariance);
  CHECK(track.state.update(residual, 1) == Approx(full.chi2).epsilon(1e-4));
  CHECK(covariance_error(track.state.covariance, full.covariance) < 1e-4);
  CHECK(full.error_of(before.helix, track.state.helix) < 1e-3);

  const DenseUpdate split{decoupled(before.covariance.cast<double>()), residual};
  DecoupledState<float> cheap{before.helix};
  cheap.set_covariance(before.covariance);
  CHECK(cheap.update(residual) == Approx(split.chi2).epsilon(1e-4));
  CHECK(covariance_error(cheap.full_covariance(), decoupled(split.covariance)) < 1e-4);
  CHECK(split.error_of(before.helix, cheap.helix) < 1e-3);
}

TEST_CASE("The test for a positive definite covariance agrees with Eigen's Cholesky decomposition") {
  int definite = 0;
  for (int seed = 0; seed < 200; ++seed) {
    RandomTrack track{seed};
    Matrix5<float>& covariance = track.state.covariance;
    covariance(seed % 5, seed % 5) *= 0.5F + 0.5F * track.uniform();
    const bool expected = covariance.cast<double>().llt().info() == Eigen::Success;
    CHECK((is_positive_definite(covariance) == 1) == expected);
    definite += expected ? 1 : 0;
  }
  CHECK(definite > 20);
  CHECK(definite < 180);
}

}  // namespace trellis::detail

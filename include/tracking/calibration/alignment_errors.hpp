#pragma once

#include <span>
#include <tracking/calibration/global_fit.hpp>
#include <vector>

namespace trellis::detail::inline TRELLIS_TARGET {

/// The covariance of a body's twist, if all others were known.
inline Matrix6 covariance_alone(const Hierarchy& bodies, const NormalEquations& equations, int body,
                                const Vector6& prior) {
  const Matrix6 basis = bodies[body].twists * prior.asDiagonal();
  const Matrix6 weight = basis.transpose() * equations.block(body, body) * basis + Matrix6::Identity();
  return basis * weight.llt().solve(Matrix6::Identity()) * basis.transpose();
}

/// The covariances of the bodies' twists after a GlobalFit. Meaning: docs/calibration.md#errors.
class AlignmentErrors {
 public:
  AlignmentErrors() = default;

  /// Here a body that was not fitted has its prior too.
  AlignmentErrors(const Hierarchy& bodies, const NormalEquations& equations, const GlobalFit& fit,
                  const BodyColumns& priors)
      : places_(bodies.size(), -1), root_{fit.coarse_root} {
    for (int body = 0; body < bodies.size(); ++body) {
      const Matrix6 basis = bodies[body].twists * priors.col(body).asDiagonal();
      priors_.emplace_back(basis * basis.transpose());
      const bool is_fitted = !fit.resolved.col(body).isZero(0);
      alone_.push_back(is_fitted ? covariance_alone(bodies, equations, body, priors.col(body)) : priors_.back());
    }
    for (int place = 0; place < std::ssize(fit.coarse_bodies); ++place) {
      const int body = fit.coarse_bodies[place];
      places_[body] = place;
      root_.middleCols<6>(6 * place) =
          fit.coarse_root.middleCols<6>(6 * place).lazyProduct(bodies[body].twists.transpose());
    }
  }

  /// Of a chain's sum, if each body's neighbours were known. This is the part that shows in the chi2 of tracks.
  [[nodiscard]] Matrix6 against_neighbours(std::span<const int> chain) const {
    Matrix6 sum = Matrix6::Zero();
    for (const int body : chain) sum += alone_[body];
    return sum;
  }

  /// Of a chain's sum, with the weak modes.
  [[nodiscard]] Matrix6 overall(std::span<const int> chain) const {
    Matrix6 sum = Matrix6::Zero();
    Eigen::Matrix<double, Eigen::Dynamic, 6> root = Eigen::Matrix<double, Eigen::Dynamic, 6>::Zero(root_.rows(), 6);
    for (const int body : chain) {
      if (places_[body] < 0) {
        sum += alone_[body];
      } else {
        root += root_.middleCols<6>(6 * places_[body]);
      }
    }
    return sum + root.transpose().lazyProduct(root);
  }

  struct Variances {
    double fitted = 0, prior = 0;
  };

  /// Of the sum of all twists, each times its weights.
  [[nodiscard]] Variances of_sum(const BodyColumns& weights) const {
    Variances variances;
    Eigen::VectorXd root = Eigen::VectorXd::Zero(root_.rows());
    for (int body = 0; body < weights.cols(); ++body) {
      const Vector6 own = weights.col(body);
      variances.prior += own.dot(priors_[body] * own);
      if (places_[body] < 0) {
        variances.fitted += own.dot(alone_[body] * own);
      } else {
        root += root_.middleCols<6>(6 * places_[body]).lazyProduct(own);
      }
    }
    variances.fitted += root.squaredNorm();
    return variances;
  }

 private:
  std::vector<Matrix6> priors_, alone_;
  std::vector<int> places_;  ///< of the coarse bodies in `root_`, or -1
  Eigen::MatrixXd root_;     ///< X' X is the covariance of their twists
};

}  // namespace trellis::detail::inline TRELLIS_TARGET

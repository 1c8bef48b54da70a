#pragma once

#include <map>
#include <span>
#include <tracking/calibration/global_fit.hpp>
#include <utility>
#include <vector>

namespace trellis::detail::inline TRELLIS_TARGET {

/// The covariance of a body's twist, if all others were known.
inline Matrix6 covariance_alone(const Hierarchy& bodies, const NormalEquations& equations, int body,
                                const Vector6& prior) {
  const Matrix6 basis = bodies[body].twists * prior.asDiagonal();
  const Matrix6 weight = basis.transpose() * equations.block(body, body) * basis + Matrix6::Identity();
  return basis * weight.llt().solve(Matrix6::Identity()) * basis.transpose();
}

/// A linear function of the bodies' twists.
using TwistSum = std::vector<std::pair<int, Vector6>>;

/// The covariances of the bodies' twists after a GlobalFit. Meaning: docs/calibration.md#errors.
class AlignmentErrors {
 public:
  AlignmentErrors() = default;

  /// Here a body that was not fitted has its prior too.
  AlignmentErrors(const Hierarchy& bodies, const NormalEquations& equations, const GlobalFit& fit,
                  const BodyColumns& priors)
      : places_(bodies.size(), -1), unit_root_{fit.coarse_root}, root_{unit_root_} {
    const auto basis_of = [&](int body) { return Matrix6{bodies[body].twists * priors.col(body).asDiagonal()}; };
    for (int body = 0; body < bodies.size(); ++body) {
      is_fitted_.push_back(!fit.resolved.col(body).isZero(0));
      alone_.push_back(is_fitted_.back() ? covariance_alone(bodies, equations, body, priors.col(body))
                                         : basis_of(body) * basis_of(body).transpose());
    }
    for (int place = 0; place < std::ssize(fit.coarse_bodies); ++place) {
      const int body = fit.coarse_bodies[place];
      places_[body] = place;
      root_.middleCols<6>(6 * place) = unit_root_.middleCols<6>(6 * place).lazyProduct(basis_of(body).transpose());
    }
  }

  /// Subtracts a sum from one component of some bodies' twists.
  void subtract(const TwistSum& sum, int component, std::span<const int> from) {
    const Eigen::VectorXd root = root_of(sum);
    for (const int body : from) {
      if (places_[body] >= 0) root_.col(6 * places_[body] + component) -= root;
    }
  }

  /// Of a chain's sum, against its neighbours: the part that shows in the chi2 of tracks. A larger body than a group
  /// takes the neighbours along.
  [[nodiscard]] Matrix6 against_neighbours(std::span<const int> chain) const {
    Matrix6 sum = Matrix6::Zero();
    for (const int body : chain.subspan(group_level - top_level)) sum += alone_[body];
    return sum;
  }

  /// Of a chain's sum, with the weak modes.
  [[nodiscard]] Matrix6 overall(std::span<const int> chain) const {
    Matrix6 sum = Matrix6::Zero();
    std::vector<int> coarse;
    for (const int body : chain) {
      if (places_[body] < 0) {
        sum += alone_[body];
      } else {
        coarse.push_back(body);
      }
    }
    // The modules of a group share this part.
    const auto [entry, is_new] = coarse_sums_.try_emplace(coarse);
    if (is_new) {
      Eigen::Matrix<double, Eigen::Dynamic, 6> root = Eigen::Matrix<double, Eigen::Dynamic, 6>::Zero(root_.rows(), 6);
      for (const int body : coarse) root += root_.middleCols<6>(6 * places_[body]);
      entry->second = root.transpose().lazyProduct(root);
    }
    return sum + entry->second;
  }

  /// The variance of a sum that comes from the coarse bodies.
  [[nodiscard]] double coarse_variance(const TwistSum& sum) const { return root_of(sum).squaredNorm(); }

  struct Variance {
    double total, of_priors;  ///< the second is the part that more tracks would not lower
  };

  /// Of a sum that has each body once.
  [[nodiscard]] Variance variance_of(const TwistSum& sum) const {
    const Eigen::VectorXd root = root_of(sum);
    Variance variance{root.squaredNorm(), unit_root_.transpose().lazyProduct(root).squaredNorm()};
    for (const auto& [body, weights] : sum) {
      const double own = places_[body] < 0 ? weights.dot(alone_[body] * weights) : 0;
      variance = {variance.total + own, variance.of_priors + (is_fitted_[body] ? 0 : own)};
    }
    return variance;
  }

 private:
  [[nodiscard]] Eigen::VectorXd root_of(const TwistSum& sum) const {
    Eigen::VectorXd root = Eigen::VectorXd::Zero(root_.rows());
    for (const auto& [body, weights] : sum) {
      if (places_[body] >= 0) root += root_.middleCols<6>(6 * places_[body]).lazyProduct(weights);
    }
    return root;
  }

  std::vector<bool> is_fitted_;
  std::vector<Matrix6> alone_;
  std::vector<int> places_;           ///< of the coarse bodies in the roots, or -1
  Eigen::MatrixXd unit_root_, root_;  ///< X' X is the covariance of their unknowns, and of their twists
  mutable std::map<std::vector<int>, Matrix6> coarse_sums_;
};

}  // namespace trellis::detail::inline TRELLIS_TARGET

#pragma once

#include <Eigen/Core>
#include <tracking/simd/math.hpp>

/// Dense algebra on the five track parameters, in the order of trellis::Parameter.
namespace trellis::detail::inline TRELLIS_TARGET {

template <class Real>
using Vector5 = Eigen::Matrix<Real, 5, 1>;
template <class Real>
using Matrix5 = Eigen::Matrix<Real, 5, 5>;

/// The covariance after a step with this Jacobian.
template <class Real>
TRELLIS_FLATTEN TRELLIS_OUT_OF_LINE Matrix5<Real> transported(const Matrix5<Real>& covariance,
                                                              const Matrix5<Real>& jacobian) {
  const Matrix5<Real> left = jacobian.lazyProduct(covariance);
  return left.lazyProduct(jacobian.transpose());
}

/// 1 where a covariance is positive definite; 0 where not, or where it holds a NaN. This is Cholesky's elimination
/// without branches: Eigen::LLT runs neither in lanes nor on a GPU.
template <class Real>
KOKKOS_FUNCTION Real is_positive_definite(Matrix5<Real> matrix) {
  Real positive = 1.F;
  for (int pivot = 0; pivot < 5; ++pivot) {
    const auto valid = both(matrix(pivot, pivot) > Real{0.F}, matrix(pivot, pivot) < Real{huge});
    positive = select(valid, positive, Real{0.F});
    const Real inverse = 1.F / select(valid, matrix(pivot, pivot), Real{1.F});
    for (int i = pivot + 1; i < 5; ++i) {
      for (int j = pivot + 1; j <= i; ++j) matrix(i, j) -= matrix(i, pivot) * inverse * matrix(j, pivot);
    }
  }
  return positive;
}

}  // namespace trellis::detail::inline TRELLIS_TARGET

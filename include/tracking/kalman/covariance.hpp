#pragma once

#include <Eigen/Core>
#include <tracking/simd/math.hpp>

/// Dense algebra on the five track parameters, in the order of trellis::Parameter.
namespace trellis::detail::inline TRELLIS_TARGET {

template <class Real>
using Vector5 = Eigen::Matrix<Real, 5, 1>;
template <class Real>
using Matrix5 = Eigen::Matrix<Real, 5, 5>;

/// Calls `visit(row, column)` for a lower triangle, row by row. Without loops, a matrix can stay in registers.
template <int Size, class Visit>
KOKKOS_FORCEINLINE_FUNCTION void for_lower_triangle(const Visit& visit) {
  if constexpr (Size > 0) {
    for_lower_triangle<Size - 1>(visit);
    unrolled<Size>([&](int column) TRELLIS_INLINE { visit(Size - 1, column); });
  }
}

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
KOKKOS_FUNCTION Real is_positive_definite(const Matrix5<Real>& covariance) {
  Matrix5<Real> matrix;
  for_lower_triangle<5>([&](int i, int j) TRELLIS_INLINE { matrix(i, j) = covariance(i, j); });
  Real positive = 1.F;
  unrolled<5>([&](int pivot) TRELLIS_INLINE {
    const auto valid = both(matrix(pivot, pivot) > Real{0.F}, matrix(pivot, pivot) < Real{huge});
    positive = select(valid, positive, Real{0.F});
    const Real inverse = 1.F / select(valid, matrix(pivot, pivot), Real{1.F});
    for_lower_triangle<5>([&](int i, int j) TRELLIS_INLINE {
      if (j > pivot) matrix(i, j) -= matrix(i, pivot) * inverse * matrix(j, pivot);
    });
  });
  return positive;
}

}  // namespace trellis::detail::inline TRELLIS_TARGET

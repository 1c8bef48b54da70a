#pragma once

#include <tracking/kalman/helix.hpp>

namespace trellis::detail::inline TRELLIS_TARGET {

/// A vector over the parameters of the bending plane.
template <class Real>
struct BendingVector {
  Real across, azimuth, inverse_pt;

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Real dot(const BendingVector& other) const {
    return across * other.across + azimuth * other.azimuth + inverse_pt * other.inverse_pt;
  }
};

/// The derivatives of a helix step that are not 0 or 1, for small errors in a uniform field along z.
/// Derivation: docs/kalman.md#helix-step.
template <class Real>
struct HelixJacobian {
  BendingVector<Real> of_across, of_azimuth;
  BendingVector<Real> of_arc;  ///< of the arc to the new plane, which moves the height
  Real arc;                    ///< mm; the derivative of the height by tan lambda

  KOKKOS_FORCEINLINE_FUNCTION HelixJacobian(const Step<Real>& step, Real curvature_per_qopt) : arc{step.arc} {
    const Real angle2 = square(step.curvature * step.arc);
    // (a - sin a) / curvature^2 by its series, which does not cancel.
    const Real lag = step.curvature * arc * square(arc) * (1.F / 6 - angle2 * (1.F / 120 - angle2 * (1.F / 5040)));
    of_across = {step.cosine, step.forward, curvature_per_qopt * step.sideways};
    of_azimuth = {-step.curvature * step.sine(), step.cosine, curvature_per_qopt * step.forward};
    of_arc = {-step.sine(), -step.curvature * step.sideways, -curvature_per_qopt * lag};
  }
};

}  // namespace trellis::detail::inline TRELLIS_TARGET

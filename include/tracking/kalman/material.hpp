#pragma once

#include <tracking/kalman/constants.hpp>
#include <tracking/simd/math.hpp>

/// What matter does to a track. The formulas are those of the Particle Data Group's "Passage of particles through
/// matter". Assumptions: docs/kalman.md#material.
namespace trellis::detail::inline TRELLIS_TARGET {

inline constexpr float silicon_radiation_length = 21.82F;  // g/cm^2

/// A thickness in radiation lengths, with the logarithmic term of Highland's formula.
template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Real highland_thickness(Real x_over_x0, std::type_identity_t<Real> per_beta2 = 1.F) {
  return x_over_x0 * square(1.F + 0.038F * log(max(x_over_x0 * per_beta2, Real{1e-6F})));
}

/// The variance of the projected scattering angle in one unit of highland_thickness.
template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Real scattering_variance_per_x0(Real inverse_p2, float mass) {
  constexpr float highland_constant = 0.0136F;  // GeV
  return square(highland_constant) * inverse_p2 * (1.F + square(mass) * inverse_p2);
}

/// Bethe's mean energy loss in GeV per g/cm^2, in a mix of silicon and carbon.
template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Real stopping_power(Real inverse_p2, float mass) {
  constexpr float bethe_constant = 0.1535e-3F;  // K Z / A, in GeV cm^2 / g
  constexpr float bethe_logarithm = 9.0478F;    // ln(2 m_e / I), for I = 120 eV
  constexpr float plateau = 0.1F;               // 1 / (beta gamma)^2 below which the density effect stops the rise
  constexpr float slowest = 100.F;              // and above which the formula fails
  const Real slowness = clamp(square(mass) * inverse_p2, plateau, slowest);
  return bethe_constant * ((1.F + slowness) * (bethe_logarithm - log(slowness)) - 1.F);
}

/// What one crossing of a surface does.
template <class Real>
struct MaterialEffect {
  Real angle_variance;    ///< of each projected scattering angle
  Real inverse_p_factor;  ///< 1/p after over 1/p before
};

/// `thickness` is a highland_thickness along the path. `direction` is +1 along the flight, where energy is lost, and -1
/// against it.
template <class Real>
KOKKOS_FORCEINLINE_FUNCTION MaterialEffect<Real> material_effect(Real thickness, Real g_per_cm2, Real inverse_p2,
                                                                 float mass, float direction) {
  // dp / p = E dE / p^2, to first order.
  const Real loss =
      g_per_cm2 * stopping_power(inverse_p2, mass) * sqrt(rough(inverse_p2 * (1.F + square(mass) * inverse_p2)));
  return {min(thickness * scattering_variance_per_x0(inverse_p2, mass), Real{kalman::largest_angle_variance}),
          1.F + direction * min(loss, Real{kalman::largest_momentum_loss})};
}

}  // namespace trellis::detail::inline TRELLIS_TARGET

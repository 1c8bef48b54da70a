#pragma once

#include <tracking/kalman/material.hpp>
#include <tracking/settings.hpp>

namespace trellis::detail::inline TRELLIS_TARGET {

inline constexpr float weakest_field = 1e-3F;  ///< T; below it the sagitta of a soft track drowns in its scattering

/// What the search assumes about a particle: how its curvature gives its momentum, and how much it then scatters.
struct TrackModel {
  float curvature_per_qopt = 0;  ///< GeV/mm, in the central field; 0 if that is too weak to measure pT
  float qopt_per_curvature = 0;  ///< its inverse, or 0
  float least_inverse_pt = 0;    ///< 1/GeV; assumed on top of what the curvature shows
  float mass = 0;                ///< GeV

  [[nodiscard]] KOKKOS_FUNCTION bool has_field() const { return curvature_per_qopt != 0; }

  /// For the search of a pass. Without a field no track shows how soft it is, so the pass's lowest pT has to say.
  [[nodiscard]] TrackModel for_pass(const Pass& pass) const {
    constexpr float typical_over_lowest_pt = 2;
    TrackModel model = *this;
    if (pass.mass > 0) model.mass = pass.mass;
    if (!has_field()) model.least_inverse_pt = max(least_inverse_pt, 1 / (typical_over_lowest_pt * pass.min_pt));
    return model;
  }

  /// The 1/pT that sizes the scattering of a track with this curvature.
  template <class Real>
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Real inverse_pt(Real curvature) const {
    return abs(curvature * qopt_per_curvature) + least_inverse_pt;
  }

  /// The variance of a projected scattering angle for each radiation length. `secant2` is 1 + tan^2 lambda.
  template <class Real>
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Real theta2_per_x0(Real inverse_pt, Real secant2) const {
    return scattering_variance_per_x0(square(inverse_pt) / rough(secant2), mass);
  }
};

}  // namespace trellis::detail::inline TRELLIS_TARGET

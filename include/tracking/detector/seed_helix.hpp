#pragma once

#include <tracking/detector/detector_view.hpp>

/// The first guess of a track, from three points on it. Derivation: docs/kalman.md#seeds-in-a-mapped-field.
namespace trellis::detail::inline TRELLIS_TARGET {

/// The field that decides the angle at `from` between a track and its chord to `to`, as a share of the central field.
/// Each part of the way counts by its distance from `to`.
template <class Real, class Space>
TRELLIS_OUT_OF_LINE Real field_share(const DetectorView<Space>& detector, Point<Real> from, Point<Real> to) {
  constexpr int parts = 4;
  const Point<Real> way{to.x - from.x, to.y - from.y, to.z - from.z};
  const Real per_chord = 1.F / chord_between(from, to);
  Real turn = 0.F;
  for (int i = 0; i < parts; ++i) {
    const float part = (as_real(i) + 0.5F) / parts;
    const Helix<Real> there{from.x + part * way.x,
                            from.y + part * way.y,
                            from.z + part * way.z,
                            way.x * per_chord,
                            way.y * per_chord,
                            way.z * per_chord,
                            0.F};
    turn += 2 * (1 - part) / parts * detector.curvature_per_qopt_at(there);
  }
  return turn * detector.model.qopt_per_curvature;
}

/// How a track bends between three points, in the order of its flight.
template <class Real>
struct SeedBend {
  Real curvature = 0.F;  ///< 1/mm, that it would have in the central field
  Real field = 1.F;      ///< that has bent it, as a share of the central one

  template <class Space>
  KOKKOS_FORCEINLINE_FUNCTION SeedBend(const DetectorView<Space>& detector, const Point<Real>& first,
                                       const Point<Real>& middle, const Point<Real>& last) {
    constexpr float weakest = 0.05F;  // of the central field; a weaker one says little about pT
    if (!detector.model.has_field()) return;
    curvature = curvature_through(first, middle, last);
    if (!detector.field.is_mapped()) return;
    const Real before = chord_between(first, middle), after = chord_between(middle, last);
    field = (before * field_share(detector, middle, first) + after * field_share(detector, middle, last)) /
            (before + after);
    field = with_sign_of(field, max(abs(field), Real{weakest}));
    curvature = curvature / field;
  }
};

/// A track at one point that passes through another, ahead (direction +1) or behind (-1). `curvature` is a SeedBend's.
template <class Real, class Space>
KOKKOS_FORCEINLINE_FUNCTION Helix<Real> seed_helix(const DetectorView<Space>& detector, const Point<Real>& from,
                                                   const Point<Real>& to, float direction, Real curvature) {
  const TrackModel& model = detector.model;
  const Real q_over_pt = model.has_field() ? curvature * model.qopt_per_curvature : Real{model.least_inverse_pt};
  if (detector.field.is_mapped()) curvature *= field_share(detector, from, to);
  return helix_through(from, to, Real{direction}, curvature, q_over_pt);
}

}  // namespace trellis::detail::inline TRELLIS_TARGET

#pragma once

#include <tracking/edm/automaton.hpp>
#include <tracking/seeding/constants.hpp>
#include <tracking/seeding/input.hpp>

namespace trellis::detail::inline TRELLIS_TARGET {

/// A quick test before TripletCompatibility: the inner doublet's curvature and tan lambda must lie in an ellipse about
/// the outer one's. The ellipse is that of the worst cell type.
/// Derivation: docs/seeding.md#cell-precut.
template <class Real>
struct TripletPrecut {
  Real tan_lambda, curvature;         ///< of the outer doublet
  Real dip_weight, curvature_weight;  ///< the inverse squares of the half axes

  template <class Detector, class Space>
  KOKKOS_FORCEINLINE_FUNCTION static TripletPrecut about(const SeedingInput<Detector, Space>& input,
                                                         const Doublet<Real>& outer) {
    const SeedingConfig& config = input.config;
    const LinkParameters<Real> link = input.link(outer.link);
    const Real outer_r = input.point(outer.outer).r, middle_r = input.point(outer.inner).r;
    const Real per_outer_r = 1.F / rough(outer_r);
    const Real curvature_margin = 2 * config.displacement * per_outer_r / rough(middle_r);
    const Real secant2 = 1.F + square(outer.tan_lambda);
    const Real theta2_per_x0 =
        config.model.theta2_per_x0(config.inverse_pt(abs(outer.curvature) + curvature_margin), secant2) *
        link.inner.typical_path(secant2);
    const NextLinkBounds<Real>& next = link.next;
    const Real kink_variance = theta2_per_x0 * next.x_over_x0 + next.angle_variance;
    const Real from_origin =
        (theta2_per_x0 * secant2 * next.upstream_x_over_x0 + config.origin_variance / rough(square(next.r_min))) *
        square(1.F - next.r_min * per_outer_r);
    // A steep track crosses more material. In azimuth, the larger lever of its kink makes up for that.
    const Real cosine =
        sqrt(rough(max(1.F - square(0.5F * outer.curvature * middle_r), Real{seeding::smallest_cosine2})));
    const float limit = seeding::precut_leeway * config.cell_chi2;
    return {.tan_lambda = outer.tan_lambda,
            .curvature = outer.curvature,
            .dip_weight = cosine / rough(limit * kink_variance * square(secant2)),
            .curvature_weight = square(0.5F * middle_r) / rough(limit * (kink_variance * secant2 + from_origin))};
  }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Mask<Real> passes(Real inner_tan_lambda, Real inner_curvature) const {
    return square(inner_tan_lambda - tan_lambda) * dip_weight + square(inner_curvature - curvature) * curvature_weight <
           Real{1.F};
  }
};

/// The precuts of `Count` outer doublets.
template <class Real, int Count>
class TripletPrecuts {
 public:
  KOKKOS_FORCEINLINE_FUNCTION void set(int first, const TripletPrecut<Real>& precuts) {
    unpack(precuts, precuts_ + (has_lanes<Real> ? first : 0));
  }

  /// One of them, in all lanes.
  KOKKOS_FORCEINLINE_FUNCTION TripletPrecut<Real> operator[](int index) const {
    const TripletPrecut<float>& one = precuts_[has_lanes<Real> ? index : 0];
    return {one.tan_lambda, one.curvature, one.dip_weight, one.curvature_weight};
  }

 private:
  TripletPrecut<float> precuts_[Count];
};

}  // namespace trellis::detail::inline TRELLIS_TARGET

#pragma once

#include <tracking/follower/navigation.hpp>
#include <tracking/follower/split_state.hpp>
#include <tracking/propagation/propagate.hpp>

namespace trellis::detail {

/// The physics of one hypothesis of the follower.
template <class Real>
struct Scout {
  SplitState<Real> state;
  Real inverse_pt;  ///< the seed's, less energy losses; steadier than the filter's own
  Real chi2, freedom;

  /// At one hit, heading for a point.
  KOKKOS_FORCEINLINE_FUNCTION static Scout at(const Layout& layout, const Shell<Real>& layer,
                                              const Measurement<Real>& hit, const Point<Real>& next, float direction,
                                              Real curvature) {
    const Helix<Real> helix = layout.seed(hit.position, next, direction, curvature);
    const Real inverse_pt = layout.inverse_pt(layout.bend * helix.q_over_pt);
    const Real lever = sqrt(square(next.x - helix.x) + square(next.y - helix.y) + 1.F);
    const Real power = scattering_power(square(inverse_pt) / helix.secant2(), layout.mass);
    const Prior<Real> prior{helix, layout.bend, lever, layer.hit_variance, power * layer.upstream};
    const Residual<Real> own{helix, hit};
    return {{helix,
             {own.across_variance, 0.F, prior.azimuth, 0.F, 0.F, prior.inverse_pt},
             {own.height_variance, 0.F, prior.dip}},
            inverse_pt,
            0.F,
            -3.F};
  }

  KOKKOS_FORCEINLINE_FUNCTION void arrive(const Layout& layout, const Shell<Real>& surface, const Step<Real>& step) {
    propagate(layout, state, [&](const Helix<Real>& helix, Real curvature) {
      return layout.field.is_mapped() ? step_onto(layout, surface, helix, curvature) : step;
    });
  }

  KOKKOS_FORCEINLINE_FUNCTION void filter(const Layout& layout, const Measurement<Real>& hit) {
    propagate_to(layout, state, hit.position.x, hit.position.y);
    chi2 += state.update({state.helix, hit});
    freedom += 2.F;
  }

  KOKKOS_FORCEINLINE_FUNCTION void cross(const Layout& layout, const Shell<Real>& surface, float direction) {
    constexpr float flattest = 0.1F;  // the cosine of a grazing track
    const Helix<Real>& helix = state.helix;
    const Real secant2 = helix.secant2();
    const Real normal =
        select(surface.is_disk(), helix.tan_lambda, helix.along(helix.x, helix.y) / nonzero(surface.position));
    const Real path = sqrt(secant2) / max(abs(normal), Real{flattest});
    const MaterialEffect<Real> effect = material_effect(path * surface.thickness, path * surface.g_per_cm2,
                                                        square(inverse_pt) / secant2, layout.mass, direction);
    state.cross(effect);
    inverse_pt *= effect.inverse_p_factor;
  }

  /// A track that has scattered a lot is expected to go on so, with variances this many times a pion's.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Real roughness() const {
    constexpr float slow_proton = 6;
    return clamp((tail_freedom + chi2) / (tail_freedom + max(freedom, Real{0.F})), 1.F, slow_proton);
  }

 private:
  TRELLIS_OUT_OF_LINE static Step<Real> step_onto(const Layout& layout, Shell<Real> surface, Helix<Real> helix,
                                                  Real curvature) {
    const Real half = layout.half_to(surface, helix, curvature);
    return {curvature, select(half < Real{huge}, half, Real{0.F})};
  }
};

}  // namespace trellis::detail

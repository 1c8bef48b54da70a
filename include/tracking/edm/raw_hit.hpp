#pragma once

#include <cstddef>
#include <tracking/detector/shear.hpp>
#include <tracking/detector/surface.hpp>
#include <tracking/edm/hits.hpp>
#include <tracking/hit_source.hpp>

namespace trellis::detail::inline TRELLIS_TARGET {

/// The numbers of a caller's Hit, and how they become a measurement.
template <class Real>
struct RawHit {
  Real x, y, z, alpha, stereo, sigma_u, sigma_v;

  template <class UserHit, class Space>
  KOKKOS_FORCEINLINE_FUNCTION static RawHit at(const View<const UserHit, Space>& hits, const Index<Real>& indices) {
    const EachIndex each{indices};
    const auto hit_of = [&](int i) -> decltype(auto) { return HitAccess<UserHit>::get(hits(each.values[i])); };
    if constexpr (has_lanes<Real> && std::is_same_v<UserHit, Hit>) {
      static_assert(offsetof(Hit, sigma_v) - offsetof(Hit, x) + sizeof(float) == sizeof(RawHit<float>));
      return gather_from<detail::RawHit, Real>([&](int i) { return &hit_of(i).x; });
    } else {
      const auto member = [&](float Hit::*number)
                              TRELLIS_INLINE { return generate<Real>([&](int i) { return hit_of(i).*number; }); };
      return {member(&Hit::x),      member(&Hit::y),       member(&Hit::z),      member(&Hit::alpha),
              member(&Hit::stereo), member(&Hit::sigma_u), member(&Hit::sigma_v)};
    }
  }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION SpacePoint<Real> point(const Beam& beam, const Shear& shear) const {
    const Real own_x = x - beam.x + shear.shift_at(z), own_y = y - beam.y;
    return {{own_x, own_y, z}, sqrt(square(own_x) + square(own_y))};
  }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION ErrorAxes<Real> axes(const SurfaceParameters<Real>& layer) const {
    const auto error = [&](Real own, Real typical) {
      const Real sigma = max(select(own > Real{0.F}, own, typical), Real{finest_resolution});
      return sqrt(square(sigma) + square(layer.alignment_error));
    };
    const Real u = error(sigma_u, layer.sigma_u), v = error(sigma_v, layer.sigma_v);
    const auto [sine, cosine] = SineCosine{alpha};
    const auto [sin_stereo, cos_stereo] = SineCosine{stereo};
    return select(layer.is_disk(), ErrorAxes<Real>{{u * cosine, u * sine, 0.F}, {-v * sine, v * cosine, 0.F}},
                  ErrorAxes<Real>{{-u * cos_stereo * sine, u * cos_stereo * cosine, u * sin_stereo},
                                  {v * sin_stereo * sine, -v * sin_stereo * cosine, v * cos_stereo}});
  }
};

}  // namespace trellis::detail::inline TRELLIS_TARGET

#pragma once

#include <cstddef>
#include <tracking/detector/module_plane.hpp>
#include <tracking/detector/shear.hpp>
#include <tracking/detector/surface.hpp>
#include <tracking/edm/hits.hpp>
#include <tracking/hit_source.hpp>

namespace trellis::detail::inline TRELLIS_TARGET {

/// The numbers of a caller's Hit, and how they become a measurement.
template <class Real>
struct RawHit {
  Real x, y, z, alpha, stereo, sigma_u, sigma_v;
  Index<Real> module;

  template <class UserHit, class Space>
  KOKKOS_FORCEINLINE_FUNCTION static RawHit at(const View<const UserHit, Space>& hits, const Index<Real>& indices) {
    const EachIndex each{indices};
    const auto hit_of = [&](int i) -> decltype(auto) { return HitAccess<UserHit>::get(hits(each.values[i])); };
    if constexpr (has_lanes<Real> && std::is_same_v<UserHit, Hit>) {
      static_assert(offsetof(Hit, module) - offsetof(Hit, x) + sizeof(int) == sizeof(RawHit<float>));
      return gather_from<detail::RawHit, Real>([&](int i) { return &hit_of(i).x; });
    } else {
      const auto member = [&](float Hit::*number)
                              TRELLIS_INLINE { return generate<Real>([&](int i) { return hit_of(i).*number; }); };
      const Index<Real> modules = generate<Real>([&](int i) { return hit_of(i).module; });
      return {member(&Hit::x),      member(&Hit::y),       member(&Hit::z),       member(&Hit::alpha),
              member(&Hit::stereo), member(&Hit::sigma_u), member(&Hit::sigma_v), modules};
    }
  }

  template <class Space>
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION SpacePoint<Real> point(const View<const ModulePlane, Space>& modules,
                                                                   const Beam& beam, const Shear& shear) const {
    Point<Real> at{x, y, z};
    if (seldom(size_of(modules) > 0)) at = select(module >= 0, of_module<ModuleMotion>(modules).moved(at), at);
    const Real own_x = at.x - beam.x + shear.shift_at(at.z), own_y = at.y - beam.y;
    return {{own_x, own_y, at.z}, sqrt(square(own_x) + square(own_y))};
  }

  template <class Space>
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION ErrorAxes<Real> axes(const View<const ModulePlane, Space>& modules,
                                                                 const SurfaceParameters<Real>& layer) const {
    const auto variance = [&](Real own, Real typical) {
      const Real sigma = max(select(own > Real{0.F}, own, typical), Real{finest_resolution});
      return square(sigma) + square(layer.alignment_error);
    };
    const Real variance_u = variance(sigma_u, layer.sigma_u), variance_v = variance(sigma_v, layer.sigma_v);
    const ErrorAxes<Real> by_angles = axes_by_angles(layer, sqrt(variance_u), sqrt(variance_v));
    if (size_of(modules) == 0) return by_angles;
    const auto [u, v, error_u, error_v] = of_module<ModuleAxes>(modules);
    const Real along_u = sqrt(variance_u + square(error_u)), along_v = sqrt(variance_v + square(error_v));
    const ErrorAxes<Real> by_module{{along_u * u.x, along_u * u.y, along_u * u.z},
                                    {along_v * v.x, along_v * v.y, along_v * v.z}};
    return select(module >= 0, by_module, by_angles);
  }

 private:
  /// A hit without a module gets the first one's.
  template <template <class> class Record, class Space>
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Record<Real> of_module(
      const View<const ModulePlane, Space>& modules) const {
    return gather<Record>(modules, max(module, Index<Real>{0}));
  }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION ErrorAxes<Real> axes_by_angles(const SurfaceParameters<Real>& layer, Real u,
                                                                           Real v) const {
    const auto [sine, cosine] = SineCosine{alpha};
    const auto [sin_stereo, cos_stereo] = SineCosine{stereo};
    return select(layer.is_disk(), ErrorAxes<Real>{{u * cosine, u * sine, 0.F}, {-v * sine, v * cosine, 0.F}},
                  ErrorAxes<Real>{{-u * cos_stereo * sine, u * cos_stereo * cosine, u * sin_stereo},
                                  {v * sin_stereo * sine, -v * sin_stereo * cosine, v * cos_stereo}});
  }
};

}  // namespace trellis::detail::inline TRELLIS_TARGET

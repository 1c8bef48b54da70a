#pragma once

#include <geometry/module.hpp>
#include <tracking/detector/shear.hpp>
#include <tracking/kalman/helix.hpp>

/// What the loading of hits needs of a module. Derivation: docs/kalman.md#modules.
namespace trellis::detail::inline TRELLIS_TARGET {

/// A module's alignment, as a motion about the detector's origin.
template <class Real>
struct ModuleMotion {
  Point<Real> shift;     ///< mm
  Point<Real> rotation;  ///< rad

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Point<Real> displacement(const Point<Real>& p) const {
    return {shift.x + rotation.y * p.z - rotation.z * p.y, shift.y + rotation.z * p.x - rotation.x * p.z,
            shift.z + rotation.x * p.y - rotation.y * p.x};
  }
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Point<Real> moved(const Point<Real>& p) const {
    const Point<Real> by = displacement(p);
    return {p.x + by.x, p.y + by.y, p.z + by.z};
  }
};

template <class Real>
struct ModuleAxes {
  Point<Real> u, v;       ///< of the true plane, for a step of 1 mm on it
  Real error_u, error_v;  ///< mm; of the alignment
};

struct ModulePlane : ModuleMotion<float>, ModuleAxes<float> {
  static ModulePlane of(const Module& module, const Shear& shear) {
    const auto point = [](const std::array<float, 3>& p) { return Point<float>{p[0], p[1], p[2]}; };
    const auto& [shift, rotation, error_u, error_v] = module.alignment;
    const ModuleMotion<float> turn{{}, point(rotation)}, about_centre{point(shift), point(rotation)};
    const auto axis = [&](const std::array<float, 3>& drawn) {
      const Point<float> turned = turn.moved(point(drawn));
      return Point<float>{turned.x + shear.slope * turned.z, turned.y, turned.z};
    };
    const auto [x, y, z] = module.centre;
    const Point<float> origin_shift = about_centre.displacement({-x, -y, -z});
    return {{origin_shift, point(rotation)}, {axis(module.u), axis(module.v), error_u, error_v}};
  }
};

}  // namespace trellis::detail::inline TRELLIS_TARGET

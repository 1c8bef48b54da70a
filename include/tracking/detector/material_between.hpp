#pragma once

#include <tracking/detector/detector_view.hpp>
#include <tracking/kalman/measurement.hpp>

/// The material that a track crosses between two known points, for the fit and the Propagator.
namespace trellis::detail::inline TRELLIS_TARGET {

/// A thin plane of material.
template <class Real>
struct Scatterer {
  Measurement<Real> plane;    ///< a point on it, and two axes that span it
  Real x_over_x0, g_per_cm2;  ///< at normal incidence

  /// `path` is in thicknesses. `direction` is +1 along the flight and -1 against it.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION MaterialEffect<Real> effect_on(Real path, Real inverse_p2, float mass,
                                                                           int direction) const {
    const Real per_beta2 = 1.F + square(mass) * inverse_p2;
    return material_effect(highland_thickness(path * x_over_x0, per_beta2), path * g_per_cm2, inverse_p2, mass,
                           static_cast<float>(direction));
  }
};

/// Calls `visit(surface, part of the way)` for the surfaces between two points, in order, layers in `skipped` aside.
/// The straight line tells well enough which they are; the fit then moves along the helix to its closest approach to
/// each point.
template <class Space, class Visit>
KOKKOS_FUNCTION void for_each_surface_between(const DetectorView<Space>& detector, const Point<float>& from,
                                              const Point<float>& to, LayerMask skipped, Visit visit) {
  const float r0 = detector.radius_of(from.x, from.y), r1 = detector.radius_of(to.x, to.y);
  const auto is_skipped = [&](int index) { return index < detector.layers && has_layer(skipped, index); };
  const auto offer = [&](int index, float part) {
    const Surface& surface = detector.surfaces(index);
    const float z_or_r = surface.is_disk() ? r0 + part * (r1 - r0) : from.z + part * (to.z - from.z);
    if (surface.low <= z_or_r && z_or_r <= surface.high) visit(surface, part);
  };
  const int along_z = to.z > from.z ? 1 : -1;
  int disk_rank = detector.first_disk_from(from.z, along_z);
  const auto offer_disks_before = [&](float limit) {
    for (; IndexRange{0, detector.disks()}.contains(disk_rank); disk_rank += along_z) {
      const int disk = detector.disk_of_rank(disk_rank);
      const float part = (detector.surfaces(disk).position - from.z) / nonzero(to.z - from.z);
      if (part >= limit) return;
      if (part > 0 && !is_skipped(disk)) offer(disk, part);
    }
  };
  for (int rank = 0; rank < size_of(detector.cylinders); ++rank) {
    const int index = detector.cylinders(rank);
    const float radius = detector.surfaces(index).position;
    if (radius >= r1) break;
    if (radius <= r0 || is_skipped(index)) continue;
    const float part = (radius - r0) / (r1 - r0);
    offer_disks_before(part);
    offer(index, part);
  }
  offer_disks_before(1);
}

/// Calls `visit(scatterer)` for two planes that face the track, and have the mean position and the spread of a map's
/// material. They scatter as it does.
template <class Visit>
KOKKOS_FORCEINLINE_FUNCTION void for_each_equivalent_scatterer(const MaterialSum& sum, const Point<float>& from,
                                                               const Point<float>& to, Visit visit) {
  if (sum.x_over_x0 == 0) return;
  const float near = max(sum.centre - sum.spread, 0.F),
              far = min(sum.centre + square(sum.spread) / max(sum.centre - near, float{tiny}), 1.F);
  const float far_share = far > near ? (sum.centre - near) / (far - near) : 0;
  const Point<float> d{to.x - from.x, to.y - from.y, to.z - from.z};
  const float per_length = 1 / sqrt(square(d.x) + square(d.y) + square(d.z));
  const Point<float> e{d.x * per_length, d.y * per_length, d.z * per_length};
  for (int side = 0; side < 2; ++side) {
    const float part = side == 0 ? near : far, share = side == 0 ? 1 - far_share : far_share;
    const Measurement<float> plane{{from.x + part * d.x, from.y + part * d.y, from.z + part * d.z},
                                   {{-e.y, e.x, 0}, {-e.x * e.z, -e.y * e.z, square(e.x) + square(e.y)}}};
    visit(Scatterer<float>{plane, share * sum.x_over_x0, share * sum.g_per_cm2});
  }
}

/// Calls `visit(scatterer)` for the material between two points, the second further out.
template <class Space, class Visit>
TRELLIS_FLATTEN TRELLIS_OUT_OF_LINE void for_each_scatterer_between(const DetectorView<Space>& detector,
                                                                    const Point<float>& from, const Point<float>& to,
                                                                    LayerMask skipped, Visit visit) {
  const Beam& beam = detector.beam;
  if (detector.material.is_mapped()) {
    const MaterialSum sum =
        detector.material.between({from.x + beam.x, from.y + beam.y, from.z}, {to.x + beam.x, to.y + beam.y, to.z});
    return for_each_equivalent_scatterer(sum, from, to, visit);
  }
  // The plane that touches a surface about the z axis, which runs by `dz` and `dr` there.
  const auto offer = [&](float part, float dz, float dr, float x_over_x0, float g_per_cm2) {
    const Point<float> at{from.x + part * (to.x - from.x), from.y + part * (to.y - from.y),
                          from.z + part * (to.z - from.z)};
    const float per_radius = 1 / nonzero(detector.radius_of(at.x, at.y));
    const float x = (at.x + beam.x) * per_radius, y = (at.y + beam.y) * per_radius;
    visit(Scatterer<float>{{at, {{-y, x, 0}, {x * dr, y * dr, dz}}}, x_over_x0, g_per_cm2});
  };
  const float from_r = detector.radius_of(from.x, from.y), way_r = detector.radius_of(to.x, to.y) - from_r;
  float done = 0;
  const auto offer_services_before = [&](float limit) {
    for (const Service* next = nullptr;; next = nullptr) {
      float nearest = limit;
      for (int i = 0; i < size_of(detector.services); ++i) {
        const float part = detector.services(i).part_of_way(from.z, from_r, to.z - from.z, way_r);
        if (part <= done || part >= nearest) continue;
        next = &detector.services(i);
        nearest = part;
      }
      if (next == nullptr) return;
      done = nearest;
      offer(nearest, next->dz, next->dr, next->x_over_x0, next->g_per_cm2);
    }
  };
  for_each_surface_between(detector, from, to, skipped, [&](const Surface& surface, float part) {
    offer_services_before(part);
    offer(part, 1 - surface.disk, surface.disk, surface.x_over_x0, surface.g_per_cm2);
  });
  offer_services_before(1);
}

}  // namespace trellis::detail::inline TRELLIS_TARGET

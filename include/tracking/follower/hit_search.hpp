#pragma once

#include <tracking/follower/expectation.hpp>

namespace trellis::detail {

/// The surroundings of the point where a track is expected to cross a layer.
template <class Real>
struct HitSearch {
  const Scene& scene;
  Index<Real> layer_index;
  Shell<Real> layer;
  Expectation<Real> expected;
  Spot<Real> centre;
  Real per_radius, slope;
  Real cosine, sine;  ///< of the angle between the track and the radial direction

  KOKKOS_FORCEINLINE_FUNCTION HitSearch(const Scene& where, Index<Real> index, const Shell<Real>& surface,
                                        const Expectation<Real>& expectation)
      : scene{where}, layer_index{index}, layer{surface}, expected{expectation} {
    constexpr float flattest = 0.1F;  // the cosine of a grazing track
    const Helix<Real>& helix = expected.helix;
    const Real x = helix.x - expected.across.offset * helix.sin_phi,
               y = helix.y + expected.across.offset * helix.cos_phi;
    centre = {{x, y, helix.z + expected.height.offset}, sqrt(square(x) + square(y) + tiny)};
    per_radius = 1.F / centre.r;
    slope = abs(helix.tan_lambda) + tiny;
    cosine = max(abs(helix.along(x, y)) * per_radius, Real{flattest});
    sine = abs(helix.left(x, y)) * per_radius;
  }

  /// The bits of the lanes whose particle would surely have left a hit here, inefficiency aside.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION unsigned live_lanes() const {
    constexpr float sigmas = 1.5F;
    const Mask<Real> disk = layer.is_disk();
    const Real across = sigmas * sqrt(expected.across.variance(0.F)),
               height = sigmas * sqrt(expected.height.variance(0.F));
    Real margin = height + 0.5F * layer.depth * slope, lengthwise = centre.position.z;
    if (any(disk)) {
      margin = select(disk, (height + layer.depth) / slope + across * sine, margin);
      lengthwise = select(disk, scene.layout.radius_of(centre.position.x, centre.position.y), lengthwise);
    }
    unsigned live = bits(both(layer.low + margin < lengthwise, lengthwise < layer.high - margin));
    if (size_of(scene.layout.dead) == 0) return live;
    const Real blur = select(disk, across, across + height);
    for_each_lane<Real>(live, [&](int i) {
      if (scene.layout.is_dead(scene.layout.surfaces(lane(layer_index, i)), lane(centre.position, i), lane(blur, i)))
        live &= ~(1U << i);
    });
    return live;
  }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Window<Real> window(Real gate) const {
    const Mask<Real> disk = layer.is_disk();
    const Real alignment = square(layer.alignment_error);
    const Real across_resolution = select(disk, layer.hit_variance, square(layer.sigma_u) + alignment);
    const Real height_resolution = select(disk, across_resolution * square(slope),
                                          square(layer.sigma_v) + alignment + across_resolution * square(slope * sine));
    const Real across = sqrt(gate * (expected.across.variance(0.F) + across_resolution));
    const Real height = sqrt(gate * (expected.height.variance(0.F) + height_resolution));
    // The sensors' depth moves the hit along the track.
    const Real along = (layer.depth + select(disk, height, across * sine)) / select(disk, slope, cosine);
    const Real middle = centre.lengthwise(disk),
               half_length = select(disk, along * cosine + across * sine, height + along * slope);
    return {middle - half_length, middle + half_length, turn_of(centre.position.x, centre.position.y),
            (along * sine + across * cosine) * per_radius};
  }

  /// Calls `visit(lane, site, log odds)` for the free hits in each lane's slices that lie within a chi2, which like the
  /// odds takes the track's variances as `roughness` times larger.
  template <class Visit>
  KOKKOS_FORCEINLINE_FUNCTION void for_each_hit(Index<Real> slice, Index<Real> end_slice, float max_chi2,
                                                Real roughness, Visit visit) const {
    const Window<Real> region = window(max_chi2 * roughness);
    for (; any(slice < end_slice); slice = slice + 1) {
      const Raster<Real> raster =
          gather<Raster>(scene.grid.schedule.slices, select(slice < end_slice, slice, Index<Real>{0}));
      const Real crowding = roughness * scene.grid.density(raster, centre, layer.is_disk());
      const Real per_roughness = 1.F / roughness;
      const auto weigh = [&](Index<Real> seekers, Index<Real> sites, unsigned lanes) {
        const Agreement<Real> hit =
            permuted(expected, seekers).compare(scene.sites.measurement(sites), scene.layout.bend);
        const Real chi2 = hit.chi2 * permuted(per_roughness, seekers);
        lanes &= bits(chi2 < Real{max_chi2});
        if (width<Real> == 1 && lanes == 0) return;
        const Real score = log(student_shape(max(chi2, Real{0.F})) / (hit.area * permuted(crowding, seekers)));
        for_each_lane<Real>(lanes, [&](int i) {
          if (scene.sites.is_free(lane(sites, i))) visit(lane(seekers, i), lane(sites, i), lane(score, i));
        });
      };
      scene.grid.for_each_match(
          raster, region, bits(slice < end_slice), [&](int site) { scene.sites.prefetch_measurement(site); }, weigh);
    }
  }
};

}  // namespace trellis::detail

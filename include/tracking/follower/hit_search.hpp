#pragma once

#include <tracking/automaton/scene.hpp>
#include <tracking/follower/split_state.hpp>

/// What a track that has reached a layer expects there, and which hits it finds.
namespace trellis::detail {

/// Narrows an expectation by where an inward track has to end. The state itself stays free of the vertex.
KOKKOS_FORCEINLINE_FUNCTION void aim_at_origin(const Scene& scene, Span origins, Span time, const SplitState& state,
                                               float upstream_variance, Expectation& expected) {
  constexpr float gate = 25;  // chi2 beyond which a vertex is not this track's
  const Helix<float>& helix = state.helix;
  // In a mapped field, one helix with the field of a third of the way in ends at about the right place.
  constexpr float part = 2.F / 3;
  const float bend = scene.layout.bend_at(
      Helix<float>{part * helix.x, part * helix.y, part * helix.z, helix.cos_phi, helix.sin_phi, helix.tan_lambda, 0});
  const Step<float> step = helix.step_to_point(bend * helix.q_over_pt, 0, 0);
  Helix<float> there = helix;
  there.move(step);
  const float blur = upstream_variance * square(step.arc) * helix.secant2() + square(scene.plan.cuts.displacement);
  const float with_height = state.rising(0, 0) + step.arc * state.rising(1, 0);
  const float with_dip = state.rising(1, 0) + step.arc * state.rising(1, 1);
  const float z0_variance = with_height + step.arc * with_dip + blur * helix.secant2();

  // Vertices that the track cannot tell apart count as one, as wide as they are spread.
  float total = 0, mean = 0, spread = 0, strongest = 0;
  float x = 0, y = 0, transverse_variance = square(scene.layout.beam.sigma_xy);
  for (int i = origins.begin; i < origins.end; ++i) {
    const Origin& origin = scene.origins.during_slices(i);
    const float miss = origin.position.z - there.z;
    const float variance = z0_variance + origin.z_variance;
    if (square(miss) > gate * variance || !origin.time.overlaps(time)) continue;
    const float weight = origins.size() == 1 ? 1 : origin.tracks * square(student_shape(square(miss) / variance));
    total += weight;
    mean += weight * miss;
    spread += weight * (square(miss) + origin.z_variance);
    if (weight > strongest) {
      strongest = weight;
      x = origin.position.x;
      y = origin.position.y;
      transverse_variance = origin.transverse_variance;
    }
  }
  if (total > 0) {
    mean /= total;
    const float variance = max(spread / total - square(mean), 0.F) + square(helix.tan_lambda) * transverse_variance;
    expected.height.given(mean - helix.tan_lambda * there.along(x, y), z0_variance + variance, with_height, with_dip);
  }
  const Eigen::Vector3f of_offset = HelixJacobian<float>{step, bend}.of_across;
  const Eigen::Vector3f with = state.times(of_offset);
  expected.across.given(there.left(x - there.x, y - there.y), of_offset.dot(with) + blur + transverse_variance, with[0],
                        with[1]);
}

/// The surroundings of the point where a track is expected to cross a layer.
struct HitSearch {
  const Scene& scene;
  const Surface& layer;
  const Helix<float>& helix;
  Expectation expected;
  Point<float> centre;
  float per_radius, cosine, sine;              ///< of the angle between the track and the radial direction
  float across_resolution, height_resolution;  ///< variances that the layer's hits add

  KOKKOS_FORCEINLINE_FUNCTION HitSearch(const Scene& where, const Surface& surface, const Helix<float>& track,
                                        const Expectation& expectation)
      : scene{where}, layer{surface}, helix{track}, expected{expectation} {
    constexpr float flattest = 0.1F;  // the cosine of a grazing track
    centre = {helix.x - expected.across.offset * helix.sin_phi, helix.y + expected.across.offset * helix.cos_phi,
              helix.z + expected.height.offset};
    per_radius = 1 / sqrt(square(centre.x) + square(centre.y) + tiny);
    cosine = max(abs(helix.along(centre.x, centre.y)) * per_radius, flattest);
    sine = abs(helix.left(centre.x, centre.y)) * per_radius;
    const float alignment = square(layer.alignment_error);
    across_resolution = layer.disk ? layer.hit_variance() : square(layer.sigma_u) + alignment;
    height_resolution = layer.disk
                            ? across_resolution * square(helix.tan_lambda)
                            : square(layer.sigma_v) + alignment + across_resolution * square(helix.tan_lambda * sine);
  }

  /// Whether a particle here would surely have left a hit, inefficiency aside.
  [[nodiscard]] KOKKOS_FUNCTION bool is_live() const {
    constexpr float sigmas = 1.5F;
    const float across = sigmas * sqrt(max(expected.across.offset_variance, 0.F));
    const float height = sigmas * sqrt(max(expected.height.offset_variance, 0.F));
    const float slope = abs(helix.tan_lambda);
    const float margin =
        layer.disk ? (height + layer.depth) / slope + across * sine : height + 0.5F * layer.depth * slope;
    const float lengthwise = layer.disk ? scene.layout.radius_of(centre.x, centre.y) : centre.z;
    return layer.low + margin < lengthwise && lengthwise < layer.high - margin &&
           !scene.layout.is_dead(layer, centre, across + (layer.disk ? 0 : height));
  }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Window window(float gate) const {
    const float slope = abs(helix.tan_lambda);
    const float across = sqrt(gate * (expected.across.variance(0.F) + across_resolution));
    const float height = sqrt(gate * (expected.height.variance(0.F) + height_resolution));
    // The sensors' depth moves the hit along the track.
    const float along = layer.disk ? (layer.depth + height) / slope : (layer.depth + across * sine) / cosine;
    const float middle = layer.disk ? 1 / per_radius : centre.z;
    const float half_length = layer.disk ? along * cosine + across * sine : height + along * slope;
    return {middle - half_length, middle + half_length, turn_of(centre.x, centre.y),
            (along * sine + across * cosine) * per_radius};
  }

  /// Calls `visit(hit, chi2, area)` for the free hits of a time within a chi2. `area` is 2 pi sigma sigma.
  template <class Real, class Visit>
  KOKKOS_FORCEINLINE_FUNCTION void for_each_hit(int layer_index, Span time, float gate, Visit visit) const {
    const Grid& grid = scene.grid;
    const Window region = window(gate);
    const float half_curvature = 0.5F * scene.layout.bend * helix.q_over_pt;
    const Span slices = grid.schedule.slices_during(layer_index, time);
    for (int slice = slices.begin; slice < slices.end; ++slice) {
      grid.for_each_run<Real>(grid.schedule.slices(slice), region, [&](int first, int count) {
        const Real dx = load<Real>(&grid.x(first)) - helix.x, dy = load<Real>(&grid.y(first)) - helix.y;
        const Real along = dx * helix.cos_phi + dy * helix.sin_phi;
        const Real across =
            dy * helix.cos_phi - dx * helix.sin_phi - half_curvature * square(along) - expected.across.mean(along);
        const Real height =
            load<Real>(&grid.z(first)) - helix.z - helix.tan_lambda * along - expected.height.mean(along);
        const Real across_variance = expected.across.variance(along), height_variance = expected.height.variance(along);
        const Real u = across_variance + across_resolution, v = height_variance + height_resolution;
        for_each_lane<Real>(bits(square(across) * v + square(height) * u < gate * u * v), count, [&](int i) {
          const int site = grid.entries(first + i).site;
          if (!scene.sites.is_free(site)) return;
          const Residual<float> own{helix, scene.sites(site).measurement};
          const float s00 = lane(across_variance, i) + own.across_variance,
                      s11 = lane(height_variance, i) + own.height_variance;
          const float r0 = lane(across, i), r1 = lane(height, i);
          const float determinant = max(s00 * s11 - square(own.covariance), square(tiny));
          const float chi2 = (square(r0) * s11 - 2 * r0 * r1 * own.covariance + square(r1) * s00) / determinant;
          if (chi2 < gate) visit(first + i, chi2, 2 * pi * sqrt(determinant));
        });
      });
    }
  }
};

}  // namespace trellis::detail

#pragma once

#include <tracking/edm/tracks.hpp>
#include <tracking/finding/constants.hpp>
#include <tracking/finding/input.hpp>
#include <tracking/kalman/student.hpp>

/// Adds the second hit that a track leaves where two sensors of a layer overlap. Doing so last keeps such hits from
/// multiplying the branches. Derivation: docs/algorithm.md#overlap-hits.
namespace trellis::detail::inline TRELLIS_TARGET {

/// A hit of a candidate that may have an overlap hit beside it.
template <class Real>
struct OverlapQuery {
  Index<Real> hit;
  Index<Real> neighbour;  ///< the candidate's hit before or after it, which gives the direction
  Real direction;         ///< +1 if the neighbour lies ahead, -1 if behind
  Real q_over_pt;
};

/// Where the overlap hit may lie.
template <class Real>
struct OverlapPrediction {
  Helix<Real> helix;                                  ///< at the first hit
  Real nearest, reach;                                ///< mm along the track
  Real across_variance, covariance, height_variance;  ///< mm^2, of the first hit
  Real azimuth_variance, dip_variance;                ///< of the direction between the two
  Real density;                                       ///< of other hits, per mm^2

  /// `hits` are the largest variances of the layer's hits.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Window<Real> window(const SpacePoint<Real>& point, Real phi_fraction,
                                                                const HitVariances<Real>& hits, Mask<Real> disk) const {
    const auto margin = [&](Real hit_variance, Real angle_variance) {
      return sqrt(finding::overlap_chi2 * (2.F * hit_variance + angle_variance * square(reach)));
    };
    const Real middle = point.z_or_r(disk), per_r = 1.F / point.r;
    const Real half_length = select(disk, reach, reach * abs(helix.tan_lambda)) + margin(hits.z_or_r, dip_variance);
    return {.low = middle - half_length,
            .high = middle + half_length,
            .phi_fraction = phi_fraction,
            .half_angle =
                (reach * abs(helix.left(helix.x, helix.y)) * per_r + margin(hits.azimuthal, azimuth_variance)) * per_r};
  }

  /// The odds that a hit is the overlap hit.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Real odds_of(const Measurement<Real>& hit, float curvature_per_qopt) const {
    const Residual<Real> own{helix, hit};
    const Real along = hit.arc_from(helix);
    const Real across = own.across - 0.5F * curvature_per_qopt * helix.q_over_pt * square(along);
    const Real r00 = across_variance + own.across_variance + azimuth_variance * square(along),
               r11 = height_variance + own.height_variance + dip_variance * square(along),
               r01 = covariance + own.covariance;
    const Real weight = 1.F / max(r00 * r11 - square(r01), own.determinant);
    const Real chi2 = (square(across) * r11 - 2.F * across * own.height * r01 + square(own.height) * r00) * weight;
    return select(all_of(abs(along) > nearest, abs(along) < reach, chi2 < Real{finding::overlap_chi2}),
                  finding::overlap_share * student_shape(max(chi2, Real{0.F})) * sqrt(weight) / (2 * pi * density),
                  Real{0.F});
  }
};

/// Writes to `found` the overlap hit, or -1, for up to width<Real> queries.
template <class Real, class Space>
TRELLIS_LARGE_STEP void find_overlap_hits(const FindingInput<Space>& input, const OverlapQuery<float>* queries,
                                          int count, int* found) {
  const SortedHits<Space>& hits = input.hits;
  const TrackModel& model = input.detector.model;
  const OverlapQuery<Real> query = gather<OverlapQuery>(queries, consecutive<Real>(0, count));
  const SurfaceParameters<Real> layer =
      gather<SurfaceParameters>(input.detector.surfaces, gather(hits.layers, query.hit));
  const Mask<Real> disk = layer.is_disk();
  const SpacePoint<Real> point = gather<SpacePoint>(hits.points, query.hit);
  const Measurement<Real> neighbour = hits.measurement(query.neighbour);
  const Helix<Real> helix = helix_through(point.position, neighbour.position, query.direction,
                                          model.curvature_per_qopt * query.q_over_pt, query.q_over_pt);
  const Real secant2 = helix.secant2(), slope = abs(helix.tan_lambda) + tiny;
  const Real arc_per_depth =
      1.F /
      select(disk, slope, max(abs(helix.along(helix.x, helix.y)) / point.r, Real{finding::overlap_flattest_incidence}));
  const Binning<Real> binning = hits.binning_of(query.hit);
  const Residual<Real> own{helix, hits.measurement(query.hit)}, beside{helix, neighbour};
  const Real per_chord2 =
      1.F / (square(neighbour.position.x - helix.x) + square(neighbour.position.y - helix.y) + tiny);
  const Real scattering = finding::overlap_thicknesses * model.theta2_per_x0(helix.q_over_pt, secant2) *
                          layer.effective_x_over_x0 * layer.typical_path(secant2) * secant2;
  const OverlapPrediction<Real> prediction{
      .helix = helix,
      .nearest = select(disk, finding::overlap_least_distance * arc_per_depth, Real{finding::overlap_least_distance}),
      .reach = 2.F * layer.depth * arc_per_depth,
      .across_variance = own.across_variance,
      .covariance = own.covariance,
      .height_variance = own.height_variance,
      .azimuth_variance = scattering + (own.across_variance + beside.across_variance) * per_chord2,
      .dip_variance = scattering * secant2 + (own.height_variance + beside.height_variance) * per_chord2,
      .density = input.grid.density(binning, point, disk, slope)};

  float best_odds[width<Real>];
  store(Real{1.F}, best_odds);
  store(Index<Real>{-1}, found);
  const auto weigh = [&](Index<Real> owners, Index<Real> others, unsigned lanes) {
    const Real odds = permuted(prediction, owners).odds_of(hits.measurement(others), model.curvature_per_qopt);
    for_each_lane<Real>(lanes & bits(odds > Real{1.F}), [&](int i) {
      const int owner = lane(owners, i);
      if (lane(odds, i) <= best_odds[owner] || !hits.is_free(lane(others, i))) return;
      best_odds[owner] = lane(odds, i);
      found[owner] = lane(others, i);
    });
  };
  const Window<Real> window =
      prediction.window(point, gather(hits.phi_fractions, query.hit),
                        gather<HitVariances>(hits.largest_variances, gather(hits.rofs, query.hit)), disk);
  input.grid.for_each_match(
      binning, window, first_lanes<Real>(count), [&](int hit) { hits.prefetch_measurement(hit); }, weigh);
}

/// Puts an overlap hit beside the candidate's own. Tracks move away from the beam.
template <int Layers, class Space>
KOKKOS_FUNCTION void insert_overlap_hit(const FindingInput<Space>& input, Candidate<Layers>& candidate, int own,
                                        int overlap) {
  const SpacePoint<float>&one = input.hits.points(own), &other = input.hits.points(overlap);
  const bool on_disk = input.detector.surfaces(input.hits.layers(own)).is_disk();
  const float way_in_z =
      input.hits.position(candidate.hits[candidate.size - 1]).z - input.hits.position(candidate.hits[0]).z;
  const bool comes_first = on_disk ? (other.position.z - one.position.z) * way_in_z < 0 : other.r < one.r;
  int place = candidate.size++;
  for (; candidate.hits[place - 1] != own; --place) candidate.hits[place] = candidate.hits[place - 1];
  candidate.hits[place - 1] = comes_first ? overlap : own;
  candidate.hits[place] = comes_first ? own : overlap;
}

/// For up to `Most` candidates with one hit a layer. `single_hit_layers` has each one's layers that need no search.
template <class Real, int Most, int Layers, class Space>
KOKKOS_FUNCTION void add_overlap_hits(const FindingInput<Space>& input, Candidate<Layers>* candidates,
                                      const LayerMask* single_hit_layers, int count) {
  if (!input.config.follower.overlaps) return;
  OverlapQuery<float> queries[Most * Layers];
  std::uint8_t owners[Most * Layers];
  int size = 0;
  for (int owner = 0; owner < count; ++owner) {
    const Candidate<Layers>& candidate = candidates[owner];
    const LayerMask open = input.detector.overlapping & ~single_hit_layers[owner];
    for (int i = 0; i < candidate.size; ++i) {
      queries[size] = {.hit = candidate.hits[i],
                       .neighbour = candidate.hits[i > 0 ? i - 1 : 1],
                       .direction = i > 0 ? -1.F : 1.F,
                       .q_over_pt = candidate.q_over_pt};
      owners[size] = owner;
      size += has_layer(open, input.hits.layers(candidate.hits[i])) ? 1 : 0;
    }
  }
  for (int first = 0; first < size; first += width<Real>) {
    int found[width<Real>];
    find_overlap_hits<Real>(input, queries + first, size - first, found);
    for_each_lane<Real>(bits(load<Index<Real>>(found) >= 0), [&](int i) {
      insert_overlap_hit(input, candidates[owners[first + i]], queries[first + i].hit, found[i]);
    });
  }
}

}  // namespace trellis::detail::inline TRELLIS_TARGET

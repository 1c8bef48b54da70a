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
  Helix<Real> helix;                      ///< at the first hit
  Real nearest, reach;                    ///< mm along the track
  Real across_variance, height_variance;  ///< mm^2, of the two hits
  Real angle_variance;                    ///< rad^2, of the direction between them
  Real density;                           ///< of other hits, per mm^2

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Window<Real> window(const SpacePoint<Real>& point, Real phi_fraction,
                                                                Mask<Real> disk) const {
    const Real margin = sqrt(finding::overlap_chi2 * (across_variance + angle_variance * square(reach)));
    const Real middle = point.z_or_r(disk);
    const Real half_length = select(disk, reach, reach * abs(helix.tan_lambda)) + margin * helix.secant2();
    return {.low = middle - half_length,
            .high = middle + half_length,
            .phi_fraction = phi_fraction,
            .half_angle = (reach * abs(helix.left(helix.x, helix.y)) / point.r + margin) / point.r};
  }

  /// The odds that a hit is the overlap hit.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Real odds_of(const Point<Real>& hit, float curvature_per_qopt) const {
    const Real dx = hit.x - helix.x, dy = hit.y - helix.y;
    const Real along = helix.along(dx, dy),
               across = helix.left(dx, dy) - 0.5F * curvature_per_qopt * helix.q_over_pt * square(along);
    const Real height = hit.z - helix.z - helix.tan_lambda * along;
    const Real u = across_variance + angle_variance * square(along),
               v = height_variance + angle_variance * helix.secant2() * square(along);
    const Real weight = 1.F / (u * v), chi2 = (square(across) * v + square(height) * u) * weight;
    return select(all_of(abs(along) > nearest, abs(along) < reach, chi2 < Real{finding::overlap_chi2}),
                  finding::overlap_share * student_shape(chi2) * sqrt(weight) / (2 * pi * density), Real{0.F});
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
  const Helix<Real> helix = helix_through(point.position, hits.position(query.neighbour), query.direction,
                                          model.curvature_per_qopt * query.q_over_pt, query.q_over_pt);
  const Real secant2 = helix.secant2(), slope = abs(helix.tan_lambda) + tiny;
  const Real arc_per_depth =
      1.F /
      select(disk, slope, max(abs(helix.along(helix.x, helix.y)) / point.r, Real{finding::overlap_flattest_incidence}));
  const Binning<Real> binning = hits.binning_of(query.hit);
  const OverlapPrediction<Real> prediction{
      .helix = helix,
      .nearest = select(disk, finding::overlap_least_distance * arc_per_depth, Real{finding::overlap_least_distance}),
      .reach = 2.F * layer.depth * arc_per_depth,
      .across_variance = 2.F * layer.hit_variance,
      .height_variance = 2.F * layer.hit_variance * select(disk, secant2, Real{1.F}),
      .angle_variance = finding::overlap_thicknesses * model.theta2_per_x0(helix.q_over_pt, secant2) *
                        layer.effective_x_over_x0 * layer.typical_path(secant2) * secant2,
      .density = input.grid.density(binning, point, disk)};

  float best_odds[width<Real>];
  store(Real{1.F}, best_odds);
  store(Index<Real>{-1}, found);
  const auto weigh = [&](Index<Real> owners, Index<Real> others, unsigned lanes) {
    const Real odds = permuted(prediction, owners).odds_of(hits.position(others), model.curvature_per_qopt);
    for_each_lane<Real>(lanes & bits(odds > Real{1.F}), [&](int i) {
      const int owner = lane(owners, i);
      if (lane(odds, i) <= best_odds[owner] || !hits.is_free(lane(others, i))) return;
      best_odds[owner] = lane(odds, i);
      found[owner] = lane(others, i);
    });
  };
  input.grid.for_each_match(
      binning, prediction.window(point, gather(hits.phi_fractions, query.hit), disk), first_lanes<Real>(count),
      [&](int hit) { hits.prefetch_position(hit); }, weigh);
}

/// Puts an overlap hit beside the candidate's own. Tracks move away from the beam, and on disks from the plane z = 0.
template <int Layers, class Space>
KOKKOS_FUNCTION void insert_overlap_hit(const FindingInput<Space>& input, Candidate<Layers>& candidate, int own,
                                        int overlap) {
  const SpacePoint<float>&one = input.hits.points(own), &other = input.hits.points(overlap);
  const bool on_disk = input.detector.surfaces(input.hits.layers(own)).is_disk();
  const bool comes_first = on_disk ? abs(other.position.z) < abs(one.position.z) : other.r < one.r;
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

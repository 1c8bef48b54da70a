#pragma once

#include <tracking/edm/tracks.hpp>
#include <tracking/edm/window_queue.hpp>
#include <tracking/finding/constants.hpp>
#include <tracking/finding/input.hpp>
#include <tracking/kalman/student.hpp>
#include <tracking/kokkos_ext/top_k.hpp>

/// Adds the second hit that a track leaves where two sensors of a layer overlap. Doing so last keeps such hits from
/// multiplying the branches. Derivation: docs/finding.md#overlap-hits.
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
  Real reach;                                         ///< mm along the track
  Real across_variance, covariance, height_variance;  ///< mm^2, of the first hit
  Real azimuth_variance, dip_variance;                ///< of the direction between the two
  Real largest_chi2;
  Real density;  ///< of other hits, per mm^2

  /// `hits` are the largest variances of the layer's hits.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Window<Real> window(const SpacePoint<Real>& point, Real phi_fraction,
                                                                const HitVariances<Real>& hits, Mask<Real> disk) const {
    const auto margin = [&](Real hit_variance, Real angle_variance) {
      return sqrt(largest_chi2 * (2.F * hit_variance + angle_variance * square(reach)));
    };
    const Real middle = point.z_or_r(disk), per_r = 1.F / point.r;
    const Real half_length = select(disk, reach, reach * abs(helix.tan_lambda)) + margin(hits.z_or_r, dip_variance);
    return {.low = middle - half_length,
            .high = middle + half_length,
            .phi_fraction = phi_fraction,
            .half_angle =
                (reach * abs(helix.left(helix.x, helix.y)) * per_r + margin(hits.azimuthal, azimuth_variance)) * per_r};
  }

  /// The odds that a hit, an arc `along` from the first, is an overlap hit.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Real odds_of(const Measurement<Real>& hit, Real along,
                                                         float curvature_per_qopt) const {
    const Residual<Real> own{helix, hit};
    const Real across = own.across - 0.5F * curvature_per_qopt * helix.q_over_pt * square(along);
    const Real r00 = across_variance + own.across_variance + azimuth_variance * square(along),
               r11 = height_variance + own.height_variance + dip_variance * square(along),
               r01 = covariance + own.covariance;
    const Real weight = 1.F / max(r00 * r11 - square(r01), own.determinant);
    const Real chi2 = (square(across) * r11 - 2.F * across * own.height * r01 + square(own.height) * r00) * weight;
    return select(both(abs(along) < reach, chi2 < largest_chi2),
                  finding::overlap_share * student_shape(max(chi2, Real{0.F})) * sqrt(weight) / (2 * pi * density),
                  Real{0.F});
  }
};

struct OverlapHit {
  float score;  ///< its odds against chance, over the least that will do
  float arc;    ///< mm from the first hit, along the track
  float depth;  ///< mm; the same along the sensors' normal
  int hit;

  /// Of equal ones the first in the grid is the better, in whatever order they are found.
  KOKKOS_FORCEINLINE_FUNCTION bool operator>(const OverlapHit& other) const {
    return score > other.score || (score == other.score && hit < other.hit);
  }

  [[nodiscard]] KOKKOS_FUNCTION bool is_on_sensor_at(float other_depth) const {
    return abs(depth - other_depth) < finding::overlap_least_distance;
  }
};

/// Where four sensors meet at a corner, a track has three hits beside its first. More are kept, as their rivals.
inline constexpr int most_overlap_hits = 5;
using OverlapHits = TopK<OverlapHit, most_overlap_hits>;

/// What the hits in the window of an OverlapQuery are judged by.
template <class Real>
struct OverlapWindow {
  Index<Real> query;
  OverlapPrediction<Real> expected;
  Real least_odds, arc_per_depth;

  /// Offers the likely ones to the `found` of their query.
  template <class Space>
  KOKKOS_FORCEINLINE_FUNCTION void weigh(const FindingInput<Space>& input, Index<Real> others, unsigned lanes,
                                         OverlapHits* found) const {
    const Measurement<Real> hit = input.hits.measurement(others);
    const Real arc = hit.arc_from(expected.helix), depth = arc / arc_per_depth;
    const Real score = expected.odds_of(hit, arc, input.detector.model.curvature_per_qopt) / least_odds;
    for_each_lane<Real>(lanes & bits(score > Real{1.F}), [&](int i) {
      if (input.hits.is_free(lane(others, i)))
        found[lane(query, i)].offer({lane(score, i), lane(arc, i), lane(depth, i), lane(others, i)});
    });
  }
};

template <class Real>
struct OverlapRof {
  Binning<Real> binning;
  HitVariances<Real> largest_variances;
  Index<Real> layer;
};

/// Adds the windows of a vector of queries, from `first` on but before `count`, to a WindowQueue.
template <class Real, class Space, class Queue>
TRELLIS_LARGE_STEP void open_overlap_windows(const FindingInput<Space>& input, const OverlapQuery<float>* queries,
                                             int first, int count, Queue& windows) {
  const SortedHits<Space>& hits = input.hits;
  const TrackModel& model = input.detector.model;
  const OverlapQuery<Real> query = gather<OverlapQuery>(queries, consecutive<Real>(first, count));
  const Index<Real> rofs = gather(hits.rofs, query.hit);
  const auto rof = look_up<OverlapRof>(rofs, all_lanes<Real>, [&](int index) {
    const LayerRof& own = hits.rof_table.rofs(index);
    return OverlapRof<float>{own, hits.largest_variances(index), own.layer};
  });
  const auto layer = look_up<SurfaceParameters>(input.detector.surfaces, rof.layer);
  const Mask<Real> disk = layer.is_disk();
  const SpacePoint<Real> point = gather<SpacePoint>(hits.points, query.hit);
  const Measurement<Real> neighbour = hits.measurement(query.neighbour);
  const Helix<Real> helix = helix_through(point.position, neighbour.position, query.direction,
                                          model.curvature_per_qopt * query.q_over_pt, query.q_over_pt);
  const Real secant2 = helix.secant2(), slope = abs(helix.tan_lambda) + tiny;
  const Real arc_per_depth =
      1.F /
      select(disk, slope, max(abs(helix.along(helix.x, helix.y)) / point.r, Real{finding::overlap_flattest_incidence}));
  const Residual<Real> own{helix, {point.position, gather<ErrorAxes>(hits.axes, query.hit)}}, beside{helix, neighbour};
  const Real per_chord2 =
      1.F / (square(neighbour.position.x - helix.x) + square(neighbour.position.y - helix.y) + tiny);
  const Real scattering = finding::overlap_thicknesses * model.theta2_per_x0(helix.q_over_pt, secant2) *
                          layer.effective_x_over_x0 * layer.typical_path(secant2) * secant2;
  const Mask<Real> double_sided = layer.hit_variance > Real{square(finding::double_sided_error)};
  // Sensors often lie on both faces of the envelope. On a disk, the hits' errors then decide how far apart they seem.
  const Real error_along =
      select(disk, min(sqrt(rough(own.height_variance)) * arc_per_depth, Real{kalman::point_like_error}), Real{0.F});
  const OverlapPrediction<Real> prediction{
      .helix = helix,
      .reach = 2 * finding::overlap_slack * layer.depth * arc_per_depth + sqrt(2 * finding::overlap_chi2) * error_along,
      .across_variance = own.across_variance,
      .covariance = own.covariance,
      .height_variance = own.height_variance,
      .azimuth_variance = scattering + (own.across_variance + beside.across_variance) * per_chord2,
      .dip_variance = scattering * secant2 + (own.height_variance + beside.height_variance) * per_chord2,
      .largest_chi2 = select(double_sided, Real{finding::double_sided_chi2}, Real{finding::overlap_chi2}),
      .density = input.grid.density(rof.binning, point, disk, slope)};
  const Real least_odds = select(double_sided, Real{finding::double_sided_odds}, Real{1.F});

  const Window<Real> window = prediction.window(point, phi_fraction_of(helix.x, helix.y), rof.largest_variances, disk);
  const Real by_chance = prediction.density * select(disk, slope, Real{1.F}) * (window.high - window.low) *
                         (2.F * window.half_angle * point.r);
  const unsigned open =
      first_lanes<Real>(count - first) & bits(either(double_sided, by_chance < Real{finding::overlap_chance_hits}));
  windows.add({lane_numbers<Real>() + first, prediction, least_odds, arc_per_depth}, rof.binning, window, open,
              query.hit);
}

/// Puts overlap hits beside one of a candidate's own, in the order of flight. A hit with a rival on its sensor is left
/// out, since a wrong one does more harm than a right one does good.
template <int Layers>
KOKKOS_FUNCTION void insert_overlap_hits(Candidate<Layers>& candidate, int own, const OverlapHits& found) {
  int first = 0;
  while (candidate.hits[first] != own) ++first;
  float arcs[most_overlap_hits + 1]{0};  // of the layer's hits so far
  int count = 1;
  for (int i = 0; i < found.size && candidate.size < Candidate<Layers>::capacity; ++i) {
    const OverlapHit& overlap = found.items[i];
    bool is_unsure = overlap.is_on_sensor_at(0) || (count > 1 && overlap.score < finding::third_hit_odds);
    for (int rival = 0; rival < found.size; ++rival) {
      const OverlapHit& other = found.items[rival];
      is_unsure = is_unsure || (rival != i && other.score > finding::rival_share * overlap.score &&
                                (other.is_on_sensor_at(overlap.depth) || other.is_on_sensor_at(0)));
    }
    if (is_unsure) continue;
    int place = 0;
    for (int other = 0; other < count; ++other) place += arcs[other] < overlap.arc ? 1 : 0;
    for (int later = candidate.size++; later > first + place; --later)
      candidate.hits[later] = candidate.hits[later - 1];
    candidate.hits[first + place] = overlap.hit;
    arcs[count++] = overlap.arc;
  }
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
  constexpr int group = queued_vectors<Real> * width<Real>;
  OverlapHits found[group];
  const auto weigh = [&](const OverlapWindow<Real>& window, Index<Real> others, unsigned lanes) {
    window.weigh(input, others, lanes, found);
  };
  WindowStorage<OverlapWindow, Real, Windows::narrow> storage;
  WindowQueue windows{storage, input.grid, input.hits.measurement_prefetch(), weigh};
  for (int first = 0; first < size; first += group) {
    const int own = has_lanes<Real> ? min(group, size - first) : 1;
    for (int i = 0; i < own; ++i) found[i].restart(most_overlap_hits);
    for (int i = 0; i < own; i += width<Real>) open_overlap_windows<Real>(input, queries + first, i, own, windows);
    windows.flush();
    for (int i = 0; i < own; ++i) {
      if (found[i].size > 0) insert_overlap_hits(candidates[owners[first + i]], queries[first + i].hit, found[i]);
    }
  }
}

}  // namespace trellis::detail::inline TRELLIS_TARGET

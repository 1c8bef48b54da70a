#pragma once

#include <tracking/analysis/decay_fit.hpp>
#include <tracking/analysis/distances.hpp>
#include <tracking/analysis/first_hit_state.hpp>
#include <tracking/kokkos_ext/expand.hpp>
#include <tracking/kokkos_ext/transfer.hpp>
#include <tracking/v0.hpp>

/// The V0 finder's three kernels: displaced tracks, pairs of them that meet, and the fits of those.
namespace trellis::detail::inline TRELLIS_TARGET {

template <class Memory>
struct V0Input {
  DetectorView<Memory> detector;
  View<const Track, Memory> tracks;     ///< by the start of their time
  View<const Vertex, Memory> vertices;  ///< the same
  std::int64_t longest_vertex;          ///< ns
  V0Settings settings;

  /// Calls `visit(index)` for the vertices whose time overlaps a range.
  template <class Visit>
  KOKKOS_FUNCTION void for_each_vertex_during(const TimeRange& time, Visit visit) const {
    const auto is_over = [&](int i) { return vertices(i).time.begin + longest_vertex <= time.begin; };
    for (int i = partition_point({0, size_of(vertices)}, is_over);
         i < size_of(vertices) && vertices(i).time.begin < time.end; ++i) {
      if (vertices(i).time.overlaps(time)) visit(i);
    }
  }
};

KOKKOS_INLINE_FUNCTION TimeRange common_time(const TimeRange& one, const TimeRange& other) {
  return {one.begin > other.begin ? one.begin : other.begin, one.end < other.end ? one.end : other.end};
}

/// A displaced track, at its first hit.
struct V0Daughter {
  TimeRange time;
  int track;
  Trajectory trajectory;
  float momentum_variance;  ///< relative
  ParticleState pion, proton;

  /// What it is in the decay of a parent. A Lambda's proton has the sign of its PDG code.
  [[nodiscard]] KOKKOS_FUNCTION const ParticleState& in_decay_of(int pdg) const {
    return pdg == pion.charge * lambda_pdg ? proton : pion;
  }
};

struct V0Pair {
  int positive, negative;  ///< daughters
  int pdg;

  [[nodiscard]] KOKKOS_FUNCTION float distance_from_peak(float mass) const {
    return abs(mass - (pdg == k0s_pdg ? float{k0s_mass} : float{lambda_mass}));
  }
};

template <class Memory>
struct V0Daughters {
  V0Input<Memory> input;

  KOKKOS_FUNCTION void operator()(int index, Emitter<V0Daughter>& emit) const {
    const DetectorView<Memory>& detector = input.detector;
    const Track& track = input.tracks(index);
    if (track.quality == Quality::duplicate) return;
    const KalmanState<float> state = state_at_first_hit(detector, track);
    const ParticleState pion = with_mass(detector, track, state, pion_mass);
    bool is_primary = false;
    input.for_each_vertex_during(track.time, [&](int i) {
      is_primary =
          is_primary || distance_between(detector, pion, input.vertices(i)).chi2 < input.settings.min_daughter_chi2;
    });
    if (is_primary) return;
    const float momentum_variance = state.covariance(inverse_pt, inverse_pt) / square(state.helix.q_over_pt);
    emit({track.time, index, Trajectory::of(detector, pion), momentum_variance, pion,
          with_mass(detector, track, state, proton_mass)});
  }
};

/// Whether a daughter has too many later ones at its time to be paired with them.
template <class Memory>
struct IsCrowded {
  View<const V0Daughter, Memory> daughters;
  int max_partners;

  KOKKOS_FUNCTION bool operator()(int index) const {
    const int one_too_many = index + max_partners + 1;
    return one_too_many < size_of(daughters) && daughters(one_too_many).time.begin < daughters(index).time.end;
  }
};

/// The parent of two daughters that meet, with rough errors. It spares most pairs a fit.
struct RoughV0 {
  Eigen::Vector3f position, direction;
  float position_variance;   ///< mm^2, across the direction
  float direction_variance;  ///< rad^2
  float length_margin;       ///< mm; how far the fit may yet slide the vertex
  float sigma_length;        ///< mm

  KOKKOS_FUNCTION RoughV0(const Meeting& meeting, const V0Daughter& one, const V0Daughter& other) {
    const auto vector_of = [](const Point<float>& point) { return Eigen::Vector3f{point.x, point.y, point.z}; };
    const auto momentum_of = [](const Helix<float>& helix) {
      const float pt = 1 / abs(helix.q_over_pt);
      return Eigen::Vector3f{pt * helix.cos_phi, pt * helix.sin_phi, pt * helix.tan_lambda};
    };
    const Eigen::Vector3f p = momentum_of(meeting.first), q = momentum_of(meeting.second);
    const float p2 = p.squaredNorm(), q2 = q.squaredNorm(), sum2 = (p + q).squaredNorm() + tiny;
    const float apart2 = (vector_of(position_of(meeting.first)) - vector_of(position_of(meeting.second))).squaredNorm();
    const float opening2 = max(2 - 2 * p.dot(q) / sqrt(p2 * q2), float{tiny});
    position = vector_of(meeting.position());
    direction = (p + q) / sqrt(sum2);
    position_variance = meeting.variance + apart2;
    // A wrong momentum turns the sum by its part across it, which is the same for both.
    const float across2 = max(p2 - square(p.dot(direction)), 0.F);
    direction_variance = (one.trajectory.direction_variance * square(1 / meeting.first.q_over_pt) +
                          other.trajectory.direction_variance * square(1 / meeting.second.q_over_pt) +
                          (one.momentum_variance + other.momentum_variance) * across2) /
                         sum2;
    length_margin = sqrt(apart2 / opening2);
    sigma_length = sqrt(meeting.variance / opening2);
  }

  /// Whether it may pass the cuts on its pointing and its length, for a vertex about the beam line.
  [[nodiscard]] KOKKOS_FUNCTION bool may_come_from(const Point<float>& at, float variance,
                                                   const V0Settings& cuts) const {
    const Eigen::Vector3f way = position - Eigen::Vector3f{at.x, at.y, at.z};
    const float length = way.dot(direction), miss2 = (way - length * direction).squaredNorm();
    return miss2 < analysis::rough_chi2_factor * cuts.max_pointing_chi2 *
                       (variance + position_variance + direction_variance * square(length)) &&
           (cuts.min_length_sigmas <= 0 ||
            length + length_margin > analysis::rough_length_share * cuts.min_length_sigmas * sigma_length);
  }
};

/// Pairs a daughter with the later ones of its time, for each parent that they roughly fit.
template <class Memory>
struct V0Pairs {
  V0Input<Memory> input;
  View<const V0Daughter, Memory> daughters;

  KOKKOS_FUNCTION void operator()(int index, Emitter<V0Pair>& emit) const {
    const V0Settings& settings = input.settings;
    if (IsCrowded<Memory>{daughters, settings.max_partners}(index)) return;
    const V0Daughter& own = daughters(index);
    const bool is_positive = own.trajectory.helix.q_over_pt > 0;
    for (int later = index + 1; later < size_of(daughters) && daughters(later).time.begin < own.time.end; ++later) {
      const V0Daughter& other = daughters(later);
      if ((other.trajectory.helix.q_over_pt > 0) == is_positive) continue;
      const Meeting meeting = meeting_of(own.trajectory, other.trajectory, input.detector.outer_radius);
      if (!(meeting.chi2 < analysis::rough_chi2_factor * settings.max_chi2 &&
            meeting.lateness < analysis::rough_position &&
            may_have_origin({meeting, own, other}, common_time(own.time, other.time))))
        continue;
      const int parents[]{k0s_pdg, lambda_pdg, -lambda_pdg};
      for (const int pdg : parents) {
        const V0Pair pair{is_positive ? index : later, is_positive ? later : index, pdg};
        const float mass = invariant_mass(four_momentum(meeting.first, 1, own.in_decay_of(pdg).mass) +
                                          four_momentum(meeting.second, 1, other.in_decay_of(pdg).mass));
        if (pair.distance_from_peak(mass) < settings.mass_window + analysis::rough_mass) emit(pair);
      }
    }
  }

 private:
  /// At a time without a vertex, the fit decides.
  [[nodiscard]] KOKKOS_FUNCTION bool may_have_origin(const RoughV0& v0, const TimeRange& time) const {
    bool has_vertex = false, may_point = false;
    input.for_each_vertex_during(time, [&](int i) {
      const Vertex& vertex = input.vertices(i);
      const float variance = vertex.covariance[triangle_index(0, 0)] + vertex.covariance[triangle_index(2, 2)];
      has_vertex = true;
      may_point = may_point || v0.may_come_from(position_of(vertex, input.detector.beam), variance, input.settings);
    });
    return may_point || !has_vertex;
  }
};

template <class Memory>
struct V0Fits {
  V0Input<Memory> input;
  View<const V0Daughter, Memory> daughters;
  View<const V0Pair, Memory> pairs;

  KOKKOS_FUNCTION void operator()(int index, Emitter<V0>& emit) const {
    const V0Settings& settings = input.settings;
    const V0Pair& pair = pairs(index);
    const V0Daughter &positive = daughters(pair.positive), &negative = daughters(pair.negative);
    const ParticleState given[]{positive.in_decay_of(pair.pdg), negative.in_decay_of(pair.pdg)};
    ParticleState refitted[2];
    V0 v0;
    if (!fit_decay(input.detector, given, 2, v0, refitted) || v0.vertex.chi2 > settings.max_chi2 ||
        pair.distance_from_peak(v0.parent.mass) > settings.mass_window)
      return;
    v0.pdg = pair.pdg;
    v0.positive = positive.track;
    v0.negative = negative.track;
    v0.positive_state = refitted[0].state;
    v0.negative_state = refitted[1].state;
    v0.vertex.time = common_time(positive.time, negative.time);
    v0.flight = decay_length_of(input.detector, v0, choose_origin(v0));
    if (v0.pointing_chi2 < settings.max_pointing_chi2 &&
        v0.flight.length > settings.min_length_sigmas * v0.flight.sigma_length && precedes(v0, positive) &&
        precedes(v0, negative))
      emit(v0);
  }

 private:
  /// Sets the vertex of its time that a V0 misses least, and returns it. Without any, the beam line stands in.
  KOKKOS_FUNCTION Vertex choose_origin(V0& v0) const {
    const auto& vertices = input.vertices;
    input.for_each_vertex_during(v0.vertex.time, [&](int i) {
      const float chi2 = distance_between(input.detector, v0.parent, vertices(i)).chi2;
      if (v0.primary_vertex >= 0 && !(chi2 < v0.pointing_chi2)) return;
      v0.primary_vertex = i;
      v0.pointing_chi2 = chi2;
    });
    if (v0.primary_vertex >= 0) return vertices(v0.primary_vertex);

    const Beam& beam = input.detector.beam;
    Helix<float> parent = helix_of(v0.parent.state, beam);
    parent.move(input.detector.step_to_beam(parent, 0.F));
    const Point<float> line = beam_at(beam, parent.z);
    const float variance = square(beam.sigma_xy);
    const Vertex on_beam{
        .x = line.x + beam.x, .y = line.y + beam.y, .z = line.z, .covariance = {variance, 0, variance, 0, 0, 0}};
    v0.pointing_chi2 = distance_between(input.detector, v0.parent, on_beam).chi2;
    return on_beam;
  }

  /// A daughter makes no hit before it is born.
  [[nodiscard]] KOKKOS_FUNCTION bool precedes(const V0& v0, const V0Daughter& daughter) const {
    const Point<float> at = position_of(v0.vertex, input.detector.beam);
    const Helix<float>& helix = daughter.trajectory.helix;
    return helix.step_to_point(daughter.trajectory.curvature, at.x, at.y).arc * sqrt(helix.secant2()) <
           analysis::stave_depth + analysis::late_sigmas * v0.flight.sigma_length;
  }
};

template <class Space, class Memory>
void find_v0s(Executor<Space>& executor, const V0Input<Memory>& input, V0List& list) {
  const View<const V0Daughter, Memory> daughters =
      expand<V0Daughter>(executor, "trellis::v0s::daughters", size_of(input.tracks), V0Daughters<Memory>{input});
  list.crowded_tracks = size_of(indices_where(executor, "trellis::v0s::crowded", size_of(daughters),
                                              IsCrowded<Memory>{daughters, input.settings.max_partners}));
  const View<const V0Pair, Memory> pairs =
      expand<V0Pair>(executor, "trellis::v0s::pairs", size_of(daughters), V0Pairs<Memory>{input, daughters});
  list.v0s.clear();
  download(executor, expand<V0>(executor, "trellis::v0s::fit", size_of(pairs), V0Fits<Memory>{input, daughters, pairs}),
           list.v0s);
}

}  // namespace trellis::detail::inline TRELLIS_TARGET

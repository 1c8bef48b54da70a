#pragma once

#include <tracking/kokkos_ext/expand.hpp>
#include <tracking/kokkos_ext/team.hpp>
#include <tracking/vertexing/mixture.hpp>

/// Chooses the lines at which vertices are fitted in a round. Derivation: docs/vertexing.md#vertex-seeds.
namespace trellis::detail::inline TRELLIS_TARGET {

/// The significance of a line that will never seed a vertex.
inline constexpr float spent_seed = -1;

/// The log odds of a trial vertex at each line, from a sample of its neighbours; 0 if it sits this round out.
template <class Space>
struct SeedSignificance {
  using Real = RealOn<Space>;

  Mixture<Space> mixture;
  View<const float, Space> explained;  ///< by line: the density of the background and of the vertices so far
  View<float, Space> significances;    ///< padded
  float threshold;

  [[nodiscard]] int groups() const { return Chunks<Real, 1>{size_of(significances)}.count(); }

  KOKKOS_FUNCTION void operator()(int group) const {
    const int first = group * width<Real>, count = size_of(significances);
    const Index<Real> own = consecutive<Real>(first, count);
    const TrackAtBeam<Real> line = mixture.lines_from(own);
    const Mask<Real> is_open =
        both(!(load_from(significances, own) < Real{0.F}), proposes(line, explained_at(explained, own)));
    store(select(is_open, Real{0.F}, Real{spent_seed}), &significances(first));
    unsigned lanes = bits(is_open) & first_lanes<Real>(count - first);
    if (lanes == 0) return;
    lanes &= ~bits(
        either(gives_way(line, max(own - 1, Index<Real>{0})), gives_way(line, min(own + 1, Index<Real>{count - 1}))));
    for_each_lane<Real>(lanes, [&](int i) { significances(first + i) = of_trial_at(first + i); });
  }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION float of_trial_at(int index) const {
    // Where there are many lines, a few of them are enough as seeds.
    const TimedVertex trial = mixture.trial_at(index);
    const IndexRange window = mixture.near(index, mixture.coarseness * vertexing::seed_reach);
    const int stride = 1 + lines_during(window, trial.time) / vertexing::seed_sample;
    if (stride > 2 && (index - mixture.group_of(index).begin) % max(stride / 4, 1) != 0) return 0;
    const auto add = [&](Index<Real> steps, Mask<Real> valid, Sums<1, Real>& sum) TRELLIS_INLINE {
      const Index<Real> others = steps * stride + window.begin;
      const TrackAtBeam<Real> line =
          stride == 1 ? mixture.lines_from(others) : gather<TrackAtBeam>(mixture.lines, others);
      const Real odds = trial.tracks * ImpactParameters<Real>{line, trial}.density() /
                        rough(stride == 1 ? explained_at(explained, others) : gather(explained, others));
      sum[0] += select(both(valid, line.is_during(trial.time)), log(1.F + odds), Real{0.F});
    };
    const float gain =
        as_real(stride) * TeamOfOne<Real>{}.template sum<1>({0, (window.size() + stride - 1) / stride}, add)[0];
    return gain > threshold && window.size() > 1 ? gain : float{spent_seed};
  }

  /// Whether a trial vertex would explain its own line better than all else does.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Mask<Real> proposes(const TrackAtBeam<Real>& line, Real density) const {
    const VertexParameters<Real> trial = mixture.trial_of(line);
    return both(line.has_sure_pt(), !(trial.tracks * ImpactParameters<Real>{line, trial}.density() < density));
  }

  /// Whether another line is more precise, and proposes the same vertex.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Mask<Real> gives_way(const TrackAtBeam<Real>& own,
                                                                 Index<Real> other) const {
    const TrackAtBeam<Real> rival = gather<TrackAtBeam>(mixture.lines, other);
    return all_of(rival.z0_variance < own.z0_variance, square(rival.z0 - own.z0) < own.z0_variance,
                  rival.first_time_bin == own.first_time_bin, rival.end_time_bin == own.end_time_bin,
                  proposes(rival, gather(explained, other)));
  }

  /// Where frames are staggered, most lines of a ROF group belong to other times.
  [[nodiscard]] KOKKOS_FUNCTION int lines_during(IndexRange lines, IndexRange time) const {
    if (lines.size() < vertexing::seed_sample || mixture.time_bins_around(time).size() <= time.size())
      return lines.size();
    const int step = 1 + lines.size() / square(vertexing::seed_sample);
    int count = 0;
    for (int line = lines.begin; line < lines.end; line += step)
      count += mixture.lines(line).time().overlaps(time) ? step : 0;
    return count;
  }
};

template <class Space>
struct IsPositive {
  View<const float, Space> values;
  KOKKOS_FUNCTION bool operator()(int index) const { return values(index) > 0; }
};

/// Emits those of some trials that have no stronger one of their time nearby.
template <class Space>
struct LocalMaxima {
  Mixture<Space> mixture;
  View<const float, Space> significances;
  View<const int, Space> trials;  ///< lines

  KOKKOS_FUNCTION void operator()(int trial, Emitter<int>& emit) const {
    const int index = trials(trial);
    const float own = significances(index);
    const IndexRange group = mixture.group_of(index);
    const TrackAtBeam<float>& line = mixture.lines(index);
    const auto is_near = [&](int other) {
      return 0 <= other && other < size_of(trials) && group.contains(trials(other)) &&
             abs(mixture.lines(trials(other)).z0 - line.z0) < mixture.coarseness * vertexing::seed_separation;
    };
    const auto beats = [&](int other) {
      return (other < index ? significances(other) >= own : significances(other) > own) &&
             mixture.lines(other).is_during(line.time());
    };
    for (int step = 1;; ++step) {
      const bool below = is_near(trial - step), above = is_near(trial + step);
      if (!below && !above) break;
      if ((below && beats(trials(trial - step))) || (above && beats(trials(trial + step)))) return;
    }
    emit(index);
  }
};

}  // namespace trellis::detail::inline TRELLIS_TARGET

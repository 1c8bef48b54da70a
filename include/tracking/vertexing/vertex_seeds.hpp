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
  View<float, Space> significances;
  float threshold;

  KOKKOS_FUNCTION void operator()(int index) const {
    if (significances(index) < 0) return;
    significances(index) = spent_seed;
    if (!proposes(index)) return;
    const IndexRange group = mixture.group_of(index);
    if (gives_way(index, index - 1, group) || gives_way(index, index + 1, group)) return void(significances(index) = 0);
    // Where there are many lines, a few of them are enough as seeds.
    const TimedVertex trial = mixture.trial_at(index);
    const IndexRange window = mixture.near(index, mixture.coarseness * vertexing::seed_reach);
    const int stride = 1 + lines_during(window, trial.time) / vertexing::seed_sample;
    if (stride > 2 && (index - group.begin) % max(stride / 4, 1) != 0) return void(significances(index) = 0);
    const auto add = [&](Index<Real> steps, Mask<Real> valid, Sums<1, Real>& sum) TRELLIS_INLINE {
      const Index<Real> others = steps * stride + window.begin;
      const TrackAtBeam<Real> line =
          stride == 1 ? mixture.lines_from(others) : gather<TrackAtBeam>(mixture.lines, others);
      const Real odds = trial.tracks * ImpactParameters<Real>{line, trial}.density() /
                        (stride == 1 ? explained_at(explained, others) : gather(explained, others));
      sum[0] += select(both(valid, line.is_during(trial.time)), log(1.F + odds), Real{0.F});
    };
    const float gain =
        as_real(stride) * TeamOfOne<Real>{}.template sum<1>({0, (window.size() + stride - 1) / stride}, add)[0];
    if (gain > threshold && window.size() > 1) significances(index) = gain;
  }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION bool proposes(int line) const {
    if (!mixture.lines(line).has_sure_pt()) return false;
    const TimedVertex trial = mixture.trial_at(line);
    return trial.tracks * ImpactParameters<float>{mixture.lines(line), trial}.density() >= explained(line);
  }

  /// Whether a more precise line proposes the same vertex.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION bool gives_way(int line, int other, IndexRange group) const {
    if (!group.contains(other)) return false;
    const TrackAtBeam<float>&own = mixture.lines(line), &rival = mixture.lines(other);
    return rival.z0_variance < own.z0_variance && square(rival.z0 - own.z0) < own.z0_variance &&
           rival.first_time_bin == own.first_time_bin && rival.end_time_bin == own.end_time_bin && proposes(other);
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

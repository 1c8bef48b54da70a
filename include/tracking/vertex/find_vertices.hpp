#pragma once

#include <tracking/vertex/pruning.hpp>
#include <tracking/vertex/splitting.hpp>

/// One vertex finder serves the seed lines and the fitted tracks. In each round the strongest unexplained
/// concentrations of lines become vertices, so a small collision shows once the large one beside it is explained.
namespace trellis::detail {

struct FoundVertices {
  Mixture mixture;
  Array<int> seeds;    ///< indices in mixture.peaks, by segment and then z
  Array<int> of_line;  ///< the seed of each line's vertex, or -1
};

/// The log odds of a trial vertex at each line, from a sample of its neighbours.
struct Strength {
  static constexpr float reach = 1;  // mm
  Mixture mixture;
  Array<float> strengths;  ///< negative once a line is no use as a seed
  float threshold;

  KOKKOS_FUNCTION void operator()(int index) const {
    constexpr int sample = 24;
    if (strengths(index) < 0) return;
    strengths(index) = -1;
    const Origin trial = mixture.trial_at(index);
    if (trial.tracks * Miss{mixture.lines(index), trial}.density() < mixture.explained(index)) return;
    const Span window = mixture.near(index, reach);
    const int stride = 1 + window.size() / sample;
    // Where there are many lines, a few of them are enough as seeds.
    if (stride > 2 && (index - mixture.segment_of(index).begin) % (stride / 2) != 0) return void(strengths(index) = 0);
    float gain = 0;
    for (int other = window.begin; other < window.end; other += stride) {
      const Line& line = mixture.lines(other);
      if (line.time.overlaps(trial.time))
        gain += log(1 + trial.tracks * Miss{line, trial}.density() / mixture.explained(other));
    }
    gain *= static_cast<float>(stride);
    if (gain > threshold && window.size() > 1) strengths(index) = gain;
  }
};

struct IsStrongest {
  Mixture mixture;
  Array<float> strengths;

  KOKKOS_FUNCTION bool operator()(int index) const {
    constexpr float reach = 1.5F;  // mm: nearer peaks compete for lines, and take turns
    const float own = strengths(index);
    if (own <= 0) return false;
    const Span segment = mixture.segment_of(index);
    const Line& line = mixture.lines(index);
    const auto is_near = [&](int other) {
      return segment.contains(other) && abs(mixture.lines(other).z0 - line.z0) < reach;
    };
    const auto beats = [&](int other) {
      return (other < index ? strengths(other) >= own : strengths(other) > own) &&
             mixture.lines(other).time.overlaps(line.time);
    };
    for (int step = 1;; ++step) {
      const bool below = is_near(index - step), above = is_near(index + step);
      if (!below && !above) return true;
      if ((below && beats(index - step)) || (above && beats(index + step))) return false;
    }
  }
};

/// Adds vertices to the density explained at each line, and notes the line's likeliest one.
struct Explanation {
  Mixture mixture;
  Array<int> seeds;
  Array<bool> accepted;
  Array<int> of_line;  ///< if set, the density starts afresh from the background

  KOKKOS_FUNCTION void operator()(int index) const {
    constexpr float gate = 30;  // chi2
    const Line& line = mixture.lines(index);
    const Span segment = mixture.segment_of(index);
    const bool afresh = of_line.data() != nullptr;
    const float background = afresh ? mixture.background(line) : mixture.explained(index);
    float density = background, strongest = background;
    int likeliest = -1;
    const int count = size_of(seeds);
    const auto z_of = [&](int i) { return mixture.lines(seeds(i)).z0; };
    const auto is_before = [&](int i) {
      return seeds(i) < segment.begin || (seeds(i) < index && z_of(i) < line.z0 - Mixture::reach);
    };
    for (int i = partition_point({0, count}, is_before);
         i < count && seeds(i) < segment.end && z_of(i) <= line.z0 + Mixture::reach; ++i) {
      const Origin& origin = mixture.peaks(seeds(i)).origin;
      if (!accepted(seeds(i)) || !origin.time.overlaps(line.time)) continue;
      const Miss miss{line, origin};
      const float own = origin.tracks * miss.density();
      density += own + origin.tracks * miss.halo_density(line);
      if (own > strongest && miss.chi2() < gate) likeliest = seeds(i);
      strongest = max(strongest, own);
    }
    mixture.explained(index) = density;
    if (afresh) of_line(index) = likeliest;
  }
};

struct Tally {
  FoundVertices found;

  template <class Team>
  KOKKOS_FUNCTION void operator()(const Team& team, int index) const {
    const int seed = found.seeds(index);
    Peak& peak = found.mixture.peaks(seed);
    const Sums<3> sums = team.template sum<3>(found.mixture.near(seed, Mixture::reach), [&](int line, Sums<3>& to) {
      if (found.of_line(line) != seed) return;
      to[0] += 1;
      to[1] += Miss{found.mixture.lines(line), peak.origin}.chi2();
      to[2] += found.mixture.lines(line).pt2;
    });
    if (!team.leads()) return;
    peak.contributors = static_cast<int>(sums[0]);
    peak.chi2 = sums[1];
    peak.sum_pt2 = sums[2];
  }
};

template <class Space>
Mixture sort_lines(Executor<Space>& executor, const Schedule& schedule, const Beam& beam, const Array<Line>& unsorted) {
  const int count = size_of(unsorted);
  const Array<int> segments = executor.template array<int>(count);
  const Array<float> keys = executor.template array<float>(count);
  executor.for_each(
      "trellis::vertices::segments", count, KOKKOS_LAMBDA(int i) {
        segments(i) = schedule.segment_of(unsorted(i).time);
        keys(i) = unsorted(i).z0;
      });
  const Buckets sorted = sort_into_buckets(executor, segments, size_of(schedule.segments), ByKey{keys});
  const Mixture mixture{schedule, executor.template array<Line>(count), sorted.first,
                        keys,     executor.template array<Peak>(count), beam};
  executor.for_each(
      "trellis::vertices::lines", count, KOKKOS_LAMBDA(int i) {
        mixture.lines(i) = unsorted(sorted.order(i));
        mixture.explained(i) = mixture.background(mixture.lines(i));
      });
  return mixture;
}

/// `refine` splits merged vertices, and then fits all again, sharing their lines.
template <class Space>
FoundVertices find_vertices(Executor<Space>& executor, const Mixture& mixture, float min_significance, bool refine) {
  constexpr float fewest_tracks = 1.5F;
  const int count = size_of(mixture.lines);
  const Array<float> strengths = executor.filled(count, 0.F);
  const Array<bool> accepted = executor.filled(count, false);
  const float lowest = max(min_significance - StandsOut::largest_discount, 0.F);
  // Every round uses up at least one seed.
  for (;;) {
    const typename Executor<Space>::Scope scope{executor};
    executor.for_each("trellis::vertices::strength", count, Strength{mixture, strengths, lowest});
    const Array<int> seeds =
        indices_where(executor, "trellis::vertices::peaks", count, IsStrongest{mixture, strengths});
    if (size_of(seeds) == 0) break;
    for_each_team(executor, "trellis::vertices::fit", size_of(seeds), PeakFit{mixture, seeds, true});
    executor.for_each(
        "trellis::vertices::accept", size_of(seeds), KOKKOS_LAMBDA(int i) {
          const int seed = seeds(i);
          const Peak& peak = mixture.peaks(seed);
          accepted(seed) = peak.significance > lowest && peak.origin.tracks > fewest_tracks;
          strengths(seed) = -1;
          if (accepted(seed)) return;
          // Its neighbours would end in the same place.
          const Span alike = mixture.near(seed, min(sqrt(mixture.lines(seed).z0_variance), 0.5F));
          for (int line = alike.begin; line < alike.end; ++line) {
            if (mixture.lines(line).time.overlaps(peak.origin.time)) strengths(line) = -1;
          }
        });
    executor.for_each("trellis::vertices::explain", count, Explanation{mixture, seeds, accepted, {}});
  }
  const Array<int> all = indices_where(executor, "trellis::vertices::list", count, IsSet{accepted});
  FoundVertices found{mixture, {}, executor.template array<int>(count)};
  expand(executor, "trellis::vertices::prune", size_of(all), StandsOut{mixture, all, min_significance}, found.seeds);
  const auto assign = [&] {
    executor.for_each("trellis::vertices::assign", count, Explanation{mixture, found.seeds, accepted, found.of_line});
  };
  assign();
  if (refine) {
    const Array<int> whole = found.seeds;
    executor.fill(accepted, false);
    executor.for_each(
        "trellis::vertices::mark", size_of(whole), KOKKOS_LAMBDA(int i) { accepted(whole(i)) = true; });
    for_each_team(executor, "trellis::vertices::split", size_of(whole),
                  Splitting{mixture, whole, found.of_line, accepted});
    found.seeds = indices_where(executor, "trellis::vertices::list", count, IsSet{accepted});
    assign();
    for_each_team(executor, "trellis::vertices::refit", size_of(found.seeds), PeakFit{mixture, found.seeds, false});
    assign();
  }
  for_each_team(executor, "trellis::vertices::tally", size_of(found.seeds), Tally{found});
  return found;
}

}  // namespace trellis::detail

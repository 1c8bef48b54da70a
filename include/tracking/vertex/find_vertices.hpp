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
template <class Real>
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
    if (trial.tracks * Miss<float>{mixture.lines(index), trial}.density() < mixture.explained(index)) return;
    // Where there are many lines, a few of them are enough as seeds.
    const Span segment = mixture.segment_of(index);
    const Span window = mixture.near(index, reach);
    const int stride = 1 + window.size() / sample;
    if (stride > 2 && (index - segment.begin) % (stride / 2) != 0) return void(strengths(index) = 0);
    const auto add = [&](Index<Real> steps, Mask<Real> valid, Sums<1, Real>& sum) {
      const Index<Real> others = steps * stride + window.begin;
      const Line<Real> line = gather<Line>(mixture.lines, others);
      const Real odds = trial.tracks * Miss<Real>{line, trial}.density() / gather(mixture.explained, others);
      sum[0] += select(both(valid, line.is_during(trial.time)), log(1.F + odds), Real{0.F});
    };
    const float gain =
        as_real(stride) * TeamOfOne<Real>{}.template sum<1>({0, (window.size() + stride - 1) / stride}, add)[0];
    if (gain > threshold && window.size() > 1) strengths(index) = gain;
  }
};

struct IsPositive {
  Array<float> values;
  KOKKOS_FUNCTION bool operator()(int index) const { return values(index) > 0; }
};

/// Emits those of some trial vertices that have no stronger neighbour.
struct Strongest {
  Mixture mixture;
  Array<float> strengths;
  Array<int> trials;

  KOKKOS_FUNCTION void operator()(int trial, Emitter<int>& emit) const {
    constexpr float reach = 1.5F;  // mm: nearer peaks compete for lines, and take turns
    const int index = trials(trial);
    const float own = strengths(index);
    const Span segment = mixture.segment_of(index);
    const Line<float>& line = mixture.lines(index);
    const auto is_near = [&](int other) {
      return 0 <= other && other < size_of(trials) && segment.contains(trials(other)) &&
             abs(mixture.lines(trials(other)).z0 - line.z0) < reach;
    };
    const auto beats = [&](int other) {
      return (other < index ? strengths(other) >= own : strengths(other) > own) &&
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

/// Adds vertices to the density explained at each line, and notes the line's likeliest one.
template <class Real>
struct Explanation {
  Mixture mixture;
  Array<int> seeds;
  Array<bool> accepted;
  Array<int> of_line;  ///< if set, the density starts afresh from the background

  [[nodiscard]] int groups() const { return Chunks<Real>{size_of(mixture.lines), 1}.count(); }

  KOKKOS_FUNCTION void operator()(int group) const {
    constexpr float gate = 30;  // chi2
    const int first = group * width<Real>, last = min(first + width<Real>, size_of(mixture.lines)) - 1;
    const Line<Real> line = gather<Line>(mixture.lines, consecutive<Real>(first, last + 1));
    const bool afresh = of_line.data() != nullptr;
    Real density = gather(afresh ? mixture.backgrounds : mixture.explained, consecutive<Real>(first, last + 1)),
         strongest = density;
    Index<Real> likeliest = -1;
    const Span lines{mixture.segment_of(first).begin, mixture.segment_of(last).end};
    const auto z_of = [&](int index) { return mixture.lines(index).z0; };
    const auto is_before = [&](int i) {
      return seeds(i) < lines.begin || (seeds(i) < first && z_of(seeds(i)) < z_of(first) - Mixture::reach);
    };
    for (int i = partition_point({0, size_of(seeds)}, is_before); i < size_of(seeds) && seeds(i) < lines.end; ++i) {
      const int seed = seeds(i);
      if (seed > last && z_of(seed) > z_of(last) + Mixture::reach) break;
      if (!accepted(seed)) continue;
      const Origin& origin = mixture.peaks(seed).origin;
      const Mask<Real> is_near = both(line.is_during(origin.time), !(abs(line.z0 - z_of(seed)) > Real{Mixture::reach}));
      const Miss<Real> miss{line, origin};
      const Real own = select(is_near, origin.tracks * miss.density(), Real{0.F});
      density += select(is_near, own + origin.tracks * miss.halo_density(line), Real{0.F});
      likeliest = select(both(own > strongest, miss.chi2() < Real{gate}), Index<Real>{seed}, likeliest);
      strongest = max(strongest, own);
    }
    store(density, &mixture.explained(first));
    if (afresh) store(likeliest, &of_line(first));
  }
};

struct Tally {
  FoundVertices found;

  template <class Team>
  KOKKOS_FUNCTION void operator()(const Team& team, int index) const {
    const int seed = found.seeds(index);
    Peak& peak = found.mixture.peaks(seed);
    using Real = typename Team::Real;
    const auto add = [&](Index<Real> indices, Mask<Real> valid, Sums<3, Real>& to) {
      const Line<Real> line = gather<Line>(found.mixture.lines, indices);
      const Real own = select(both(valid, gather(found.of_line, indices) == seed), Real{1.F}, Real{0.F});
      to[0] += own;
      to[1] += own * Miss<Real>{line, peak.origin}.chi2();
      to[2] += own * line.pt2;
    };
    const Sums<3> sums = team.template sum<3>(found.mixture.near(seed, Mixture::reach), add);
    if (!team.leads()) return;
    peak.contributors = static_cast<int>(sums[0]);
    peak.chi2 = sums[1];
    peak.sum_pt2 = sums[2];
  }
};

template <class Space>
TRELLIS_LAUNCHER Mixture sort_lines(Executor<Space>& executor, const Schedule& schedule, const Beam& beam,
                                    const Array<Line<float>>& unsorted) {
  const int count = size_of(unsorted);
  const Array<SortKey> keys = executor.template array<SortKey>(count);
  executor.for_each(
      "trellis::vertices::keys", count, KOKKOS_LAMBDA(int i) {
        keys(i) = {schedule.segment_of(unsorted(i).time()), unsorted(i).z0};
      });
  const Buckets sorted = sort_into_buckets(executor, keys, size_of(schedule.segments));
  Mixture mixture{schedule, {}, sorted.first, {}, {}, executor.template array<Peak>(count), beam};
  executor.make_padded(count, mixture.lines, mixture.explained, mixture.backgrounds);
  executor.for_each(
      "trellis::vertices::lines", count, KOKKOS_LAMBDA(int i) {
        mixture.lines(i) = unsorted(sorted(i));
        mixture.explained(i) = mixture.backgrounds(i) = mixture.background(mixture.lines(i));
      });
  return mixture;
}

/// `refine` splits merged vertices, and then fits all again, sharing their lines.
template <class Space>
TRELLIS_LAUNCHER FoundVertices find_vertices(Executor<Space>& executor, const Mixture& mixture, float min_significance,
                                             bool refine) {
  using Real = RealOn<Space>;
  constexpr float fewest_tracks = 1.5F;
  const int count = size_of(mixture.lines);
  const Array<float> strengths = executor.filled(count, 0.F);
  const Array<bool> accepted = executor.filled(count, false);
  const float lowest = max(min_significance - StandsOut::largest_discount, 0.F);
  // Every round uses up at least one seed.
  for (;;) {
    const typename Executor<Space>::Scope scope{executor};
    executor.for_each("trellis::vertices::strength", count, Strength<Real>{mixture, strengths, lowest});
    const Array<int> trials = indices_where(executor, "trellis::vertices::trials", count, IsPositive{strengths});
    Array<int> seeds;
    expand(executor, "trellis::vertices::peaks", size_of(trials), Strongest{mixture, strengths, trials}, seeds);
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
            if (mixture.lines(line).time().overlaps(peak.origin.time)) strengths(line) = -1;
          }
        });
    const Explanation<Real> explanation{mixture, seeds, accepted, {}};
    executor.for_each("trellis::vertices::explain", explanation.groups(), explanation);
  }
  const Array<int> all = indices_where(executor, "trellis::vertices::list", count, IsSet{accepted});
  FoundVertices found{mixture, {}, {}};
  executor.make_padded(count, found.of_line);
  expand(executor, "trellis::vertices::prune", size_of(all), StandsOut{mixture, all, min_significance}, found.seeds);
  const auto assign = [&] {
    const Explanation<Real> explanation{mixture, found.seeds, accepted, found.of_line};
    executor.for_each("trellis::vertices::assign", explanation.groups(), explanation);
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

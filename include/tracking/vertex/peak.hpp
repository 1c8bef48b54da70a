#pragma once

#include <Eigen/Core>
#include <Eigen/LU>
#include <tracking/detail/sort.hpp>
#include <tracking/detail/team.hpp>
#include <tracking/vertex/line.hpp>

/// Lines are a mixture of vertices and background. A vertex is worth adding if it makes them much more likely.
namespace trellis::detail {

struct Peak {
  Origin origin;
  float covariance[6];
  float significance;  ///< log odds
  float chi2, sum_pt2;
  int contributors;
};

/// Lines, sorted by segment and then z0, and the density that is explained at each.
struct Mixture {
  static constexpr float reach = 4;  // mm: lines further from a vertex add next to nothing to it

  Schedule schedule;
  Array<Line<float>> lines;
  Array<int> first_of_segment;
  Array<float> explained, backgrounds;
  Array<Peak> peaks;  ///< each at the index of the line that seeded it
  Beam beam;

  [[nodiscard]] KOKKOS_FUNCTION Span segment_of(int line) const {
    const int segment = schedule.segment_of(lines(line).time());
    return {first_of_segment(segment), first_of_segment(segment + 1)};
  }

  [[nodiscard]] KOKKOS_FUNCTION Span near(int line, float distance) const {
    const Span segment = segment_of(line);
    const float z = lines(line).z0;
    return {partition_point({segment.begin, line}, [&](int i) { return lines(i).z0 < z - distance; }),
            partition_point({line, segment.end}, [&](int i) { return lines(i).z0 <= z + distance; })};
  }

  /// How many lines there are in a time, if its segment's are evenly spread.
  [[nodiscard]] KOKKOS_FUNCTION float lines_during(Span time) const {
    const int segment = schedule.segment_of(time);
    const auto count = static_cast<float>(first_of_segment(segment + 1) - first_of_segment(segment));
    return count * static_cast<float>(time.size()) / static_cast<float>(schedule.segments(segment).size());
  }

  /// The density of lines that belong to no vertex.
  [[nodiscard]] KOKKOS_FUNCTION float background(const Line<float>& line) const {
    constexpr float stray_share = 0.1F;
    constexpr float spread = 0.3F;       // mm in d0
    constexpr float shortest_beam = 10;  // mm
    const float area =
        2 * pi * max(beam.sigma_z, shortest_beam) * sqrt(line.d0_variance + square(spread) + square(beam.sigma_xy));
    return (1 + stray_share * lines_during(line.time())) / area;
  }

  /// A vertex of two tracks on the beam line, where a line passes it.
  [[nodiscard]] KOKKOS_FUNCTION Origin trial_at(int line) const {
    return {{{0, 0, lines(line).z0}, 0, square(beam.sigma_xy), lines(line).z0_variance, 2}, lines(line).time(), false};
  }
};

/// The robust fit of one vertex: lines weigh by their chance to be its own, and less the further they miss it.
struct PeakFit {
  Mixture mixture;
  Array<int> seeds;
  bool is_new;  ///< not yet counted in `explained`

  enum Sum : int { information = 0, pull = 6, tracks = 9, gain, count };

  template <class Team>
  KOKKOS_FUNCTION void operator()(const Team& team, int index) const {
    using Real = typename Team::Real;
    constexpr int most_rounds = 6;
    constexpr float settled = 0.1F;  // chi2 of a move
    const int seed = seeds(index);
    const Span window = mixture.near(seed, Mixture::reach);
    Peak peak = is_new ? Peak{mixture.trial_at(seed), {}, 0, 0, 0, 0} : mixture.peaks(seed);
    for (int round = 0; round < (is_new ? most_rounds : 1); ++round) {
      const Sums<count> sums = team.template sum<count>(
          window,
          [&](Index<Real> lines, Mask<Real> valid, Sums<count, Real>& to) { add(lines, valid, peak.origin, to); });
      const float before = peak.origin.tracks;
      if (is_new) peak.significance = sums[gain] - before;
      if (solve(sums, peak) < settled * max(1.F, before) && round > 0 && peak.origin.tracks < 1.5F * before) break;
    }
    if (is_new && peak.origin.time.size() > 1) narrow_time(team, window, peak.origin);
    if (team.leads()) mixture.peaks(seed) = peak;
  }

  template <class Real>
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Real share_of(Real explained, Real density) const {
    return density / (is_new ? explained + density : max(explained, density));
  }

  template <class Real>
  KOKKOS_FORCEINLINE_FUNCTION void add(Index<Real> indices, Mask<Real> valid, const Origin& origin,
                                       Sums<count, Real>& sums) const {
    const Line<Real> line = gather<Line>(mixture.lines, indices);
    const Miss<Real> miss{line, origin};
    const Real density = select(both(valid, line.is_during(origin.time)), origin.tracks * miss.density(), Real{0.F});
    const Real explained = gather(mixture.explained, indices), share = share_of(explained, density);
    const Real weight = share * (tail_freedom + 2) / (tail_freedom + miss.chi2());
    const Real across_weight = weight / line.d0_variance, height_weight = weight / line.z0_variance;
    const Real of_across[3]{-line.sin_phi, line.cos_phi, 0.F};
    const Real of_height[3]{-line.tan_lambda * line.cos_phi, -line.tan_lambda * line.sin_phi, 1.F};
    unrolled<3>([&](int i) {
      const Real across = across_weight * of_across[i], height = height_weight * of_height[i];
      for (int j = 0; j <= i; ++j)
        sums[information + triangle_index(i, j)] += across * of_across[j] + height * of_height[j];
      sums[pull + i] += across * miss.across + height * miss.height;
    });
    sums[tracks] += share;
    if (is_new) sums[gain] += log(1.F + density / explained);
  }

  /// Moves a vertex to the least squares of its lines and the beam spot, and returns the chi2 of the move.
  KOKKOS_FUNCTION float solve(const Sums<count>& sums, Peak& peak) const {
    constexpr float thinnest_beam = 1e-3F;  // mm
    Point<float>& at = peak.origin.position;
    const float beam_weight = 1 / square(max(mixture.beam.sigma_xy, thinnest_beam));
    Eigen::Matrix3f weights;
    for (int i = 0; i < 3; ++i) {
      for (int j = 0; j < 3; ++j) weights(i, j) = sums[information + triangle_index(i, j)];
    }
    weights.diagonal() += Eigen::Vector3f{beam_weight, beam_weight, 1 / square(Mixture::reach)};
    const Eigen::Vector3f pulls{sums[pull] - beam_weight * at.x, sums[pull + 1] - beam_weight * at.y, sums[pull + 2]};
    const Eigen::Matrix3f covariance = weights.inverse();
    const Eigen::Vector3f move = covariance * pulls;
    at = {at.x + move[0], at.y + move[1], at.z + move[2]};
    for (int i = 0; i < 3; ++i) {
      for (int j = 0; j <= i; ++j) peak.covariance[triangle_index(i, j)] = covariance(i, j);
    }
    peak.origin.transverse_variance = 0.5F * (covariance(0, 0) + covariance(1, 1));
    peak.origin.z_variance = covariance(2, 2);
    peak.origin.z_reach = 3 * sqrt(covariance(2, 2));
    peak.origin.tracks = sums[tracks];
    return move.dot(pulls);
  }

  /// Keeps the instants that all the vertex's lines share.
  template <class Team>
  KOKKOS_FUNCTION void narrow_time(const Team& team, Span window, Origin& origin) const {
    using Real = typename Team::Real;
    constexpr float one_line = 0.6F;
    const auto support = [&](int instant) {
      return team.template sum<1>(window, [&](Index<Real> indices, Mask<Real> valid, Sums<1, Real>& sum) {
        const Line<Real> line = gather<Line>(mixture.lines, indices);
        const Real share =
            share_of(gather(mixture.explained, indices), origin.tracks * Miss<Real>{line, origin}.density());
        sum[0] += select(both(valid, line.is_during({instant, instant + 1})), share, Real{0.F});
      })[0];
    };
    Span best{};
    float most = -1;
    for (int instant = origin.time.begin; instant < origin.time.end; ++instant) {
      const float lines = support(instant);
      if (lines > most + one_line) best.begin = instant;
      if (lines > most + one_line || (lines > most - one_line && best.end == instant)) best.end = instant + 1;
      most = max(most, lines);
    }
    origin.time = best;
  }
};

}  // namespace trellis::detail

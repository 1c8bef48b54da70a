#pragma once

#include <tracking/vertex/peak.hpp>

namespace trellis::detail {

/// Two collisions a track's resolution apart first pass for one. This tries each vertex as two, and keeps the two if
/// they explain its lines much better.
struct Splitting {
  Mixture mixture;
  Array<int> seeds, of_line;
  Array<bool> accepted;

  struct Pair {
    float offsets[2], tracks[2];  ///< in z from the one vertex
  };
  enum Sum : int { tracks = 0, weight = 2, pull = 4, gain = 6, count };

  template <class Team>
  KOKKOS_FUNCTION void operator()(const Team& team, int index) const {
    using Real = typename Team::Real;
    constexpr float fewest_tracks = 3;  // in each
    constexpr float convincing = 3;     // log odds
    constexpr float resolved = 1;       // track resolutions; nearer pairs may only be errors that are too small
    constexpr int rounds = 8;
    const int seed = seeds(index);
    const Origin whole = mixture.peaks(seed).origin;
    if (whole.tracks < 3 * fewest_tracks) return;
    const Span window = mixture.near(seed, Mixture::reach / 2);
    const float resolution = sqrt(whole.z_variance * whole.tracks);
    Pair pair{{-resolution, resolution}, {whole.tracks / 2, whole.tracks / 2}};
    Sums<count> sums;
    for (int round = 0; round < rounds; ++round) {
      sums = team.template sum<count>(window, [&](Index<Real> lines, Mask<Real> valid, Sums<count, Real>& to) {
        add(Miss<Real>{gather<Line>(mixture.lines, lines), whole}, both(valid, gather(of_line, lines) == seed), pair,
            to);
      });
      for (int side = 0; side < 2; ++side) {
        pair.offsets[side] = sums[pull + side] / (sums[weight + side] + tiny);
        pair.tracks[side] = sums[tracks + side];
      }
      if (pair.offsets[1] - pair.offsets[0] < 0.8F * resolved * resolution) return;
    }
    const bool splits = sums[gain] > convincing && min(pair.tracks[0], pair.tracks[1]) > fewest_tracks &&
                        pair.offsets[1] - pair.offsets[0] > resolved * resolution;
    if (team.leads() && splits) store(seed, window, pair);
  }

  template <class Real>
  KOKKOS_FORCEINLINE_FUNCTION static void add(const Miss<Real>& miss, Mask<Real> is_own, const Pair& pair,
                                              Sums<count, Real>& sums) {
    Real densities[2], chi2[2];
    unrolled<2>([&](int side) {
      Miss<Real> own = miss;
      own.height -= pair.offsets[side];
      chi2[side] = own.chi2();
      densities[side] = pair.tracks[side] * student_shape(chi2[side]);
    });
    const Real total = densities[0] + densities[1];
    unrolled<2>([&](int side) {
      const Real share = select(is_own, densities[side] / total, Real{0.F});
      const Real precision = share / ((tail_freedom + chi2[side]) * miss.height_variance);
      sums[tracks + side] += share;
      sums[weight + side] += precision;
      sums[pull + side] += precision * miss.height;
    });
    sums[gain] +=
        select(is_own, log(total / ((pair.tracks[0] + pair.tracks[1]) * student_shape(miss.chi2()))), Real{0.F});
  }

  /// The second vertex takes the place of the nearest of the first one's other lines.
  KOKKOS_FUNCTION void store(int seed, Span window, const Pair& pair) const {
    const Peak whole = mixture.peaks(seed);
    const auto distance = [&](int line, int side) {
      return abs(mixture.lines(line).z0 - whole.origin.position.z - pair.offsets[side]);
    };
    const int far = distance(seed, 0) > distance(seed, 1) ? 0 : 1;
    int second = -1;
    for (int line = window.begin; line < window.end; ++line) {
      if (of_line(line) == seed && !accepted(line) && (second < 0 || distance(line, far) < distance(second, far)))
        second = line;
    }
    if (second < 0) return;
    accepted(second) = true;
    for (int side = 0; side < 2; ++side) {
      Peak& part = mixture.peaks(side == far ? second : seed) = whole;
      part.origin.position.z += pair.offsets[side];
      part.origin.tracks = pair.tracks[side];
    }
  }
};

}  // namespace trellis::detail

#pragma once

#include <tracking/kokkos_ext/team.hpp>
#include <tracking/vertexing/mixture.hpp>

namespace trellis::detail::inline TRELLIS_TARGET {

/// Two collisions a track's resolution apart first pass for one. This tries each vertex as two, and keeps the two if
/// they explain its lines much better. Derivation: docs/vertexing.md#vertex-splitting.
template <class Space>
struct VertexSplitting {
  Mixture<Space> mixture;
  View<const int, Space> seeds, seed_of_line;
  View<VertexCandidate, Space> candidates;
  View<bool, Space> accepted;  ///< by seed

  struct Halves {
    float offsets[2];  ///< mm in z from the one vertex
    float tracks[2];
  };
  /// The places of the sums over lines. The first three have one for each half.
  enum Sum : int { tracks = 0, weight = 2, pull = 4, gain = 6, count };

  template <class Team>
  KOKKOS_FUNCTION void operator()(const Team& team, int index) const {
    using Real = typename Team::Real;
    const int seed = seeds(index);
    const TimedVertex whole = candidates(seed).vertex;
    if (whole.tracks < 3 * vertexing::split_tracks) return;
    const IndexRange window = mixture.near(seed, mixture.reach() / 2);
    const float resolution = sqrt(whole.z_variance * whole.tracks);
    Halves halves{.offsets = {-resolution, resolution}, .tracks = {whole.tracks / 2, whole.tracks / 2}};
    Sums<count> sums;
    for (int round = 0; round < vertexing::split_rounds; ++round) {
      sums = team.template sum<count>(window, [&](Index<Real> lines, Mask<Real> valid, Sums<count, Real>& to) {
        add(ImpactParameters<Real>{mixture.lines_from(lines), whole},
            both(valid, load_from(seed_of_line, lines) == seed), halves, to);
      });
      for (int side = 0; side < 2; ++side) {
        halves.offsets[side] = sums[pull + side] / (sums[weight + side] + tiny);
        halves.tracks[side] = sums[tracks + side];
      }
      if (halves.offsets[1] - halves.offsets[0] < vertexing::split_give_up * vertexing::split_separation * resolution)
        return;
    }
    const bool splits = sums[gain] > vertexing::split_gain + vertexing::split_gain_per_track * whole.tracks &&
                        min(halves.tracks[0], halves.tracks[1]) > vertexing::split_tracks &&
                        halves.offsets[1] - halves.offsets[0] > vertexing::split_separation * resolution;
    if (team.leads() && splits) store_halves(seed, window, halves);
  }

  template <class Real>
  KOKKOS_FORCEINLINE_FUNCTION static void add(const ImpactParameters<Real>& miss, Mask<Real> is_own,
                                              const Halves& halves, Sums<count, Real>& sums) {
    Real densities[2], chi2[2];
    unrolled<2>([&](int side) {
      ImpactParameters<Real> own = miss;
      own.height -= halves.offsets[side];
      chi2[side] = own.chi2();
      densities[side] = halves.tracks[side] * student_shape(chi2[side]);
    });
    const Real total = densities[0] + densities[1];
    unrolled<2>([&](int side) {
      const Real share = select(is_own, densities[side] / total, Real{0.F});
      const Real precision = share / ((kalman::tail_freedom + chi2[side]) * miss.height_variance);
      sums[tracks + side] += share;
      sums[weight + side] += precision;
      sums[pull + side] += precision * miss.height;
    });
    sums[gain] +=
        select(is_own, log(total / ((halves.tracks[0] + halves.tracks[1]) * student_shape(miss.chi2()))), Real{0.F});
  }

  /// The half that is further from the seed needs a seed of its own: the nearest of the vertex's other lines.
  KOKKOS_FUNCTION void store_halves(int seed, IndexRange window, const Halves& halves) const {
    const VertexCandidate whole = candidates(seed);
    const auto distance = [&](int line, int side) {
      return abs(mixture.lines(line).z0 - whole.vertex.position.z - halves.offsets[side]);
    };
    const int far = distance(seed, 0) > distance(seed, 1) ? 0 : 1;
    int second = -1;
    for (int line = window.begin; line < window.end; ++line) {
      if (seed_of_line(line) == seed && !accepted(line) && (second < 0 || distance(line, far) < distance(second, far)))
        second = line;
    }
    if (second < 0) return;
    accepted(second) = true;
    for (int side = 0; side < 2; ++side) {
      VertexCandidate& half = candidates(side == far ? second : seed) = whole;
      half.vertex.position.z += halves.offsets[side];
      half.vertex.tracks = halves.tracks[side];
    }
  }
};

}  // namespace trellis::detail::inline TRELLIS_TARGET

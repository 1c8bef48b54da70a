#pragma once

#include <Eigen/Core>
#include <Eigen/LU>
#include <tracking/kokkos_ext/team.hpp>
#include <tracking/vertexing/mixture.hpp>

namespace trellis::detail::inline TRELLIS_TARGET {

/// The robust fit of one vertex, with the beam spot as a constraint. Lines weigh by their chance to be its own, and
/// less the further they miss it. Derivation: docs/vertexing.md#vertex-fit.
template <class Space>
struct AdaptiveVertexFit {
  Mixture<Space> mixture;
  View<const float, Space> explained;       ///< by line: the density of the background and of the vertices so far
  View<const int, Space> seeds;             ///< lines
  View<VertexCandidate, Space> candidates;  ///< each at the index of its seed
  bool is_new;  ///< the vertex starts from its seed and is not in `explained` yet; otherwise it takes one more step

  /// The places of the sums over lines: the lower triangle of the information matrix, the right-hand side of the normal
  /// equations, the weighted count, and the gain in log likelihood.
  enum Sum : int { information = 0, pull = 6, tracks = 9, gain, count };

  template <class Team>
  KOKKOS_FUNCTION void operator()(const Team& team, int index) const {
    using Real = typename Team::Real;
    const int seed = seeds(index);
    const IndexRange window = mixture.near(seed, mixture.reach());
    VertexCandidate candidate = is_new ? VertexCandidate{.vertex = mixture.trial_at(seed)} : candidates(seed);
    TimedVertex& vertex = candidate.vertex;
    for (int round = 0; round < (is_new ? vertexing::fit_rounds : 1); ++round) {
      const Sums<count> sums = team.template sum<count>(
          window, [&](Index<Real> lines, Mask<Real> valid, Sums<count, Real>& to) { add(lines, valid, vertex, to); });
      const float before = vertex.tracks;
      if (is_new) candidate.significance = sums[gain] - before;
      const float spread = vertex.transverse_variance * vertexing::cooling;
      const bool has_settled = solve(sums, candidate) < vertexing::settled_chi2 * max(1.F, before);
      // A wide beam must narrow slowly, or the few lines that meet near the first guess would keep the vertex there.
      if (is_new && spread > square(vertexing::cool_width) && round + 1 < vertexing::fit_rounds) {
        vertex.transverse_variance = max(vertex.transverse_variance, spread);
        continue;
      }
      if (has_settled && round > 0 && vertex.tracks < vertexing::settled_growth * before) break;
    }
    if (is_new && mixture.time_bins_around(vertex.time).size() > 1) fit_time(team, window, vertex);
    if (team.leads()) candidates(seed) = candidate;
  }

  /// The chance that a line belongs to the vertex, which has a density there.
  template <class Real>
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Real share_of(Real explained_density, Real density) const {
    return density / rough(is_new ? explained_density + density : max(explained_density, density));
  }

  template <class Real>
  KOKKOS_FORCEINLINE_FUNCTION void add(Index<Real> indices, Mask<Real> valid, const TimedVertex& vertex,
                                       Sums<count, Real>& sums) const {
    const TrackAtBeam<Real> line = mixture.lines_from(indices);
    const ImpactParameters<Real> miss{line, vertex};
    const Real density = select(both(valid, line.is_during(vertex.time)), vertex.tracks * miss.density(), Real{0.F});
    const Real explained_density = explained_at(explained, indices), share = share_of(explained_density, density);
    const Real weight = share * (kalman::tail_freedom + 2) / rough(kalman::tail_freedom + miss.chi2());
    const Real across_weight = weight / rough(line.d0_variance), height_weight = weight / rough(line.z0_variance);
    // The derivatives of the two impact parameters by the vertex's x, y and z, but for their sign.
    const Real of_across[3]{-line.sin_phi, line.cos_phi, 0.F};
    const Real of_height[3]{-line.tan_lambda * line.cos_phi, -line.tan_lambda * line.sin_phi, 1.F};
    unrolled<3>([&](int i) {
      const Real across = across_weight * of_across[i], height = height_weight * of_height[i];
      for (int j = 0; j <= i; ++j)
        sums[information + triangle_index(i, j)] += across * of_across[j] + height * of_height[j];
      sums[pull + i] += across * miss.across + height * miss.height;
    });
    sums[tracks] += share;
    if (is_new) sums[gain] += log(1.F + density / rough(explained_density));
  }

  /// Moves a vertex to the least squares of its lines and the beam spot, and returns the chi2 of the move.
  KOKKOS_FUNCTION float solve(const Sums<count>& sums, VertexCandidate& candidate) const {
    TimedVertex& vertex = candidate.vertex;
    Point<float>& at = vertex.position;
    const float beam_weight = 1 / square(max(mixture.beam.sigma_xy, vertexing::thinnest_beam));
    Eigen::Matrix3f weights;
    for (int i = 0; i < 3; ++i) {
      for (int j = 0; j < 3; ++j) weights(i, j) = sums[information + triangle_index(i, j)];
    }
    weights.diagonal() += Eigen::Vector3f{beam_weight, beam_weight, 1 / square(mixture.reach())};
    const Eigen::Vector3f pulls{sums[pull] - beam_weight * at.x, sums[pull + 1] - beam_weight * at.y, sums[pull + 2]};
    const Eigen::Matrix3f covariance = weights.inverse();
    const Eigen::Vector3f move = covariance * pulls;
    at = {at.x + move[0], at.y + move[1], at.z + move[2]};
    for (int i = 0; i < 3; ++i) {
      for (int j = 0; j <= i; ++j) candidate.covariance[triangle_index(i, j)] = covariance(i, j);
    }
    vertex.transverse_variance = 0.5F * (covariance(0, 0) + covariance(1, 1));
    vertex.z_variance = covariance(2, 2);
    vertex.z_reach = vertexing::z_reach_sigmas * sqrt(covariance(2, 2));
    vertex.tracks = sums[tracks];
    return move.dot(pulls);
  }

  /// Gives a vertex the run of time bins that most of its lines share. That may reach beyond the time of its seed.
  template <class Team>
  KOKKOS_FUNCTION void fit_time(const Team& team, IndexRange window, TimedVertex& vertex) const {
    using Real = typename Team::Real;

    const auto support = [&](int bin) {
      return team.template sum<1>(window, [&](Index<Real> indices, Mask<Real> valid, Sums<1, Real>& sum) {
        const TrackAtBeam<Real> line = mixture.lines_from(indices);
        const Real share =
            share_of(explained_at(explained, indices), vertex.tracks * ImpactParameters<Real>{line, vertex}.density());
        sum[0] += select(both(valid, line.is_during({bin, bin + 1})), share, Real{0.F});
      })[0];
    };
    int best = vertex.time.begin;
    float most = -1;
    for (int bin = vertex.time.begin; bin < vertex.time.end; ++bin) {
      const float lines = support(bin);
      best = lines > most ? bin : best;
      most = max(most, lines);
    }
    const IndexRange group = mixture.time_bins_around(vertex.time);
    const auto is_shared = [&](int bin) { return group.contains(bin) && support(bin) > vertexing::time_share * most; };
    vertex.time = {best, best + 1};
    while (is_shared(vertex.time.begin - 1)) --vertex.time.begin;
    while (is_shared(vertex.time.end)) ++vertex.time.end;
  }
};

}  // namespace trellis::detail::inline TRELLIS_TARGET

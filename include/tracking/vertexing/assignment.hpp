#pragma once

#include <tracking/kokkos_ext/team.hpp>
#include <tracking/vertexing/mixture.hpp>

/// Shares the lines among the vertices.
namespace trellis::detail::inline TRELLIS_TARGET {

/// Adds the accepted vertices of some seeds to a density at each line, and notes the line's likeliest one among them.
template <class Space>
struct AssignTracks {
  using Real = RealOn<Space>;

  Mixture<Space> mixture;
  View<const VertexCandidate, Space> candidates;
  View<const bool, Space> accepted;  ///< by seed
  View<const int, Space> seeds;      ///< in rising order
  View<const float, Space> before;   ///< by line: the density to add to; it may be `explained`
  View<float, Space> explained;      ///< padded
  View<int, Space> seed_of_line;     ///< padded; -1 where `before` is likelier than any of the vertices

  [[nodiscard]] int groups() const { return Chunks<Real, 1>{size_of(mixture.lines)}.count(); }

  KOKKOS_FUNCTION void operator()(int group) const {
    const int first = group * width<Real>, last = min(first + width<Real>, size_of(mixture.lines)) - 1;
    const Index<Real> indices = consecutive<Real>(first, last + 1);
    const TrackAtBeam<Real> line = mixture.lines_from(indices);
    Real density = load_up_to(before, indices, last + 1), strongest = density;
    Index<Real> likeliest = -1;
    // Seeds are lines, so those within reach of these lanes are consecutive.
    const IndexRange lines{mixture.group_of(first).begin, mixture.group_of(last).end};
    const auto z_of = [&](int index) { return mixture.lines(index).z0; };
    const auto is_before = [&](int i) {
      return seeds(i) < lines.begin || (seeds(i) < first && z_of(seeds(i)) < z_of(first) - mixture.reach());
    };
    for (int i = partition_point({0, size_of(seeds)}, is_before); i < size_of(seeds) && seeds(i) < lines.end; ++i) {
      const int seed = seeds(i);
      if (seed > last && z_of(seed) > z_of(last) + mixture.reach()) break;
      if (!accepted(seed)) continue;
      const TimedVertex& vertex = candidates(seed).vertex;
      const Mask<Real> is_near =
          both(line.is_during(vertex.time), !(abs(line.z0 - z_of(seed)) > Real{mixture.reach()}));
      const ImpactParameters<Real> miss{line, vertex};
      const Real own = select(is_near, vertex.tracks * miss.density(), Real{0.F});
      density += select(is_near, own + vertex.tracks * miss.halo_density(line), Real{0.F});
      likeliest =
          select(both(own > strongest, miss.chi2() < Real{vertexing::assignment_chi2}), Index<Real>{seed}, likeliest);
      strongest = max(strongest, own);
    }
    store(density, &explained(first));
    store(likeliest, &seed_of_line(first));
  }
};

/// Gives each vertex the number, the chi2 and the summed pT^2 of its lines.
template <class Space>
struct VertexSummary {
  Mixture<Space> mixture;
  View<const int, Space> seeds, seed_of_line;
  View<VertexCandidate, Space> candidates;

  enum Sum : int { contributors, chi2, pt2, count };

  template <class Team>
  KOKKOS_FUNCTION void operator()(const Team& team, int index) const {
    using Real = typename Team::Real;
    const int seed = seeds(index);
    VertexCandidate& candidate = candidates(seed);
    const auto add = [&](Index<Real> indices, Mask<Real> valid, Sums<count, Real>& to) {
      const TrackAtBeam<Real> line = mixture.lines_from(indices);
      const Real own = select(both(valid, load_from(seed_of_line, indices) == seed), Real{1.F}, Real{0.F});
      to[contributors] += own;
      to[chi2] += own * ImpactParameters<Real>{line, candidate.vertex}.chi2();
      to[pt2] += own * line.pt2;
    };
    const Sums<count> sums = team.template sum<count>(mixture.near(seed, mixture.reach()), add);
    if (!team.leads()) return;
    candidate.contributors = static_cast<int>(sums[contributors]);
    candidate.chi2 = sums[chi2];
    candidate.sum_pt2 = sums[pt2];
  }
};

}  // namespace trellis::detail::inline TRELLIS_TARGET

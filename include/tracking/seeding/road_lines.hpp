#pragma once

#include <tracking/edm/hit_claims.hpp>
#include <tracking/kokkos_ext/expand.hpp>
#include <tracking/seeding/doublet_parameters.hpp>
#include <tracking/seeding/triplet_compatibility.hpp>

/// Turns roads of three hits into lines for the seed vertexer. Derivation: docs/vertexing.md#seed-vertices.
namespace trellis::detail::inline TRELLIS_TARGET {

/// Roads that share hits would agree on a vertex that is not there, so only the best of them makes a line.
template <class Detector, class Space>
struct LineOfRoad {
  SeedingInput<Detector, Space> input;
  View<const Doublet<float>, Space> doublets;
  View<const Cell, Space> cells;
  View<const Road, Space> roads;
  Contest<Space> contest;  ///< for the two inner hits of each road

  KOKKOS_FUNCTION void operator()(int index, Emitter<TrackAtBeam<float>>& emit) const {
    const Road& road = roads(index);
    if (!contest.wins(road.hits + 1, 2, contest.key_of(road.score, index))) return;
    const Doublet<float>&outer = doublets(cells(road.cell).outer), &inner = doublets(cells(road.cell).inner);
    const SortedHits<Space>& hits = input.hits;
    const SpacePoint<float>& innermost = hits.points(inner.inner);
    const DoubletParameters<float> pair{input.config, input.plan.links(inner.link).errors(), hits.points(inner.outer),
                                        innermost};
    const TripletCompatibility<float> triplet{input, outer, inner};
    const IndexRange time = hits.time_of(outer.outer) & hits.time_of(inner.outer) & hits.time_of(inner.inner);
    const float azimuth_per_d0 = nonzero(triplet.azimuth_per_d0);
    const float cos_phi = innermost.position.x / innermost.r, sin_phi = innermost.position.y / innermost.r;
    const Point<float> beam = beam_at(input.config.beam, pair.z0);
    emit({.z0 = pair.z0 + pair.tan_lambda * (beam.x * cos_phi + beam.y * sin_phi),
          .z0_variance = pair.ms_variance * (1 + square(pair.tan_lambda)),
          .d0 = triplet.azimuth / azimuth_per_d0 - (beam.y * cos_phi - beam.x * sin_phi),
          .d0_variance = triplet.own_variance / square(azimuth_per_d0) + pair.ms_variance,
          .cos_phi = cos_phi,
          .sin_phi = sin_phi,
          .tan_lambda = pair.tan_lambda,
          .pt2 = 1 / square(input.config.model.inverse_pt(outer.curvature)),
          .first_time_bin = time.begin,
          .end_time_bin = time.end,
          .track = -1});
  }
};

template <class Detector, class Space>
TRELLIS_LAUNCHER View<const TrackAtBeam<float>, Space> lines_of_roads(
    Executor<Space>& executor, const SeedingInput<Detector, Space>& input, const Doublets<Space>& doublets,
    const Cells<Space>& cells, const View<const Road, Space>& roads, const Contest<Space>& contest) {
  executor.for_each(
      "trellis::seed_vertices::rank_roads", size_of(roads),
      KOKKOS_LAMBDA(int index) { contest.claim(roads(index).hits + 1, 2, contest.key_of(roads(index).score, index)); });
  const LineOfRoad<Detector, Space> line_of{
      .input = input, .doublets = doublets.all, .cells = cells.all, .roads = roads, .contest = contest};
  return expand<TrackAtBeam<float>>(executor, "trellis::seed_vertices::lines", size_of(roads), line_of);
}

}  // namespace trellis::detail::inline TRELLIS_TARGET

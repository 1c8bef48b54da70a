#pragma once

#include <tracking/edm/hit_claims.hpp>
#include <tracking/kokkos_ext/expand.hpp>
#include <tracking/seeding/doublet_parameters.hpp>
#include <tracking/seeding/triplet_compatibility.hpp>
#include <tracking/simd/compaction_queue.hpp>

/// Turns roads of three hits into lines for the seed vertexer. Derivation: docs/vertexing.md#seed-vertices.
namespace trellis::detail::inline TRELLIS_TARGET {

/// Roads that share hits would agree on a vertex that is not there, so only the best of them makes a line.
template <class Detector, class Space>
struct LineOfRoad {
  using Real = RealOn<Space>;
  using Chunk = Chunks<Real, 32>;

  SeedingInput<Detector, Space> input;
  View<const Doublet<float>, Space> doublets;
  View<const Cell, Space> cells;
  View<const Road, Space> roads;
  Contest<Space> contest;  ///< for the two inner hits of each road

  KOKKOS_FUNCTION void operator()(int chunk, Emitter<TrackAtBeam<float>>& emit) const {
    const auto convert = [&](Index<Real> outer, Index<Real> inner, unsigned lanes) {
      emit.from_lanes(line_of(gather<Doublet>(doublets, outer), gather<Doublet>(doublets, inner)), lanes);
    };
    QueueStorage<Real> storage;
    CompactionQueue winners{storage, convert};
    for (IndexRange rest = Chunk{size_of(roads)}[chunk]; !rest.empty(); ++rest.begin) {
      const Road& road = roads(rest.begin);
      winners.add_one(cells(road.cell).outer, cells(road.cell).inner,
                      contest.wins(road.hits + 1, 2, contest.key_of(road.score, rest.begin)));
    }
    winners.flush();
  }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION TrackAtBeam<Real> line_of(const Doublet<Real>& outer,
                                                                      const Doublet<Real>& inner) const {
    const SpacePoint<Real> innermost = input.point(inner.inner);
    const DoubletParameters<Real> pair{input.config, input.link(inner.link).errors(), input.point(inner.outer),
                                       innermost};
    const TripletCompatibility<Real> triplet{input, outer, inner};
    const auto time_of = [&](Index<Real> hit) { return input.hits.layer_and_time(hit, all_lanes<Real>).time; };
    IndexRanges<Real> time = time_of(outer.outer);
    if (input.hits.rof_table.is_staggered) time = time & time_of(inner.outer) & time_of(inner.inner);
    const Real azimuth_per_d0 = nonzero(triplet.azimuth_per_d0);
    const Real cos_phi = innermost.position.x / innermost.r, sin_phi = innermost.position.y / innermost.r;
    const Point<Real> beam = beam_at(input.config.beam, pair.z0);
    return {.z0 = pair.z0 + pair.tan_lambda * (beam.x * cos_phi + beam.y * sin_phi),
            .z0_variance = pair.ms_variance * (1.F + square(pair.tan_lambda)),
            .d0 = triplet.azimuth / azimuth_per_d0 - (beam.y * cos_phi - beam.x * sin_phi),
            .d0_variance = triplet.own_variance / square(azimuth_per_d0) + pair.ms_variance,
            .cos_phi = cos_phi,
            .sin_phi = sin_phi,
            .tan_lambda = pair.tan_lambda,
            .pt2 = 1.F / square(input.config.model.inverse_pt(outer.curvature)),
            .first_time_bin = time.begin,
            .end_time_bin = time.end,
            .track = -1};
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
  return expand<TrackAtBeam<float>>(executor, "trellis::seed_vertices::lines",
                                    typename decltype(line_of)::Chunk{size_of(roads)}.count(), line_of);
}

}  // namespace trellis::detail::inline TRELLIS_TARGET

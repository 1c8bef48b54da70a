#pragma once

#include <tracking/seeding/constants.hpp>
#include <tracking/seeding/input.hpp>

/// Where a hit looks for its inner partners.
namespace trellis::detail::inline TRELLIS_TARGET {

/// A part of the beam line, in mm.
template <class Real>
struct ZRange {
  Real low, high;
};

/// One search that the hits of a ROF make: along a link, in a ROF of the inner layer, toward some seed vertices.
template <class Real>
struct DoubletQuery {
  Index<Real> link, rof;
  Index<Real> first_vertex, end_vertex;  ///< in the SeedVertexTable; none for the luminous region
  ZRange<Real> origins;                  ///< where its tracks come from
  ZRange<Real> own;  ///< the z0 of its doublets; one between the vertices of two queries belongs to the nearer
  Real max_partners;
};

struct RofQuery : DoubletQuery<float> {
  int outer_rof;
  AcceptanceMask outer_bands;  ///< as in its LinkPlan
  int dead_layer;
};

/// Of some lanes with an outer hit, those that need a search along a link. One that jumps a `dead_layer`, unless that
/// is -1, is only for tracks that may have crossed it in one of its dead regions.
template <class Real, class Detector, class Space>
KOKKOS_FORCEINLINE_FUNCTION unsigned needs_search(const SeedingInput<Detector, Space>& input, Index<Real> outer,
                                                  Index<Real> dead_layer, unsigned lanes) {
  const unsigned jumps = lanes & bits(dead_layer >= 0);
  if (jumps == 0) return lanes;
  const Index<Real> index = max(dead_layer, Index<Real>{0});
  const auto layer = look_up<SurfaceParameters>(input.detector.surfaces, index, jumps);
  const auto [hit, r] = input.point(outer);
  const float z0 = input.config.beam.z;
  const Real part =
      select(layer.is_disk(), layer.position - z0, layer.position) / select(layer.is_disk(), nonzero(hit.z - z0), r);
  return (lanes & ~jumps) |
         input.detector.dead_lanes(index, Point<Real>{part * hit.x, part * hit.y, z0 + part * (hit.z - z0)},
                                   seeding::dead_region_spread * (1.F - part) * r, jumps);
}

/// Emits the queries of a ROF.
template <class Detector, class Space>
struct DoubletQueryBuilder {
  static constexpr bool is_light = true;

  SeedingInput<Detector, Space> input;

  template <class Emit>
  KOKKOS_FORCEINLINE_FUNCTION void operator()(int outer_rof, Emit&& emit) const {
    const IndexRange vertices = input.vertices.of_rof(outer_rof);
    const float max_partners = input.partners_in(outer_rof);
    if ((vertices.empty() && input.config.needs_vertex) || max_partners == 0) return;
    const ZRange<float> whole = range_of(vertices);
    const LayerRof& outer = input.hits.rof_table.rofs(outer_rof);
    input.plan.for_each_link(input.plan.layers(outer.layer), [&](int id) TRELLIS_INLINE {
      const LinkPlan& link = input.plan.links(id);
      const IndexRange rofs = input.hits.rof_table.rofs_during(link.inner_layer, outer.time);
      for (int rof = rofs.begin; rof < rofs.end; ++rof) {
        RofQuery query{{.link = id,
                        .rof = rof,
                        .first_vertex = vertices.begin,
                        .end_vertex = vertices.end,
                        .origins = whole,
                        .own = {-huge, huge},
                        .max_partners = max_partners},
                       outer_rof,
                       link.outer_bands,
                       link.dead_layer};
        const bool splits = vertices.size() > 1 && has_many_partners(link, rof, whole);
        do {
          if (splits) keep_first_cluster(query, vertices, (whole.high - whole.low) / seeding::most_windows);
          emit(query);
          query.first_vertex = query.end_vertex;
        } while (query.end_vertex < vertices.end);
      }
    });
  }

 private:
  /// Whether one window toward a whole range would hold so many hits that several narrow ones are cheaper.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION bool has_many_partners(const LinkPlan& link, int rof,
                                                                   ZRange<float> origins) const {
    return link.share_per_mm * (origins.high - origins.low) * as_real(input.hits.rof_table.rofs(rof).hits.size()) >
           0.5F * as_real(min(seeding::few_partners, input.config.max_partners));
  }

  /// Ends a query's vertices at the first gap between them.
  KOKKOS_FUNCTION void keep_first_cluster(DoubletQuery<float>& query, IndexRange vertices, float gap) const {
    const auto z = [&](int vertex) { return input.vertices.vertices(vertex).position.z; };
    IndexRange cluster{query.first_vertex, query.first_vertex + 1};
    while (cluster.end < vertices.end && z(cluster.end) - z(cluster.end - 1) < gap) ++cluster.end;
    query.end_vertex = cluster.end;
    query.origins = range_of(cluster);
    query.own = {cluster.begin > vertices.begin ? 0.5F * (z(cluster.begin - 1) + z(cluster.begin)) : -huge,
                 cluster.end < vertices.end ? 0.5F * (z(cluster.end - 1) + z(cluster.end)) : huge};
  }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION ZRange<float> range_of(IndexRange vertices) const {
    const Beam& beam = input.config.beam;
    if (vertices.empty()) return {beam.z - luminous_reach(beam), beam.z + luminous_reach(beam)};
    const TimedVertex &first = input.vertices.vertices(vertices.begin),
                      &last = input.vertices.vertices(vertices.end - 1);
    return {first.position.z - first.z_reach, last.position.z + last.z_reach};
  }
};

}  // namespace trellis::detail::inline TRELLIS_TARGET

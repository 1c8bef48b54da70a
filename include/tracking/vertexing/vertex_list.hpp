#pragma once

#include <algorithm>
#include <cmath>
#include <tracking/detector/beam_line.hpp>
#include <tracking/edm/rofs.hpp>
#include <tracking/edm/vertices.hpp>
#include <tracking/kokkos_ext/sort.hpp>
#include <tracking/vertexing/constants.hpp>

/// Between a Vertex, about the detector's axis and in ns, and a VertexCandidate, about the beam line and in time bins.
namespace trellis::detail::inline TRELLIS_TARGET {

template <class Space>
struct VertexList {
  View<const Vertex, Space> vertices;   ///< by time, then z
  View<const int, Space> of_candidate;  ///< index in `vertices`, or -1
};

/// The vertices that a batch reports: those of two tracks or more that its blocks own.
template <class Space>
TRELLIS_LAUNCHER VertexList<Space> list_vertices(Executor<Space>& executor, const RofTable<Space>& rof_table,
                                                 const Beam& beam, const View<VertexCandidate, Space>& candidates) {
  const int count = size_of(candidates);
  const View<SortKey, Space> keys = allocate<SortKey>(executor, count);
  const View<int, Space> of_candidate = allocate<int>(executor, count);
  executor.for_each(
      "trellis::vertices::times", count, KOKKOS_LAMBDA(int i) {
        const int begin = candidates(i).vertex.time.begin;
        keys(i) = {rof_table.time_bins(begin).owned && candidates(i).contributors >= 2 ? begin : -1, 0};
        of_candidate(i) = -1;
      });
  const Buckets<Space> order = sort_into_buckets(executor, keys, size_of(rof_table.time_bins));
  const View<Vertex, Space> vertices = allocate<Vertex>(executor, order.size());
  executor.for_each(
      "trellis::vertices::store", order.size(), KOKKOS_LAMBDA(int i) {
        const VertexCandidate& candidate = candidates(order(i));
        const Point<float>& at = candidate.vertex.position;
        const Point<float> line = beam_at(beam, at.z);
        Vertex vertex{.x = at.x + line.x + beam.x,
                      .y = at.y + line.y + beam.y,
                      .z = at.z,
                      .chi2 = candidate.chi2,
                      .sum_pt2 = candidate.sum_pt2,
                      .contributors = candidate.contributors,
                      .peripheral = candidate.vertex.peripheral,
                      .time = rof_table.nanoseconds(candidate.vertex.time)};
        for (int element = 0; element < 6; ++element) vertex.covariance[element] = candidate.covariance[element];
        vertices(i) = vertex;
        of_candidate(order(i)) = i;
      });
  return {.vertices = vertices, .of_candidate = of_candidate};
}

/// A caller's vertex, during some time bins.
inline VertexCandidate candidate_of(const Vertex& vertex, const Beam& beam, IndexRange time) {
  const auto variance = [&](int axis) { return vertex.covariance[triangle_index(axis, axis)]; };
  const Point<float> line = beam_at(beam, vertex.z);
  return {.vertex = {{.position = {vertex.x - beam.x - line.x, vertex.y - beam.y - line.y, vertex.z},
                      .z_reach = vertexing::z_reach_sigmas * std::sqrt(variance(2)),
                      .transverse_variance = 0.5F * (variance(0) + variance(1)),
                      .z_variance = variance(2),
                      .tracks = static_cast<float>(std::max(vertex.contributors, 1))},
                     time,
                     vertex.peripheral}};
}

}  // namespace trellis::detail::inline TRELLIS_TARGET

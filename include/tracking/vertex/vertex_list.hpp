#pragma once

#include <tracking/vertex/find_vertices.hpp>

namespace trellis::detail {

struct VertexList {
  Array<Vertex> vertices;  ///< by time, then z
  Array<int> of_peak;      ///< index in `vertices`, or -1
};

/// The vertices that a batch reports: those of two tracks or more that its blocks own.
template <class Space>
TRELLIS_LAUNCHER VertexList list_vertices(Executor<Space>& executor, const Schedule& schedule, const Beam& beam,
                                          const Array<Peak>& peaks) {
  const int count = size_of(peaks);
  const Array<SortKey> instants = executor.template array<SortKey>(count);
  executor.for_each(
      "trellis::vertices::instants", count, KOKKOS_LAMBDA(int i) {
        const int begin = peaks(i).origin.time.begin;
        instants(i) = {schedule.instants(begin).owned && peaks(i).contributors >= 2 ? begin : -1, 0};
      });
  const Buckets order = sort_into_buckets(executor, instants, size_of(schedule.instants));
  const VertexList list{executor.template array<Vertex>(order.size()), executor.filled(count, -1)};
  executor.for_each(
      "trellis::vertices::store", order.size(), KOKKOS_LAMBDA(int i) {
        const Peak& peak = peaks(order(i));
        const Point<float>& at = peak.origin.position;
        Vertex vertex{at.x + beam.x,
                      at.y + beam.y,
                      at.z,
                      {},
                      peak.chi2,
                      peak.sum_pt2,
                      peak.contributors,
                      peak.origin.peripheral,
                      schedule.nanoseconds(peak.origin.time)};
        for (int element = 0; element < 6; ++element) vertex.covariance[element] = peak.covariance[element];
        list.vertices(i) = vertex;
        list.of_peak(order(i)) = i;
      });
  return list;
}

/// A caller's vertex, during some instants.
inline Peak peak_of(const Vertex& vertex, const Beam& beam, Span time) {
  const auto variance = [&](int axis) { return vertex.covariance[triangle_index(axis, axis)]; };
  Peak peak{};
  peak.origin = {{{vertex.x - beam.x, vertex.y - beam.y, vertex.z},
                  3 * std::sqrt(variance(2)),
                  0.5F * (variance(0) + variance(1)),
                  variance(2),
                  static_cast<float>(std::max(vertex.contributors, 1))},
                 time,
                 vertex.peripheral};
  return peak;
}

/// Appends the vertices found to a list.
template <class Space>
TRELLIS_LAUNCHER void gather_peaks(Executor<Space>& executor, const FoundVertices& found, bool peripheral,
                                   Array<Peak>& peaks) {
  const int first = size_of(peaks);
  executor.resize(peaks, first + size_of(found.seeds));
  const Array<Peak> all = peaks;
  executor.for_each(
      "trellis::vertices::gather", size_of(found.seeds), KOKKOS_LAMBDA(int i) {
        all(first + i) = found.mixture.peaks(found.seeds(i));
        all(first + i).origin.peripheral = peripheral;
      });
}

}  // namespace trellis::detail

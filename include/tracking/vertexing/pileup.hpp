#pragma once

#include <tracking/vertexing/mixture.hpp>
#include <tracking/vertexing/seed_vertex_table.hpp>

namespace trellis::detail::inline TRELLIS_TARGET {

/// Judges each ROF by the seed vertices of its time. It is crowded if it has too many collisions for their vertices to
/// help, and settled if it needs no further search for them. Method: docs/vertexing.md#seed-vertices.
template <class Space>
struct ClassifyPileup {
  SortedVertices<Space> vertices;
  Mixture<Space> mixture;
  View<bool, Space> crowded, settled;
  int crowded_vertices;  ///< as in VertexerSettings
  int wanted_vertices;   ///< so many settle a ROF

  KOKKOS_FUNCTION void operator()(int rof) const {
    int count = 0;
    float most_tracks = vertexing::trial_tracks, precision = 0;
    vertices.for_each_during(rof, false, [&](const TimedVertex& vertex) {
      ++count;
      precision += 1 / sqrt(vertex.z_variance);
      most_tracks = max(most_tracks, vertex.tracks);
    });
    // A sample of the lines of very many collisions shows only few of them, so the lines are counted too.
    const float lines = mixture.lines_during(mixture.rof_table.rofs(rof).time);
    const bool many = count > crowded_vertices || lines > most_tracks * static_cast<float>(crowded_vertices);
    const bool unresolved =
        square(static_cast<float>(count)) >= precision * vertexing::unresolved_share * mixture.beam.sigma_z;
    if ((many && unresolved) || lines > 2 * most_tracks * static_cast<float>(crowded_vertices)) crowded(rof) = true;
    settled(rof) = count >= wanted_vertices || crowded(rof);
  }
};

/// A busy ROF has many hits from few collisions. Method: docs/seeding.md#busy-frames.
template <class Space>
TRELLIS_LAUNCHER View<const bool, Space> mark_busy_rofs(Executor<Space>& executor, const RofTable<Space>& table,
                                                        const View<const bool, Space>& crowded, int busy_hits) {
  const View<bool, Space> busy = allocate<bool>(executor, size_of(crowded));
  executor.for_each(
      "trellis::seed_vertices::busy", size_of(busy),
      KOKKOS_LAMBDA(int rof) { busy(rof) = !crowded(rof) && table.rofs(rof).hits.size() > busy_hits; });
  return busy;
}

}  // namespace trellis::detail::inline TRELLIS_TARGET

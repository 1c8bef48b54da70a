#pragma once

#include <tracking/kokkos_ext/expand.hpp>
#include <tracking/vertexing/mixture.hpp>

namespace trellis::detail::inline TRELLIS_TARGET {

/// Judges each vertex by the others of its time, and emits the seeds of those that stand.
/// Method: docs/vertexing.md#vertex-selection.
template <class Space>
struct VertexSelection {
  Mixture<Space> mixture;
  View<const VertexCandidate, Space> candidates;
  View<const int, Space> seeds;  ///< in rising order
  float min_significance;

  KOKKOS_FUNCTION void operator()(int index, Emitter<int>& emit) const {
    const VertexCandidate& own = candidates(seeds(index));
    const IndexRange group = mixture.group_of(seeds(index));
    float most_tracks = 0, clear_vertices = 0;
    bool may_be_decay = false;
    for (int i = partition_point({0, index}, [&](int other) { return seeds(other) < group.begin; });
         i < size_of(seeds) && seeds(i) < group.end; ++i) {
      const VertexCandidate& other = candidates(seeds(i));
      if (!other.vertex.time.overlaps(own.vertex.time)) continue;
      most_tracks = max(most_tracks, other.vertex.tracks);
      if (other.significance > vertexing::clear_factor * min_significance) ++clear_vertices;
      const bool is_weaker = i < index ? other.significance < own.significance : other.significance <= own.significance;
      if (is_weaker) continue;
      const float distance2 = square(other.vertex.position.z - own.vertex.position.z);
      if (distance2 < vertexing::same_place_chi2 * (other.vertex.z_variance + own.vertex.z_variance)) return;
      if (distance2 < square(vertexing::same_place_resolution) * other.vertex.z_variance * other.vertex.tracks) return;
      // Among the many decays of a large collision, some fly far.
      const float reach2 = square(vertexing::decay_length) * max(other.vertex.tracks / vertexing::large_collision, 1.F);
      may_be_decay = may_be_decay || (distance2 < reach2 && own.vertex.tracks < vertexing::decay_tracks);
    }
    const float largeness = max(most_tracks / vertexing::large_collision, 1.F);
    if (may_be_decay && clear_vertices < vertexing::too_many_for_decays * largeness) return;
    // Beside a very large collision a vertex needs more proof; among very many it needs less.
    const float surcharge = vertexing::threshold_per_e_fold * log(largeness);
    const float discount =
        min(vertexing::threshold_per_e_fold * log(max(clear_vertices / vertexing::many_vertices, 1.F)),
            vertexing::largest_discount);
    if (own.significance > min_significance + surcharge - discount) emit(seeds(index));
  }
};

}  // namespace trellis::detail::inline TRELLIS_TARGET

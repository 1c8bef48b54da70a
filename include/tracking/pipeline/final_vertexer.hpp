#pragma once

#include <tracking/detector/detector_view.hpp>
#include <tracking/fitting/fitted_tracks.hpp>
#include <tracking/vertexing/find_vertices.hpp>
#include <tracking/vertexing/vertex_list.hpp>

namespace trellis::detail::inline TRELLIS_TARGET {

template <class Space>
struct FinalVertices {
  View<const Vertex, Space> vertices;   ///< those that the batch reports
  View<const int, Space> of_track;      ///< index in `vertices`, or -1
  View<const IndexRange, Space> times;  ///< by track: those of its vertex, reported or not; empty if it has none
};

/// Finds the vertices of the fitted tracks, and each track's vertex; a telescope has none.
template <class Space, int Layers>
TRELLIS_LAUNCHER FinalVertices<Space> find_final_vertices(Executor<Space>& executor,
                                                          const FittedTracks<Layers, Space>& tracks,
                                                          const DetectorConstants& detector,
                                                          const VertexSettings& settings) {
  const Beam& beam = detector.beam;
  const RofTable<Space>& rof_table = tracks.hits.rof_table;
  const View<const TrackAtBeam<float>, Space> unsorted = expand<TrackAtBeam<float>>(
      executor, "trellis::vertices::from_tracks", detector.shear.is_used() ? 0 : tracks.size(),
      LineOfTrack<Layers, Space>{tracks, beam.sigma_xy, detector.resolution, detector.model.has_field()});
  const Mixture<Space> mixture = make_mixture(executor, rof_table, detector, unsorted);
  const FoundVertices<Space> found = find_vertices(executor, mixture, settings.min_significance, VertexKind::final);
  Buffer<VertexCandidate, Space> candidates{executor};
  append_vertices(executor, found, false, candidates);
  const VertexList<Space> list = list_vertices(executor, rof_table, beam, candidates.view());

  const View<const TrackAtBeam<float>, Space> lines = mixture.lines;
  const View<int, Space> of_track = filled(executor, tracks.size(), -1);
  const View<IndexRange, Space> times = filled(executor, tracks.size(), IndexRange{});
  executor.for_each(
      "trellis::vertices::of_tracks", size_of(lines), KOKKOS_LAMBDA(int line) {
        const int seed = found.seed_of_line(line);
        if (seed < 0) return;
        const int candidate = partition_point({0, size_of(found.seeds)}, [&](int i) { return found.seeds(i) < seed; });
        of_track(lines(line).track) = list.of_candidate(candidate);
        times(lines(line).track) = found.candidates(seed).vertex.time;
      });
  return {.vertices = list.vertices, .of_track = of_track, .times = times};
}

}  // namespace trellis::detail::inline TRELLIS_TARGET

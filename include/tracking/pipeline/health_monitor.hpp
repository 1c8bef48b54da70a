#pragma once

#include <span>
#include <tracking/fitting/fitted_tracks.hpp>
#include <tracking/fitting/kalman_fitter.hpp>
#include <tracking/monitoring/track_monitor.hpp>
#include <tracking/pipeline/batch.hpp>

namespace trellis::detail::inline TRELLIS_TARGET {

inline void monitor_vertices(std::span<const Vertex> vertices, const Beam& beam, VertexHealth& health) {
  constexpr float tolerance = 1;  // mm; for the errors of the vertices, where the beam is a point
  health.vertices += std::ssize(vertices);
  for (const Vertex& vertex : vertices) {
    health.z.add(clamp(vertex.z, -VertexHealth::farthest, VertexHealth::farthest), vertex.contributors);
    if (abs(vertex.z - beam.z) > luminous_reach(beam) + tolerance) health.beyond += vertex.contributors;
  }
}

/// Adds a batch to the health of the result. `keys` are those of its TrackSelection. Nothing is added before all memory
/// has been found, so a batch that does not fit leaves no trace.
template <class Detector, class Space, int Layers>
TRELLIS_LAUNCHER void monitor_health(const Batch<Detector, Space>& batch, const FittedTracks<Layers, Space>& tracks,
                                     const View<SortKey, Space>& keys, std::span<const Vertex> vertices) {
  Executor<Space>& executor = batch.executor;
  const DetectorView<Space>& detector = batch.tables.detector;
  StageTimer timer = batch.start(Stage::health);
  const WorkspaceScope scope{executor.workspace};
  const View<LayerHealth, Space> layers = zeroed<LayerHealth>(executor, detector.layers);
  const HitMonitor<Space> of_hits{.hits = tracks.hits, .layers = layers};
  executor.for_each("trellis::health::hits", of_hits.chunks(), of_hits);
  const TrackMonitor<Space> of_tracks{
      .fits = tracks.fits, .keys = keys, .beam = detector.beam, .health = zeroed<TrackHealth>(executor, 1)};
  executor.for_each("trellis::health::tracks", tracks.size(), of_tracks);

  const View<const int, Space> sample =
      indices_where(executor, "trellis::health::sample", tracks.size(), IsMonitored<Space>{tracks.fits, keys});
  const KalmanFitter<RealOn<Space>, Layers, Space> fitter{
      .detector = detector,
      .hits = tracks.hits,
      .candidates = tracks.candidates,
      .selected = sample,
      .fits = allocate<FitResult>(executor, tracks.size()),
      .mass = tracks.settings.mass,
      .innovations = allocate<TrackInnovations<Layers>>(executor, size_of(sample))};
  executor.for_each_shared("trellis::health::fit", fitter.groups(), fitter);
  executor.for_each("trellis::health::layers", size_of(sample),
                    LayerMonitor<Layers, Space>{.detector = detector,
                                                .hits = tracks.hits,
                                                .candidates = tracks.candidates,
                                                .fits = tracks.fits,
                                                .sample = sample,
                                                .innovations = fitter.innovations,
                                                .layers = layers});

  Health health{.tracks = read(executor, of_tracks.health)};
  download(executor, layers, health.layers);
  monitor_vertices(vertices, detector.beam, health.vertices);
  batch.output.result.health.add(health);
  timer.stop({.made = size_of(sample)});
}

}  // namespace trellis::detail::inline TRELLIS_TARGET

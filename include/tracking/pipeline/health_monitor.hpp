#pragma once

#include <span>
#include <tracking/fitting/fitted_tracks.hpp>
#include <tracking/fitting/kalman_fitter.hpp>
#include <tracking/monitoring/layer_monitor.hpp>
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
  const View<const int, Space> sample =
      indices_where(executor, "trellis::health::sample", tracks.size(), IsMonitored<Space>{tracks.fits, keys});
  using Fitter = KalmanFitter<RealOn<Space>, Layers, Space>;
  const Fitter fitter{.detector = detector,
                      .hits = tracks.hits,
                      .candidates = tracks.candidates,
                      .selected = sample,
                      .fits = {},
                      .mass = tracks.settings.mass};

  // A CPU's kernels add straight to the result.
  Health& health = batch.output.result.health;
  const View<LayerHealth, Space> for_layers = zeroed<LayerHealth>(executor, like_gpu<Space> ? detector.layers : 0);
  const View<TrackHealth, Space> for_tracks = zeroed<TrackHealth>(executor, like_gpu<Space> ? 1 : 0);
  health.layers.resize(detector.layers);
  const auto layers = like_gpu<Space> ? for_layers : View<LayerHealth, Space>(health.layers.data(), detector.layers);
  const HitMonitor<Space> of_hits{.hits = tracks.hits, .layers = layers};
  executor.for_each("trellis::health::hits", of_hits.chunks(), of_hits);
  executor.for_each(
      "trellis::health::tracks", tracks.size(),
      TrackMonitor<Space>{.fits = tracks.fits,
                          .keys = keys,
                          .beam = detector.beam,
                          .health = like_gpu<Space> ? for_tracks : View<TrackHealth, Space>(&health.tracks, 1)});
  executor.for_each_large("trellis::health::layers", fitter.groups(),
                          LayerMonitor<Fitter, Space>{fitter, tracks.fits, layers});

  if constexpr (like_gpu<Space>) {
    Health own{.tracks = read(executor, for_tracks)};
    download(executor, for_layers, own.layers);
    health.add(own);
  }
  monitor_vertices(vertices, detector.beam, health.vertices);
  timer.stop({.made = size_of(sample)});
}

}  // namespace trellis::detail::inline TRELLIS_TARGET

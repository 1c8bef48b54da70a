#pragma once

#include <tracking/fitting/fitted_tracks.hpp>
#include <tracking/kokkos_ext/sort.hpp>
#include <tracking/pipeline/device_output.hpp>
#include <tracking/pipeline/result_builder.hpp>

/// Turns fitted candidates into the tracks of a Result.
namespace trellis::detail::inline TRELLIS_TARGET {

struct FitFailures {
  int unstable, poor;  ///< tracks
  int removed_hits;    ///< from the tracks that are kept
  int joined_pieces;
};

/// Which tracks a batch reports, and when they were.
template <class Space>
struct TrackSelection {
  View<const IndexRange, Space> times;      ///< by candidate, in time bins
  View<SortKey, Space> keys;                ///< by candidate: its first time bin, or -1 if it is not reported
  View<const FitFailures, Space> failures;  ///< one: the tracks of the batch's own time that their fit has cost
};

/// A track whose vertex begins across its block's edge takes the vertex's time, so that one block reports both.
template <class Space, int Layers>
TRELLIS_LAUNCHER TrackSelection<Space> select_tracks(Executor<Space>& executor,
                                                     const FittedTracks<Layers, Space>& tracks,
                                                     const View<const IndexRange, Space>& vertex_times) {
  const View<IndexRange, Space> times = allocate<IndexRange>(executor, tracks.size());
  const View<SortKey, Space> keys = allocate<SortKey>(executor, tracks.size());
  const View<FitFailures, Space> failures = filled(executor, 1, FitFailures{});
  executor.for_each(
      "trellis::tracks::select", tracks.size(), KOKKOS_LAMBDA(int i) {
        prefetch_head_ahead(&tracks.fits(i));
        const RofTable<Space>& table = tracks.hits.rof_table;
        const IndexRange own = tracks.time_of(i), of_vertex = vertex_times(i);
        times(i) = !of_vertex.empty() && table.owns(of_vertex) != table.owns(own) ? of_vertex : own;
        const bool is_owned = table.owns(times(i)), is_kept = tracks.is_kept(tracks.fits(i));
        const bool absorbed = tracks.candidates(i).absorbed;
        keys(i) = {is_owned && is_kept && !absorbed ? times(i).begin : -1, as_real(i)};
        if (is_owned && absorbed) return void(Kokkos::atomic_fetch_add(&failures(0).joined_pieces, 1));
        if (const int removed = tracks.candidates(i).removed_hits; is_owned && is_kept && removed > 0)
          Kokkos::atomic_fetch_add(&failures(0).removed_hits, removed);
        if (is_owned && !is_kept)
          Kokkos::atomic_fetch_add(tracks.fits(i).stable ? &failures(0).poor : &failures(0).unstable, 1);
      });
  return {.times = times, .keys = keys, .failures = failures};
}

/// One of some threads copies its share of a state.
template <int Threads>
KOKKOS_FORCEINLINE_FUNCTION void copy_part(const TrackState& from, TrackState& to, int part) {
  if constexpr (Threads == 1) {
    to = from;
  } else {
    for (int i = part; i < int{sizeof(TrackState) / sizeof(float)}; i += Threads)
      reinterpret_cast<float*>(&to)[i] = reinterpret_cast<const float*>(&from)[i];
  }
}

template <int Layers, class Space>
struct StoreTracks {
  /// A GPU gives a track several threads, which move neighbouring words.
  static constexpr int threads = like_gpu<Space> ? 8 : 1;

  FittedTracks<Layers, Space> fitted;
  Buckets<Space> order;
  View<const IndexRange, Space> times;  ///< by candidate
  View<const int, Space> vertices;      ///< by candidate, counted within the batch
  View<const int, Space> first_hits;    ///< by track, counted within the batch
  int earlier_vertices;                 ///< in the result, before this batch
  std::int64_t earlier_hits;
  bool pt_measured;
  View<Track, Space> tracks;
  View<std::uint64_t, Space> hit_ids;

  KOKKOS_FUNCTION void operator()(int thread) const {
    constexpr int tracks_ahead = 8;
    const int i = thread / threads, part = thread % threads;
    if (has_lanes<RealOn<Space>> && i + 2 * tracks_ahead < order.size()) {
      prefetch(&fitted.candidates(order(i + 2 * tracks_ahead)));
      fitted.candidates(order(i + tracks_ahead)).prefetch_from(fitted.hits.ids.data());
    }
    prefetch_ahead(&tracks(i));
    const int index = order(i);
    const Candidate<Layers>& candidate = fitted.candidates(index);
    const FitResult& fit = fitted.fits(index);
    prefetch_ahead(&fit);
    Track& track = tracks(i);  // nvcc would copy a whole one byte by byte
    copy_part<threads>(fit.at_beam, track.at_beam, part);
    copy_part<threads>(fit.outermost, track.outermost, part);
    for (int hit = part; hit < candidate.size; hit += threads)
      hit_ids(first_hits(i) + hit) = fitted.hits.ids(candidate.hits[hit]);
    if (part > 0) return;
    track.d0 = fit.d0;
    track.chi2 = fit.chi2;
    track.ndf = fit.ndf;
    track.score = candidate.score;
    track.mass = fit.mass;
    track.vertex = vertices(index) < 0 ? -1 : earlier_vertices + vertices(index);
    track.pass = candidate.pass;
    track.seed = candidate.seed;
    track.layers = candidate.layers;
    track.added_layers = candidate.added_layers;
    track.time = fitted.hits.rof_table.nanoseconds(times(index));
    track.first_hit = earlier_hits + first_hits(i);
    track.hit_count = candidate.size;
    track.quality = fitted.quality_of(index);
    track.shares_hits = candidate.shares_hits;
    track.pt_measured = pt_measured;
  }
};

/// How tracks and their hits come to where the caller wants them.
enum class Delivery {
  in_place,  ///< a CPU writes into the result
  kept,      ///< they stay in the DeviceOutput
  copy,      ///< from the workspace, before the next kernel
  courier    ///< from the DeviceOutput, beside the next kernels
};

template <class Space>
Delivery delivery_of(int tracks, const Executor<Space>& executor, const DeviceOutput<Space>& device) {
  constexpr int worth_a_courier = 4096;  // tracks; about 1 MB
  if (device.is_wanted) return Delivery::kept;
  if (!like_gpu<Space>) return Delivery::in_place;
  return tracks < worth_a_courier || executor.workspace.has_limit() ? Delivery::copy : Delivery::courier;
}

/// Where kernels write what is to be appended to an output.
template <class Space, class T>
View<T, Space> output_view(Executor<Space>& executor, Delivery delivery, OutputBuffer<T>& output,
                           DeviceTable<T, Space>& table, std::size_t size) {
  if (delivery == Delivery::in_place) return View<T, Space>(output.template extend<Space>(size), size);
  if (delivery == Delivery::copy) return allocate<T>(executor, size);
  if (delivery == Delivery::courier) return table.rows(executor, 0, size);
  output.skip(size);
  return table.rows(executor, output.size() - size, size);
}

/// Completes an output_view. The values have arrived once the executor and the courier have been waited for.
template <class Space, class T>
void send(Executor<Space>& executor, Delivery delivery, const View<T, Space>& values, OutputBuffer<T>& output,
          Courier<Space>& courier) {
  if (delivery == Delivery::copy) {
    executor.template copy<Kokkos::HostSpace, typename Space::memory_space>(
        output.template extend<Space>(values.size()), values.data(), values.size());
  } else if (delivery == Delivery::courier) {
    executor.wait();
    courier.send(executor, values, output.template extend<Space>(values.size()));
  }
}

/// Appends the selected tracks, by time. It must come before their `vertices` are appended.
template <class Space, int Layers>
TRELLIS_LAUNCHER void append_tracks(Executor<Space>& executor, const FittedTracks<Layers, Space>& fitted,
                                    const TrackSelection<Space>& selection, const View<const int, Space>& vertices,
                                    bool pt_measured, ResultBuilder& output, DeviceOutput<Space>& device) {
  const Buckets<Space> order = sort_into_buckets(executor, selection.keys, size_of(fitted.hits.rof_table.time_bins));
  const View<const Candidate<Layers>, Space> candidates = fitted.candidates;
  const View<int, Space> first_hits = allocate_padded<int>(executor, order.size());
  executor.for_each(
      "trellis::tracks::sizes", order.size(), KOKKOS_LAMBDA(int i) { first_hits(i) = candidates(order(i)).size; });
  const std::int64_t hits = exclusive_scan(executor, first_hits).get();
  const Delivery delivery = delivery_of(order.size(), executor, device);
  device.courier.wait();  // the memory at both ends of its last copy may now move
  const StoreTracks<Layers, Space> store{
      .fitted = fitted,
      .order = order,
      .times = selection.times,
      .vertices = vertices,
      .first_hits = first_hits,
      .earlier_vertices = static_cast<int>(output.result.vertices.size()),
      .earlier_hits = static_cast<std::int64_t>(output.hit_ids.size()),
      .pt_measured = pt_measured,
      .tracks = output_view(executor, delivery, output.tracks, device.tracks, order.size()),
      .hit_ids = output_view(executor, delivery, output.hit_ids, device.hit_ids, hits)};
  executor.for_each("trellis::tracks::store", order.size() * store.threads, store);
  if constexpr (like_gpu<Space>) {
    send(executor, delivery, store.tracks, output.tracks, device.courier);
    send(executor, delivery, store.hit_ids, output.hit_ids, device.courier);
  }
}

}  // namespace trellis::detail::inline TRELLIS_TARGET

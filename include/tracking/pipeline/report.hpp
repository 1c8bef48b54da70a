#pragma once

#include <tracking/fit/fit.hpp>
#include <tracking/pipeline/draft.hpp>
#include <tracking/vertex/vertex_list.hpp>

/// Turns fitted candidates into lines for the final vertices, and into the tracks of a Result.
namespace trellis::detail {

template <int Layers>
struct Fitted {
  Schedule schedule;
  Layout layout;
  Sites sites;
  Array<Candidate<Layers>> candidates;
  Array<Fit> fits;
  FitSettings settings;

  [[nodiscard]] KOKKOS_FUNCTION bool holds(int index) const { return fits(index).badness() <= settings.max_chi2; }

  /// What the frames of a track's hits have in common; with their time errors, if that is nothing.
  [[nodiscard]] KOKKOS_FUNCTION Span time_of(int index) const {
    const Candidate<Layers>& candidate = candidates(index);
    Span exact{0, size_of(schedule.instants)}, widened = exact;
    for (int i = 0; i < candidate.size; ++i) {
      const Slice& slice = schedule.slices(sites.slices(candidate.sites[i]));
      exact = exact & slice.exact_time;
      widened = widened & slice.time;
    }
    return exact.empty() ? widened : exact;
  }

  [[nodiscard]] KOKKOS_FUNCTION Quality quality_of(int index) const {
    constexpr float convincing = 15;  // log odds
    const Candidate<Layers>& candidate = candidates(index);
    if (candidate.lost) return Quality::duplicate;
    if (count_bits(candidate.layers) < 4 || fits(index).badness() > settings.good_chi2) return Quality::loose;
    return candidate.score > convincing ? Quality::high_purity : Quality::tight;
  }
};

template <int Layers>
struct LineOfTrack {
  Fitted<Layers> fitted;
  Array<Span> times;

  KOKKOS_FUNCTION void operator()(int index, Emitter<Line<float>>& emit) const {
    constexpr float vaguest = 2;   // mm in z0: such a track tells nothing about vertices
    constexpr float gate = 100;    // chi2 to the beam line
    constexpr float hardest = 50;  // GeV: one mismeasured track must not make a vertex the hardest
    if (!fitted.holds(index) || fitted.candidates(index).lost) return;
    const Fit& fit = fitted.fits(index);
    const TrackState& state = fit.at_beam;
    const float d0_variance = state.covariance[triangle_index(across, across)];
    const float z0_variance = state.covariance[triangle_index(height, height)];
    if (z0_variance > square(vaguest) || square(fit.d0) > gate * (d0_variance + square(fitted.layout.beam.sigma_xy)))
      return;
    const auto [sine, cosine] = SineCosine{state.phi};
    const float pt = min(1 / abs(state.q_over_pt), hardest);
    emit({state.z, z0_variance, fit.d0, d0_variance, cosine, sine, state.tan_lambda, square(pt), times(index).begin,
          times(index).end, index});
  }
};

struct FitFailures {
  int unstable, poor;
};

/// Where kernels write what is to be appended to a column: on the host, in the column itself.
template <class Space, class T>
Array<T> outbox(Executor<Space>& executor, Column<T>& column, std::int64_t size) {
  return on_host<Space> ? Array<T>(column.template extend<Space>(size), size) : executor.template array<T>(size);
}

/// The values have arrived after the next wait.
template <class Space, class T>
void send(Executor<Space>& executor, const Array<T>& values, Column<T>& column) {
  if constexpr (!on_host<Space>) {
    executor.template copy<Kokkos::HostSpace, typename Space::memory_space>(
        column.template extend<Space>(values.size()), values.data(), values.size());
  }
}

/// Appends a batch's tracks and vertices to a result.
template <class Space, int Layers>
TRELLIS_LAUNCHER void report(Executor<Space>& executor, const Fitted<Layers>& fitted, const VertexSettings& settings,
                             Draft& draft) {
  Result& result = draft.result;
  const Schedule schedule = fitted.schedule;
  const int count = size_of(fitted.candidates);
  const Array<Span> times = executor.template array<Span>(count);
  const Array<SortKey> instants = executor.template array<SortKey>(count);
  const Array<FitFailures> failures = executor.filled(1, FitFailures{});
  executor.for_each(
      "trellis::tracks::times", count, KOKKOS_LAMBDA(int i) {
        times(i) = fitted.time_of(i);
        const bool owned = schedule.instants(times(i).begin).owned;
        instants(i) = {owned && fitted.holds(i) ? times(i).begin : -1, 0};
        if (!owned || fitted.holds(i)) return;
        Kokkos::atomic_fetch_add(fitted.fits(i).stable ? &failures(0).poor : &failures(0).unstable, 1);
      });

  Array<Line<float>> lines;
  expand(executor, "trellis::vertices::from_tracks", count, LineOfTrack<Layers>{fitted, times}, lines);
  const Beam beam = fitted.layout.beam;
  const FoundVertices found =
      find_vertices(executor, sort_lines(executor, schedule, beam, lines), settings.min_significance, true);
  Array<Peak> peaks;
  gather_peaks(executor, found, false, peaks);
  const VertexList list = list_vertices(executor, schedule, beam, peaks);
  const Array<int> vertex_of = executor.filled(count, -1);
  const int first_vertex = static_cast<int>(result.vertices.size());
  executor.for_each(
      "trellis::tracks::vertices", size_of(lines), KOKKOS_LAMBDA(int line) {
        const int seed = found.of_line(line);
        if (seed < 0) return;
        const int vertex =
            list.of_peak(partition_point({0, size_of(found.seeds)}, [&](int i) { return found.seeds(i) < seed; }));
        if (vertex >= 0) vertex_of(found.mixture.lines(line).track) = first_vertex + vertex;
      });

  const Buckets order = sort_into_buckets(executor, instants, size_of(schedule.instants));
  const Array<int> first_hits = executor.filled(order.size() + 1, 0);
  executor.for_each(
      "trellis::tracks::sizes", order.size(),
      KOKKOS_LAMBDA(int i) { first_hits(i) = fitted.candidates(order(i)).size; });
  const auto first_hit = static_cast<std::int64_t>(draft.hit_ids.size());
  const Array<std::uint64_t> ids = outbox(executor, draft.hit_ids, exclusive_scan(executor.space, first_hits));
  const Array<Track> tracks = outbox(executor, draft.tracks, order.size());
  executor.for_each(
      "trellis::tracks::store", order.size(), KOKKOS_LAMBDA(int i) {
        const int index = order(i);
        const Candidate<Layers>& candidate = fitted.candidates(index);
        const Fit& fit = fitted.fits(index);
        Track& track = tracks(i);  // nvcc would copy a whole one byte by byte
        track.at_beam = fit.at_beam;
        track.outermost = fit.outermost;
        track.d0 = fit.d0;
        track.chi2 = fit.chi2;
        track.ndf = fit.ndf;
        track.score = candidate.score;
        track.mass = fit.mass;
        track.vertex = vertex_of(index);
        track.pass = candidate.pass;
        track.seed = candidate.seed;
        track.layers = candidate.layers;
        track.added_layers = candidate.added_layers;
        track.time = schedule.nanoseconds(times(index));
        track.first_hit = first_hit + first_hits(i);
        track.hit_count = candidate.size;
        track.quality = fitted.quality_of(index);
        track.shares_hits = candidate.shares_hits;
        track.pt_measured = fitted.layout.bend != 0;
        for (int hit = 0; hit < candidate.size; ++hit)
          ids(first_hits(i) + hit) = fitted.sites.ids(candidate.sites[hit]);
      });
  send(executor, tracks, draft.tracks);
  send(executor, ids, draft.hit_ids);
  executor.download(list.vertices, result.vertices);
  const FitFailures failed = executor.read(failures);
  result.counters.unstable_fits += failed.unstable;
  result.counters.poor_fits += failed.poor;
}

}  // namespace trellis::detail

#pragma once

#include <tracking/edm/hits.hpp>
#include <tracking/edm/tracks.hpp>
#include <tracking/edm/vertices.hpp>
#include <tracking/fitting/line_of_track.hpp>
#include <tracking/kokkos_ext/expand.hpp>
#include <tracking/settings.hpp>

/// What follows from a fit: whether the track is kept, its time, its quality, and its line for the vertex finder.
namespace trellis::detail::inline TRELLIS_TARGET {

template <int Layers, class Space>
struct FittedTracks {
  SortedHits<Space> hits;
  View<const Candidate<Layers>, Space> candidates;
  View<const FitResult, Space> fits;
  FitSettings settings;

  [[nodiscard]] KOKKOS_FUNCTION int size() const { return size_of(candidates); }
  [[nodiscard]] KOKKOS_FUNCTION bool is_kept(const FitResult& fit) const {
    return fit.chi2_per_ndf() <= settings.max_chi2;
  }

  /// What one kind of time of the frames of a track's hits has in common.
  [[nodiscard]] KOKKOS_FUNCTION IndexRange shared_time(int index, IndexRange LayerRof::*kind) const {
    const Candidate<Layers>& candidate = candidates(index);
    IndexRange time{0, size_of(hits.rof_table.time_bins)};
    for (int i = 0; i < (hits.rof_table.is_staggered ? candidate.size : 1); ++i)
      time = time & hits.rof_table.rofs(hits.rofs(candidate.hits[i])).*kind;
    return time;
  }

  /// Without the time errors of its frames, unless they then have nothing in common.
  [[nodiscard]] KOKKOS_FUNCTION IndexRange time_of(int index) const {
    const IndexRange exact = shared_time(index, &LayerRof::exact_time);
    return exact.empty() ? shared_time(index, &LayerRof::time) : exact;
  }

  [[nodiscard]] KOKKOS_FUNCTION Quality quality_of(int index) const {
    const Candidate<Layers>& candidate = candidates(index);
    if (candidate.lost) return Quality::duplicate;
    if (count_bits(candidate.layers) < usual_min_layers || fits(index).chi2_per_ndf() > settings.good_chi2)
      return Quality::loose;
    return candidate.score > fitting::high_purity_score ? Quality::high_purity : Quality::tight;
  }
};

/// Emits the line of each track that may be a primary.
template <int Layers, class Space>
struct LineOfTrack {
  FittedTracks<Layers, Space> tracks;
  float beam_sigma_xy;
  float resolution;  ///< mm, of the detector's best layer
  bool has_field;

  KOKKOS_FUNCTION void operator()(int index, Emitter<TrackAtBeam<float>>& emit) const {
    const FitResult& fit = tracks.fits(index);
    prefetch_ahead(&fit);
    if (!tracks.is_kept(fit) || tracks.candidates(index).lost || tracks.candidates(index).absorbed) return;
    const TrackState& state = fit.at_beam;
    if (state.covariance[triangle_index(height, height)] > square(fitting::largest_z0_error * resolution) ||
        fit.beam_chi2(beam_sigma_xy) > fitting::beam_chi2 || (has_field && !has_usable_pt(state)))
      return;
    TrackAtBeam<float> line =
        line_of(state, fit.d0, fit.chi2, fit.ndf, has_field, tracks.shared_time(index, &LayerRof::time));
    line.track = index;
    emit(line);
  }
};

}  // namespace trellis::detail::inline TRELLIS_TARGET

#pragma once

#include <tracking/edm/hits.hpp>
#include <tracking/edm/tracks.hpp>
#include <tracking/fitting/constants.hpp>
#include <tracking/fitting/fit_order.hpp>
#include <tracking/kokkos_ext/expand.hpp>
#include <tracking/settings.hpp>

namespace trellis::detail::inline TRELLIS_TARGET {

/// Fits a doubtful track again without some of its hits, and keeps the variant whose chi2 falls by more than those hits
/// are worth. Method: docs/fitting.md#outliers.

/// A candidate without the hits at some places.
template <int Layers, class Space>
KOKKOS_FUNCTION Candidate<Layers> without(const Candidate<Layers>& whole, IndexRange dropped,
                                          const SortedHits<Space>& hits) {
  Candidate<Layers> rest = whole;
  rest.size -= dropped.size();
  for (int i = dropped.begin; i < rest.size; ++i) rest.hits[i] = whole.hits[i + dropped.size()];
  rest.layers = hits.layers_of(rest.hits, rest.size);
  rest.added_layers &= rest.layers;
  rest.removed_hits += dropped.size();
  rest.starts_late = rest.starts_late || dropped.begin == 0;
  rest.ends_early = rest.ends_early || dropped.end == whole.size;
  return rest;
}

/// The hits that a variant of a candidate lacks.
struct Omission {
  int candidate;
  IndexRange places;
};

template <int Layers, class Space>
struct OutlierSearch {
  View<Candidate<Layers>, Space> candidates;
  View<FitResult, Space> fits;
  SortedHits<Space> hits;
  FitSettings settings;
  float beam_sigma_xy;

  /// Emits a poor fit once without each suspect hit, for an outlier, and once without either end there, for a particle
  /// that decayed or interacted on the way.
  KOKKOS_FUNCTION void operator()(int index, Emitter<Omission>& emit) const {
    const Candidate<Layers>& whole = candidates(index);
    if (fits(index).chi2_per_ndf() <= settings.good_chi2) {
      if (is_secondary(index) && fits(index).chi2 > fitting::birth_chi2) emit_without({0, 1}, index, emit);
      return;
    }
    for (int i = fits(index).first_suspect; i <= min(fits(index).last_suspect + 1, whole.size - 1); ++i) {
      emit_without({i, i + 1}, index, emit);
      if (i == 0 || hits.layers(whole.hits[i]) == hits.layers(whole.hits[i - 1])) continue;
      // A start that is a track by itself is the parent's, and stays.
      if (i > 1 && count_bits(hits.layers_of(whole.hits, i)) < usual_min_layers) emit_without({0, i}, index, emit);
      if (i + 1 < whole.size) emit_without({i, whole.size}, index, emit);
    }
  }

  /// Replaces a candidate by its best variant, if that is better. The first of its variants does so for them all.
  KOKKOS_FUNCTION void choose(int first, const View<const Omission, Space>& omissions,
                              const View<const Candidate<Layers>, Space>& variants,
                              const View<const FitResult, Space>& refits) const {
    const int index = omissions(first).candidate;
    if (first > 0 && omissions(first - 1).candidate == index) return;
    int best = -1;
    float least = fits(index).stable ? fits(index).chi2 : huge;
    for (int variant = first; variant < size_of(omissions) && omissions(variant).candidate == index; ++variant) {
      const float cost = refits(variant).chi2 + worth_of_lost_hits(index, variants(variant));
      if (!refits(variant).stable || cost >= least) continue;
      least = cost;
      best = variant;
    }
    if (best < 0) return;
    fits(index) = refits(best);
    candidates(index) = variants(best);
  }

 private:
  [[nodiscard]] KOKKOS_FUNCTION bool is_secondary(int index) const {
    return abs(fits(index).d0) > fitting::prompt_d0 && fits(index).beam_chi2(beam_sigma_xy) > fitting::beam_chi2;
  }

  /// As a chi2.
  [[nodiscard]] KOKKOS_FUNCTION float worth_of_lost_hits(int index, const Candidate<Layers>& variant) const {
    const Candidate<Layers>& whole = candidates(index);
    if (variant.size + 1 == whole.size && variant.hits[0] != whole.hits[0] && fits(index).stable && is_secondary(index))
      return min(settings.outlier_chi2, fitting::birth_chi2);
    const float layers = as_real(count_bits(whole.layers) - count_bits(variant.layers));
    const float one_by_one = settings.outlier_chi2 * layers;
    return layers < 2 ? one_by_one : min(one_by_one, fitting::decay_chi2 + fitting::chi2_of_layer * layers);
  }

  KOKKOS_FUNCTION void emit_without(IndexRange dropped, int index, Emitter<Omission>& emit) const {
    const Candidate<Layers>& whole = candidates(index);
    const LayerMask rest =
        hits.layers_of(whole.hits, dropped.begin) | hits.layers_of(whole.hits + dropped.end, whole.size - dropped.end);
    if (count_bits(rest) >= usual_min_layers) emit({index, dropped});
  }
};

/// `fitter` has fitted the candidates.
template <class Space, int Layers, class Fitter>
TRELLIS_LAUNCHER void remove_outliers(Executor<Space>& executor, Fitter fitter,
                                      const View<Candidate<Layers>, Space>& candidates, const FitSettings& settings) {
  const WorkspaceScope scope{executor.workspace};
  const int count = size_of(candidates);
  const OutlierSearch<Layers, Space> search{.candidates = candidates,
                                            .fits = fitter.fits,
                                            .hits = fitter.hits,
                                            .settings = settings,
                                            .beam_sigma_xy = fitter.detector.beam.sigma_xy};
  const View<const Omission, Space> omissions = expand<Omission>(executor, "trellis::fit::omissions", count, search);
  if (size_of(omissions) == 0) return;
  const View<Candidate<Layers>, Space> variants = allocate<Candidate<Layers>>(executor, size_of(omissions));
  executor.for_each(
      "trellis::fit::variants", size_of(variants), KOKKOS_LAMBDA(int i) {
        variants(i) = without(candidates(omissions(i).candidate), omissions(i).places, search.hits);
      });
  fitter.candidates = variants;
  fitter.fits = allocate<FitResult>(executor, size_of(variants));
  fitter.selected = in_order_of_length(executor, variants, fitter.detector.barrels);
  executor.for_each_large("trellis::fit::shortened", fitter.groups(), fitter);
  const View<const FitResult, Space> refits = fitter.fits;
  executor.for_each(
      "trellis::fit::outliers", size_of(variants),
      KOKKOS_LAMBDA(int i) { search.choose(i, omissions, variants, refits); });
}

}  // namespace trellis::detail::inline TRELLIS_TARGET

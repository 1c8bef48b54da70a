#pragma once

#include <tracking/fitting/kalman_fitter.hpp>
#include <tracking/kokkos_ext/expand.hpp>
#include <tracking/settings.hpp>

/// Fits all candidates, and repairs the poor fits: first with a heavier mass, then without the hits that are to blame.
namespace trellis::detail::inline TRELLIS_TARGET {

template <class Space>
struct IsPoorFit {
  View<const FitResult, Space> fits;
  float limit;  ///< chi2 per degree of freedom
  KOKKOS_FUNCTION bool operator()(int index) const { return !(fits(index).chi2_per_ndf() <= limit); }
};

/// Emits a candidate once without each of its hits, for an outlier, and once without each of its ends, for a particle
/// that decayed or interacted on the way.
template <int Layers, class Space>
struct OutlierVariants {
  View<const Candidate<Layers>, Space> candidates;
  View<const int, Space> selected;
  SortedHits<Space> hits;
  View<IndexRange, Space> variants_of;  ///< by place in `selected`

  KOKKOS_FUNCTION void operator()(int index, Emitter<Candidate<Layers>>& emit) const {
    const Candidate<Layers>& whole = candidates(selected(index));
    for (int i = 0; i < whole.size; ++i) {
      emit_without({i, i + 1}, index, emit);
      if (i == 0 || hits.layers(whole.hits[i]) == hits.layers(whole.hits[i - 1])) continue;
      if (i > 1) emit_without({0, i}, index, emit);
      if (i + 1 < whole.size) emit_without({i, whole.size}, index, emit);
    }
  }

  KOKKOS_FUNCTION void emit_without(IndexRange dropped, int index, Emitter<Candidate<Layers>>& emit) const {
    const Candidate<Layers>& whole = candidates(selected(index));
    Candidate<Layers> rest = whole;
    rest.size -= dropped.size();
    rest.removed_hits += dropped.size();
    for (int i = dropped.begin; i < rest.size; ++i) rest.hits[i] = whole.hits[i + dropped.size()];
    rest.layers = hits.layers_of(rest.hits, rest.size);
    rest.added_layers &= rest.layers;
    if (count_bits(rest.layers) >= fitting::fewest_layers) emit(rest, index, variants_of);
  }
};

/// Fits the poor fits of a fitter again, as kaons and then as protons.
template <class Space, class Fitter>
TRELLIS_LAUNCHER void retry_heavier(Executor<Space>& executor, Fitter fitter, const FitSettings& settings) {
  const WorkspaceScope scope{executor.workspace};
  fitter.is_retry = true;
  fitter.retry_chi2 = settings.retry_chi2;
  for (const float mass : {kaon_mass, proton_mass}) {
    if (mass <= settings.mass) continue;
    fitter.selected = indices_where(executor, "trellis::fit::poor", size_of(fitter.fits),
                                    IsPoorFit<Space>{fitter.fits, settings.good_chi2});
    fitter.mass = mass;
    executor.for_each_shared("trellis::fit::heavier", fitter.groups(), fitter);
  }
}

/// Replaces each candidate that still fits poorly by its best variant, if that gains `outlier_chi2` for each layer
/// lost.
template <class Space, int Layers, class Fitter>
TRELLIS_LAUNCHER void remove_outliers(Executor<Space>& executor, Fitter fitter,
                                      const View<Candidate<Layers>, Space>& candidates, const FitSettings& settings) {
  const WorkspaceScope scope{executor.workspace};
  const View<FitResult, Space> fits = fitter.fits;
  const View<const int, Space> poor =
      indices_where(executor, "trellis::fit::failed", size_of(fits), IsPoorFit<Space>{fits, settings.good_chi2});
  if (size_of(poor) == 0) return;
  const View<IndexRange, Space> variants_of = filled(executor, size_of(poor), IndexRange{});
  const OutlierVariants<Layers, Space> shorten{
      .candidates = candidates, .selected = poor, .hits = fitter.hits, .variants_of = variants_of};
  const View<const Candidate<Layers>, Space> variants =
      expand<Candidate<Layers>>(executor, "trellis::fit::variants", size_of(poor), shorten);
  const View<FitResult, Space> refits = allocate<FitResult>(executor, size_of(variants));
  fitter.candidates = variants;
  fitter.selected = all_indices(executor, size_of(variants));
  fitter.fits = refits;
  executor.for_each_shared("trellis::fit::shortened", fitter.groups(), fitter);
  const float chi2_per_layer = settings.outlier_chi2;
  executor.for_each(
      "trellis::fit::outliers", size_of(poor), KOKKOS_LAMBDA(int i) {
        const int index = poor(i);
        const auto cost = [&](const FitResult& fit, const Candidate<Layers>& candidate) {
          return fit.stable ? fit.chi2 - chi2_per_layer * static_cast<float>(count_bits(candidate.layers)) : huge;
        };
        for (int variant = variants_of(i).begin; variant < variants_of(i).end; ++variant) {
          if (!(cost(refits(variant), variants(variant)) < cost(fits(index), candidates(index)))) continue;
          fits(index) = refits(variant);
          candidates(index) = variants(variant);
        }
      });
}

/// Returns the fit of each candidate. A candidate may lose hits.
template <class Space, int Layers>
TRELLIS_LAUNCHER View<const FitResult, Space> fit_candidates(Executor<Space>& executor,
                                                             const DetectorView<Space>& detector,
                                                             const SortedHits<Space>& hits,
                                                             const View<Candidate<Layers>, Space>& candidates,
                                                             const FitSettings& settings) {
  const View<FitResult, Space> fits = allocate<FitResult>(executor, size_of(candidates));
  const WorkspaceScope scope{executor.workspace};
  const KalmanFitter<RealOn<Space>, Layers, Space> fitter{.detector = detector,
                                                          .hits = hits,
                                                          .candidates = candidates,
                                                          .selected = all_indices(executor, size_of(candidates)),
                                                          .fits = fits,
                                                          .mass = settings.mass};
  executor.for_each_shared("trellis::fit", fitter.groups(), fitter);
  if (settings.retry_heavier) retry_heavier(executor, fitter, settings);
  remove_outliers(executor, fitter, candidates, settings);
  return fits;
}

}  // namespace trellis::detail::inline TRELLIS_TARGET

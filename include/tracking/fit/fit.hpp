#pragma once

#include <tracking/detail/expand.hpp>
#include <tracking/fit/fitter.hpp>

namespace trellis::detail {

struct WorseThan {
  Array<Fit> fits;
  float limit;
  KOKKOS_FUNCTION bool operator()(int index) const { return !(fits(index).badness() <= limit); }
};

/// Fits with the chosen mass, and the poor fits again with heavier ones.
template <class Real, class Space, int Layers>
Array<Fit> fit_with_masses(Executor<Space>& executor, const Layout& layout, const Sites& sites,
                           const Array<Candidate<Layers>>& candidates, const FitSettings& settings) {
  const Array<Fit> fits = executor.template array<Fit>(size_of(candidates));
  const typename Executor<Space>::Scope scope{executor};
  Fitter<Real, Layers> fitter{layout, sites, candidates, {}, fits, settings.mass, 0};
  executor.for_each_shared("trellis::fit", fitter.groups(), fitter);
  for (const float mass : {kaon_mass, proton_mass}) {
    if (!settings.retry_heavier || mass <= settings.mass) continue;
    fitter.chosen = indices_where(executor, "trellis::fit::poor", size_of(fits), WorseThan{fits, settings.good_chi2});
    fitter.mass = mass;
    fitter.retry_limit = settings.retry_chi2;
    executor.for_each_shared("trellis::fit::heavier", fitter.groups(), fitter);
  }
  return fits;
}

/// Emits a candidate once without each of its layers, for an outlier, and once without each of its ends, for a
/// particle that decayed or interacted on the way.
template <int Layers>
struct Shortened {
  Array<Candidate<Layers>> candidates;
  Array<int> chosen;
  Sites sites;
  Array<Span> variants_of;

  KOKKOS_FUNCTION void operator()(int index, Emitter<Candidate<Layers>>& emit) const {
    const Candidate<Layers>& whole = candidates(chosen(index));
    for (int i = 0; i < whole.size; ++i) {
      emit_without({i, i + 1}, index, emit);
      if (i == 0 || sites.layers(whole.sites[i]) == sites.layers(whole.sites[i - 1])) continue;
      if (i > 1) emit_without({0, i}, index, emit);
      if (i + 1 < whole.size) emit_without({i, whole.size}, index, emit);
    }
  }

  KOKKOS_FUNCTION void emit_without(Span dropped, int index, Emitter<Candidate<Layers>>& emit) const {
    constexpr int fewest_layers = 4;  // three hits fit almost anything
    const Candidate<Layers>& whole = candidates(chosen(index));
    Candidate<Layers> rest = whole;
    rest.size -= dropped.size();
    for (int i = dropped.begin; i < rest.size; ++i) rest.sites[i] = whole.sites[i + dropped.size()];
    rest.layers = layers_of(sites, rest.sites, rest.size);
    rest.added_layers &= rest.layers;
    if (count_bits(rest.layers) >= fewest_layers) emit(rest, index, variants_of);
  }
};

/// Fits all candidates. One that fits poorly loses the hits that are to blame, if there are any.
template <class Real, class Space, int Layers>
TRELLIS_LAUNCHER Array<Fit> fit_candidates(Executor<Space>& executor, const Layout& layout, const Sites& sites,
                                           const Array<Candidate<Layers>>& candidates, const FitSettings& settings) {
  const Array<Fit> fits = fit_with_masses<Real>(executor, layout, sites, candidates, settings);
  const typename Executor<Space>::Scope scope{executor};
  const Array<int> failed =
      indices_where(executor, "trellis::fit::failed", size_of(fits), WorseThan{fits, settings.good_chi2});
  if (size_of(failed) == 0) return fits;
  const Array<Span> variants_of = executor.filled(size_of(failed), Span{});
  Array<Candidate<Layers>> variants;
  expand(executor, "trellis::fit::variants", size_of(failed), Shortened<Layers>{candidates, failed, sites, variants_of},
         variants);
  const Array<Fit> refits = executor.template array<Fit>(size_of(variants));
  const Fitter<Real, Layers> fitter{layout, sites, variants, {}, refits, settings.mass, 0};
  executor.for_each_shared("trellis::fit::shortened", fitter.groups(), fitter);
  executor.for_each(
      "trellis::fit::outliers", size_of(failed), KOKKOS_LAMBDA(int i) {
        const int index = failed(i);
        const auto cost = [&](const Fit& fit, const Candidate<Layers>& candidate) {
          return fit.stable ? fit.chi2 - settings.outlier_chi2 * static_cast<float>(count_bits(candidate.layers))
                            : huge;
        };
        for (int variant = variants_of(i).begin; variant < variants_of(i).end; ++variant) {
          if (!(cost(refits(variant), variants(variant)) < cost(fits(index), candidates(index)))) continue;
          fits(index) = refits(variant);
          candidates(index) = variants(variant);
        }
      });
  return fits;
}

}  // namespace trellis::detail

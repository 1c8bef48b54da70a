#pragma once

#include <tracking/detector/telescope.hpp>
#include <tracking/fitting/kalman_fitter.hpp>
#include <tracking/fitting/outliers.hpp>
#include <tracking/kokkos_ext/expand.hpp>
#include <tracking/settings.hpp>

/// Fits all candidates, and repairs the poor fits: first with a heavier mass, then without the hits that are to blame.
namespace trellis::detail::inline TRELLIS_TARGET {

/// Whether a fit is poor, and a heavier mass can excuse that. A fast particle scatters alike whatever its mass.
template <class Space>
struct IsPoorFit {
  View<const FitResult, Space> fits;
  float limit;  ///< chi2 per degree of freedom
  float mass;   ///< GeV, of the retry
  float goal;   ///< the chi2 per degree of freedom that the retry has to reach

  KOKKOS_FUNCTION bool operator()(int index) const {
    const FitResult& fit = fits(index);
    prefetch_head_ahead(&fit);
    if (fit.chi2_per_ndf() <= limit || !fit.stable) return !fit.stable;
    const float inverse_p2 = square(fit.outermost.q_over_pt) / (1 + square(fit.outermost.tan_lambda));
    const float excuse =
        scattering_variance_per_x0(inverse_p2, mass) / scattering_variance_per_x0(inverse_p2, fit.mass);
    return fit.chi2_per_ndf() < goal * excuse * (1 + fitting::energy_loss_excuse * square(mass) * inverse_p2);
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
    fitter.selected = indices_where(
        executor, "trellis::fit::poor", size_of(fitter.fits),
        IsPoorFit<Space>{fitter.fits, std::min(settings.good_chi2, fitting::heavier_chi2), mass, settings.retry_chi2});
    fitter.mass = mass;
    executor.for_each_large("trellis::fit::heavier", fitter.groups(), fitter);
  }
}

/// Returns the fit of each candidate. A candidate may lose hits.
template <class Space, int Layers>
TRELLIS_LAUNCHER View<FitResult, Space> fit_candidates(Executor<Space>& executor, const DetectorView<Space>& detector,
                                                       const SortedHits<Space>& hits,
                                                       const View<Candidate<Layers>, Space>& candidates,
                                                       const FitSettings& settings) {
  View<FitResult, Space> fits = allocate<FitResult>(executor, size_of(candidates));
  const WorkspaceScope scope{executor.workspace};
  const KalmanFitter<RealOn<Space>, Layers, Space> fitter{
      .detector = detector,
      .hits = hits,
      .candidates = candidates,
      .selected = in_order_of_length(executor, candidates, detector.barrels),
      .fits = fits,
      .mass = settings.mass};
  executor.for_each_large("trellis::fit", fitter.groups(), fitter);
  if (settings.retry_heavier) retry_heavier(executor, fitter, settings);
  remove_outliers(executor, fitter, candidates, settings);
  return fits;
}

/// A track along the beam has no closest approach to it, so `at_beam` moves to the z of the beam's centre.
TRELLIS_OUT_OF_LINE inline void remove_shear(const Shear& shear, FitResult& fit) {
  KalmanState<float> state = kalman_state_of(fit.at_beam, {});
  state.move({0, state.helix.tan_half_to_plane(0, shear.beam_z)}, 0);
  fit.at_beam = sheared(track_state_of(state, {}), shear, -1);
  fit.outermost = sheared(fit.outermost, shear, -1);
  fit.d0 = helix_of(fit.at_beam, {}).left(fit.at_beam.x - shear.beam_x, fit.at_beam.y - shear.beam_y);
}

/// Takes the fits of a telescope back to its own coordinates.
template <class Space>
TRELLIS_LAUNCHER void remove_shear(Executor<Space>& executor, const Shear& shear, const View<FitResult, Space>& fits) {
  executor.for_each(
      "trellis::fit::unshear", size_of(fits), KOKKOS_LAMBDA(int i) { remove_shear(shear, fits(i)); });
}

}  // namespace trellis::detail::inline TRELLIS_TARGET

#pragma once

#include <tracking/detector/propagate.hpp>
#include <tracking/detector/seed_helix.hpp>
#include <tracking/edm/fit_stop.hpp>
#include <tracking/fitting/constants.hpp>
#include <tracking/fitting/fit_sequence.hpp>
#include <tracking/fitting/seed_hits.hpp>
#include <tracking/kalman/track_state.hpp>

/// The Kalman fit: outward for the state at the outermost hit, then afresh inward for the state at the beam. It uses no
/// vertex. Method: docs/fitting.md.
namespace trellis::detail::inline TRELLIS_TARGET {

/// The chi2 of one run of a filter.
template <class Real>
struct FilterChi2 {
  Real total = 0.F;
  Real largest = 0.F, worst_hit = 0.F;  ///< the most that one hit added, and how many hits came before that one
  Real hits = 0.F;

  /// `weight` is 1 for a hit, and 0 for a node without one.
  KOKKOS_FORCEINLINE_FUNCTION void add(Real chi2, Real weight) {
    total += chi2;
    worst_hit = select(chi2 > largest, hits, worst_hit);
    largest = max(largest, chi2);
    hits += weight;
  }
};

/// Where the two runs of a fit have ended.
template <class Real>
struct BothWays {
  KalmanState<Real> outer, inner;
  FilterChi2<Real> outward, inward;
};

/// Fits width<Real> candidates at a time.
template <class Real, int Layers, class Space>
struct KalmanFitter {
  using Sequence = FitSequence<Real, Layers>;

  DetectorView<Space> detector;
  SortedHits<Space> hits;
  View<const Candidate<Layers>, Space> candidates;
  View<const int, Space> selected;  ///< the candidates to fit
  View<FitResult, Space> fits;      ///< by candidate
  float mass;                       ///< GeV
  bool is_retry = false;            ///< a fit then replaces the earlier one only if it is plausible and good
  float retry_chi2 = 0;             ///< per degree of freedom; what a retry must stay below

  [[nodiscard]] int groups() const { return Chunks<Real, 1>{size_of(selected)}.count(); }

  KOKKOS_FUNCTION void operator()(int group) const {
    auto [outer, inner, outward, inward] = filter_both_ways(group, [](const FitStop<Real>& /*stop*/) {});
    propagate_to_beam(detector, inner);
    store_fits(group * width<Real>, inner, outer, inward, outward);
  }

  /// Of a lane of a group. Those beyond the last repeat it.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION const Candidate<Layers>& candidate_of(int group, int track) const {
    return candidates(candidate_at(group * width<Real> + track));
  }

  /// `observe` sees each FitStop of both directions.
  template <class Observer>
  KOKKOS_FORCEINLINE_FUNCTION BothWays<Real> filter_both_ways(int group, const Observer& observe) const {
    const Candidate<Layers>* own[width<Real>];
    for (int track = 0; track < width<Real>; ++track) own[track] = &candidate_of(group, track);
    Sequence sequence;
    BothWays<Real> fit;
    fit.inner = fit.outer = prepare(own, sequence);
    int fetched = 0;
    const auto at_stop = [&](const FitStop<Real>& stop) {
      // The next group arrives while this one is fitted. Fetching it all at once would stall a CPU.
      for (int i = 0; has_lanes<Real> && i < 2 && fetched < width<Real>; ++i)
        prefetch_track((group + 1) * width<Real> + fetched++);
      observe(stop);
    };
    // The seed is at the first hit, and what lies before that tells nothing about the other end.
    fit.outward = filter_pass(sequence, +1, sequence.first_hit(), fit.outer, at_stop);
    // Were it believed, the momentum of a filter that a wrong hit has led astray would excuse every kink on the way in.
    Helix<Real>& start = fit.inner.helix;
    const Real largest = fitting::largest_seed_error * abs(start.q_over_pt) + fitting::stiff_seed_error;
    start = fit.outer.helix;
    start.q_over_pt = clamp(start.q_over_pt, -largest, largest);
    narrow_prior(sequence.has_long_strips, fit.outer, fit.inner);
    fit.inward = filter_pass(sequence, -1, 0, fit.inner, at_stop);
    return fit;
  }

  /// Lays out the nodes of each lane's candidate, and seeds it from the circle through three of its hits.
  TRELLIS_LARGE_STEP KalmanState<Real> prepare(const Candidate<Layers>* const* own, Sequence& sequence) const {
    const TrackModel& model = detector.model;
    const auto [first, middle, last] = choose_seed_hits<Real>(hits, own, detector.disks() > 0);
    const Point<Real> from = hits.position(first), between = hits.position(middle), to = hits.position(last);
    const auto [curvature, field] = SeedBend<Real>{detector, from, between, to};
    KalmanState<Real> state{seed_helix(detector, from, between, +1, curvature), {}};
    const Helix<Real>& seed = state.helix;
    const Real z0 = from.z - seed.tan_lambda * seed.along(from.x, from.y);
    sequence.lay_out(detector, hits, own, z0);

    const SurfaceParameters<Real> outer = look_up<SurfaceParameters>(detector.surfaces, gather(hits.layers, last));
    const Real lever = sqrt(square(to.x - from.x) + square(to.y - from.y) + 1.F) * (1.F / 3);
    sequence.largest_inverse_pt = fitting::tightest_curl / (3.F * lever * abs(model.curvature_per_qopt * field) + tiny);
    const Real theta2_per_x0 = scattering_variance_per_x0(square(model.inverse_pt(curvature)) / seed.secant2(), mass);
    const Prior<Real> prior{seed,
                            model.curvature_per_qopt,
                            lever,
                            {seed, hits.measurement(first)},
                            {seed, hits.measurement(last)},
                            theta2_per_x0 * outer.upstream_x_over_x0};
    state.covariance.fill(0.F);
    state.covariance(across, across) = prior.across;
    state.covariance(height, height) = prior.height;
    state.covariance(azimuth, azimuth) = prior.azimuth;
    state.covariance(dip, dip) = prior.dip;
    state.covariance(inverse_pt, inverse_pt) =
        prior.inverse_pt * (model.has_field() ? fitting::qopt_prior_scale : 1) / square(field) +
        square(fitting::mapped_seed_error * (1.F - field) * seed.q_over_pt);
    return state;
  }

  /// Filters the nodes from a `first` on in one direction and returns the chi2. `observe` sees each FitStop.
  template <class Observer>
  TRELLIS_LARGE_STEP FilterChi2<Real> filter_pass(const Sequence& sequence, int direction, const Index<Real>& first,
                                                  KalmanState<Real>& result, Observer observe) const {
    KalmanState<Real> state = result;
    // Material acts on the momentum that the pass starts with: the filter's own is wild for its first hits.
    Real inverse_p2 = square(state.helix.q_over_pt) / state.helix.secant2();
    FilterChi2<Real> chi2;
    for (int i = 0; i < sequence.size(); ++i) {
      const int index = direction > 0 ? i : sequence.size() - 1 - i;
      const FitNode<Real>& node = sequence[index];
      const Measurement<Real>& plane = node.scatterer.plane;
      const Mask<Real> waits = either(sequence.is_past_end(index), first > index);
      if (!any(!waits)) continue;
      if (seldom(any(waits))) result = state;
      // Where there is no hit, the axes only span the plane.
      Measurement<Real> stop = plane;
      stop.axes = select(node.weight > Real{0.F}, plane.axes, ErrorAxes<Real>{{0.F, 0.F, 0.F}, {0.F, 0.F, 0.F}});
      propagate_to(detector, state, stop);
      const Real path = plane.axes.path_factor(state.helix);
      const MaterialEffect<Real> effect = node.scatterer.effect_on(path, inverse_p2, mass, direction);
      const Real ahead = node.behind * path / rough(sqrt(rough(state.helix.secant2())));
      if (direction < 0) state.apply_material(effect, ahead);
      const Residual<Real> residual{state.helix, plane};
      const Real weight = select(waits, Real{0.F}, node.weight);
      observe(FitStop<Real>{direction, index, weight > Real{0.F}, chi2.hits, state, residual});
      chi2.add(state.update(residual, weight), weight);
      state.helix.q_over_pt = clamp(state.helix.q_over_pt, -sequence.largest_inverse_pt, sequence.largest_inverse_pt);
      if (direction > 0) state.apply_material(effect, ahead);
      inverse_p2 *= select(waits, Real{1.F}, square(effect.inverse_p_factor));
      // Even a step of no length rounds, and a track must not depend on those in the other lanes.
      if (seldom(any(waits))) state.take_where(waits, result);
    }
    result = state;
    return chi2;
  }

 private:
  /// Places beyond the last repeat it.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION int candidate_at(int place) const {
    return selected(min(place, size_of(selected) - 1));
  }

  /// With a wide prior, a filter would move to the centres of long strips, far from where its steps are linear.
  KOKKOS_FORCEINLINE_FUNCTION static void narrow_prior(Mask<Real> where, const KalmanState<Real>& fitted,
                                                       KalmanState<Real>& start) {
    if (!any(where)) return;
    unrolled<5>([&](int i) TRELLIS_INLINE {
      const Real narrow = fitting::restart_inflation * fitted.covariance(i, i);
      Real& variance = start.covariance(i, i);
      variance = select(all_of(where, narrow > Real{0.F}, narrow < variance), narrow, variance);
    });
  }

  KOKKOS_FORCEINLINE_FUNCTION void prefetch_track(int place) const {
    const int index = candidate_at(place);
    const Candidate<Layers>& candidate = candidates(index);
    for (int i = 0; i < candidate.size; ++i) hits.measurement_prefetch()(candidate.hits[i]);
    if (size_of(fits) == 0) return;
    prefetch_whole(fits(index).at_beam);
    prefetch_whole(fits(index).outermost);
  }

  KOKKOS_FORCEINLINE_FUNCTION void store_fits(int first, KalmanState<Real>& inner, KalmanState<Real>& outer,
                                              const FilterChi2<Real>& inward, const FilterChi2<Real>& outward) const {
    const TrackModel& model = detector.model;
    // Each direction notices a kink or an outlier just after it has passed it.
    const Real worst_inward = inward.hits - 1.F - inward.worst_hit;
    const Index<Real> first_suspect = truncated(min(worst_inward, outward.worst_hit)),
                      last_suspect = truncated(max(worst_inward, outward.worst_hit));
    const Real d0 = d0_of(detector.beam, inner.helix);
    const Real definite = is_positive_definite(inner.covariance) * is_positive_definite(outer.covariance);
    const Real span = sqrt(square(outer.helix.x - inner.helix.x) + square(outer.helix.y - inner.helix.y));
    const Real at_beam = abs(inner.helix.q_over_pt), mean = sqrt(at_beam * max(abs(outer.helix.q_over_pt), at_beam));
    const Real curl = detector.field.is_mapped() ? Real{0.F} : abs(model.curvature_per_qopt) * mean * span;
    const Real chi2 =
        inward.total + select(curl > Real{fitting::tightest_fitted_curl}, Real{fitting::unreachable_chi2}, Real{0.F});
    // Lanes without a fit write to `unused`. nvcc drops stores through a pointer that may be either local or global.
    FitResult unused;
    FitResult* places[width<Real>];
    for (int track = 0; track < width<Real>; ++track) {
      places[track] = has_lanes<Real> ? &unused : nullptr;
      if (first + track >= size_of(selected)) continue;
      const int index = selected(first + track);
      const int ndf = 2 * candidates(index).size - (model.has_field() ? 5 : 4);
      const bool stable = lane(definite, track) > 0 && lane(chi2, track) >= 0 && lane(chi2, track) < huge;
      const bool arrives =
          abs(lane(outer.helix.q_over_pt, track)) < fitting::largest_slowdown * abs(lane(inner.helix.q_over_pt, track));
      if (is_retry && !(stable && arrives && lane(chi2, track) < retry_chi2 * static_cast<float>(ndf))) continue;
      FitResult& fit = *(places[track] = &fits(index));
      fit.d0 = lane(d0, track);
      fit.chi2 = lane(chi2, track);
      if (!is_retry) fit.nominal_chi2 = fit.chi2;
      fit.mass = mass;
      fit.ndf = static_cast<std::int16_t>(ndf);
      fit.first_suspect = static_cast<std::int16_t>(stable ? lane(first_suspect, track) : 0);
      fit.last_suspect = static_cast<std::int16_t>(stable ? lane(last_suspect, track) : candidates(index).size - 1);
      fit.stable = stable;
    }
    if (places[0] == nullptr) return;
    if (!model.has_field()) inner.helix.q_over_pt = outer.helix.q_over_pt = model.least_inverse_pt;
    store_track_states(inner, detector.beam, [&](int track) TRELLIS_INLINE { return &places[track]->at_beam; });
    store_track_states(outer, detector.beam, [&](int track) TRELLIS_INLINE { return &places[track]->outermost; });
  }
};

}  // namespace trellis::detail::inline TRELLIS_TARGET

#pragma once

#include <tracking/fit/itinerary.hpp>
#include <tracking/follower/candidate.hpp>
#include <tracking/propagation/propagate.hpp>
#include <tracking/propagation/track_state.hpp>

/// The Kalman fit: outward for the state at the outermost hit, then afresh inward for the state at the beam.
namespace trellis::detail {

struct Fit {
  TrackState at_beam, outermost;
  float d0, chi2, mass;
  bool stable;  ///< finite, with positive definite covariances
  int ndf;

  [[nodiscard]] KOKKOS_FUNCTION float badness() const { return stable ? chi2 / static_cast<float>(ndf) : huge; }
};

/// 1 where a covariance is positive definite, by Cholesky's elimination; 0 where not, or where it holds a NaN.
template <class Real>
KOKKOS_FUNCTION Real is_positive_definite(Matrix5<Real> matrix) {
  Real positive = 1.F;
  for (int pivot = 0; pivot < 5; ++pivot) {
    const auto valid = both(matrix(pivot, pivot) > Real{0.F}, matrix(pivot, pivot) < Real{huge});
    positive = select(valid, positive, Real{0.F});
    const Real inverse = 1.F / select(valid, matrix(pivot, pivot), Real{1.F});
    for (int i = pivot + 1; i < 5; ++i) {
      for (int j = pivot + 1; j <= i; ++j) matrix(i, j) -= matrix(i, pivot) * inverse * matrix(j, pivot);
    }
  }
  return positive;
}

/// Fits width<Real> candidates at a time.
template <class Real, int Layers>
struct Fitter {
  using Route = Itinerary<Real, Candidate<Layers>::capacity + std::max(2 * Layers, max_passives)>;

  Layout layout;
  Sites sites;
  Array<Candidate<Layers>> candidates;
  Array<int> chosen;  ///< the candidates to fit; all if empty
  Array<Fit> fits;    ///< by candidate
  float mass;
  float retry_limit;  ///< if not 0, a fit is stored only with a lower chi2 per degree of freedom

  static constexpr float slowdown = 1.6F;  ///< the most that a retried track's 1/pT may grow

  [[nodiscard]] KOKKOS_FUNCTION int count() const {
    return chosen.data() == nullptr ? size_of(candidates) : size_of(chosen);
  }
  [[nodiscard]] int groups() const { return (count() + width<Real> - 1) / width<Real>; }

  KOKKOS_FUNCTION void operator()(int group) const {
    // The last group repeats its last track.
    const auto index_of = [&](int track) {
      const int place = min(group * width<Real> + track, count() - 1);
      return chosen.data() == nullptr ? place : chosen(place);
    };
    const Candidate<Layers>* own[width<Real>];
    for (int track = 0; track < width<Real>; ++track) own[track] = &candidates(index_of(track));
    Route route;
    KalmanState<Real> outer = prepare(own, route);
    // The next group's hits arrive while this one is fitted.
    for (int track = width<Real>; has_lanes<Real> && track < 2 * width<Real>; ++track) {
      const Candidate<Layers>& next = candidates(index_of(track));
      for (int i = 0; i < next.size; ++i) sites.prefetch_measurement(next.sites[i]);
    }
    KalmanState<Real> inner = outer;
    sweep(route, +1, outer);
    inner.helix = outer.helix;
    const Real chi2 = sweep(route, -1, inner);
    propagate_to(layout, inner, Real{0.F}, Real{0.F});

    const Real d0 = inner.helix.left(inner.helix.x, inner.helix.y);
    const Real stable = is_positive_definite(inner.covariance) * is_positive_definite(outer.covariance);
    TrackState at_beam[width<Real>], outermost[width<Real>];
    report_states(inner, layout.beam, at_beam);
    report_states(outer, layout.beam, outermost);
    for (int track = 0; track < min(width<Real>, count() - group * width<Real>); ++track) {
      const int index = index_of(track);
      const int ndf = 2 * candidates(index).size - (layout.bend == 0 ? 4 : 5);
      const bool sound = lane(stable, track) > 0 && lane(chi2, track) >= 0 && lane(chi2, track) < huge;
      Fit& fit = fits(index);
      // A heavier particle excuses any kink, but a slow one would have stopped on the way.
      const bool arrives = abs(lane(outer.helix.q_over_pt, track)) < slowdown * abs(lane(inner.helix.q_over_pt, track));
      if (retry_limit > 0 && !(sound && arrives && lane(chi2, track) < retry_limit * static_cast<float>(ndf))) continue;
      fit.at_beam = at_beam[track];
      fit.outermost = outermost[track];
      if (layout.bend == 0) fit.at_beam.q_over_pt = fit.outermost.q_over_pt = layout.least_inverse_pt;
      fit.d0 = lane(d0, track);
      fit.chi2 = lane(chi2, track);
      fit.mass = mass;
      fit.ndf = ndf;
      fit.stable = sound;
    }
  }

  /// The hit that with the first and the last gives a circle the best lever arm.
  [[nodiscard]] KOKKOS_FUNCTION int middle_of(const Candidate<Layers>& candidate) const {
    const Point<float> from = sites.position(candidate.sites[0]),
                       to = sites.position(candidate.sites[candidate.size - 1]);
    int middle = 1;
    float best = 0;
    for (int i = 1; i + 1 < candidate.size; ++i) {
      const Point<float> p = sites.position(candidate.sites[i]);
      const float lever = (square(p.x - from.x) + square(p.y - from.y)) * (square(p.x - to.x) + square(p.y - to.y));
      middle = lever > best ? i : middle;
      best = max(best, lever);
    }
    return candidate.sites[middle];
  }

  /// Lays out the route of each lane's candidate, and seeds it from the circle through three of its hits.
  TRELLIS_LARGE_STEP KalmanState<Real> prepare(const Candidate<Layers>* const* own, Route& route) const {
    int middle[width<Real>];
    for (int i = 0; i < width<Real>; ++i) middle[i] = middle_of(*own[i]);
    const Index<Real> first = each<Real>([&](int i) { return own[i]->sites[0]; });
    const Index<Real> last = each<Real>([&](int i) { return own[i]->sites[own[i]->size - 1]; });
    const Point<Real> from = sites.position(first), between = sites.position(load<Index<Real>>(middle)),
                      to = sites.position(last);
    const Real curvature = layout.bend == 0 ? Real{0.F} : curvature_through(from, between, to);
    KalmanState<Real> state{layout.seed(from, between, +1, curvature), {}};
    const Helix<Real>& seed = state.helix;
    const Real z0 = from.z - seed.tan_lambda * seed.along(from.x, from.y);
    for (int i = 0; i < width<Real>; ++i)
      route.enter(i, layout, sites, own[i]->sites, own[i]->size, own[i]->layers, lane(z0, i));

    const Shell<Real> inner = gather<Shell>(layout.surfaces, gather(sites.layers, first)),
                      outer = gather<Shell>(layout.surfaces, gather(sites.layers, last));
    const Real lever = sqrt(square(to.x - from.x) + square(to.y - from.y) + 1.F) * (1.F / 3);
    const Real power = scattering_power(square(layout.inverse_pt(curvature)) / seed.secant2(), mass);
    const Prior<Real> prior{seed, layout.bend, lever, inner.hit_variance + outer.hit_variance, power * outer.upstream};
    state.covariance.fill(0.F);
    state.covariance(across, across) = prior.position;
    state.covariance(height, height) = prior.position * seed.secant2();
    state.covariance(azimuth, azimuth) = prior.azimuth;
    state.covariance(dip, dip) = prior.dip;
    // The seed's curvature spans the whole track. Left free, the first few hits would make the next step far from
    // linear.
    constexpr float tether = 0.02F;
    state.covariance(inverse_pt, inverse_pt) = prior.inverse_pt * (layout.bend == 0 ? 1 : tether);
    return state;
  }

  struct Unobserved {
    KOKKOS_FUNCTION void operator()(int /*stop*/, const KalmanState<Real>& /*predicted*/,
                                    const MaterialEffect<Real>& /*there*/) const {}
  };

  /// Filters all stops in one direction and returns the chi2.
  template <class Observer = Unobserved>
  TRELLIS_OUT_OF_LINE Real sweep(const Route& route, int direction, KalmanState<Real>& result,
                                 Observer observe = {}) const {
    KalmanState<Real> state = result;
    // Material acts on the momentum that the sweep starts with: the filter's own is wild for its first hits.
    Real inverse_p2 = square(state.helix.q_over_pt) / state.helix.secant2();
    Real chi2 = 0.F;
    for (int i = 0; i < route.size; ++i) {
      const int index = direction > 0 ? i : route.size - 1 - i;
      const Stop<Real> stop = route[index];
      const Point<Real>& to = stop.place.position;
      const Mask<Real> waits = route.waits_at(index);
      if (any(waits)) result = state;
      propagate_to(layout, state, to.x, to.y);
      const MaterialEffect<Real> effect = stop.effect_on(state.helix, inverse_p2, mass, direction);
      observe(index, state, effect);
      chi2 += state.update({state.helix, stop.place}, select(waits, Real{0.F}, stop.weight));
      state.cross(effect);
      inverse_p2 *= select(waits, Real{1.F}, square(effect.inverse_p_factor));
      // Even a step of no length rounds, and a track must not depend on those in the other lanes.
      if (any(waits)) state.take_where(waits, result);
    }
    result = state;
    return chi2;
  }
};

}  // namespace trellis::detail

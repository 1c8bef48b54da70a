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
  int ndf;
  bool stable;  ///< finite, with positive definite covariances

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
    Route route;
    KalmanState<Real> outer;
    outer.covariance.fill(0.F);
    for (int track = 0; track < width<Real>; ++track) prepare(candidates(index_of(track)), track, route, outer);
    for (int track = 0; track < width<Real>; ++track) {
      const Candidate<Layers>& candidate = candidates(index_of(track));
      route.pad(track, sites(candidate.sites[candidate.size - 1]).measurement);
    }
    KalmanState<Real> inner = outer;
    sweep(route, +1, outer);
    inner.helix = outer.helix;
    const Real chi2 = sweep(route, -1, inner);
    propagate_to(layout, inner, Real{0.F}, Real{0.F});

    const Real d0 = inner.helix.left(inner.helix.x, inner.helix.y);
    const Real stable = is_positive_definite(inner.covariance) * is_positive_definite(outer.covariance);
    for (int track = 0; track < min(width<Real>, count() - group * width<Real>); ++track) {
      const int index = index_of(track);
      const int ndf = 2 * candidates(index).size - (layout.bend == 0 ? 4 : 5);
      const bool sound = lane(stable, track) > 0 && lane(chi2, track) >= 0 && lane(chi2, track) < huge;
      Fit& fit = fits(index);
      // A heavier particle excuses any kink, but a slow one would have stopped on the way.
      const bool arrives = abs(lane(outer.helix.q_over_pt, track)) < slowdown * abs(lane(inner.helix.q_over_pt, track));
      if (retry_limit > 0 && !(sound && arrives && lane(chi2, track) < retry_limit * static_cast<float>(ndf))) continue;
      fit.at_beam = track_state_of(inner, track, layout.beam);
      fit.outermost = track_state_of(outer, track, layout.beam);
      if (layout.bend == 0) fit.at_beam.q_over_pt = fit.outermost.q_over_pt = layout.least_inverse_pt;
      fit.d0 = lane(d0, track);
      fit.chi2 = lane(chi2, track);
      fit.mass = mass;
      fit.ndf = ndf;
      fit.stable = sound;
    }
  }

  /// Seeds one lane from the circle through the first, middle and last hit, the best lever arm that three hits give.
  KOKKOS_FUNCTION void prepare(const Candidate<Layers>& candidate, int track, Route& route,
                               KalmanState<Real>& state) const {
    const Site &first = sites(candidate.sites[0]), &last = sites(candidate.sites[candidate.size - 1]);
    const Point<float>&from = first.position(), &to = last.position();
    int middle = 1;
    float best = 0;
    for (int i = 1; i + 1 < candidate.size; ++i) {
      const Point<float>& p = sites(candidate.sites[i]).position();
      const float lever = (square(p.x - from.x) + square(p.y - from.y)) * (square(p.x - to.x) + square(p.y - to.y));
      if (lever > best) middle = i;
      best = max(best, lever);
    }
    const Point<float>& between = sites(candidate.sites[middle]).position();
    const float curvature = layout.bend == 0 ? 0 : curvature_through(from, between, to);
    const Helix<float> seed = layout.seed(from, between, +1, curvature);
    route.enter(track, layout, sites, candidate.sites, candidate.size, candidate.layers,
                from.z - seed.tan_lambda * seed.along(from.x, from.y));

    const Surface &inner = layout.surfaces(first.layer), &outer = layout.surfaces(last.layer);
    const float lever = sqrt(square(to.x - from.x) + square(to.y - from.y) + 1) / 3;
    const float power = scattering_power(square(layout.inverse_pt(curvature)) / seed.secant2(), mass);
    const Prior prior{seed, layout.bend, lever, inner.hit_variance() + outer.hit_variance(), power * outer.upstream};
    set_lane(state.helix.x, track, seed.x);
    set_lane(state.helix.y, track, seed.y);
    set_lane(state.helix.z, track, seed.z);
    set_lane(state.helix.cos_phi, track, seed.cos_phi);
    set_lane(state.helix.sin_phi, track, seed.sin_phi);
    set_lane(state.helix.tan_lambda, track, seed.tan_lambda);
    set_lane(state.helix.q_over_pt, track, seed.q_over_pt);
    set_lane(state.covariance(across, across), track, prior.position);
    set_lane(state.covariance(height, height), track, prior.position * seed.secant2());
    set_lane(state.covariance(azimuth, azimuth), track, prior.azimuth);
    set_lane(state.covariance(dip, dip), track, prior.dip);
    set_lane(state.covariance(inverse_pt, inverse_pt), track, prior.inverse_pt);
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
      const Stop<Real>& stop = route.stops[index];
      const Point<Real>& to = stop.place.position;
      const auto waits = stop.weight < Real{0.F};
      if (bits(waits) != 0) result = state;
      propagate_to(layout, state, to.x, to.y);
      const MaterialEffect<Real> effect = stop.effect_on(state.helix, inverse_p2, mass, direction);
      observe(index, state, effect);
      chi2 += state.update({state.helix, stop.place}, max(stop.weight, Real{0.F}));
      state.cross(effect);
      inverse_p2 *= square(effect.inverse_p_factor);
      // Even a step of no length rounds, and a track must not depend on those in the other lanes.
      if (bits(waits) != 0) state.take_where(waits, result);
    }
    result = state;
    return chi2;
  }
};

}  // namespace trellis::detail

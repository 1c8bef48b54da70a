#pragma once

#include <Eigen/Cholesky>
#include <Eigen/LU>
#include <optional>
#include <span>
#include <tracking/fit/fitter.hpp>
#include <tracking/grid/load.hpp>
#include <tracking/hit.hpp>
#include <tracking/propagation/host_layout.hpp>
#include <vector>

namespace trellis {

/// What a track says about one of its hits.
struct SmoothedHit {
  TrackState state;  ///< from all hits, on arrival at this one
  /// The hit minus the track fitted without it, along the sensor's u and v, and the errors of that.
  float residual_u = 0, residual_v = 0, sigma_u = 0, sigma_v = 0;
};

struct Refit {
  TrackState at_beam, outermost;
  float d0 = 0, chi2 = 0;
  int ndf = 0;
  std::vector<SmoothedHit> hits;  ///< in the order given
};

/// The tracker's Kalman fit for hits that the caller chooses, with a smoother, on the host. It keeps every hit.
class Refitter {
 public:
  /// Of the settings, the material, the mass and the nominal pT count.
  explicit Refitter(const Geometry& geometry, const FitSettings& settings = {}) : layout_{geometry, settings} {}

  /// `hits` go from the inside out. Gives nothing if the fit is unstable; throws std::invalid_argument for fewer than 3
  /// hits or more than 128, or for an unknown layer.
  [[nodiscard]] std::optional<Refit> fit(std::span<const Hit> hits) const {
    detail::require(hits.size() >= 3 && hits.size() <= Candidate::capacity, "a fit needs 3 to 128 hits");
    std::vector<detail::Spot<float>> spots;
    std::vector<detail::Axes<float>> axes;
    std::vector<std::uint8_t> layers;
    Candidate candidate{};
    for (const Hit& hit : hits) {
      detail::require(hit.layer >= 0 && hit.layer < layout_->layers, "a hit to be fitted is on no layer");
      const detail::Reading<float> reading = detail::read_hits<float>(&hit, 0);
      spots.push_back(reading.spot(layout_->beam));
      axes.push_back(reading.axes(layout_->surfaces(hit.layer)));
      layers.push_back(hit.layer);
      candidate.sites[candidate.size] = candidate.size;
      ++candidate.size;
      candidate.layers |= layer_bit(hit.layer);
    }
    detail::Fit fit{};
    const detail::Sites sites{.spots{spots.data(), candidate.size},
                              .axes{axes.data(), candidate.size},
                              .layers{layers.data(), candidate.size}};
    const Fitter fitter{*layout_, sites, {&candidate, 1}, {}, {&fit, 1}, layout_->mass, 0};
    fitter(0);
    if (!fit.stable) return std::nullopt;
    return Refit{fit.at_beam, fit.outermost, fit.d0, fit.chi2, fit.ndf, smooth(fitter, candidate, fit)};
  }

 private:
  using Candidate = detail::Candidate<max_layers>;
  using Fitter = detail::Fitter<float, max_layers>;
  using State = detail::KalmanState<float>;

  /// The two sweeps each know the hits on one side, so their mean at a hit is the track without it.
  [[nodiscard]] std::vector<SmoothedHit> smooth(const Fitter& fitter, const Candidate& candidate,
                                                const detail::Fit& fit) const {
    Fitter::Route route;
    const Candidate* const own = &candidate;
    State forward = fitter.prepare(&own, route), backward = forward;
    forward.helix = detail::kalman_state_of(fit.at_beam, layout_->beam).helix;
    backward.helix = detail::kalman_state_of(fit.outermost, layout_->beam).helix;
    std::vector<State> from_outside(route.size);
    fitter.sweep(route, -1, backward, [&](int stop, State state, const detail::MaterialEffect<float>& effect) {
      state.cross(effect);
      from_outside[stop] = state;
    });
    std::vector<SmoothedHit> smoothed;
    fitter.sweep(route, +1, forward, [&](int stop, const State& state, const auto& /*effect*/) {
      if (route.stops[stop].weight > 0)
        smoothed.push_back(compare(mean_of(state, from_outside[stop]), route.stops[stop].place));
    });
    return smoothed;
  }

  static State mean_of(State one, const State& other) {
    const detail::Helix<float>&a = one.helix, &b = other.helix;
    const detail::Residual<float> apart{a, {{b.x, b.y, b.z}, {}}};
    const detail::Vector5<double> difference{apart.across, apart.height, a.left(b.cos_phi, b.sin_phi),
                                             b.tan_lambda - a.tan_lambda, b.q_over_pt - a.q_over_pt};
    const detail::Matrix5<double> first = one.covariance.cast<double>(), second = other.covariance.cast<double>();
    const detail::Matrix5<double> gain = (first + second).ldlt().solve(first).transpose();
    const detail::Vector5<float> change = (gain * difference).cast<float>();
    one.helix.correct(change[across], change[height], change[azimuth], change[dip], change[inverse_pt]);
    one.covariance = (gain * second).cast<float>();
    return one;
  }

  [[nodiscard]] SmoothedHit compare(State unbiased, const detail::Measurement<float>& hit) const {
    // How far a step of one standard deviation along u, and along v, moves the hit as the track sees it.
    const auto seen = [&](const detail::Point<float>& axis) {
      detail::Helix<float> at_origin = unbiased.helix;
      at_origin.x = at_origin.y = at_origin.z = 0;
      const detail::Residual<float> step{at_origin, {axis, {}}};
      return Eigen::Vector2f{step.across, step.height};
    };
    const auto length = [](const detail::Point<float>& axis) { return std::hypot(axis.x, axis.y, axis.z); };
    Eigen::Matrix2f of_sensor;
    of_sensor << seen(hit.axes.u), seen(hit.axes.v);
    const Eigen::Matrix2f to_sensor = of_sensor.inverse();
    const detail::Residual<float> residual{unbiased.helix, hit};
    const Eigen::Array2f sigmas{length(hit.axes.u), length(hit.axes.v)};
    const Eigen::Array2f miss = (to_sensor * Eigen::Vector2f{residual.across, residual.height}).array() * sigmas;
    const Eigen::Matrix2f spread = to_sensor * unbiased.covariance.topLeftCorner<2, 2>() * to_sensor.transpose();
    const Eigen::Array2f errors = (spread.diagonal().array() + 1).sqrt() * sigmas;
    unbiased.update(residual, 1);
    return {detail::track_state_of(unbiased, layout_->beam), miss[0], miss[1], errors[0], errors[1]};
  }

  detail::HostLayout layout_;
};

}  // namespace trellis

#pragma once

#include <Eigen/Cholesky>
#include <Eigen/LU>
#include <optional>
#include <span>
#include <tracking/detector/host_detector.hpp>
#include <tracking/edm/raw_hit.hpp>
#include <tracking/fitting/fit_candidates.hpp>
#include <tracking/refit.hpp>
#include <vector>

/// What the Refitter does: the tracker's own Kalman fit on the host, and a two-filter smoother.
namespace trellis::detail::inline TRELLIS_TARGET {

using HostFitter = KalmanFitter<float, max_layers, Kokkos::HostSpace>;

/// The weighted mean of two independent estimates of a track at one place.
inline KalmanState<float> weighted_mean(KalmanState<float> one, const KalmanState<float>& other) {
  const Helix<float>&a = one.helix, &b = other.helix;
  const Residual<float> apart{a, {{b.x, b.y, b.z}, {}}};
  const Vector5<double> difference{apart.across, apart.height, a.left(b.cos_phi, b.sin_phi),
                                   b.tan_lambda - a.tan_lambda, b.q_over_pt - a.q_over_pt};
  const Matrix5<double> first = one.covariance.cast<double>(), second = other.covariance.cast<double>();
  const Matrix5<double> gain = (first + second).ldlt().solve(first).transpose();
  const Vector5<float> change = (gain * difference).cast<float>();
  one.helix.correct(change[across], change[height], change[azimuth], change[dip], change[inverse_pt]);
  one.covariance = (gain * second).cast<float>();
  return one;
}

/// Compares a hit with the track that was fitted without it.
inline SmoothedHit smoothed_hit(KalmanState<float> unbiased, const Measurement<float>& hit, const Beam& beam) {
  // How far a step of one standard deviation along u, and along v, moves the hit as the track sees it.
  const auto seen = [&](const Point<float>& axis) {
    Helix<float> at_origin = unbiased.helix;
    at_origin.x = at_origin.y = at_origin.z = 0;
    const Residual<float> step{at_origin, {axis, {}}};
    return Eigen::Vector2f{step.across, step.height};
  };
  const auto length = [](const Point<float>& axis) { return std::hypot(axis.x, axis.y, axis.z); };
  Eigen::Matrix2f of_sensor;
  of_sensor << seen(hit.axes.u), seen(hit.axes.v);
  const Eigen::Matrix2f to_sensor = of_sensor.inverse();
  const Residual<float> residual{unbiased.helix, hit};
  const Eigen::Array2f sigmas{length(hit.axes.u), length(hit.axes.v)};
  const Eigen::Array2f miss = (to_sensor * Eigen::Vector2f{residual.across, residual.height}).array() * sigmas;
  const Eigen::Matrix2f spread = to_sensor * unbiased.covariance.topLeftCorner<2, 2>() * to_sensor.transpose();
  const Eigen::Array2f errors = (spread.diagonal().array() + 1).sqrt() * sigmas;
  unbiased.update(residual, 1);
  return {.state = track_state_of(unbiased, beam),
          .residual_u = miss[0],
          .residual_v = miss[1],
          .sigma_u = errors[0],
          .sigma_v = errors[1]};
}

struct KeepPredictions {
  KalmanState<float>* by_node;

  KOKKOS_FUNCTION void operator()(const FitStop<float>& stop) const { by_node[stop.node] = stop.predicted; }
};

/// Each of the two filters knows the hits on one side, so their mean at a hit is the track without it.
inline std::vector<SmoothedHit> smooth(const HostFitter& fitter, const Candidate<max_layers>& candidate,
                                       const FitResult& fit) {
  const Beam& beam = fitter.detector.beam;
  HostFitter::Sequence sequence;
  const Candidate<max_layers>* const own = &candidate;
  KalmanState<float> forward = fitter.prepare(&own, sequence), backward = forward;
  forward.helix = kalman_state_of(fit.at_beam, beam).helix;
  backward.helix = kalman_state_of(fit.outermost, beam).helix;
  std::vector<KalmanState<float>> from_outside(sequence.size()), from_inside(sequence.size());
  fitter.filter_pass(sequence, -1, 0, backward, KeepPredictions{from_outside.data()});
  fitter.filter_pass(sequence, +1, 0, forward, KeepPredictions{from_inside.data()});

  std::vector<SmoothedHit> smoothed;
  for (int node = 0; node < sequence.size(); ++node) {
    if (sequence[node].weight > 0)
      smoothed.push_back(
          smoothed_hit(weighted_mean(from_inside[node], from_outside[node]), sequence[node].scatterer.plane, beam));
  }
  return smoothed;
}

inline std::optional<Refit> refit(const HostDetector& tables, std::span<const Hit> hits) {
  const HostDetectorView& detector = *tables;
  require(hits.size() >= 3 && hits.size() <= Candidate<max_layers>::capacity, "a fit needs 3 to 128 hits");
  const View<const Hit, Kokkos::HostSpace> input(hits.data(), hits.size());
  std::vector<SpacePoint<float>> points;
  std::vector<ErrorAxes<float>> axes;
  std::vector<std::uint8_t> layers;
  std::vector<Candidate<max_layers>> candidates(1);
  Candidate<max_layers>& candidate = candidates[0];
  for (int i = 0; i < std::ssize(hits); ++i) {
    const int layer = hits[i].layer;
    require(layer >= 0 && layer < detector.layers, "a hit to be fitted is on no layer");
    require(hits[i].module < 0 || detector.surfaces(layer).modules.contains(hits[i].module),
            "a hit to be fitted names a module that its layer does not have");
    const auto raw = RawHit<float>::at(input, i);
    points.push_back(raw.point(tables.modules(), detector.beam, detector.shear));
    axes.push_back(raw.axes(tables.modules(), detector.surfaces(layer)));
    layers.push_back(layer);
    candidate.hits[candidate.size++] = i;
    candidate.layers |= layer_bit(layer);
  }
  const std::vector<int> selected{0};
  FitResult fit{};
  const HostFitter fitter{.detector = detector,
                          .hits = {.points = view_of(points), .axes = view_of(axes), .layers = view_of(layers)},
                          .candidates = view_of(candidates),
                          .selected = view_of(selected),
                          .fits = View<FitResult, Kokkos::HostSpace>(&fit, 1),
                          .mass = detector.model.mass};
  fitter(0);
  if (!fit.stable) return std::nullopt;
  std::vector<SmoothedHit> smoothed = smooth(fitter, candidate, fit);
  if (detector.shear.is_used()) {
    remove_shear(detector.shear, fit);
    for (SmoothedHit& hit : smoothed) hit.state = sheared(hit.state, detector.shear, -1);
  }
  return Refit{.at_beam = fit.at_beam,
               .outermost = fit.outermost,
               .d0 = fit.d0,
               .chi2 = fit.chi2,
               .ndf = fit.ndf,
               .hits = smoothed};
}

}  // namespace trellis::detail::inline TRELLIS_TARGET

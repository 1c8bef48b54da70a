#pragma once

#include <tracking/detector/material_between.hpp>
#include <tracking/detector/propagate.hpp>
#include <tracking/edm/raw_hit.hpp>
#include <tracking/fitting/constants.hpp>
#include <tracking/kalman/track_state.hpp>

/// The kernels of the alignment, which make a track's chi2 a quadratic form in the displacements of its hits.
/// Derivation: docs/calibration.md#tracks.
namespace trellis::detail::inline TRELLIS_TARGET {

/// Where a track meets a sensor, in the detector's own coordinates.
struct SensorCrossing {
  Point<float> point, direction;
  Point<float> u, v;  ///< of the sensor; their lengths are the hit's errors
};

/// A track's variables: its parameters at the beam, of which the two offsets come last; a displacement of each hit
/// along u and v; and the constant 1.
struct TrackVariables {
  static constexpr int of_momentum = 3, of_track = 5;

  int hits;

  KOKKOS_FUNCTION static int of_parameter(int parameter) { return (parameter + of_momentum) % of_track; }
  KOKKOS_FUNCTION static int of_hit(int hit) { return of_track + 2 * hit; }
  [[nodiscard]] KOKKOS_FUNCTION int constant() const { return of_hit(hits); }
  [[nodiscard]] KOKKOS_FUNCTION int size() const { return constant() + 1; }
};

struct TrackToLinearise {
  Helix<float> start;  ///< at the beam
  float mass;          ///< GeV
  LayerMask layers;
  IndexRange hits;
  int first_number;  ///< where its square matrices begin, which have a column for each variable

  [[nodiscard]] KOKKOS_FUNCTION TrackVariables variables() const { return {hits.size()}; }
};

/// A Kalman filter that also keeps the Jacobian of the steps since it was last reset.
struct DifferentiatedState : KalmanState<float> {
  Matrix5<float> jacobian;

  KOKKOS_FUNCTION void move(const Step<float>& step, float curvature_per_qopt) {
    const HelixJacobian<float> of_step{step, curvature_per_qopt};
    for (int i = 0; i < 5; ++i) {
      const BendingVector<float> before{jacobian(across, i), jacobian(azimuth, i), jacobian(inverse_pt, i)};
      jacobian(across, i) = of_step.of_across.dot(before);
      jacobian(azimuth, i) = of_step.of_azimuth.dot(before);
      jacobian(height, i) += of_step.arc * jacobian(dip, i) + helix.tan_lambda * of_step.of_arc.dot(before);
    }
    KalmanState<float>::move(step, curvature_per_qopt);
  }
};

/// Filters a track outward from its parameters at the beam, as if they were exact. The innovations are independent, and
/// linear in the track's variables. Each gives two rows of coefficients, in units of its errors.
///
/// The helix is a reference that never scatters, and the filter follows the track's difference from it. Derivatives
/// along a path that bends toward the hits would be correlated with the residuals, and so would drive the weak modes.
template <class Space>
struct InnovationKernel {
  DetectorView<Space> detector;
  View<const ModulePlane, Space> modules;
  View<const Hit, Space> hits;  ///< track by track
  View<const TrackToLinearise, Space> tracks;
  View<float, Space> rows;                ///< a track's first five hold that difference
  View<SensorCrossing, Space> crossings;  ///< by hit

  KOKKOS_FUNCTION void operator()(int index) const {
    const TrackToLinearise& track = tracks(index);
    const int columns = track.variables().size();
    float* const own = &rows(track.first_number);
    for (int i = 0; i < columns * columns; ++i) own[i] = 0;
    for (int i = 0; i < 5; ++i) own[i * columns + TrackVariables::of_parameter(i)] = 1;

    DifferentiatedState state{{track.start, Matrix5<float>::Zero()}, {}};
    float inverse_p2 = square(track.start.q_over_pt) / track.start.secant2();
    const auto scatter = [&](const Scatterer<float>& scatterer, float behind) {
      const float path = scatterer.plane.axes.path_factor(state.helix);
      const MaterialEffect<float> effect = scatterer.effect_on(path, inverse_p2, track.mass, +1);
      state.apply_material(effect, behind * path / sqrt(state.helix.secant2()));
      inverse_p2 *= square(effect.inverse_p_factor);
    };
    for (int hit = track.hits.begin; hit < track.hits.end; ++hit) {
      const Surface& layer = detector.surfaces(hits(hit).layer);
      const auto raw = RawHit<float>::at(hits, hit);
      const Measurement<float> measurement{raw.point(modules, detector.beam, detector.shear).position,
                                           raw.axes(modules, layer)};
      const Point<float> from{state.helix.x, state.helix.y, state.helix.z};
      state.jacobian.setIdentity();
      for_each_scatterer_between(detector, from, measurement.position, track.layers,
                                 [&](const Scatterer<float>& scatterer) {
                                   propagate_to(detector, state, Measurement<float>{scatterer.plane.position, {}});
                                   scatter(scatterer, 0);
                                 });
      propagate_to(detector, state, measurement);
      // Its closest approach to the hit would make the lever arms depend on the residual.
      const float per_qopt = detector.model.curvature_per_qopt;
      state.move({per_qopt * state.helix.q_over_pt, 0.5F * measurement.arc_to_plane(state.helix)}, per_qopt);
      crossings(hit) = predicted_crossing(state, measurement, &own[columns - 1], columns);
      update(state, measurement, hit - track.hits.begin, track.variables(), own);
      const float share = share_of_material(track, hits(hit).layer);
      scatter({measurement, share * layer.x_over_x0, share * layer.g_per_cm2},
              fitting::support_depth * layer.x_over_x0);
    }
  }

 private:
  /// As in the fit, overlap hits share their layer's material, and a map holds all of it.
  [[nodiscard]] KOKKOS_FUNCTION float share_of_material(const TrackToLinearise& track, int layer) const {
    float on_layer = 0;
    for (int hit = track.hits.begin; hit < track.hits.end; ++hit) on_layer += hits(hit).layer == layer ? 1 : 0;
    return detector.material.is_mapped() ? 0 : 1 / on_layer;
  }

  [[nodiscard]] KOKKOS_FUNCTION Point<float> without_shear(const Point<float>& vector) const {
    return {vector.x - detector.shear.slope * vector.z, vector.y, vector.z};
  }

  /// `difference` is the track's from the reference, at the last hit. The point is a lever arm, so it must not depend
  /// on this hit.
  [[nodiscard]] KOKKOS_FUNCTION SensorCrossing predicted_crossing(const DifferentiatedState& state,
                                                                  const Measurement<float>& hit,
                                                                  const float* difference, int stride) const {
    Vector5<float> before;
    for (int i = 0; i < 5; ++i) before[i] = difference[i * stride];
    const Vector5<float> now = state.jacobian.lazyProduct(before);
    Helix<float> helix = state.helix;
    helix.correct(now[across], now[height], 0, 0, 0);
    helix.move({0, 0.5F * hit.arc_to_plane(helix)});
    const ErrorAxes<float>& axes = hit.axes;
    return {{helix.x + detector.beam.x - detector.shear.shift_at(helix.z), helix.y + detector.beam.y, helix.z},
            without_shear({helix.cos_phi, helix.sin_phi, helix.tan_lambda}),
            without_shear(axes.u),
            without_shear(axes.v)};
  }

  /// The Kalman update of each column, in double precision for the sake of stereo strips.
  KOKKOS_FUNCTION void update(DifferentiatedState& state, const Measurement<float>& hit, int place,
                              TrackVariables variables, float* own) const {
    Helix<float> at_origin = state.helix;
    at_origin.x = at_origin.y = at_origin.z = 0;
    const Residual<float> u{at_origin, {hit.axes.u, {}}}, v{at_origin, {hit.axes.v, {}}};
    Eigen::Matrix2d axes;
    axes(across, 0) = u.across, axes(height, 0) = u.height, axes(across, 1) = v.across, axes(height, 1) = v.height;
    const Eigen::Matrix<double, 5, 2> measured = state.covariance.leftCols<2>().cast<double>();
    const Eigen::Matrix2d whitening = inverse_root(measured.topRows<2>() + axes.lazyProduct(axes.transpose()));
    const Eigen::Matrix<double, 5, 2> gain = measured.lazyProduct(whitening.transpose());

    const int columns = variables.size(), first = TrackVariables::of_hit(place);
    // `seen` is how a variable moves the hit against the reference.
    const auto filter = [&](int column, const Eigen::Vector2d& seen) {
      Vector5<float> before;
      for (int i = 0; i < 5; ++i) before[i] = own[i * columns + column];
      const Vector5<double> predicted = state.jacobian.lazyProduct(before).cast<double>();
      const Eigen::Vector2d innovation = whitening.lazyProduct(seen - predicted.head<2>());
      const Vector5<double> filtered = predicted + gain.lazyProduct(innovation);
      for (int i = 0; i < 5; ++i) own[i * columns + column] = static_cast<float>(filtered[i]);
      for (int i = 0; i < 2; ++i) own[(first + i) * columns + column] = static_cast<float>(innovation[i]);
    };
    for (int column = 0; column < first; ++column) filter(column, Eigen::Vector2d::Zero());
    for (int axis = 0; axis < 2; ++axis) {
      const auto [x, y, z] = without_shear(axis == 0 ? hit.axes.u : hit.axes.v);
      filter(first + axis, axes.col(axis) / double{sqrt(square(x) + square(y) + square(z))});
    }
    Residual<float> residual{state.helix, hit};
    filter(variables.constant(), Eigen::Vector2d{residual.across, residual.height});
    residual.across = residual.height = 0;
    state.update(residual, 1);
  }

  /// The inverse of a covariance's Cholesky factor.
  KOKKOS_FUNCTION static Eigen::Matrix2d inverse_root(const Eigen::Matrix2d& covariance) {
    const double slope = covariance(1, 0) / covariance(0, 0);
    Eigen::Matrix2d root;
    root(0, 0) = 1 / ::sqrt(covariance(0, 0));
    root(1, 1) = 1 / ::sqrt(covariance(1, 1) - slope * covariance(1, 0));
    root(0, 1) = 0;
    root(1, 0) = -slope * root(1, 1);
    return root;
  }
};

/// Minimises a quadratic form, a symmetric matrix, over one variable. The earlier ones must be eliminated already.
KOKKOS_INLINE_FUNCTION void eliminate(double* form, int size, int variable) {
  double* const pivot = form + variable * size;
  // Without a field, q/pT is in no row.
  for (int i = variable + 1; i < size && pivot[variable] > 0; ++i) {
    const double factor = pivot[i] / pivot[variable];
    for (int j = variable + 1; j < size; ++j) form[i * size + j] -= factor * pivot[j];
  }
  for (int i = variable; i < size; ++i) pivot[i] = form[i * size + variable] = 0;
}

/// Sums the squares of a track's rows, and eliminates its momentum.
template <class Space>
struct Chi2Kernel {
  View<const TrackToLinearise, Space> tracks;
  View<const float, Space> rows;
  View<double, Space> forms;

  KOKKOS_FUNCTION void operator()(int index) const {
    const TrackToLinearise& track = tracks(index);
    const int size = track.variables().size();
    const float* const own = &rows(track.first_number);
    double* const form = &forms(track.first_number);
    for (int i = 0; i < size; ++i) {
      for (int j = 0; j <= i; ++j) {
        double sum = 0;
        for (int row = TrackVariables::of_track; row < size - 1; ++row)
          sum += double{own[row * size + i]} * own[row * size + j];
        form[i * size + j] = form[j * size + i] = sum;
      }
    }
    for (int variable = 0; variable < TrackVariables::of_momentum; ++variable) eliminate(form, size, variable);
  }
};

}  // namespace trellis::detail::inline TRELLIS_TARGET

#pragma once

#include <array>
#include <cmath>
#include <tracking/calibration.hpp>
#include <tracking/calibration/alignment_errors.hpp>
#include <tracking/calibration/linearise.hpp>
#include <vector>

/// The deformations that keep helices nearly helices, and so hardly change a track's chi2.
namespace trellis::detail::inline TRELLIS_TARGET {

/// The displacement of a point, up to a factor.
struct DeformationPattern {
  const char* name;
  Eigen::Vector3d (*at)(double x, double y, double z, double r);
};

inline std::vector<DeformationPattern> deformation_patterns() {
  using V = Eigen::Vector3d;
  return {{"rotation about x",
           [](double, double y, double z, double) {
             return V{0, -z, y};
           }},
          {"rotation about y",
           [](double x, double, double z, double) {
             return V{z, 0, -x};
           }},
          {"rotation about z",
           [](double x, double y, double, double) {
             return V{-y, x, 0};
           }},
          {"radial expansion",
           [](double x, double y, double, double) {
             return V{x, y, 0};
           }},
          {"expansion along z",
           [](double, double, double z, double) {
             return V{0, 0, z};
           }},
          {"curl",
           [](double x, double y, double, double r) {
             return V{-y * r, x * r, 0};
           }},
          {"twist",
           [](double x, double y, double z, double) {
             return V{-y * z, x * z, 0};
           }},
          {"telescope",
           [](double, double, double, double r) {
             return V{0, 0, r};
           }},
          {"ellipse along x",
           [](double x, double y, double, double) {
             return V{x, -y, 0};
           }},
          {"ellipse along x = y",
           [](double x, double y, double, double) {
             return V{y, x, 0};
           }},
          {"shear of x with z",
           [](double, double, double z, double) {
             return V{z, 0, 0};
           }},
          {"shear of y with z",
           [](double, double, double z, double) {
             return V{0, z, 0};
           }},
          {"skew of z with x",
           [](double x, double, double, double) {
             return V{0, 0, x};
           }},
          {"skew of z with y", [](double, double y, double, double) {
             return V{0, 0, y};
           }}};
}

/// The sum over all modules of their centres' displacements, each along its own `direction(module)`.
template <class Direction>
TwistSum sum_over_modules(const Geometry& geometry, const Hierarchy& bodies, Direction direction) {
  TwistSum sum;
  for (int body = 0; body < bodies.size(); ++body) sum.emplace_back(body, Vector6::Zero());
  for (int i = 0; i < std::ssize(geometry.modules); ++i) {
    const Vector6 weights = displacement_along(direction(geometry.modules[i]), vector_of(geometry.modules[i].centre));
    for (const int body : bodies.chain_of(i)) sum[body].second += weights;
  }
  return sum;
}

/// The size of a deformation is the projection of the modules' displacements on its pattern. Layers count equally.
/// One that the bodies are too rigid for is left out.
inline std::vector<Deformation> deformations_of(const Geometry& geometry, const Hierarchy& bodies,
                                                const AlignmentErrors& errors) {
  constexpr double least_error = 1e-5;  // mm; less is rounding
  std::vector<double> modules(geometry.layers.size());
  for (const Module& module : geometry.modules) ++modules[module.layer];
  std::vector<Deformation> deformations;
  for (const DeformationPattern& pattern : deformation_patterns()) {
    double shares = 0, squares = 0;
    const TwistSum sum = sum_over_modules(geometry, bodies, [&](const Module& module) -> Eigen::Vector3d {
      const auto [x, y, z] = module.centre;
      const Eigen::Vector3d move = pattern.at(x, y, z, std::hypot(x, y));
      shares += 1 / modules[module.layer];
      squares += move.squaredNorm() / modules[module.layer];
      return move / modules[module.layer];
    });
    const auto [total, of_priors] = errors.variance_of(sum);
    const double error = std::sqrt(total / (shares * squares));
    if (error > least_error)
      deformations.push_back({pattern.name, static_cast<float>(error), static_cast<float>(of_priors / total)});
  }
  return deformations;
}

/// The variances that the weak modes leave in a track's five parameters. It comes from the beam, wherever that is.
inline Vector5<double> weak_variances_of(const LinearTrack& track, const Hierarchy& bodies,
                                         const AlignmentErrors& errors) {
  const Eigen::Matrix<double, Eigen::Dynamic, 5> of_track = track.rows.leftCols<5>().cast<double>();
  // Without a field, q/pT is in no row.
  const Eigen::LLT<Matrix5<double>> weight{of_track.transpose().lazyProduct(of_track) +
                                           tiny * Matrix5<double>::Identity()};
  const Matrix5<double> covariance = weight.solve(Matrix5<double>::Identity());
  std::array<TwistSum, 5> sums;
  for (const Parameter offset : {across, height}) {
    Vector6 of_beam = -track.chi2.points[0].jacobian.row(offset);
    of_beam[2] = 0;  // a shift along itself
    sums[offset].emplace_back(Hierarchy::beam, of_beam);
  }
  for (int hit = 0; hit + 1 < track.chi2.size(); ++hit) {
    const TrackPoint& point = track.chi2.points[hit + 1];
    const Eigen::Matrix<double, 5, 2> coupling =
        of_track.transpose().lazyProduct(track.rows.middleCols<2>(TrackVariables::of_hit(hit)).cast<double>());
    const Eigen::Matrix<double, 5, 6> derivatives = -covariance * coupling * point.jacobian;
    for (int parameter = 0; parameter < 5; ++parameter) {
      for (const int body : bodies.chain_of(point.module))
        sums[parameter].emplace_back(body, derivatives.row(TrackVariables::of_parameter(parameter)));
    }
  }
  Vector5<double> variances;
  for (int parameter = 0; parameter < 5; ++parameter) variances[parameter] = errors.coarse_variance(sums[parameter]);
  return variances;
}

}  // namespace trellis::detail::inline TRELLIS_TARGET

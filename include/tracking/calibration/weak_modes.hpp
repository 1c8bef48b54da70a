#pragma once

#include <array>
#include <cmath>
#include <tracking/calibration.hpp>
#include <tracking/calibration/alignment_errors.hpp>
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
  return {{"shift along x",
           [](double, double, double, double) {
             return V{1, 0, 0};
           }},
          {"shift along y",
           [](double, double, double, double) {
             return V{0, 1, 0};
           }},
          {"shift along z",
           [](double, double, double, double) {
             return V{0, 0, 1};
           }},
          {"rotation about x",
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

/// The size of a deformation is the projection of the modules' displacements on its pattern. Layers count equally.
inline std::vector<Deformation> deformations_of(const Geometry& geometry, const Hierarchy& bodies,
                                                const AlignmentErrors& errors) {
  std::vector<double> modules(geometry.layers.size());
  for (const Module& module : geometry.modules) ++modules[module.layer];
  std::vector<Deformation> deformations;
  for (const DeformationPattern& pattern : deformation_patterns()) {
    BodyColumns weights = BodyColumns::Zero(6, bodies.size());
    double shares = 0, squares = 0;
    for (int i = 0; i < std::ssize(geometry.modules); ++i) {
      const Eigen::Vector3d centre = vector_of(geometry.modules[i].centre);
      const Eigen::Vector3d move = pattern.at(centre.x(), centre.y(), centre.z(), centre.head<2>().norm());
      const double share = 1 / modules[geometry.modules[i].layer];
      for (const int body : bodies.chain_of(i)) weights.col(body) += share * displacement_along(move, centre);
      shares += share;
      squares += share * move.squaredNorm();
    }
    if (squares == 0) continue;
    const auto [fitted, prior] = errors.of_sum(weights / std::sqrt(shares * squares));
    deformations.push_back({pattern.name, static_cast<float>(std::sqrt(fitted)), static_cast<float>(std::sqrt(prior))});
  }
  return deformations;
}

}  // namespace trellis::detail::inline TRELLIS_TARGET

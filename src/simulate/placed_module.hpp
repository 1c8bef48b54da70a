#pragma once

#include <geometry/module.hpp>
#include <simulate/particle.hpp>

namespace trellis::simulation {

inline Vector to_vector(const std::array<float, 3>& floats) { return Eigen::Vector3f{floats.data()}.cast<double>(); }

/// A module where it truly is: moved by its alignment.
struct PlacedModule {
  const Module* drawn = nullptr;
  int index = -1;  ///< in Geometry::modules
  Vector centre = Vector::Zero(), u = Vector::Zero(), v = Vector::Zero();
  double radius = 0;  ///< mm, of a ball about the centre that holds it

  static PlacedModule of(const Module& module, int index) {
    const Vector rotation = to_vector(module.alignment.rotation);
    const Eigen::Matrix3d turn = Eigen::AngleAxisd{rotation.norm(), rotation.normalized()}.toRotationMatrix();
    return {.drawn = &module,
            .index = index,
            .centre = to_vector(module.centre) + to_vector(module.alignment.shift),
            .u = turn * to_vector(module.u),
            .v = turn * to_vector(module.v),
            .radius = std::hypot(module.half_u, module.half_v)};
  }

  [[nodiscard]] Eigen::Vector2d local(const Vector& point) const {
    return {u.dot(point - centre), v.dot(point - centre)};
  }

  /// For a point of its plane.
  [[nodiscard]] bool covers(const Vector& point) const {
    const Eigen::Vector2d from_centre = local(point).cwiseAbs();
    return from_centre.x() <= drawn->half_u && from_centre.y() <= drawn->half_v;
  }
};

}  // namespace trellis::simulation

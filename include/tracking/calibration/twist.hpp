#pragma once

#include <Eigen/Core>
#include <Eigen/Geometry>
#include <array>
#include <tracking/simd/target.hpp>

/// A twist is a small rigid motion: a translation t and a rotation w about the origin, which move a point p by
/// t + w x p. The twists of bodies that hold each other add up.
namespace trellis::detail::inline TRELLIS_TARGET {

using Vector6 = Eigen::Matrix<double, 6, 1>;
using Matrix6 = Eigen::Matrix<double, 6, 6>;
/// Six numbers for each body.
using BodyColumns = Eigen::Matrix<double, 6, Eigen::Dynamic>;
/// The derivatives of two coordinates by a twist.
using TwistJacobian = Eigen::Matrix<double, 2, 6>;

inline Eigen::Vector3d vector_of(const std::array<float, 3>& numbers) { return {numbers[0], numbers[1], numbers[2]}; }

inline std::array<float, 3> numbers_of(const Eigen::Vector3d& vector) {
  return {static_cast<float>(vector[0]), static_cast<float>(vector[1]), static_cast<float>(vector[2])};
}

/// The derivatives by a twist of a point's displacement along a direction.
inline Vector6 displacement_along(const Eigen::Vector3d& direction, const Eigen::Vector3d& point) {
  Vector6 derivatives;
  derivatives << direction, point.cross(direction);
  return derivatives;
}

/// Takes a twist to the shift of a point, and the rotation about it.
inline Matrix6 about(const Eigen::Vector3d& point) {
  Matrix6 matrix = Matrix6::Identity();
  for (int axis = 0; axis < 3; ++axis) matrix.row(axis) = displacement_along(Eigen::Vector3d::Unit(axis), point);
  return matrix;
}

/// How a twist of a sensor moves a hit along u and v, as a track sees it: a move along the track does not count.
inline TwistJacobian seen_along(const Eigen::Vector3d& track, const Eigen::Vector3d& point, const Eigen::Vector3d& u,
                                const Eigen::Vector3d& v) {
  const double crossing = u.cross(v).dot(track);
  TwistJacobian jacobian;
  jacobian.row(0) = displacement_along(v.cross(track) / crossing, point);
  jacobian.row(1) = displacement_along(track.cross(u) / crossing, point);
  return jacobian;
}

}  // namespace trellis::detail::inline TRELLIS_TARGET

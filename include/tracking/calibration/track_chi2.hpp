#pragma once

#include <Eigen/LU>
#include <cmath>
#include <tracking/calibration/innovations.hpp>
#include <tracking/calibration/twist.hpp>
#include <vector>

namespace trellis::detail::inline TRELLIS_TARGET {

/// A point that a track must pass: a hit, or its vertex.
struct TrackPoint {
  static constexpr int on_beam = -2;

  int module;              ///< index in Geometry::modules, -1 for a hit without one, or `on_beam`
  int layer;               ///< -1 for the vertex
  TwistJacobian jacobian;  ///< of its two coordinates, by the twist of what holds it
};

/// A track's chi2 after its best momentum is found, as x' form x. The vector x holds the displacements of its points,
/// the vertex first, and then 1.
struct TrackChi2 {
  std::vector<TrackPoint> points;
  Eigen::MatrixXd form;

  [[nodiscard]] int size() const { return static_cast<int>(points.size()); }
  [[nodiscard]] Eigen::Matrix2d weight(int i, int j) const { return form.block<2, 2>(2 * i, 2 * j); }
  [[nodiscard]] double value() const { return form(2 * size(), 2 * size()); }

  /// Lets the track start anywhere.
  void free_vertex() {
    for (int variable = 0; variable < 2; ++variable) eliminate(form.data(), 2 * size() + 1, variable);
  }

  /// Moves the vertex, which is first the track's own closest approach to the beam.
  void move_vertex(const Eigen::Vector3d& move) {
    const Eigen::Vector2d seen = points[0].jacobian.leftCols<3>() * move;
    const int last = 2 * size();
    form.col(last) += seen[0] * form.col(0) + seen[1] * form.col(1);
    form.row(last) += seen[0] * form.row(0) + seen[1] * form.row(1);
  }

  /// Of a point against the track that is fitted without it.
  struct Miss {
    Eigen::Vector2d residual;
    Eigen::Matrix2d covariance;
  };

  [[nodiscard]] Miss miss_of(int point) const {
    constexpr double least_weight = 1e-8;  // 1/mm^2; an error of 10 m, where the other points leave the track free
    constexpr double rounding = 1e-9;      // of the weight; in a free direction it may come out so far below 0
    const Eigen::Matrix2d own = weight(point, point);
    const Eigen::Matrix2d covariance =
        (own + (least_weight + rounding * std::abs(own.trace())) * Eigen::Matrix2d::Identity()).inverse();
    return {covariance * form.block<2, 1>(2 * point, 2 * size()), covariance};
  }
};

}  // namespace trellis::detail::inline TRELLIS_TARGET

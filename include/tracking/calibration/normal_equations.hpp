#pragma once

#include <Eigen/Cholesky>
#include <algorithm>
#include <span>
#include <tracking/calibration/common_vertex.hpp>
#include <tracking/calibration/hierarchy.hpp>
#include <vector>

namespace trellis::detail::inline TRELLIS_TARGET {

/// The chi2 of all tracks as a function of the bodies' twists, with the tracks and their vertices eliminated. Its
/// matrix is sparse, and is applied track by track. Only its diagonal blocks are stored, and the part of the coarse
/// bodies, which common vertices make dense. Derivation: docs/calibration.md#the-global-fit.
class NormalEquations {
 public:
  /// `beam_width` in mm is the prior of the vertices across the beam.
  NormalEquations(const Hierarchy& bodies, std::span<const CommonVertex> vertices, double beam_width)
      : bodies_{&bodies},
        vertices_{vertices},
        hits_(bodies.size()),
        places_(bodies.size(), -1),
        diagonal_(bodies.size(), Matrix6::Zero()) {
    const Eigen::Vector3d prior{beam_width, beam_width, aligning::vertex_freedom};
    for (const CommonVertex& vertex : vertices) {
      Eigen::Matrix3d weight = prior.cwiseAbs2().cwiseInverse().asDiagonal();
      for (const TrackChi2& track : vertex.tracks) {
        weight += of_vertex(track).transpose() * track.weight(0, 0) * of_vertex(track);
        for (const TrackPoint& point : track.points) {
          for (const int body : bodies.chain_of(point.module)) ++hits_[body];
          has_fixed_hits_ = has_fixed_hits_ || (point.layer >= 0 && point.module < 0);
        }
      }
      vertex_covariances_.emplace_back(weight.inverse());
    }
    choose_coarse_bodies();
    for (const CommonVertex& vertex : vertices) {
      for (const TrackChi2& track : vertex.tracks) add(track);
    }
    eliminate_vertices();
  }

  /// For the beam, the tracks that are tied to it.
  [[nodiscard]] int hits_of(int body) const { return hits_[body]; }
  /// Whether there are hits without a module, which nothing moves.
  [[nodiscard]] bool has_fixed_hits() const { return has_fixed_hits_; }
  [[nodiscard]] bool is_coarse(int body) const { return places_[body] >= 0; }

  /// A block of the matrix: on the diagonal, or of two coarse bodies of which `row` is the later.
  [[nodiscard]] Matrix6 block(int row, int column) const {
    if (!is_coarse(row)) return diagonal_[row];
    const Matrix6 stored = coarse_.block<6, 6>(6 * places_[row], 6 * places_[column]);
    return row == column ? Matrix6{stored.selfadjointView<Eigen::Lower>()} : stored;
  }

  /// Half the gradient of the chi2, after the bodies have moved by some twists.
  [[nodiscard]] BodyColumns gradient_after(const BodyColumns& twists) const { return apply(twists, 1); }
  [[nodiscard]] BodyColumns times(const BodyColumns& twists) const { return apply(twists, 0); }

  /// Where a vertex then lies about the beam line.
  [[nodiscard]] Eigen::Vector3d offset_after(const BodyColumns& twists, std::size_t vertex) const {
    std::vector<double> forces;
    return fit_vertex(vertex, twists, 1, forces);
  }
  [[nodiscard]] const Eigen::Matrix3d& covariance_of(std::size_t vertex) const { return vertex_covariances_[vertex]; }

 private:
  static Eigen::Matrix<double, 2, 3> of_vertex(const TrackChi2& track) {
    return track.points[0].jacobian.leftCols<3>();
  }

  /// The beam, the halves, the layers, and as many groups as there is room for. They keep their order.
  void choose_coarse_bodies() {
    std::vector<int> chosen;
    for (int body = 0; body < bodies_->size() && (*bodies_)[body].level < module_level; ++body) {
      if (hits_[body] >= aligning::fewest_hits) chosen.push_back(body);
    }
    std::ranges::stable_sort(chosen, {}, [&](int body) { return std::pair{(*bodies_)[body].level, -hits_[body]}; });
    chosen.resize(std::min<std::size_t>(chosen.size(), aligning::most_coarse_bodies));
    std::ranges::sort(chosen);
    for (int place = 0; place < std::ssize(chosen); ++place) places_[chosen[place]] = place;
    coarse_.setZero(6 * std::ssize(chosen), 6 * std::ssize(chosen));
  }

  void add(const TrackChi2& track) {
    for (int j = 0; j < track.size(); ++j) {
      for (int i = 0; i < track.size(); ++i) {
        const TrackPoint &one = track.points[i], &other = track.points[j];
        const Matrix6 block = one.jacobian.transpose() * (track.weight(i, j) * other.jacobian);
        for (const int column : bodies_->chain_of(other.module)) {
          for (const int row : bodies_->chain_of(one.module)) {
            if (is_coarse(row) && is_coarse(column) && row >= column) {
              coarse_.block<6, 6>(6 * places_[row], 6 * places_[column]) += block;
            } else if (row == column) {
              diagonal_[row] += block;
            }
          }
        }
      }
    }
  }

  /// Subtracts the Schur complement of each vertex. A fine body has too few of its tracks for that to matter.
  void eliminate_vertices() {
    constexpr std::size_t at_once = 64;  // vertices; enough for a fast matrix product
    for (std::size_t first = 0; first < vertices_.size() && coarse_.size() > 0; first += at_once) {
      Eigen::MatrixXd couplings = Eigen::MatrixXd::Zero(coarse_.rows(), 3 * at_once);
      for (std::size_t vertex = first; vertex < std::min(first + at_once, vertices_.size()); ++vertex) {
        const Eigen::Matrix3d root = vertex_covariances_[vertex].llt().matrixL();
        for (const TrackChi2& track : vertices_[vertex].tracks) {
          for (int i = 0; i < track.size(); ++i) {
            const Eigen::Matrix<double, 6, 3> coupling =
                track.points[i].jacobian.transpose() * (track.weight(i, 0) * of_vertex(track) * root);
            for (const int body : bodies_->chain_of(track.points[i].module)) {
              if (is_coarse(body)) couplings.block<6, 3>(6 * places_[body], 3 * (vertex - first)) += coupling;
            }
          }
        }
      }
      coarse_.selfadjointView<Eigen::Lower>().rankUpdate(couplings, -1);
    }
  }

  /// Returns the best offset of a vertex. `forces` gets form x for each of its tracks, while it is still on the beam
  /// line.
  Eigen::Vector3d fit_vertex(std::size_t vertex, const BodyColumns& twists, double constant,
                             std::vector<double>& forces) const {
    Eigen::Vector3d pull = Eigen::Vector3d::Zero();
    forces.clear();
    for (const TrackChi2& track : vertices_[vertex].tracks) {
      const int size = 2 * track.size();
      forces.resize(forces.size() + size);
      Eigen::Map<Eigen::VectorXd> force(forces.data() + forces.size() - size, size);
      force = constant * track.form.col(size).head(size);
      for (int i = 0; i < track.size(); ++i) {
        const TrackPoint& point = track.points[i];
        const Eigen::Vector2d move = point.jacobian * Hierarchy::sum_over(bodies_->chain_of(point.module), twists);
        force += move[0] * track.form.col(2 * i).head(size) + move[1] * track.form.col(2 * i + 1).head(size);
      }
      pull -= of_vertex(track).transpose() * force.head<2>();
    }
    return vertex_covariances_[vertex] * pull;
  }

  [[nodiscard]] BodyColumns apply(const BodyColumns& twists, double constant) const {
    BodyColumns sums = BodyColumns::Zero(6, bodies_->size());
    std::vector<double> forces;
    for (std::size_t vertex = 0; vertex < vertices_.size(); ++vertex) {
      const Eigen::Vector3d offset = fit_vertex(vertex, twists, constant, forces);
      const double* next = forces.data();
      for (const TrackChi2& track : vertices_[vertex].tracks) {
        const Eigen::Vector2d move = of_vertex(track) * offset;
        for (int i = 0; i < track.size(); ++i, next += 2) {
          const Vector6 sum =
              track.points[i].jacobian.transpose() * (Eigen::Vector2d{next} + track.weight(i, 0) * move);
          for (const int body : bodies_->chain_of(track.points[i].module)) sums.col(body) += sum;
        }
      }
    }
    return sums;
  }

  const Hierarchy* bodies_;
  std::span<const CommonVertex> vertices_;
  std::vector<Eigen::Matrix3d> vertex_covariances_;
  std::vector<int> hits_;
  std::vector<int> places_;  ///< in `coarse_`, or -1
  Eigen::MatrixXd coarse_;   ///< its lower triangle
  std::vector<Matrix6> diagonal_;
  bool has_fixed_hits_ = false;
};

}  // namespace trellis::detail::inline TRELLIS_TARGET

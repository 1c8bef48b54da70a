#pragma once

#include <algorithm>
#include <cmath>
#include <tracking/calibration.hpp>
#include <tracking/calibration/luminous_region.hpp>
#include <tracking/calibration/priors.hpp>
#include <tracking/calibration/weak_modes.hpp>
#include <tracking/detector/beam_line.hpp>
#include <utility>
#include <vector>

namespace trellis::detail::inline TRELLIS_TARGET {

/// Where the beam and the modules are thought to be. Each `improve` fits them to tracks that were found with that.
class Aligner {
 public:
  /// Both lengths are in mm; `resolution` is that of the best layer.
  Aligner(const Geometry& given, double uncertainty, double resolution)
      : given_{&given},
        bodies_{given},
        priors_{static_cast<int>(given.layers.size()), uncertainty, resolution},
        parameters_{BodyColumns::Zero(6, bodies_.size())},
        twists_{parameters_},
        last_move_{parameters_},
        hits_(bodies_.size()) {}

  /// Starts from a beam that was found elsewhere than given.
  void move_beam(const Beam& found) {
    parameters_.col(Hierarchy::beam).head<2>() << found.x - given_->beam.x, found.y - given_->beam.y;
    twists_ = bodies_.twists_of(parameters_);
    priors_.widen_beam(parameters_.col(Hierarchy::beam).norm());
  }

  /// Returns the size of the step, in errors. Only tracks with their true errors can `decide` that a level stays as
  /// drawn. `beam_width` is in mm.
  double improve(const AlignmentTracks& tracks, double beam_width, bool decide) {
    const NormalEquations equations{bodies_, tracks.vertices, beam_width};
    for (int body = 0; body < bodies_.size(); ++body) hits_[body] = equations.hits_of(body);
    sample_hits(tracks);
    const BodyColumns gradient = equations.gradient_after(-twists_);
    const auto fit_down_to = [&](int depth) {
      return GlobalFit{bodies_, equations, gradient, priors_down_to(depth, true), parameters_};
    };
    moved_levels_ = std::ssize(tracks.chi2s) < aligning::fewest_tracks ? std::min<int>(depth_, top_level) : depth_;
    GlobalFit fit = fit_down_to(moved_levels_);
    for (int update = 0; update < aligning::prior_updates; ++update) {
      priors_.learn(bodies_, fit);
      parameters_ = fit.parameters;
      fit = fit_down_to(moved_levels_);
    }
    // Halves, layers and groups are judged together, since they hold the same modules.
    for (const int depth : {module_level, top_level, beam_level}) {
      if (!decide || depth >= moved_levels_) continue;
      GlobalFit simpler = fit_down_to(depth);
      if (fit.log_odds - simpler.log_odds > aligning::least_log_odds) break;
      fit = std::move(simpler);
      depth_ = moved_levels_ = depth;
    }
    parameters_ = fit.parameters;
    const BodyColumns before = std::exchange(twists_, bodies_.twists_of(parameters_));
    errors_ = {bodies_, equations, fit, priors_down_to(moved_levels_, false)};
    if (has_moved_modules() && !equations.has_fixed_hits()) keep_centre();
    last_move_ = twists_ - before;
    measure_beam(equations, tracks, beam_width);
    const double step_chi2 = last_move_.cwiseProduct(equations.times(last_move_)).sum();
    return std::sqrt(std::max(step_chi2, 0.0) / (fit.resolved.sum() + 1));
  }

  [[nodiscard]] bool has_moved_modules() const { return moved_levels_ > top_level && !given_->modules.empty(); }
  [[nodiscard]] int hits_of_beam() const { return hits_[Hierarchy::beam]; }
  [[nodiscard]] const Estimate& beam_width() const { return beam_width_; }

  /// The given beam, on its fitted line, and with its centre at some z.
  [[nodiscard]] Beam beam_about(float z) const {
    Beam beam = given_->beam;
    const Eigen::Vector3d centre = centre_of_beam(z);
    const Vector6 move = about(centre) * twists_.col(Hierarchy::beam);
    beam.x = static_cast<float>(centre.x() + move[0]);
    beam.y = static_cast<float>(centre.y() + move[1]);
    beam.z = z;
    beam.slope_x = clamp(beam.slope_x + static_cast<float>(move[4]), -steepest_beam, steepest_beam);
    beam.slope_y = clamp(beam.slope_y - static_cast<float>(move[3]), -steepest_beam, steepest_beam);
    return beam;
  }

  /// Of that beam's x, y and slopes, from the tracks alone.
  [[nodiscard]] Beam beam_error_about(float z) const {
    if (hits_of_beam() < aligning::fewest_hits) return {};
    const Matrix6 to_centre = about(centre_of_beam(z));
    const Vector6 errors = (to_centre * beam_covariance_ * to_centre.transpose()).diagonal().cwiseSqrt();
    const auto error = [&](int parameter) { return static_cast<float>(errors[parameter]); };
    return {.x = error(0), .y = error(1), .slope_x = error(4), .slope_y = error(3)};
  }

  [[nodiscard]] Alignment alignment_of(int index) const {
    constexpr double largest_rotation = 0.05;  // rad; about each axis, within what a geometry allows
    const Module& module = given_->modules[index];
    if (!has_moved_modules()) return module.alignment;
    const Vector6 move = move_of(index, twists_);
    const Eigen::Vector3d rotation = vector_of(module.alignment.rotation) + move.tail<3>();
    const Eigen::Vector2d errors = hit_errors(index, errors_.against_neighbours(bodies_.chain_of(index)));
    return {numbers_of(vector_of(module.alignment.shift) + move.head<3>()),
            numbers_of(rotation.cwiseMin(largest_rotation).cwiseMax(-largest_rotation)), static_cast<float>(errors[0]),
            static_cast<float>(errors[1])};
  }

  /// mm; how far the last step took a module's centre.
  [[nodiscard]] double last_move_of(int module) const { return move_of(module, last_move_).head<3>().norm(); }

  /// mm; the root mean square of that over the hits, along one axis.
  [[nodiscard]] double typical_last_move() const {
    double squares = 0, hits = 0;
    for (int module = 0; module < std::ssize(given_->modules); ++module) {
      const int own = hits_[bodies_.chain_of(module).back()];
      squares += own * square(last_move_of(module));
      hits += own;
    }
    return std::sqrt(squares / (3 * hits + 1));
  }

  [[nodiscard]] Vector5<double> weak_variances(const LinearTrack& track) const {
    return weak_variances_of(track, bodies_, errors_);
  }

  /// Fills in the groups, the modules and the deformations.
  void describe(CalibrationReport& report) const {
    if (!has_moved_modules()) return;
    std::vector<bool> is_listed(bodies_.size());
    for (int module = 0; module < std::ssize(given_->modules); ++module) {
      const std::span<const int> chain = bodies_.chain_of(module), down_to_group = chain.first(chain.size() - 1);
      report.modules.push_back(placement_of(chain));
      if (!is_listed[down_to_group.back()]) report.groups.push_back(placement_of(down_to_group));
      is_listed[down_to_group.back()] = true;
    }
    std::ranges::sort(report.groups, {}, &Placement::id);
    report.deformations = deformations_of(*given_, bodies_, errors_);
  }

 private:
  [[nodiscard]] bool is_fitted(int body, int depth) const {
    return bodies_[body].level < depth && !bodies_[body].is_redundant && hits_[body] >= aligning::fewest_hits;
  }

  /// Those of the bodies on the levels above a depth, and 0 for the rest. A level of which no body is fitted has none.
  [[nodiscard]] BodyColumns priors_down_to(int depth, bool only_fitted) const {
    std::array<bool, levels> is_measured{};
    for (int body = 0; body < bodies_.size(); ++body) is_measured[bodies_[body].level] |= is_fitted(body, depth);
    BodyColumns priors = BodyColumns::Zero(6, bodies_.size());
    for (int body = 0; body < bodies_.size(); ++body) {
      if (only_fitted ? is_fitted(body, depth) : is_measured[bodies_[body].level] && !bodies_[body].is_redundant)
        priors.col(body) = priors_.of(bodies_[body]);
    }
    return priors;
  }

  /// No track tells where the detector is as a whole. So the centre of its sensors' area stays where it is drawn, and
  /// all displacements and errors are taken against that.
  void keep_centre() {
    std::vector<int> tops;
    for (int body = 0; body < bodies_.size() && bodies_[body].level <= top_level; ++body) {
      if (body != Hierarchy::beam || is_fitted(body, levels)) tops.push_back(body);
    }
    double area = 0;
    for (const Module& module : given_->modules) area += module.half_u * module.half_v;
    for (int axis = 0; axis < 3; ++axis) {
      const TwistSum mean = sum_over_modules(*given_, bodies_, [&](const Module& module) -> Eigen::Vector3d {
        return module.half_u * module.half_v / area * Eigen::Vector3d::Unit(axis);
      });
      double shift = 0;
      for (const auto& [body, weights] : mean) shift += weights.dot(twists_.col(body));
      for (const int body : tops) twists_(axis, body) -= shift;
      errors_.subtract(mean, axis, tops);
    }
  }

  /// The beam's width, and the errors of its line.
  void measure_beam(const NormalEquations& equations, const AlignmentTracks& tracks, double prior) {
    std::vector<VertexOffset> coordinates;
    for (std::size_t vertex = 1; vertex < tracks.vertices.size(); ++vertex) {
      if (std::ssize(tracks.vertices[vertex].tracks) < fewest_vertex_tracks) continue;
      const Eigen::Vector3d offset = equations.offset_after(last_move_, vertex);
      for (int axis = 0; axis < 2; ++axis) {
        // The prior has pulled the vertex toward the line, by the share of its variance that is left.
        const double variance = equations.covariance_of(vertex)(axis, axis), resolved = 1 - variance / square(prior);
        if (resolved > 0) coordinates.push_back({offset[axis] / resolved, variance / resolved});
      }
    }
    beam_width_ = measure_width(coordinates, prior);
    const Vector6 free = aligning::vertex_freedom * priors_.of(bodies_[Hierarchy::beam]).cwiseSign();
    beam_covariance_ = covariance_alone(bodies_, equations, Hierarchy::beam, free);
  }

  [[nodiscard]] Eigen::Vector3d centre_of_beam(float z) const {
    const Beam& beam = given_->beam;
    const Point<float> offset = beam_at(beam, z);
    return {beam.x + offset.x, beam.y + offset.y, z};
  }

  /// A module's shift, and its rotation about its centre.
  [[nodiscard]] Vector6 move_of(int module, const BodyColumns& twists) const {
    return about(vector_of(given_->modules[module].centre)) * Hierarchy::sum_over(bodies_.chain_of(module), twists);
  }

  void sample_hits(const AlignmentTracks& tracks) {
    sampled_hits_.assign(given_->modules.size(), {});
    for (const CommonVertex& vertex : tracks.vertices) {
      for (const TrackChi2& track : vertex.tracks) {
        for (const TrackPoint& point : track.points) {
          if (point.module >= 0 && sampled_hits_[point.module].size() < aligning::sampled_hits)
            sampled_hits_[point.module].push_back(point.jacobian);
        }
      }
    }
  }

  /// What a covariance of a module's twist adds to its hits along u and v. A narrow beam lights only a part of it.
  [[nodiscard]] Eigen::Vector2d hit_errors(int module, const Matrix6& covariance) const {
    const std::vector<TwistJacobian> hits = sampled_hits_[module].size() == aligning::sampled_hits
                                                ? sampled_hits_[module]
                                                : even_hits_on(given_->modules[module]);
    Eigen::Vector2d variances = Eigen::Vector2d::Zero();
    for (const TwistJacobian& hit : hits) variances += (hit * covariance * hit.transpose()).diagonal();
    return (variances / static_cast<double>(hits.size())).cwiseMax(0).cwiseSqrt();
  }

  /// Of straight tracks from the beam.
  [[nodiscard]] std::vector<TwistJacobian> even_hits_on(const Module& module) const {
    constexpr double gauss_node = 0.57735;  // of a half size; four such points average a quadratic over a rectangle
    constexpr double least_cosine = 0.3;    // of a track to the normal; few tracks graze a module more
    const Eigen::Vector3d u = vector_of(module.u), v = vector_of(module.v), normal = u.cross(v);
    Eigen::Vector3d track = (vector_of(module.centre) - centre_of_beam(given_->beam.z)).normalized();
    const double cosine = track.dot(normal);
    track += (std::copysign(std::max(std::abs(cosine), least_cosine), cosine) - cosine) * normal;
    std::vector<TwistJacobian> hits;
    for (const double along_u : {-gauss_node, gauss_node}) {
      for (const double along_v : {-gauss_node, gauss_node}) {
        const Eigen::Vector3d point =
            vector_of(module.centre) + along_u * module.half_u * u + along_v * module.half_v * v;
        hits.push_back(seen_along(track, point, u, v));
      }
    }
    return hits;
  }

  /// Of the last body of a chain.
  [[nodiscard]] Placement placement_of(std::span<const int> chain) const {
    const RigidBody& body = bodies_[chain.back()];
    const Matrix6 to_centre = about(body.centre);
    const Vector6 move = to_centre * Hierarchy::sum_over(chain, twists_);
    const Vector6 errors =
        (to_centre * errors_.overall(chain) * to_centre.transpose()).diagonal().cwiseMax(0).cwiseSqrt();
    return {.id = body.id,
            .layer = body.layer,
            .hits = hits_[chain.back()],
            .fitted = is_fitted(chain.back(), moved_levels_),
            .centre = numbers_of(body.centre),
            .shift = numbers_of(move.head<3>()),
            .shift_error = numbers_of(errors.head<3>()),
            .rotation = numbers_of(move.tail<3>()),
            .rotation_error = numbers_of(errors.tail<3>())};
  }

  const Geometry* given_;
  Hierarchy bodies_;
  Priors priors_;
  BodyColumns parameters_, twists_, last_move_;
  std::vector<int> hits_;
  std::vector<std::vector<TwistJacobian>> sampled_hits_;  ///< by module
  int depth_ = levels;                                    ///< the levels that may still move
  int moved_levels_ = 0;                                  ///< those that the last fit had tracks for
  AlignmentErrors errors_;
  Estimate beam_width_;
  Matrix6 beam_covariance_ = Matrix6::Zero();
};

}  // namespace trellis::detail::inline TRELLIS_TARGET

#pragma once

#include <algorithm>
#include <cmath>
#include <geometry/geometry.hpp>
#include <map>
#include <set>
#include <span>
#include <tracking/calibration/track_chi2.hpp>
#include <vector>

namespace trellis::detail::inline TRELLIS_TARGET {

/// What an alignment can move, from the whole to the parts. Barrels and end caps are built in halves, which are split
/// one way or the other. Without those levels, the priors of the parts would claim to hold the weak modes.
enum Level : int { beam_level, upper_lower_level, left_right_level, layer_level, group_level, module_level, levels };

/// The first level of the detector itself.
inline constexpr Level top_level = upper_lower_level;

/// Something that moves as one. Its six parameters are shifts along its own axes, and rotations about them. A rotation
/// counts by how far it moves the body's area, so that all six are in mm.
struct RigidBody {
  Level level;
  int layer;  ///< of its first module
  std::int64_t id;
  Eigen::Vector3d centre;
  Matrix6 twists;             ///< that of each parameter
  int modules = 0;            ///< that it holds
  bool is_redundant = false;  ///< a module that is alone in its group, whose parameters it would repeat
};

/// The bodies, level by level. A module moves by the sum of its chain, which has one on each level of the detector.
class Hierarchy {
 public:
  static constexpr int beam = 0;

  explicit Hierarchy(const Geometry& geometry) : chains_(geometry.modules.size()) {
    constexpr float shortest_beam = 1;  // mm; the slopes of a point need a lever too
    const Beam& line = geometry.beam;
    add({beam_level, 0, 0, {line.x, line.y, line.z}, {}}, Eigen::Matrix3d::Identity(),
        Eigen::Vector3d::Constant(std::max(line.sigma_z, shortest_beam)));
    const std::vector<std::int64_t> groups = groups_of_modules(geometry);
    const std::vector<std::array<int, 2>> halves = halves_of_modules(geometry, groups);
    for (int level = top_level; level < levels; ++level) {
      std::map<std::int64_t, std::vector<int>> members;
      for (int i = 0; i < std::ssize(geometry.modules); ++i) {
        const Module& module = geometry.modules[i];
        const std::array<std::int64_t, levels> ids{0, halves[i][0], halves[i][1], module.layer, groups[i], i};
        members[ids[level]].push_back(i);
      }
      for (const auto& [id, modules] : members) add_body_of(geometry, modules, static_cast<Level>(level), id);
    }
  }

  [[nodiscard]] int size() const { return static_cast<int>(bodies_.size()); }
  const RigidBody& operator[](int body) const { return bodies_[body]; }

  /// The bodies that move a TrackPoint::module, the largest first.
  [[nodiscard]] std::span<const int> chain_of(int module) const {
    if (module >= 0) return chains_[module];
    return {&beam, module == TrackPoint::on_beam ? 1U : 0U};
  }

  [[nodiscard]] BodyColumns twists_of(const BodyColumns& parameters) const {
    BodyColumns twists(6, size());
    for (int body = 0; body < size(); ++body) twists.col(body) = bodies_[body].twists * parameters.col(body);
    return twists;
  }

  [[nodiscard]] static Vector6 sum_over(std::span<const int> chain, const BodyColumns& twists) {
    Vector6 sum = Vector6::Zero();
    for (const int body : chain) sum += twists.col(body);
    return sum;
  }

 private:
  /// If no two modules share a group, those that lie in one plane of a layer are taken for a stave, which gets the
  /// group of the first. Were they fitted as independent, their common displacement would pass for a weak mode.
  static std::vector<std::int64_t> groups_of_modules(const Geometry& geometry) {
    constexpr double angle_step = 0.01, distance_step = 0.5;  // rad and mm; within these, planes are the same
    std::vector<std::int64_t> groups(geometry.modules.size());
    std::ranges::transform(geometry.modules, groups.begin(), &Module::group);
    if (std::set(groups.begin(), groups.end()).size() < groups.size()) return groups;
    std::map<std::array<long, 5>, std::int64_t> planes;
    for (std::size_t i = 0; i < groups.size(); ++i) {
      const Module& module = geometry.modules[i];
      const Eigen::Vector3d normal = vector_of(module.u).cross(vector_of(module.v));
      const double distance = normal.dot(vector_of(module.centre));
      const auto steps = [&](double value, double step) { return std::lround((distance < 0 ? -value : value) / step); };
      const std::array<long, 5> plane{module.layer, steps(distance, distance_step), steps(normal.x(), angle_step),
                                      steps(normal.y(), angle_step), steps(normal.z(), angle_step)};
      groups[i] = planes.try_emplace(plane, module.group).first->second;
    }
    return groups;
  }

  /// For each module, the numbers of its half when its barrel or end cap is cut across y, and across x.
  static std::vector<std::array<int, 2>> halves_of_modules(const Geometry& geometry,
                                                           const std::vector<std::int64_t>& groups) {
    constexpr float widest_gap = 3;   // between the layers of one support, as a ratio of their radii or their z
    constexpr double central = 0.01;  // of a layer's radius; a group so near the cut belongs to neither side
    std::vector<int> supports{0};
    for (std::size_t i = 1; i < geometry.layers.size(); ++i) {
      const Layer &inner = geometry.layers[i - 1], &outer = geometry.layers[i];
      const bool shares_support = inner.kind == outer.kind && (inner.position > 0) == (outer.position > 0) &&
                                  std::abs(outer.position) < widest_gap * std::abs(inner.position);
      supports.push_back(supports.back() + (shares_support ? 0 : 1));
    }
    std::map<std::int64_t, std::array<double, 3>> sums;  // of each group: x, y and the modules
    for (std::size_t i = 0; const Module& module : geometry.modules) {
      auto& [x, y, count] = sums[groups[i++]];
      x += module.centre[0];
      y += module.centre[1];
      count += 1;
    }
    std::vector<std::array<int, 2>> halves;
    for (const Module& module : geometry.modules) {
      const std::array<double, 3>& sum = sums[groups[halves.size()]];
      const double margin = central * geometry.layers[module.layer].r_max * sum[2];
      const auto half = [&](double place) {
        return 3 * supports[module.layer] + (place > margin ? 2 : place < -margin ? 0 : 1);
      };
      halves.push_back({half(sum[1]), half(sum[0])});
    }
    return halves;
  }

  void add_body_of(const Geometry& geometry, const std::vector<int>& modules, Level level, std::int64_t id) {
    const auto count = static_cast<double>(modules.size());
    Eigen::Vector3d centre = Eigen::Vector3d::Zero();
    for (const int index : modules) centre += vector_of(geometry.modules[index].centre) / count;
    // A stave is displaced differently along, across and out of its plane, and so has the axes of its modules.
    const Module& first = geometry.modules[modules[0]];
    Eigen::Matrix3d axes = Eigen::Matrix3d::Identity();
    if (level >= group_level)
      axes << vector_of(first.u), vector_of(first.v), vector_of(first.u).cross(vector_of(first.v));

    Eigen::Array3d extent2 = Eigen::Array3d::Zero();  // the variance of its area along each axis
    for (const int index : modules) {
      const Module& module = geometry.modules[index];
      const auto squares = [&](const Eigen::Vector3d& arm) -> Eigen::Array3d {
        return (axes.transpose() * arm).array().square() / count;
      };
      extent2 += squares(vector_of(module.centre) - centre) +
                 (squares(module.half_u * vector_of(module.u)) + squares(module.half_v * vector_of(module.v))) / 3;
      chains_[index][level - top_level] = size();
    }
    const bool is_redundant =
        level == module_level && bodies_[chains_[modules[0]][group_level - top_level]].modules == 1;
    add({level, first.layer, id, centre, {}, static_cast<int>(modules.size()), is_redundant}, axes,
        (extent2.sum() - extent2).sqrt());
  }

  void add(RigidBody body, const Eigen::Matrix3d& axes, const Eigen::Vector3d& levers) {
    for (int axis = 0; axis < 3; ++axis) {
      const Eigen::Vector3d rotation = axes.col(axis) / levers[axis];
      body.twists.col(axis) << axes.col(axis), Eigen::Vector3d::Zero();
      body.twists.col(3 + axis) << body.centre.cross(rotation), rotation;
    }
    bodies_.push_back(body);
  }

  std::vector<RigidBody> bodies_;
  std::vector<std::array<int, levels - top_level>> chains_;
};

}  // namespace trellis::detail::inline TRELLIS_TARGET

#pragma once

#include <Eigen/Geometry>
#include <map>
#include <random>
#include <simulate/shell.hpp>
#include <simulate/simulate.hpp>
#include <tracking/calibration.hpp>

/// Gives simulated hits modules, and moves those out of place.
namespace trellis::test {

inline simulation::Vector vector_of(const std::array<float, 3>& v) { return {v[0], v[1], v[2]}; }
inline std::array<float, 3> array_of(const simulation::Vector& v) {
  return {static_cast<float>(v.x()), static_cast<float>(v.y()), static_cast<float>(v.z())};
}

/// The simulator's flat staves become `along` modules each, and the planes of its disks `sectors` each. Those of a
/// layer are grouped in `sectors` of azimuth. Only modules with a hit are listed.
inline LabelledSample with_modules(LabelledSample sample, int sectors, int along = 1) {
  using simulation::pi, simulation::Vector;
  const std::vector<simulation::Shell> shells = simulation::make_shells(sample.geometry, true);
  const auto part_of = [](double value, double low, double high, int parts) {
    return std::clamp(static_cast<int>((value - low) / (high - low) * parts), 0, parts - 1);
  };
  std::map<std::array<long, 3>, int> index_of;
  for (Hit& hit : sample.hits) {
    const Layer& layer = sample.geometry.layers[hit.layer];
    const Vector point{hit.x, hit.y, hit.z};
    const auto& surfaces = shells[hit.layer].surfaces;
    const auto plane = std::ranges::min_element(surfaces, {}, [&](const simulation::Surface& surface) {
      const double beyond =
          std::abs(std::remainder(std::atan2(hit.y, hit.x) - surface.phi, 2 * pi)) - surface.half_angle;
      return std::abs(surface.signed_distance(point)) + std::max(beyond, 0.0);
    });
    const bool is_disk = layer.kind == LayerKind::disk;
    const int sector = part_of(is_disk ? std::atan2(hit.y, hit.x) : plane->phi, -pi, pi, sectors);
    const int part = is_disk ? sector : part_of(hit.z, layer.z_min, layer.z_max, along);
    const auto [entry, is_new] = index_of.try_emplace(
        {hit.layer, is_disk ? std::lround(100 * plane->position) : plane - surfaces.begin(), part}, index_of.size());
    hit.module = entry->second;
    if (!is_new) continue;
    Module module{.id = 1000 + index_of.size(), .layer = hit.layer, .group = hit.layer * sectors + sector};
    if (is_disk) {
      const double phi = (sector + 0.5) * 2 * pi / sectors - pi, r = (layer.r_min + layer.r_max) / 2;
      module.centre = array_of({r * std::cos(phi), r * std::sin(phi), plane->position});
      module.u = {1, 0, 0};
      module.v = {0, 1, 0};
      module.half_u = module.half_v = static_cast<float>(layer.r_max - r + 2 * r * std::sin(pi / sectors / 2) * 1.5);
    } else {
      module.half_u = static_cast<float>(plane->position * std::tan(plane->half_angle));
      module.half_v = (layer.z_max - layer.z_min) / static_cast<float>(2 * along);
      module.centre =
          array_of(plane->position * plane->facing + (layer.z_min + (2 * part + 1) * module.half_v) * Vector::UnitZ());
      module.u = array_of(Vector::UnitZ().cross(plane->facing));
      module.v = {0, 0, 1};
    }
    sample.geometry.modules.push_back(module);
  }
  return sample;
}

/// The truth: a point that is drawn at p is at p + shift + rotation x p.
struct Displacement {
  simulation::Vector shift = simulation::Vector::Zero(), rotation = simulation::Vector::Zero();

  [[nodiscard]] simulation::Vector at(const simulation::Vector& point) const { return shift + rotation.cross(point); }
};

/// Moves the modules that share a `key` together, by so many mm and rad rms about the mean of their centres. The hits
/// are then reported as if nothing had moved.
template <class Key>
std::map<std::int64_t, Displacement> misalign(LabelledSample& sample, Key key, double shift, double rotation,
                                              unsigned seed = 1) {
  using simulation::Vector;
  std::mt19937 random{seed};
  std::normal_distribution<double> normal;
  const auto draw = [&](double size) {
    return Vector{size * normal(random), size * normal(random), size * normal(random)};
  };
  std::map<std::int64_t, std::vector<Vector>> centres;
  for (const Module& module : sample.geometry.modules)
    centres[std::invoke(key, module)].push_back(vector_of(module.centre));
  std::map<std::int64_t, Displacement> truth;
  for (const auto& [id, all] : centres) {
    Displacement own{draw(shift), draw(rotation)};
    for (const Vector& centre : all) own.shift -= own.rotation.cross(centre) / static_cast<double>(all.size());
    truth[id] = own;
  }
  // No track tells where the detector is as a whole.
  Vector mean = Vector::Zero();
  double area = 0;
  for (const Module& module : sample.geometry.modules) {
    mean += module.half_u * module.half_v * truth[std::invoke(key, module)].at(vector_of(module.centre));
    area += module.half_u * module.half_v;
  }
  for (auto& [id, own] : truth) own.shift -= mean / area;
  for (Hit& hit : sample.hits) {
    // The sensor has moved, and so the particle crosses it at another point.
    const Module& module = sample.geometry.modules[hit.module];
    const TrueCrossing& crossing = sample.crossings[hit.id];
    const Vector point{hit.x, hit.y, hit.z}, normal_axis = vector_of(module.u).cross(vector_of(module.v));
    const Vector move = truth[std::invoke(key, module)].at(point), flight{crossing.px, crossing.py, crossing.pz};
    const Vector way = std::abs(flight.normalized().dot(normal_axis)) > 0.1 ? flight : normal_axis;
    const auto [x, y, z] = array_of(point - move + way * move.dot(normal_axis) / way.dot(normal_axis));
    hit.x = x;
    hit.y = y;
    hit.z = z;
  }
  return truth;
}

/// The root mean square of the found shifts and rotations minus the true ones, over their errors.
inline double pull_width(std::span<const Placement> found, const std::map<std::int64_t, Displacement>& truth) {
  double squares = 0, count = 0;
  for (const Placement& body : found) {
    const Displacement& own = truth.at(body.id);
    const simulation::Vector shift = vector_of(body.shift) - own.at(vector_of(body.centre)),
                             rotation = vector_of(body.rotation) - own.rotation;
    squares += shift.cwiseQuotient(vector_of(body.shift_error)).squaredNorm() +
               rotation.cwiseQuotient(vector_of(body.rotation_error)).squaredNorm();
    count += 6;
  }
  return std::sqrt(squares / count);
}

}  // namespace trellis::test

#pragma once

#include <algorithm>
#include <cmath>
#include <geometry/layout.hpp>
#include <simulate/random.hpp>
#include <string>
#include <vector>

namespace trellis::test {

/// Draws the parts of one detector. No two layers touch, and the innermost barrel covers the luminous region.
class LayoutDraw {
 public:
  explicit LayoutDraw(std::uint64_t seed) : random_{seed, simulation::Random::Stream::material} {}

  Geometry geometry() {
    constexpr double most_bending = 1500;  // T mm; a track of 0.3 GeV still reaches the outermost barrel
    Geometry geometry;
    geometry.beam.sigma_xy = scale(0.01, 0.05);
    geometry.beam.sigma_z = scale(30, 60);
    const std::vector<Layer> barrels = draw_barrels(geometry.beam);
    geometry.bz = scale(0.4, std::min(4.0, most_bending / barrels.back().position));
    if (random_.chance(0.5)) geometry.bz = -geometry.bz;
    geometry.passives = {beryllium_pipe(0.8F * barrels.front().position, scale(0.3, 0.8))};
    geometry.layers = barrels;
    for (const Layer& forward : draw_disks(barrels)) geometry.layers.push_back(forward);
    for (const Layer& backward : draw_disks(barrels)) geometry.layers.push_back(mirrored(backward));
    return geometry;
  }

 private:
  /// Even in its logarithm.
  float scale(double low, double high) { return static_cast<float>(low * std::pow(high / low, random_.uniform())); }
  int count(int low, int high) { return static_cast<int>(random_.uniform(low, high + 1)); }

  /// Layers differ, but by less than detectors do.
  Sensors draw_sensors() {
    Sensors sensors{.frame_length = 25};
    sensors.x_over_x0 = material_ * scale(0.7, 1.4);
    sensors.sigma_u = resolution_ * scale(0.8, 1.25);
    sensors.sigma_v = sensors.sigma_u * elongation_;
    return sensors;
  }

  /// 4 to 11 radii, whose ratios vary by up to a factor of two, and a close partner for up to 3 of them.
  std::vector<float> draw_radii() {
    const float inner = scale(12, 40);
    const float outer = scale(160, 900);
    std::vector<float> radii(count(4, 11));
    for (std::size_t i = 1; i < radii.size(); ++i) radii[i] = radii[i - 1] + scale(1, 2);
    const float steps = radii.back();
    for (float& radius : radii) radius = inner * std::pow(outer / inner, radius / steps);

    const int pairs = random_.chance(0.4) ? count(1, 3) : 0;
    const int first = count(0, static_cast<int>(radii.size()) - 1 - pairs);
    for (int i = first; i < first + pairs; ++i) {
      const float gap = std::min(scale(1, 4), (radii[i + 1] - radii[i]) / 3);  // mm
      radii.push_back(radii[i] + gap);
    }
    std::ranges::sort(radii);
    return radii;
  }

  /// A barrel is as long as the one inside it, or longer.
  std::vector<Layer> draw_barrels(const Beam& beam) {
    std::vector<Layer> barrels;
    float half_length = 0;
    for (const float radius : draw_radii()) {
      half_length = std::max(half_length, 3.5F * beam.sigma_z + radius * scale(1.1, 2));
      barrels.push_back(barrel(radius, half_length, draw_sensors()));
    }
    return barrels;
  }

  /// The disks of one side, at +z. Each is as wide as the barrels that reach past it allow, or somewhat less.
  std::vector<Layer> draw_disks(const std::vector<Layer>& barrels) {
    constexpr float clearance = 5;   // mm, between a disk and a barrel
    constexpr float narrowest = 20;  // mm, from a disk's inner edge to its outer one
    const std::size_t wanted = random_.chance(0.25) ? 0 : count(1, 14);
    const float opening = scale(0.005, 0.03);  // the holes widen with z, as around a conical pipe
    std::vector<Layer> disks;
    float z = barrels.front().z_max;
    while (disks.size() < wanted) {
      z *= scale(1.06, 1.28);
      const auto around = std::ranges::find_if(barrels, [&](const Layer& one) { return one.z_max + clearance > z; });
      const float room = around == barrels.end() ? barrels.back().position : around->position - clearance;
      const float r_min = std::min(barrels.front().position + opening * z, barrels.back().position / 2);
      const float r_max = room * scale(0.85, 1);
      if (r_max >= r_min + narrowest) disks.push_back(disk(z, r_min, r_max, draw_sensors()));
    }
    return disks;
  }

  simulation::Random random_;
  float material_ = scale(0.0015, 0.02);                      ///< x / X0 of a typical layer
  float resolution_ = scale(0.003, 0.02);                     ///< mm, of a typical layer
  float elongation_ = random_.chance(0.3) ? scale(1, 3) : 1;  ///< of the pixels
};

/// A detector of 4 to 14 barrels, some in close pairs, and 0 to 14 unlike disks on each side, which may lie inside
/// longer barrels. Its field, material and resolution are random too. A seed gives the same one on every platform.
inline Geometry random_layout(std::uint64_t seed) {
  Geometry geometry = LayoutDraw{seed}.geometry();
  geometry.name = "random-" + std::to_string(seed);
  return geometry;
}

}  // namespace trellis::test

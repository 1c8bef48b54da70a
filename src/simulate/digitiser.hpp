#pragma once

#include <geometry/geometry.hpp>
#include <map>
#include <simulate/particle.hpp>
#include <simulate/random.hpp>
#include <tracking/hit.hpp>
#include <vector>

namespace trellis::simulation {

/// Turns the true places of hits into the pixels that fire. It refers to the geometry and the settings.
class Digitiser {
 public:
  /// Throws std::invalid_argument unless every layer has modules, and every module its pitches.
  Digitiser(const Geometry& geometry, const SimulationSettings& settings);

  /// Returns whether any pixel fired. Without a momentum the hit is noise, which fires one.
  bool add(const Hit& hit, const Vector& momentum);
  /// For every frame between two times, in ns.
  void add_hot_pixels(double first_time, double last_time);

  /// Each pixel once in a frame, in the order of frame, module, column and row.
  std::vector<Digit> finish();

 private:
  void diffuse(const Hit& hit, const Eigen::Vector2d& place, double charge);

  const Geometry* geometry_;
  const SimulationSettings* settings_;
  Random random_;
  std::map<Pixel, double> charges_;  ///< of one hit
  std::vector<Digit> digits_;
};

}  // namespace trellis::simulation

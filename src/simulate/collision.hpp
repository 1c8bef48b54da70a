#pragma once

#include <geometry/geometry.hpp>
#include <simulate/settings.hpp>
#include <vector>

namespace trellis {

/// A charged particle to transport: an electron, muon, pion, kaon or proton, of either sign.
struct Emission {
  int pdg = 211;
  Triple momentum{};
  Triple offset{};  ///< of its origin from the collision
};

struct Collision {
  Triple position{};
  double time = 0;
  std::vector<Emission> particles{};
};

/// The collisions that `simulate` transports, in order of time.
std::vector<Collision> generate_collisions(const Geometry& geometry, const SimulationSettings& settings);

}  // namespace trellis

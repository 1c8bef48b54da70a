#pragma once

#include <geometry/geometry.hpp>
#include <simulate/random.hpp>
#include <simulate/settings.hpp>
#include <string_view>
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

/// The PDG codes that a gun chooses from: one, or those of both charges. It reads "electron", "muon",
/// "pion", "kaon" or "proton", with or without a + or - behind it, or a PDG code. Throws std::invalid_argument.
std::vector<int> parse_species(std::string_view name);

/// The mean number in a collision that the built-in generator makes.
double particles_per_collision(const SimulationSettings& settings);

/// One particle from the gun, whatever its origin.
Emission draw_from_gun(const Gun& gun, simulation::Random& random);

/// The collisions that `simulate` transports, in order of time.
std::vector<Collision> generate_collisions(const Geometry& geometry, const SimulationSettings& settings);

}  // namespace trellis

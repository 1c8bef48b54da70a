#pragma once

#include <filesystem>
#include <geometry/geometry.hpp>
#include <simulate/collision.hpp>
#include <vector>

namespace trellis::simulation {

/// The first events of a generator's file, in the text form of HepMC3 or HepMC2, each with the charged particles of its
/// final state. It warns of those that cannot be simulated. Throws an InputError, also if the library was not built in.
std::vector<Collision> read_hepmc(const std::filesystem::path& file, std::int64_t most, const Geometry& geometry);

}  // namespace trellis::simulation

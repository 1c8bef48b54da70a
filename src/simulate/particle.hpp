#pragma once

#include <Eigen/Geometry>
#include <array>
#include <cstdlib>
#include <geometry/description.hpp>
#include <simulate/settings.hpp>
#include <stdexcept>
#include <string>

namespace trellis::simulation {

using Vector = Eigen::Vector3d;

inline Vector to_vector(const Triple& triple) { return {triple[0], triple[1], triple[2]}; }
inline Triple to_triple(const Vector& vector) { return {vector.x(), vector.y(), vector.z()}; }
inline double transverse(const Vector& vector) { return vector.head<2>().norm(); }
inline double azimuth_of(const Vector& vector) { return std::atan2(vector.y(), vector.x()); }

inline Vector momentum_of(double pt, double eta, double phi) {
  return pt * Vector{std::cos(phi), std::sin(phi), std::sinh(eta)};
}

/// Where the beam line passes a z.
inline Vector beam_point(const Beam& beam, double z) {
  return {beam.x + beam.slope_x * (z - beam.z), beam.y + beam.slope_y * (z - beam.z), z};
}

struct Species {
  int pdg = 0;
  int charge = 0;
  double mass = 0;  ///< GeV
};

inline constexpr Species electron{11, -1, 0.000510999}, muon{13, -1, 0.105658}, pion{211, 1, 0.139570},
    kaon{321, 1, 0.493677}, proton{2212, 1, 0.938272};

inline std::optional<Species> find_species(int pdg) {
  for (const Species& species : {pion, kaon, proton, muon, electron}) {
    if (pdg == species.pdg) return species;
    if (pdg == -species.pdg) return Species{pdg, -species.charge, species.mass};
  }
  return std::nullopt;
}

inline Species species_of(int pdg) {
  if (const std::optional<Species> species = find_species(pdg)) return *species;
  throw std::invalid_argument("cannot simulate PDG code " + std::to_string(pdg) +
                              "; electrons, muons, charged pions and kaons, and protons are known");
}

struct Particle {
  Species species;
  Vector position;
  Vector momentum;
};

}  // namespace trellis::simulation

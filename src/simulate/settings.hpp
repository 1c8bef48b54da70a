#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>

namespace trellis {

using Triple = std::array<double, 3>;

/// The field in T at a position in mm.
using FieldFunction = std::function<Triple(const Triple&)>;

struct Interval {
  double low = 0, high = 0;
};

inline constexpr int most_events = 100'000'000;
inline constexpr double highest_pt = 1000;      ///< GeV; radiation, which is not simulated, takes over for muons here
inline constexpr double lowest_gun_pt = 0.001;  ///< GeV; anything softer stops in the beam pipe
inline constexpr double largest_eta = 8;        ///< 0.7 mrad from the beam

/// Shoots particles of one species, evenly in phi, in eta and in the logarithm of pT.
struct Gun {
  std::string species = "muon";  ///< see `parse_species`
  int particles = 1;             ///< in each collision
  Interval pt{1, 1};             ///< GeV
  Interval eta{-1, 1};
  std::optional<Triple> origin{};  ///< mm; without it, the luminous region
};

struct SimulationSettings {
  std::uint64_t seed = 1;

  int events = 1;                  ///< bunch crossings
  int pile_up = 1;                 ///< collisions in each
  double rate = 0;                 ///< kHz, of events at random times; with 0 no two events share a frame
  double dn_deta = 30;             ///< mean charged primaries of a collision per unit of eta
  double multiplicity_spread = 0;  ///< of the log of that mean, between collisions; about 0.8 for minimum-bias pp
  double max_eta = 2.5;            ///< particles are spread evenly up to this |eta|
  double min_pt = 0.03;            ///< GeV; the spectrum starts here
  double decays = 0.05;            ///< K0s and Lambda that decay to charged pairs, per charged primary
  bool cosmics = false;            ///< each collision is replaced by one muon from above
  double test_beam = 0;  ///< GeV; if above 0, each collision is replaced by one muon of this momentum along the beam
  double divergence = 0.001;      ///< rad; of that test beam, in x and in y
  std::optional<Gun> gun{};       ///< replaces the particles of each collision
  std::filesystem::path hepmc{};  ///< a generator's events replace the collisions, until they or `events` run out

  double efficiency = 0.99;  ///< chance that a live sensor gives a hit
  double noise = 0;          ///< mean hits per layer and frame
  double max_turns = 1;      ///< a curling particle ends after this many
  bool staves = true;        ///< layers with a depth are flat overlapping sensors, not one cylinder or plane
  bool material_map = true;  ///< the detector's map, if it has one, replaces the material of its surfaces
  bool scattering = true;
  bool energy_loss = true;
  bool smearing = true;
  FieldFunction field{};  ///< replaces the detector's bz and field map

  bool digits = false;       ///< the modules' pixels fire, and the hits are not smeared
  bool charge = false;       ///< digits have a charge, in units of what a particle leaves at normal incidence
  double thickness = 0.025;  ///< mm; of the silicon that collects charge
  double diffusion = 0.008;  ///< mm; the rms by which charge spreads
  double threshold = 0.05;   ///< the charge at which a pixel fires
  int hot_pixels = 0;        ///< that fire in every frame
};

/// Calls `visit(name, meaning, value&, lowest, highest)` for every number and switch but the seed and the gun.
template <class Settings, class Visit>
void describe_simulation(Settings& settings, Visit visit) {
  visit("events", "Bunch crossings.", settings.events, 0, most_events);
  visit("pile_up", "Collisions in each event.", settings.pile_up, 1, 1e4);
  visit("rate", "Events at random times, in kHz; with 0 no two share a frame.", settings.rate, 0, 1e6);
  visit("dn_deta", "Mean charged primaries of a collision per unit of eta.", settings.dn_deta, 0, 1e5);
  visit("multiplicity_spread", "Spread of the log of that mean between collisions.", settings.multiplicity_spread, 0,
        2);
  visit("max_eta", "Particles are spread evenly up to this |eta|.", settings.max_eta, 0, largest_eta);
  visit("min_pt", "Where the pT spectrum starts, in GeV.", settings.min_pt, 0, highest_pt);
  visit("decays", "K0s and Lambda decays per charged primary.", settings.decays, 0, 10);
  visit("cosmics", "Replace each collision by one muon from above.", settings.cosmics, 0, 1);
  visit("test_beam", "Replace each collision by one muon along the beam, of this momentum in GeV.", settings.test_beam,
        0, 1e4);
  visit("divergence", "Angular spread of that test beam, in rad.", settings.divergence, 1e-6, 0.1);
  visit("efficiency", "Chance that a live sensor gives a hit.", settings.efficiency, 0, 1);
  visit("noise", "Mean noise hits per layer and frame.", settings.noise, 0, 1e7);
  visit("max_turns", "A curling particle ends after this many turns.", settings.max_turns, 0.01, 100);
  visit("staves", "Build layers that have a depth from flat overlapping sensors.", settings.staves, 0, 1);
  visit("material_map", "Take all material from the detector's map, if it has one.", settings.material_map, 0, 1);
  visit("scattering", "Scatter particles in material.", settings.scattering, 0, 1);
  visit("energy_loss", "Slow particles in material.", settings.energy_loss, 0, 1);
  visit("smearing", "Smear hits by their layer's resolution.", settings.smearing, 0, 1);
  visit("digits", "Also write the pixels that fire; the detector needs modules.", settings.digits, 0, 1);
  visit("charge", "Give the digits a charge.", settings.charge, 0, 1);
  visit("thickness", "Depth of the silicon that collects the digits' charge, in mm.", settings.thickness, 0.001, 1);
  visit("diffusion", "Spread of that charge, in mm.", settings.diffusion, 1e-4, 0.05);
  visit("threshold", "Charge that fires a pixel, over a particle's at normal incidence.", settings.threshold, 0.001, 1);
  visit("hot_pixels", "Pixels that give a digit in every frame.", settings.hot_pixels, 0, 1e6);
}

}  // namespace trellis

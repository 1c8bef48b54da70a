#pragma once

#include <io/simulation.hpp>

namespace trellis {

inline constexpr int most_events = 100'000'000;
inline constexpr double highest_pt = 1000;      ///< GeV; radiation, which is not simulated, takes over for muons here
inline constexpr double lowest_gun_pt = 0.001;  ///< GeV; anything softer stops in the beam pipe
inline constexpr double largest_eta = 8;        ///< 0.7 mrad from the beam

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

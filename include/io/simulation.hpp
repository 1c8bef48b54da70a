#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <io/export.hpp>
#include <io/sample_types.hpp>
#include <optional>
#include <string>

/// The fast simulator (docs/simulation.md). Link Trellis::io.
namespace trellis {

/// x, y and z.
using Triple = std::array<double, 3>;

/// The field in T at a position in mm.
using FieldFunction = std::function<Triple(const Triple&)>;

/// The values between which a quantity is drawn.
struct Interval {
  double low = 0, high = 0;
};

/// Shoots particles of one species, evenly in phi, in eta and in the logarithm of pT.
struct Gun {
  /// electron, muon, pion, kaon or proton, of both charges unless a + or - follows; or a PDG code
  std::string species = "muon";
  int particles = 1;  ///< in each collision
  Interval pt{1, 1};  ///< GeV
  Interval eta{-1, 1};
  std::optional<Triple> origin{};  ///< mm; without it, the luminous region
};

/// The options of `trellis simulate`.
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

/// Generates collisions and records them. Hits are sorted by time, layer and z, and a hit's id is its index; the id of
/// a particle or vertex is its index plus 1. Throws std::invalid_argument for an impossible detector or setting.
TRELLIS_IO_EXPORT LabelledSample simulate(const Geometry& geometry, const SimulationSettings& settings);

}  // namespace trellis

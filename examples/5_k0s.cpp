// Rebuilds K0s -> pi+ pi- in Geant4 pp collisions, with the V0 finder and then step by step, and prints the mass peak.
#include <algorithm>
#include <array>
#include <cstdio>
#include <geometry/its2.hpp>
#include <io/files.hpp>
#include <tracking/decay_fitter.hpp>
#include <tracking/tracker.hpp>
#include <tracking/v0_finder.hpp>

int main(int argc, char** argv) {
  const Kokkos::ScopeGuard kokkos{argc, argv};
  const Kokkos::DefaultExecutionSpace space;
  const trellis::Geometry geometry = trellis::Its2::geometry();
  trellis::Tracker<trellis::Its2> tracker{space, geometry};
  const trellis::Result& result = tracker.run(space, trellis::io::read_sample("data/its2-pp").hits);

  trellis::V0Finder finder{space, geometry};
  const trellis::DecayFitter fitter{geometry};

  constexpr int lowest = 398, bin_width = 20;  // MeV
  std::array<int, 11> counts{};
  for (const trellis::V0& v0 : finder.run(space, result).v0s) {
    if (v0.pdg != trellis::k0s_pdg || v0.primary_vertex < 0) continue;
    // The V0 holds all of this already. Any other decay is fitted in the same way.
    const trellis::ParticleState positive = fitter.particle(result.tracks[v0.positive], trellis::pion_mass);
    const trellis::ParticleState negative = fitter.particle(result.tracks[v0.negative], trellis::pion_mass);
    const auto decay = fitter.fit({positive, negative});
    if (!decay || fitter.decay_length(*decay, result.vertices[v0.primary_vertex]).pointing_angle > 0.05F) continue;
    const long bin = std::lround((1000 * decay->parent.mass - lowest) / bin_width);
    if (bin >= 0 && bin < std::ssize(counts)) ++counts[bin];
  }
  for (int bin = 0; bin < std::ssize(counts); ++bin) {
    std::printf("%d MeV %s\n", lowest + bin * bin_width, std::string(counts[bin], '#').c_str());
  }
  const long peak = lowest + bin_width * (std::ranges::max_element(counts) - counts.begin());
  return peak == 498 ? 0 : 1;
}

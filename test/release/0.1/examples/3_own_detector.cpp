// Tracks in a detector of your own, which small_barrel.hpp defines: here, one 1 GeV particle.
#include <cmath>
#include <cstdio>
#include <tracking/tracker.hpp>

#include "small_barrel.hpp"

int main(int argc, char** argv) {
  const Kokkos::ScopeGuard kokkos{argc, argv};
  const Kokkos::DefaultExecutionSpace space;
  const trellis::Geometry geometry = SmallBarrel::geometry();

  const float diameter = 2 / (0.299792458e-3F * geometry.bz);
  std::vector<trellis::Hit> hits;
  for (int layer = 0; layer < SmallBarrel::topology.barrels; ++layer) {
    const float radius = geometry.layers[layer].position, phi = std::asin(radius / diameter);
    hits.push_back({hits.size(), 0, layer, radius * std::cos(phi), radius * std::sin(phi), 0.5F * phi * diameter, phi});
  }

  trellis::Tracker<SmallBarrel> tracker{space, geometry};
  const trellis::Result& result = tracker.run(space, hits);
  for (const trellis::Track& track : result.tracks) std::printf("pT = %.3f GeV\n", track.at_beam.pt());
  return result.tracks.size() == 1 ? 0 : 1;
}

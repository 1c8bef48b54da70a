// Reconstructs Pb-Pb collisions in ALICE's ITS2, and prints the mean pT of each.
#include <cstdio>
#include <geometry/its2.hpp>
#include <tracking/tracker.hpp>

#include "read_hits.hpp"

int main(int argc, char** argv) {
  const Kokkos::ScopeGuard kokkos{argc, argv};
  const Kokkos::DefaultExecutionSpace space;

  const std::vector<trellis::Hit> hits = read_hits("its2-pbpb");
  trellis::Tracker<trellis::Its2> tracker{space, trellis::Its2::geometry()};
  const trellis::Result& result = tracker.run(space, hits);

  std::vector<double> summed_pt(result.vertices.size());
  for (const trellis::Track& track : result.tracks) {
    if (track.vertex >= 0) summed_pt[track.vertex] += track.at_beam.pt();
  }
  for (std::size_t i = 0; i < result.vertices.size(); ++i) {
    const trellis::Vertex& vertex = result.vertices[i];
    std::printf("z = %8.3f mm: %5d tracks, mean pT %.3f GeV\n", vertex.z, vertex.contributors,
                summed_pt[i] / vertex.contributors);
  }
  return result.vertices.empty() ? 1 : 0;
}

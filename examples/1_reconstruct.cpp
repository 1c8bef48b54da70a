// Reconstructs Pb-Pb collisions in ALICE's ITS2, and prints the mean pT of each, and compares the tracks with the
// truth.
#include <cstdio>
#include <geometry/its2.hpp>
#include <io/files.hpp>
#include <io/scoring.hpp>
#include <tracking/tracker.hpp>

int main(int argc, char** argv) {
  const Kokkos::ScopeGuard kokkos{argc, argv};
  const Kokkos::DefaultExecutionSpace space;

  const trellis::LabelledSample sample = trellis::io::read_labelled_sample("data/its2-pbpb");
  const std::vector<trellis::Hit>& hits = sample.hits;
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

  const trellis::Score score = trellis::score(sample, result);
  std::printf("efficiency %.4f, fakes %.4f\n", score.efficiency, score.fake);
  return !result.vertices.empty() && score.efficiency > 0.98 ? 0 : 1;
}

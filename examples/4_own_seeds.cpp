// Follows seeds from elsewhere, as from a TPC, inward through the ITS. Here they are our own tracks, made vaguer.
#include <cstdio>
#include <geometry/its2.hpp>
#include <io/files.hpp>
#include <tracking/propagator.hpp>
#include <tracking/tracker.hpp>

int main(int argc, char** argv) {
  const Kokkos::ScopeGuard kokkos{argc, argv};
  const Kokkos::DefaultExecutionSpace space;
  const std::vector<trellis::Hit> hits = trellis::io::read_sample("data/its2-pbpb").hits;
  trellis::Tracker<trellis::Its2> tracker{space, trellis::Its2::geometry()};

  const trellis::Propagator propagator{tracker.geometry()};
  std::vector<trellis::Seed> seeds;
  for (const trellis::Track& track : tracker.run(space, hits).tracks) {
    if (auto state = propagator.to_radius(track.outermost, 420); state && track.at_beam.pt() > 1) {
      for (float& element : state->covariance) element *= 25;
      seeds.push_back({*state, track.time});
    }
  }

  const trellis::Result& result = tracker.follow(space, hits, seeds);
  std::printf("%zu of %zu seeds became tracks\n", result.tracks.size(), seeds.size());
  return 10 * result.tracks.size() > 9 * seeds.size() ? 0 : 1;
}

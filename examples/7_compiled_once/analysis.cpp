// Includes nothing of Kokkos, and so compiles in seconds.
#include "analysis.hpp"

#include <geometry/its2.hpp>
#include <tracking/compiled_tracker.hpp>

int count_tracks_above(float min_pt, std::span<const trellis::Hit> hits) {
  trellis::CompiledTracker<trellis::Its2> tracker{trellis::Its2::geometry()};
  const trellis::Result& result = tracker.run(hits);

  int count = 0;
  for (const trellis::Track& track : result.tracks) {
    if (track.at_beam.pt() > min_pt) ++count;
  }
  return count;
}

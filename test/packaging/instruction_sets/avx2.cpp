#include <geometry/its2.hpp>
#include <tracking/tracker.hpp>

#include "count_tracks.hpp"

std::size_t count_tracks_avx2(std::span<const trellis::Hit> hits) {
  const Kokkos::DefaultExecutionSpace space;
  trellis::Tracker<trellis::Its2> tracker{space, trellis::Its2::geometry()};
  return tracker.run(space, hits, {}, [](int, int) { return true; }).tracks.size();
}

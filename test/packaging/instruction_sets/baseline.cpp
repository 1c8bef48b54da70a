#include <geometry/its2.hpp>
#include <tracking/tracker.hpp>

#include "count_tracks.hpp"

#ifdef __AVX__
#error "This file must be compiled without AVX"
#endif

std::size_t count_tracks_baseline(std::span<const trellis::Hit> hits) {
  const Kokkos::DefaultExecutionSpace space;
  trellis::Tracker<trellis::Its2> tracker{space, trellis::Its2::geometry()};
  return tracker.run(space, hits, {}, [](int, int) { return true; }).tracks.size();
}

// A program of several files that compiles the tracker once: tracker.cpp compiles it, and analysis.cpp uses it.
#include <Kokkos_Core.hpp>
#include <cstdio>

#include "../read_hits.hpp"
#include "analysis.hpp"

int main(int argc, char** argv) {
  const Kokkos::ScopeGuard kokkos{argc, argv};

  const int tracks = count_tracks_above(1, read_hits("its2-pp"));
  std::printf("%d tracks above 1 GeV\n", tracks);
  return tracks > 0 ? 0 : 1;
}

// A program of several files that compiles the tracker once: tracker.cpp compiles it, and analysis.cpp uses it.
#include <Kokkos_Core.hpp>
#include <cstdio>
#include <io/files.hpp>

#include "analysis.hpp"

int main(int argc, char** argv) {
  const Kokkos::ScopeGuard kokkos{argc, argv};

  const int tracks = count_tracks_above(1, trellis::io::read_sample("data/its2-pp").hits);
  std::printf("%d tracks above 1 GeV\n", tracks);
  return tracks > 0 ? 0 : 1;
}

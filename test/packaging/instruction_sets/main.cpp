#include <Kokkos_Core.hpp>
#include <algorithm>
#include <cstdio>
#include <io/files.hpp>

#include "count_tracks.hpp"

int main(int argc, char** argv) {
  if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma")) {
    std::puts("skipped: this processor lacks AVX2 or FMA");
    return 0;
  }
  const Kokkos::ScopeGuard kokkos{argc, argv};
  const std::vector<trellis::Hit> hits = trellis::io::read_sample("data/its2-pp").hits;
  const std::size_t baseline = count_tracks_baseline(hits), avx2 = count_tracks_avx2(hits);
  std::printf("%zu hits give %zu tracks without AVX2, and %zu with it\n", hits.size(), baseline, avx2);

  // Fused multiply-adds round differently, so a few tracks may differ.
  const auto [fewer, more] = std::minmax(baseline, avx2);
  constexpr std::size_t expected = 3000;
  return fewer >= expected && more - fewer <= more / 100 ? 0 : 1;
}

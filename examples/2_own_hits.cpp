// Passes hits of your own type that are already in device memory, with a cut of your own and your own working memory.
#include <cstdio>
#include <geometry/its2.hpp>
#include <io/files.hpp>
#include <tracking/tracker.hpp>

struct Cluster {
  float x, y, z, alpha;
  std::uint32_t index;
  std::uint16_t frame;
  std::uint8_t layer, pixels;
};

template <>
struct trellis::HitAccess<Cluster> {
  static KOKKOS_FUNCTION Hit get(const Cluster& c) { return {c.index, c.frame, c.layer, c.x, c.y, c.z, c.alpha}; }
};

struct SimilarSize {
  const Cluster* clusters;
  KOKKOS_FUNCTION bool operator()(int inner, int outer) const {
    return clusters[inner].pixels < 4 * clusters[outer].pixels;
  }
};

int main(int argc, char** argv) {
  const Kokkos::ScopeGuard kokkos{argc, argv};
  const Kokkos::DefaultExecutionSpace space;

  const std::vector<trellis::Hit> hits = trellis::io::read_sample("data/its2-pbpb").hits;
  const Kokkos::View<Cluster*> clusters{"clusters", hits.size()};
  const auto host = Kokkos::create_mirror_view(clusters);
  for (std::uint32_t i = 0; i < hits.size(); ++i) {
    const trellis::Hit& h = hits[i];
    host(i) = {h.x, h.y, h.z, h.alpha, i, static_cast<std::uint16_t>(h.frame), static_cast<std::uint8_t>(h.layer), 4};
  }
  Kokkos::deep_copy(clusters, host);

  const Kokkos::View<std::byte*> memory{"tracking", 256 << 20};
  trellis::Tracker<trellis::Its2> tracker{space, trellis::Its2::geometry(), {}, {memory.data(), memory.size()}};
  const trellis::Result& result = tracker.run(space, clusters, {}, SimilarSize{clusters.data()});
  std::printf("%zu tracks, %zu frames skipped for lack of memory\n", result.tracks.size(), result.skipped.size());
  return result.tracks.empty() ? 1 : 0;
}

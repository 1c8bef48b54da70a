#include <catch2/catch.hpp>
#include <io/detector_file.hpp>
#include <set>
#include <support/random_layout.hpp>

namespace trellis::test::random_layouts {

bool touch(const Layer& one, const Layer& other) {
  return one.r_min <= other.r_max && other.r_min <= one.r_max && one.z_min <= other.z_max && other.z_min <= one.z_max;
}

TEST_CASE("Random layouts could be built, and cover what they promise", "[geometry]") {
  std::set<int> barrels, disks;
  int close_pairs = 0, inside_barrels = 0, unequal_sides = 0, reversed_fields = 0, touching = 0;
  for (std::uint64_t seed = 0; seed < 300; ++seed) {
    const Geometry geometry = random_layout(seed);
    CAPTURE(seed);
    REQUIRE_NOTHROW(validate(geometry));
    const auto& layers = geometry.layers;
    const LayerCounts counts = count_layers(geometry);
    barrels.insert(counts.barrels);
    disks.insert({counts.forward_disks, counts.backward_disks});
    unequal_sides += counts.forward_disks != counts.backward_disks;
    reversed_fields += geometry.bz < 0;
    for (int i = 1; i < std::ssize(layers); ++i) {
      if (i < counts.barrels) close_pairs += layers[i].position - layers[i - 1].position < 1.5F;
      if (i >= counts.barrels) inside_barrels += std::abs(layers[i].position) < layers[counts.barrels - 1].z_max;
      for (int other = 0; other < i; ++other) touching += touch(layers[i], layers[other]);
    }
  }
  CHECK(touching == 0);
  CHECK(std::pair{*barrels.begin(), *barrels.rbegin()} == std::pair{4, 14});
  CHECK(std::pair{*disks.begin(), *disks.rbegin()} == std::pair{0, 14});
  for (const int seen : {close_pairs, inside_barrels, unequal_sides, reversed_fields}) CHECK(seen > 30);
}

TEST_CASE("A random layout depends on its seed alone", "[geometry]") {
  CHECK(io::format_detector(random_layout(7)) == io::format_detector(random_layout(7)));
  CHECK(random_layout(7).bz != random_layout(8).bz);
}

}  // namespace trellis::test::random_layouts

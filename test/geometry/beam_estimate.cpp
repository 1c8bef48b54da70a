#include <catch2/catch.hpp>
#include <tracking/beam.hpp>

namespace trellis {
namespace {

TEST_CASE("Vertices weigh by their tracks in the beam estimate, or equally if none has any", "[geometry]") {
  Result result;
  result.vertices = {{.x = 3, .y = -1}, {.x = 1, .y = -2}, {.x = 2, .y = -3}};
  const Beam unweighted = estimate_beam({}, result);
  CHECK(unweighted.x == 2);
  CHECK(unweighted.y == -2);

  result.vertices[0].contributors = 1;
  const Beam weighted = estimate_beam({}, result);
  CHECK(weighted.x == 3);
  CHECK(weighted.y == -1);
}

}  // namespace
}  // namespace trellis

// What the rules say of a given health. test/tracking/chain/health.cpp has the healths of real runs.
#include <catch2/catch.hpp>
#include <geometry/its2_modules.hpp>
#include <geometry/layout.hpp>
#include <tracking/diagnose.hpp>

namespace trellis::test::rules {

using Catch::Contains;

constexpr int many_tracks = 300;

std::string first_warning(const Geometry& geometry, const Health& health) {
  const std::vector<std::string> warnings = diagnose(geometry, {}, {}, health);
  return warnings.empty() ? "none" : warnings[0];
}

template <class Histogram>
void fill(Histogram& histogram, float value) {
  histogram.counts[Histogram::bin_of(value)] = many_tracks;
}

TEST_CASE("The width of a telescope's beam is not judged", "[diagnosis]") {
  constexpr Sensors pixels{.x_over_x0 = 0.001F, .sigma_u = 0.02F, .sigma_v = 0.02F};
  Geometry planes{.beam = {.sigma_xy = 3, .sigma_z = 55}};
  for (const float z : {30.F, 60.F, 90.F, 120.F}) planes.layers.push_back(disk(z, 0, 140, pixels));
  Health health;
  fill(health.tracks.d0_pulls, 0.05F);
  CHECK(first_warning(planes, health) == "none");

  planes.bz = 1;
  CHECK_THAT(first_warning(planes, health), Contains("sigma_xy is 3 mm"));
  Geometry barrels = Its2::geometry();
  barrels.bz = 0;
  CHECK_THAT(first_warning(barrels, health), Contains("sigma_xy"));
}

TEST_CASE("What misplaced modules can cause points to the calibration, if there are modules", "[diagnosis]") {
  Health health;
  std::string cause = "the resolutions are too small";
  fill(health.tracks.chi2.front(), 1);
  fill(health.tracks.chi2[TrackHealth::PtHistogram::bin_of(1)], 4);
  if (GENERATE(false, true)) {
    cause = "the sensors are misaligned";
    auto& pulls = health.layers.emplace_back().regions[0].pulls[across];
    for (const float pull : {1.F, 3.F}) pulls.add(pull, many_tracks);
  }
  CHECK_THAT(first_warning(its2_with_modules(), health), Contains(cause) && Contains("`trellis calibrate`"));
  CHECK_THAT(first_warning(Its2::geometry(), health), Contains(cause) && !Contains("calibrate"));
}

}  // namespace trellis::test::rules

#include <catch2/catch.hpp>
#include <functional>
#include <geometry/cms.hpp>

namespace trellis::validation_tests {

TEST_CASE("A disk may cover the beam, and stand at z = 0", "[geometry]") {
  const Sensors sensors{.sigma_u = 0.01F, .sigma_v = 0.01F};
  const Geometry row{.beam = {.x = 8, .slope_x = 0.1F, .slope_y = -0.1F},
                     .layers = {disk(25, 0, 40, sensors), disk(0, 0, 40, sensors), mirrored(disk(25, 5, 40, sensors))}};
  CHECK_NOTHROW(validate(row));
  CHECK(count_layers(row).forward_disks == 1);
  CHECK(count_layers(row).backward_disks == 2);
}

TEST_CASE("Numbers that describe no detector are refused with their cause", "[geometry]") {
  const auto fault = [](const std::function<void(Geometry&)>& change, const std::string& cause) {
    Geometry geometry = CmsPhase1::geometry();
    geometry.passive_surfaces.resize(max_passives, {300, 20, 400, 30, 0.01F});
    REQUIRE_NOTHROW(validate(geometry));
    change(geometry);
    CHECK_THROWS_WITH(validate(geometry), Catch::Contains(cause));
  };
  fault([](Geometry& g) { g.beam.slope_x = 0.11F; }, "too steep");
  fault([](Geometry& g) { g.beam.slope_y = -12.5F; }, "too steep");
  fault([](Geometry& g) { g.beam.z = NAN; }, "beam that is not finite");
  fault([](Geometry& g) { g.beam.x = 28; }, "the beam lies outside layer 0");
  fault([](Geometry& g) { g.layers[0].r_min = 0; }, "layer 0 needs a positive radius");
  fault([](Geometry& g) { g.layers[0].r_max = 20; }, "layer 0 needs r_min <= radius <= r_max");
  fault([](Geometry& g) { g.layers[4].r_min = -1; }, "layer 4 needs 0 <= r_min < r_max");
  fault([](Geometry& g) { g.layers[4].dead = {{.r_min = 60, .r_max = 50}}; }, "layer 4 has a dead region");
  fault([](Geometry& g) { g.passive_surfaces[9].r_end = -1; }, "a negative radius");
  fault([](Geometry& g) { g.passive_surfaces[9].z_end = INFINITY; }, "not finite");
  fault([](Geometry& g) { g.passive_surfaces[9].x_over_x0 = -1; }, "negative material");
  fault([](Geometry& g) { g.passive_surfaces[9] = {5, 20, 5, 20}; }, "no area");
  fault([](Geometry& g) { g.passive_surfaces.push_back(g.passive_surfaces[0]); }, "more than 256 passive disks");
}

}  // namespace trellis::validation_tests

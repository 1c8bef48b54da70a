#include <catch2/catch.hpp>
#include <command/workspace.hpp>
#include <geometry/any_layout.hpp>
#include <geometry/cms.hpp>
#include <geometry/its2.hpp>
#include <geometry/trackml.hpp>
#include <reco/layouts.hpp>

namespace trellis::test::layout_choice {

using Catch::Contains;
using reco::layout_of;

struct OwnLinks {
  static constexpr Topology topology{.barrels = 4};
  static constexpr std::array links{Link{0, 1}, Link{1, 2}, Link{2, 3}};
};

struct OwnCells {
  static constexpr Topology topology{.barrels = 4};
  static constexpr std::array cell_types{LayerTriplet{0, 1, 2}};
};

const reco::Layout any = layout_of<AnyLayout>("AnyLayout");
const std::vector built{any, layout_of<Trackml>("Trackml"), layout_of<CmsPhase2>("CmsPhase2"),
                        layout_of<CmsPhase1>("CmsPhase1"), layout_of<Its2>("Its2")};

std::string_view choice(const Geometry& geometry, const std::vector<reco::Layout>& among = built) {
  const reco::Layout* layout = reco::find_layout(geometry, among);
  return layout == nullptr ? "none" : layout->name;
}

Geometry with_barrels(std::size_t count) {
  Geometry geometry = Its2::geometry();
  geometry.layers.resize(count, geometry.layers.back());
  return geometry;
}

TEST_CASE("The smallest topology with room is chosen, and the user's wins a tie") {
  CHECK(choice(with_barrels(5)) == "Its2");
  CHECK(choice(CmsPhase1::geometry()) == "CmsPhase1");
  CHECK(choice(TrackmlPixel::geometry()) == "CmsPhase2");
  CHECK(choice(with_barrels(16)) == "AnyLayout");
  CHECK(choice(with_barrels(17)) == "none");
  reco::Layout mine = layout_of<Its2>("Mine");
  mine.from_user = true;
  CHECK(choice(Its2::geometry(), {layout_of<Its2>("Its2"), mine}) == "Mine");
}

TEST_CASE("A topology with its own seeding mask serves only its own detector") {
  CHECK(choice(with_barrels(10)) == "AnyLayout");
  Geometry geometry = Trackml::geometry();
  geometry.layers[4].position *= 1.01F;
  CHECK(choice(geometry) == "Trackml");
  SECTION("not one that lacks a layer") { geometry.layers.pop_back(); }
  SECTION("not one with a layer elsewhere") { geometry.layers[4].position = 200; }
  SECTION("not one with other disks at the same z") { std::swap(geometry.layers[15], geometry.layers[16]); }
  CHECK(choice(geometry) == "AnyLayout");
}

TEMPLATE_TEST_CASE("A topology with its own graphs needs exactly its numbers of layers", "", OwnLinks, OwnCells) {
  const std::vector among{any, layout_of<TestType>("own")};
  CHECK(choice(with_barrels(4), among) == "own");
  CHECK(choice(with_barrels(3), among) == "AnyLayout");
}

TEST_CASE("Disks among the collisions need two-way links") {
  Geometry geometry = CmsPhase1::geometry();  // its nearest disks are at 320 mm
  const auto [z, sigma_z, expected] = GENERATE(table<float, float, std::string>({{0, 84, "CmsPhase1"},
                                                                                 {0, 85, "AnyLayout"},
                                                                                 {280, 10, "CmsPhase1"},
                                                                                 {-290, 10, "AnyLayout"},
                                                                                 {900, 1, "AnyLayout"}}));
  geometry.beam.z = z;
  geometry.beam.sigma_z = sigma_z;
  CHECK(choice(geometry) == expected);
}

TEST_CASE("Disks that interleave get long links, if the build has them") {
  Geometry geometry = CmsPhase1::geometry();
  geometry.layers[5].r_min = 170;
  geometry.layers[5].r_max = 300;
  CHECK(choice(geometry) == "AnyLayout");
  CHECK(choice(geometry, {layout_of<CmsPhase1>("CmsPhase1")}) == "CmsPhase1");
}

TEST_CASE("A missing layout is explained for the command and for the package") {
  using reco::explain_missing_layout, reco::Product;
  CHECK_THAT(explain_missing_layout(with_barrels(16)), Contains("-DTRELLIS_TOPOLOGIES=AnyLayout") && !Contains("pip"));
  CHECK_THAT(explain_missing_layout(with_barrels(16), Product::python),
             Contains("pip install . -C cmake.define.TRELLIS_TOPOLOGIES=AnyLayout") && !Contains("preset"));
  Geometry row{.beam = {.sigma_z = 50}};
  for (int i = 1; i <= 40; ++i) row.layers.push_back(disk(25.F * static_cast<float>(i), 5, 42, {}));
  CHECK_THAT(explain_missing_layout(row, Product::python),
             Contains("{.barrels = 0, .forward_disks = 40, .backward_disks = 0, .two_way_disks = true}") &&
                 Contains("cmake.define.TRELLIS_USER_DETECTOR="));
}

TEST_CASE_METHOD(Workspace, "Editing a printed barrel's radius moves it, and the sample has its bounds") {
  write("mine.json", replaced(succeed("detectors its2").output, "\"radius\": 196.2", "\"radius\": 150"));
  simulate("moved", "--detector mine.json");
  const auto layer = nlohmann::json::parse(contents(path() / "moved/detector.json")).at("layers").at(3);
  CHECK(layer.at("r_min").get<double>() == Approx(150 - 2.61));
  CHECK(layer.at("r_max").get<double>() == Approx(150 + 3.24));
  CHECK_FALSE(layer.contains("depth_inward"));
}

}  // namespace trellis::test::layout_choice

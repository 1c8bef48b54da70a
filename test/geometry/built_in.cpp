#include <catch2/catch.hpp>
#include <geometry/alice3.hpp>
#include <geometry/cms.hpp>
#include <geometry/epic.hpp>
#include <geometry/its2_mft.hpp>
#include <geometry/its3.hpp>
#include <geometry/trackml.hpp>
#include <io/detector_file.hpp>
#include <span>

namespace trellis {
namespace {

TEMPLATE_TEST_CASE("A built-in detector's numbers fill its topology", "[geometry]", Its2, Its2Mft, Its3, Alice3,
                   Alice3Tof, Alice3Full, EpicSvt, CmsPhase1, CmsPhase2, TrackmlPixel, Trackml) {
  const Geometry geometry = TestType::geometry();
  CHECK_NOTHROW(validate(geometry));
  CHECK(TestType::topology.holds(count_layers(geometry)));
  CHECK(TestType::topology.layers() == std::ssize(geometry.layers));
}

TEST_CASE("The TrackML detector seeds in its pixels and nowhere else", "[geometry]") {
  const std::vector<Layer> layers = Trackml::geometry().layers;
  REQUIRE(layers.size() == 48);
  for (int i = 0; i < 48; ++i) CHECK(has_layer(Trackml::topology.seeding, i) == (layers[i].r_max < 200));
}

TEST_CASE("Every plane of the MFT covers about its published range in eta, -3.6 to -2.5", "[geometry]") {
  const Geometry geometry = Its2Mft::geometry();
  REQUIRE(count_layers(geometry).backward_disks == 10);
  for (const Layer& plane : std::span{geometry.layers}.last(10)) {
    CHECK(std::asinh(plane.position / plane.r_min) == Approx(-3.65).margin(0.15));
    CHECK(std::asinh(plane.position / plane.r_max) == Approx(-2.4).margin(0.15));
  }
}

TEST_CASE("Built-in detectors agree with their Geant4 samples", "[geometry]") {
  const auto [folder, built_in] = GENERATE(table<const char*, Geometry>({{"its2-pbpb", Its2::geometry()},
                                                                         {"alice3-pbpb", Alice3::geometry()},
                                                                         {"alice3-13-pp", Alice3Tof::geometry()},
                                                                         {"pixel-ttbar", CmsPhase1::geometry()}}));
  const Geometry sample = io::read_detector(std::filesystem::path{TRELLIS_DATA_DIR} / folder / "detector.json");
  CHECK(built_in.bz == sample.bz);
  REQUIRE(built_in.layers.size() == sample.layers.size());
  for (std::size_t i = 0; i < sample.layers.size(); ++i) {
    CAPTURE(folder, i);
    for (const auto number : {&Layer::position, &Layer::r_min, &Layer::r_max, &Layer::z_min, &Layer::z_max,
                              &Layer::x_over_x0, &Layer::g_per_cm2, &Layer::sigma_u, &Layer::sigma_v}) {
      CHECK(built_in.layers[i].*number == Approx(sample.layers[i].*number).epsilon(1e-3));
    }
    CHECK(built_in.layers[i].frame_length == sample.layers[i].frame_length);
  }
}

}  // namespace
}  // namespace trellis

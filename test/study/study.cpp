#include <command/any_layout.hpp>
#include <geometry/its2_modules.hpp>
#include <geometry/layout.hpp>
#include <io/detector_file.hpp>
#include <io/table_reader.hpp>
#include <study/study.hpp>

namespace trellis::study_tests {

using Catch::Contains;
using study::Scan;

/// Three barrels at equal distances, about a source without size.
Geometry triplet(float x_over_x0, float sigma) {
  const Sensors sensors{.x_over_x0 = x_over_x0, .sigma_u = sigma, .sigma_v = sigma};
  return {.name = "triplet",
          .bz = 2,
          .layers = {barrel(100, 300, sensors), barrel(200, 300, sensors), barrel(300, 300, sensors)}};
}

study::LayoutFigures analytic(const Geometry& geometry, double pt) {
  const study::StudySettings settings{
      .pt = {pt}, .eta = Interval{-0.01, 0.01}, .eta_bins = 1, .probes = 0, .simulation = {.efficiency = 1}};
  return study::run_study(std::span{&geometry, 1}, {}, settings).layouts.at(0);
}

Geometry scanned(const Geometry& geometry, const std::string& key, const std::string& value) {
  const Scan scan{key, {value}};
  return study::make_variants(std::span{&geometry, 1}, std::span{&scan, 1}).at(0).geometry;
}

TEST_CASE("The Kalman covariance gives the closed forms for three layers", "[study]") {
  constexpr double curvature_of_1_gev = 0.299792458e-3 * 2, gap = 100, sigma = 0.01;
  const study::LayoutFigures weightless = analytic(triplet(0, sigma), 1000);
  const Figures& stiff = weightless.summary.at(0);
  CHECK(stiff["kalman_res_pt"] == Approx(std::sqrt(6) * sigma / (gap * gap) * 1000 / curvature_of_1_gev).epsilon(2e-3));
  CHECK(stiff["kalman_res_d0"] == Approx(std::sqrt(19) * sigma).epsilon(2e-3));  // the parabola's weights are 3, -3, 1
  CHECK(stiff["kalman_res_z0"] == Approx(std::sqrt(7.0 / 3) * sigma).epsilon(2e-3));

  // With exact hits, the kink in the middle layer passes for curvature.
  const double angle = 0.0136 / 5 * std::sqrt(0.01) * (1 + 0.038 * std::log(0.01));
  CHECK(analytic(triplet(0.01F, 1e-5F), 5).summary.at(0)["kalman_res_pt"] ==
        Approx(angle / gap * 5 / curvature_of_1_gev).epsilon(0.01));
}

TEST_CASE("Acceptance, hits and material follow the layout", "[study]") {
  Geometry geometry = triplet(0.01F, 0.01F);
  geometry.passives = {{50, 0.002F}};
  geometry.layers[1].dead = {{.phi_min = 0, .phi_max = 1.5708F}};
  const std::vector<Figures> table = analytic(geometry, 1).acceptance;
  const Figures& edge = table.back();
  CHECK(edge["min_eta"] == Approx(0.4));
  CHECK(edge["acceptance"] == Approx(0.75).margin(0.02));
  CHECK(edge["hits"] == Approx(2.75).margin(0.02));
  CHECK(edge["x_over_x0"] == Approx(0.032 * std::cosh(0.45)).epsilon(2e-3));
  CHECK(edge["passive_x_over_x0"] == Approx(0.002 * std::cosh(0.45)).epsilon(2e-3));
}

TEST_CASE("A scan takes along what depends on its number", "[study]") {
  const Geometry cms = CmsPhase1::geometry();
  const Layer moved = scanned(cms, "layers.0.radius", "35").layers[0];
  CHECK(moved.position == 35);
  CHECK(moved.r_max - moved.r_min == Approx(cms.layers[0].r_max - cms.layers[0].r_min));
  const Geometry longer = scanned(cms, "layers.disks.z", "2x");
  CHECK(longer.layers.back().position == 2 * cms.layers.back().position);
  CHECK(longer.layers[3].position == cms.layers[3].position);
  const Geometry its2 = its2_with_modules(), thicker = scanned(its2, "layers.0-1+6.x_over_x0", "3x");
  for (int i = 0; i < 7; ++i)
    CHECK(thicker.layers[i].g_per_cm2 == Approx((i < 2 || i == 6 ? 3 : 1) * its2.layers[i].g_per_cm2));
  CHECK(scanned(its2, "layers.0.radius", "0.9x").modules[0].centre[0] == Approx(0.9 * its2.modules[0].centre[0]));

  Geometry mapped = cms;
  mapped.field_map = {.tesla = {{0, 0, cms.bz}}};
  CHECK(scanned(mapped, "bz", "1").field_map.tesla[0][2] == Approx(1));
  mapped.material_map = {{0, 1, 1}, {0, 1, 1}, {MaterialCell{}}};
  CHECK_THROWS_WITH(scanned(mapped, "layers.0.x_over_x0", "2x"), Contains("material map cannot follow"));
}

TEST_CASE("trellis study names a bad option, and writes nothing", "[study]") {
  const auto [options, cause] = GENERATE(table<std::string, std::string>({
      {"--scan layers.7.radius=1", "it has 7 of them"},
      {"--scan layers.0.radios=1", "has only x_over_x0, g_per_cm2, radius"},
      {"--scan layers.0.radius=20,50", "layers.0.radius=50: layer 1 is out of order"},
      {"--scan bz=1T", "'1T' is not a number"},
      {"--scan bz", "KEY=A,B"},
      {"--scan bz=1,2,3,4,5,6,7,8,9 --scan beam.z=1,2,3,4,5,6,7,8", "1 to 64 layouts"},
      {"--scan layers.0.sigma_u=0", "layer 0 needs a sigma_u"},
      {"--pt 1,5000", "to 1000 GeV"},
      {"--eta 2:1", "LOW below HIGH"},
      {"--probes 100000000", "at most"},
  }));
  const test::Scratch folder;
  const test::Outcome outcome = test::run_trellis(folder, "study its2 -o report " + options);
  CHECK(outcome.status == 2);
  CHECK_THAT(outcome.errors, Contains(cause));
  CHECK(is_empty(folder.path()));
}

TEST_CASE("Simulation and the Kalman covariance agree, with a field and without", "[study]") {
  Geometry geometry = CmsPhase1::geometry();
  geometry.name = "<b>\"pixels\", 1";
  geometry.passive_surfaces = {{60, 35, 250, 60, 0.02F}};
  if (test::skip_if_not_built(geometry)) return;
  const test::Scratch folder;
  io::write_detector(folder / "mine.json", geometry);
  const test::Outcome outcome = test::run_trellis(
      folder,
      "study mine.json --scan bz=3.8,0 --pt 0.5,50 --eta -2.1:0.3 --eta-bins 2 --probes 500 --dn-deta 1 -o report");
  INFO(outcome.errors);
  REQUIRE(outcome.status == 0);
  io::TableReader table{folder / "report/performance.csv", {"bz", "pt", "efficiency"}};
  const auto figure = [&](const std::string& name) { return table.get<double>(table.column(name)); };
  int points = 0;
  for (; table.next(); ++points) {
    CAPTURE(figure("bz"), figure("pt"), figure("min_eta"));
    CHECK(figure("efficiency") > 0.97);
    CHECK(figure("acceptance") == Approx(figure("ideal_acceptance")).margin(0.08));  // 4% lose a hit
    for (const std::string name : {"res_pt", "res_d0", "res_z0"}) {
      if (name == "res_pt" && figure("bz") == 0) {
        CHECK_THROWS_WITH(figure(name), Contains("is empty"));
        CHECK_THROWS_WITH(figure("kalman_" + name), Contains("is empty"));
      } else {
        CHECK(figure(name) == Approx(figure("kalman_" + name)).margin(3.5 * figure(name + "_error")));
      }
    }
  }
  CHECK(points == 8);
  const std::string page = test::contents(folder / "report/study.html");
  CHECK_THAT(page, Contains("&lt;b&gt;") && !Contains("<b>") && !Contains("nan"));
  CHECK(exists(folder / "report/pictures/efficiency.svg"));

  REQUIRE(test::run_trellis(folder, "study mine.json --analytic --pt 1 --eta-bins 1 -o report").status == 0);
  CHECK_FALSE(exists(folder / "report/pictures/efficiency.svg"));
  CHECK_THAT(test::contents(folder / "report/summary.csv"), Contains("\n\"<b>\"\"pixels\"\", 1\",1,"));
}

TEST_CASE("Both ways of measuring leave out the scattering on request", "[study]") {
  if (test::skip_if_not_built(Its2::geometry())) return;
  const test::Scratch folder;
  const test::Outcome outcome = test::run_trellis(
      folder, "study its2 --no-scattering --pt 1 --eta 0.5 --eta-bins 1 --probes 600 --dn-deta 1 -o report");
  REQUIRE(outcome.status == 0);
  io::TableReader table{folder / "report/summary.csv", {"pt"}};
  REQUIRE(table.next());
  const auto figure = [&](const std::string& name) { return table.get<double>(table.column(name)); };
  for (const std::string name : {"res_pt", "res_d0", "res_z0"})
    CHECK(figure(name) == Approx(figure("kalman_" + name)).margin(3.5 * figure(name + "_error")));
}

TEST_CASE("A field map that contradicts bz is refused", "[study]") {
  Geometry geometry = Its2::geometry();
  geometry.field_map = {true, {Axis{0, 500, 2}, Axis{}, Axis{-500, 500, 2}}, {4, {0, 0, 2}}};
  const test::Scratch folder;
  io::write_detector(folder / "mine.json", geometry);
  CHECK_THAT(test::run_trellis(folder, "study mine.json --analytic -o report").errors, Contains("map has 2 T"));
}

}  // namespace trellis::study_tests

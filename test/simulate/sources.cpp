// The gun, a generator's events, and material maps.
#include <catch2/catch.hpp>
#include <geometry/its2.hpp>
#include <geometry/layout.hpp>
#include <score/statistics.hpp>
#include <simulate/simulate.hpp>
#include <support/command.hpp>

namespace trellis::source_tests {

using Catch::Contains;

double pt_of(const TrueParticle& particle) { return std::hypot(particle.px, particle.py); }

TEST_CASE("The gun shoots what it is told to", "[simulate]") {
  const test::Scratch folder;
  const std::string line = "simulate --detector its2 --events 2 -o sample ";
  for (const auto& [options, cause] : {std::pair{"--gun gluon", "'gluon' is not"},
                                       {"--gun muon --gun-pt 2000", "to 1000"},
                                       {"--gun muon --gun-pt 0,5", "'0,5' is not a number"},
                                       {"--gun muon --gun-eta 2:1", "lower end first"},
                                       {"--gun-pt 5", "need a species"},
                                       {"--gun muon --cosmics", "choose one"}}) {
    CHECK_THAT(test::run_trellis(folder, line + options).errors, Contains(cause));
  }
  REQUIRE(test::run_trellis(folder, line + "--gun muon+ --gun-particles 200 --gun-pt 10:1000 --gun-eta -1:-0.5 "
                                           "--gun-origin 3,0,-20")
              .status == 0);
  const LabelledSample sample = io::read_labelled_sample(folder / "sample");
  REQUIRE(sample.particles.size() == 400);
  CHECK(std::ranges::all_of(sample.particles, [](const TrueParticle& one) {
    const double pt = pt_of(one), eta = std::asinh(one.pz / pt);
    return one.pdg == -13 && one.charge == 1 && one.x == 3 && one.z == -20 && !one.primary && 10 <= pt && pt <= 1000 &&
           -1 <= eta && eta <= -0.5;
  }));
  CHECK(std::ranges::count_if(sample.particles, [](const auto& one) { return pt_of(one) > 100; }) ==
        Approx(200).margin(35));
  CHECK(sample.hits.size() > 6.5 * 400);
}

TEST_CASE("The spectrum goes on smoothly beyond 5 GeV", "[simulate]") {
  const auto median_pt = [](double min_pt) {
    std::vector<double> pts;
    const auto collisions = generate_collisions(Its2::geometry(), {.dn_deta = 200, .min_pt = min_pt, .decays = 0});
    for (const Emission& one : collisions.at(0).particles) pts.push_back(std::hypot(one.momentum[0], one.momentum[1]));
    CHECK(std::ranges::min(pts) >= min_pt);
    return statistics::median(pts);
  };
  CHECK(median_pt(5.001) == Approx(median_pt(5)).epsilon(0.03));
  CHECK(median_pt(1000) == Approx(1000 * std::pow(2, 0.2)).epsilon(0.02));  // the tail falls as pT^-6
}

TEST_CASE("A material map scatters and slows as the layers that it stands for, and replaces them", "[simulate]") {
  constexpr Sensors thick{.x_over_x0 = 0.02F, .g_per_cm2 = 0.4F, .sigma_u = 0.01F, .sigma_v = 0.01F};
  Geometry layers{.bz = 1, .layers = {barrel(41, 500, thick), barrel(101, 500, thick), barrel(201, 500, thick)}};
  Geometry mapped = layers;
  mapped.material_map = {{0, 200, 100}, {-500, 500, 2}, std::vector<MaterialCell>(200)};
  for (const int ring : {20, 50}) mapped.material_map.cells[2 * ring + 1] = {0.01F, 2};  // at +z only
  const auto loss_and_spread = [](const Geometry& geometry, double eta, bool use_map = true) {
    const Gun gun{.particles = 1500, .pt = {0.5, 0.5}, .eta = {eta, eta}};
    const LabelledSample sample = simulate(geometry, {.gun = gun, .efficiency = 1, .material_map = use_map});
    REQUIRE(sample.hits.size() == 3 * 1500);
    std::vector<double> losses, heights;
    for (const TrueCrossing& at : sample.crossings) {
      if (std::hypot(at.x, at.y) < 200) continue;
      losses.push_back(0.5 * std::cosh(eta) - std::hypot(at.px, at.py, at.pz));
      heights.push_back(at.z);
    }
    return std::pair{statistics::median(losses), statistics::width(heights)};
  };
  const auto [loss, spread] = loss_and_spread(layers, 1);
  const auto [mapped_loss, mapped_spread] = loss_and_spread(mapped, 1);
  CHECK(mapped_loss == Approx(loss).epsilon(0.002));
  CHECK(mapped_spread == Approx(spread).epsilon(0.1));
  CHECK(loss_and_spread(mapped, -1).second < 1e-6);
  CHECK(loss_and_spread(mapped, 1, false).second == spread);
}

TEST_CASE("Mapped material that begins at a layer does not hide it", "[simulate]") {
  constexpr Sensors thin{.sigma_u = 0.01F, .sigma_v = 0.01F};
  Geometry geometry{.bz = 1, .layers = {barrel(40, 500, thin), barrel(100, 500, thin), barrel(180, 500, thin)}};
  geometry.material_map = {{0, 200, 100}, {-500, 500, 1}, std::vector<MaterialCell>(100)};
  for (const int ring : {20, 50, 90}) geometry.material_map.cells[ring] = {0.01F, 2};
  CHECK(simulate(geometry, {.gun = Gun{.particles = 300}, .efficiency = 1}).hits.size() == 3 * 300);
}

/// In MeV and cm: a pion, a photon, an undecayed Lambda and a K0s that decays; then a muon from a moved collision.
constexpr auto two_events = R"(HepMC::Version 3.01.02
HepMC::Asciiv3-START_EVENT_LISTING
E 0 2 8
U MEV CM
P 1 0 2212 0 0 7e6 7e6 938.3 4
P 2 0 2212 0 0 -7e6 7e6 938.3 4
V -1 0 [1,2]
P 3 -1 -211 1000 0 200 1029 139.6 1
P 4 -1 22 0 500 0 500 0 1
P 5 -1 3122 0 500 0 1223 1115.7 1
P 6 -1 310 0 2000 0 2061 497.6 2
V -2 0 [6] @ 0 1.5 0 1.55
P 7 -2 211 206 1000 0 1030.5 139.6 1
P 8 -2 -211 -206 1000 0 1030.5 139.6 1
E 1 1 2 @ 0 0 2 0
U MeV cm
P 1 0 2212 0 0 7e6 7e6 938.3 4
P 2 1 13 3000 0 0 3002 105.7 1
HepMC::Asciiv3-END_EVENT_LISTING
)";

#ifdef TRELLIS_WITH_HEPMC3
TEST_CASE("A generator's events are read in their units, with their decays", "[simulate]") {
  const test::Scratch folder;
  folder.write("events", two_events);
  const std::string line = "simulate --detector its2 --hepmc events.gz ";
  const test::Outcome outcome =
      test::run_trellis(folder, line + "-o all", "sed 's/$/\\r/' events | gzip >events.gz &&");
  CHECK_THAT(outcome.errors, Contains("1 of PDG code 3122"));
  const LabelledSample sample = io::read_labelled_sample(folder / "all");
  REQUIRE(sample.particles.size() == 4);
  CHECK(sample.particles[0].charge == -1);
  CHECK(sample.particles[0].px == Approx(1));
  CHECK(sample.particles[0].primary);
  CHECK(sample.particles[1].y - sample.vertices.at(0).y == Approx(15).margin(1e-3));
  CHECK_FALSE(sample.particles[1].primary);
  CHECK(sample.vertices.at(0).z != 0);
  CHECK(sample.vertices.at(1).z == Approx(20));
  CHECK(sample.particles[3].z == Approx(20));
  CHECK(sample.vertices[1].t > sample.vertices[0].t);
  CHECK_THAT(test::run_trellis(folder, line + "--events 1 -o first").output, Contains("1 collisions, 3 particles"));
}

TEST_CASE("A generator's file that is damaged is refused", "[simulate]") {
  const std::string whole = two_events;
  const auto [text, cause] = GENERATE_REF(table<std::string, std::string>(
      {{whole.substr(0, whole.find("E 1")), "is cut short"},
       {test::replaced(whole, "E 1 1 2", "E 1 1 3"), ":15: the event that starts here is damaged"},
       {test::replaced(whole, "13 3000", "13 nan"), ":15: the event that starts here has a charged particle"},
       {test::replaced(whole, "U MEV CM", "U KEV M"), ":4: the units must be"},
       {"x,y,z\n", "is not a text file of HepMC3"}}));
  const test::Scratch folder;
  CHECK_THROWS_WITH(simulate(Its2::geometry(), {.events = 9, .hepmc = folder.write("events", text)}), Contains(cause));
}
#else
TEST_CASE("Without HepMC3, the message says how to get it", "[simulate]") {
  const test::Scratch folder;
  CHECK_THROWS_WITH(simulate(Its2::geometry(), {.hepmc = folder.write("events", two_events)}),
                    Contains("libhepmc3-dev"));
}
#endif

}  // namespace trellis::source_tests

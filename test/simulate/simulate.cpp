#include <catch2/catch.hpp>
#include <cmath>
#include <geometry/alice3.hpp>
#include <geometry/cms.hpp>
#include <geometry/its2.hpp>
#include <geometry/trackml.hpp>
#include <map>
#include <numbers>
#include <set>
#include <simulate/simulate.hpp>

namespace trellis {
namespace {

constexpr double pion = 0.13957;  // GeV
constexpr Sensors thin{.x_over_x0 = 0.01F, .sigma_u = 0.01F, .sigma_v = 0.05F, .frame_length = 100};

SimulationSettings ideal() {
  return {.efficiency = 1, .max_turns = 0.5, .scattering = false, .energy_loss = false, .smearing = false};
}

Geometry two_barrels(float bz) { return {.bz = bz, .layers = {barrel(100, 500, thin), barrel(300, 500, thin)}}; }

LabelledSample shoot(const Geometry& geometry, const SimulationSettings& settings, const Emission& particle,
                     std::size_t copies = 1) {
  const std::vector<Collision> gun{{.particles = std::vector<Emission>(copies, particle)}};
  return simulate(geometry, settings, gun);
}

/// The root mean square of `value(hit, crossing)` over one layer.
template <class Value>
double spread(const LabelledSample& sample, int layer, Value value) {
  double sum = 0, count = 0;
  for (std::size_t i = 0; i < sample.hits.size(); ++i) {
    if (sample.hits[i].layer != layer) continue;
    sum += std::pow(value(sample.hits[i], sample.crossings[i]), 2);
    ++count;
  }
  return std::sqrt(sum / count);
}

TEST_CASE("Without material a particle follows its helix", "[simulate]") {
  const float bz = GENERATE(2.F, -0.5F, 0.F);
  const int charge = GENERATE(1, -1);
  const LabelledSample sample = shoot(two_barrels(bz), ideal(), {211 * charge, {0.4, 0, 0.2}});
  REQUIRE(sample.hits.size() == 2);
  const double curvature = -charge * 0.299792458e-3 * bz / 0.4;
  for (const Hit& hit : sample.hits) {
    const double radius = hit.layer == 0 ? 100 : 300;
    const double half_turn = std::asin(radius * curvature / 2);
    const double arc = bz == 0 ? radius : 2 * half_turn / curvature;
    CHECK(sample.crossings[hit.id].x == Approx(radius * std::cos(half_turn)).epsilon(0).margin(1e-8));
    CHECK(sample.crossings[hit.id].y == Approx(radius * std::sin(half_turn)).epsilon(0).margin(1e-8));
    CHECK(sample.crossings[hit.id].z == Approx(arc / 2).epsilon(0).margin(1e-8));
    CHECK(hit.alpha == Approx(half_turn).margin(1e-6));
  }
}

TEST_CASE("A particle curls for as many turns as allowed", "[simulate]") {
  SimulationSettings settings = ideal();
  settings.max_turns = 3;
  CHECK(shoot(two_barrels(2), settings, {211, {0.06, 0, 0.001}}).hits.size() == 6);
}

TEST_CASE("Integration through a field function", "[simulate]") {
  SimulationSettings settings = ideal();
  const Emission particle{-13, {0.3, 0.1, 0.3}};

  SECTION("agrees with the helix if the field is uniform") {
    const TrueCrossing helix = shoot(two_barrels(2), settings, particle).crossings.at(1);
    settings.field = [](const Triple&) { return Triple{0, 0, 2}; };
    const TrueCrossing stepped = shoot(two_barrels(0), settings, particle).crossings.at(1);
    CHECK(std::hypot(stepped.x - helix.x, stepped.y - helix.y, stepped.z - helix.z) < 1e-6);
  }
  SECTION("takes the detector's map, on either kind of grid") {
    constexpr float fall = 1e-3F;  // T per mm; a linear field is interpolated exactly
    settings.field = [](const Triple& at) { return Triple{fall / 2 * at[0], fall / 2 * at[1], 2 - fall * at[2]}; };
    const TrueCrossing exact = shoot(two_barrels(2), settings, particle).crossings.at(1);
    Geometry geometry = two_barrels(2);
    FieldMap& map = geometry.field_map;
    map.cylindrical = GENERATE(true, false);
    map.axes = {Axis{-400, 400, 2}, Axis{-400, 400, 2}, Axis{-500, 500, 3}};
    if (map.cylindrical) map.axes = {Axis{0, 400, 2}, Axis{}, map.axes[2]};
    for (const float x : {map.axes[0].low, map.axes[0].high}) {
      for (const float y : std::set{map.axes[1].low, map.axes[1].high}) {
        for (const float z : {-500.F, 0.F, 500.F}) map.tesla.push_back({fall / 2 * x, fall / 2 * y, 2 - fall * z});
      }
    }
    const TrueCrossing mapped = shoot(geometry, ideal(), particle).crossings.at(1);
    CHECK(std::hypot(mapped.x - exact.x, mapped.y - exact.y, mapped.z - exact.z) < 1e-4);
  }
  SECTION("conserves canonical angular momentum in a solenoid whose field falls") {
    constexpr double fall = 1e-6;  // per mm^2
    settings.field = [](const Triple& at) {
      return Triple{2 * fall * at[0] * at[2], 2 * fall * at[1] * at[2], 2 * (1 - fall * at[2] * at[2])};
    };
    const auto [x, y, z, px, py, pz] = shoot(two_barrels(2), settings, particle).crossings.at(1);
    CHECK(x * py - y * px == Approx(-0.299792458e-3 * (x * x + y * y) * (1 - fall * z * z)).epsilon(1e-7));
  }
}

TEST_CASE("Material and sensors act as the tables say", "[simulate]") {
  SimulationSettings settings = ideal();
  constexpr std::size_t copies = 3000;  // measures a width to 1.3%

  SECTION("scattering, in a passive cylinder too") {
    settings.scattering = true;
    Geometry geometry = two_barrels(0);
    geometry.passives = {{.radius = 50, .x_over_x0 = 0.01F}};
    const LabelledSample sample = shoot(geometry, settings, {211, {2, 0, 0}}, copies);
    constexpr double highland = 0.563e-3;  // rad, for 2 GeV and 1% of a radiation length
    CHECK(spread(sample, 0, [](auto&, auto& at) { return at.py / at.px; }) == Approx(highland).epsilon(0.04));
    CHECK(spread(sample, 1, [](auto&, auto& at) { return at.pz / at.px; }) ==
          Approx(highland * std::numbers::sqrt2).epsilon(0.04));
  }
  SECTION("energy loss grows with the path, and a slow proton stops") {
    settings.energy_loss = true;
    const double dip = GENERATE(0.0, 1.0);
    constexpr double momentum = 0.48, least_loss = 1.664e-3 * 0.2182;  // GeV, of a pion in 1% of silicon
    const Triple start{momentum * std::cos(dip), 0, momentum * std::sin(dip)};
    const auto [x, y, z, px, py, pz] = shoot(two_barrels(0), settings, {211, start}).crossings.at(1);
    CHECK(std::hypot(momentum, pion) - std::hypot(px, pz, pion) == Approx(least_loss / std::cos(dip)).epsilon(0.03));
    CHECK(shoot(two_barrels(0), settings, {2212, {0.08, 0, 0}}).hits.size() == 1);
  }
  SECTION("smearing and efficiency") {
    settings.smearing = true;
    settings.efficiency = 0.9;
    const LabelledSample sample = shoot(two_barrels(0), settings, {211, {0, 1, 0}}, copies);
    CHECK(spread(sample, 0, [](auto& hit, auto& at) { return hit.x - at.x; }) == Approx(0.01).epsilon(0.04));
    CHECK(spread(sample, 0, [](auto& hit, auto& at) { return hit.z - at.z; }) == Approx(0.05).epsilon(0.04));
    CHECK(static_cast<double>(sample.hits.size()) == Approx(0.9 * 2 * copies).epsilon(0.015));
  }
}

TEST_CASE("Hits and noise lie within their layers", "[simulate]") {
  const Geometry geometry =
      GENERATE(Its2::geometry(), Alice3Tof::geometry(), CmsPhase2::geometry(), Trackml::geometry());
  const LabelledSample sample = simulate(geometry, {.dn_deta = 60, .max_eta = 4, .noise = 5, .smearing = false});
  std::set<int> crossed;
  int outside = 0;
  for (const Hit& hit : sample.hits) {
    constexpr float rounding = 1e-3F;
    const Layer& layer = geometry.layers.at(hit.layer);
    const float radius = std::hypot(hit.x, hit.y);
    const float beyond =
        std::max({layer.r_min - radius, radius - layer.r_max, layer.z_min - hit.z, hit.z - layer.z_max});
    outside += beyond > rounding ? 1 : 0;
    if (sample.truth[hit.id] != 0) crossed.insert(hit.layer);
  }
  CHECK(outside == 0);
  CHECK(crossed.size() == geometry.layers.size());
  const auto expected_noise = 5 * static_cast<double>(geometry.layers.size());
  CHECK(std::abs(static_cast<double>(std::ranges::count(sample.truth, 0)) - expected_noise) <
        4 * std::sqrt(expected_noise));
}

TEST_CASE("Staves leave no gaps and give a few double hits", "[simulate]") {
  SimulationSettings settings = ideal();
  settings.staves = GENERATE(true, false);
  Collision fan;
  constexpr int count = 2000;
  for (int i = 0; i < count; ++i) fan.particles.push_back({211, {5 * std::cos(i), 5 * std::sin(i), 1}});
  const LabelledSample sample = simulate(Its2::geometry(), settings, std::vector{fan});
  std::set<std::pair<std::uint64_t, int>> crossings;
  for (const Hit& hit : sample.hits) crossings.emplace(sample.truth[hit.id], hit.layer);
  CHECK(crossings.size() == 7 * count);
  CHECK(static_cast<double>(sample.hits.size()) / (7 * count) == Approx(settings.staves ? 1.05 : 1).margin(0.005));
}

TEST_CASE("A dead region gives no hits, also across pi", "[simulate]") {
  Geometry geometry = two_barrels(1);
  geometry.layers[0].dead = {{.phi_min = 2, .phi_max = -2, .z_min = 0, .z_max = 500}};
  std::map<std::pair<int, bool>, int> in_sector;
  for (const Hit& hit : simulate(geometry, {.dn_deta = 100, .noise = 100, .smearing = false}).hits) {
    in_sector[{hit.layer, hit.z > 0}] += std::abs(std::atan2(hit.y, hit.x)) > 2 ? 1 : 0;
  }
  CHECK(in_sector[{0, true}] == 0);
  CHECK(in_sector[{0, false}] > 50);
  CHECK(in_sector[{1, true}] > 50);
}

TEST_CASE("Collisions come at their rate, into each layer's own frames", "[simulate]") {
  Geometry geometry = two_barrels(1);
  geometry.layers[1].frame_length = 250;
  geometry.layers[1].frame_offset = 30;
  const LabelledSample sample = simulate(geometry, {.events = 400, .pile_up = 2, .rate = 5000, .dn_deta = 0.5});
  REQUIRE(sample.vertices.size() == 800);
  CHECK(sample.vertices[0].t == sample.vertices[1].t);
  CHECK(sample.vertices.back().t == Approx(400 * 200).epsilon(0.15));
  CHECK(std::ranges::all_of(sample.hits, [&](const Hit& hit) {
    const double time = sample.vertices[sample.particles[sample.truth[hit.id] - 1].vertex_id - 1].t;
    return hit.frame == static_cast<std::int64_t>(hit.layer == 0 ? time / 100 : (time - 30) / 250);
  }));
}

TEST_CASE("The generator's particles", "[simulate]") {
  const SimulationSettings settings{.dn_deta = 1000, .decays = 0.1};
  const std::vector<Emission> particles = generate_collisions(Its2::geometry(), settings).at(0).particles;
  const auto first_daughter = std::ranges::find_if(particles, [](auto& one) { return one.offset != Triple{}; });

  double pions = 0, sum_pt = 0;
  for (const Emission& primary : std::span{particles.begin(), first_daughter}) {
    if (std::abs(primary.pdg) != 211) continue;
    ++pions;
    sum_pt += std::hypot(primary.momentum[0], primary.momentum[1]);
  }
  CHECK(pions == Approx(0.83 * 5000).epsilon(0.05));
  CHECK(sum_pt / pions == Approx(0.5).epsilon(0.07));

  REQUIRE(particles.end() - first_daughter > 800);
  const auto length = [](const Triple& of) { return std::hypot(of[0], of[1], of[2]); };
  for (auto pair = first_daughter; pair != particles.end(); pair += 2) {
    const Triple &one = pair[0].momentum, &other = pair[1].momentum;
    const bool lambda = std::abs(pair->pdg) == 2212;
    const double energy = std::hypot(length(one), lambda ? 0.938272 : pion) + std::hypot(length(other), pion);
    const double momentum = length({one[0] + other[0], one[1] + other[1], one[2] + other[2]});
    REQUIRE(std::sqrt(energy * energy - momentum * momentum) == Approx(lambda ? 1.115683 : 0.497611));
    REQUIRE(pair[0].pdg * pair[1].pdg < 0);
  }
}

TEST_CASE("A cosmic muon crosses the outer barrel above and below", "[simulate]") {
  const LabelledSample sample = simulate(Alice3::geometry(), {.events = 50, .cosmics = true, .efficiency = 1});
  const auto outer_hits = [&](float side) {
    return std::ranges::count_if(sample.hits, [&](const Hit& hit) { return hit.layer == 10 && hit.y * side > 0; });
  };
  CHECK(outer_hits(1) > 35);
  CHECK(outer_hits(-1) > 35);
}

TEST_CASE("A seed fixes the sample, on every standard library", "[simulate]") {
  const auto fingerprint = [](std::uint64_t seed) {
    const LabelledSample sample = simulate(Its2::geometry(), {.seed = seed, .noise = 2});
    return std::pair{sample.hits.size(), sample.hits.at(100).x};
  };
  CHECK(fingerprint(7) == fingerprint(7));
  CHECK(fingerprint(7) != fingerprint(7 + (1ULL << 40U)));
  CHECK(fingerprint(7).first == 691);
  CHECK(fingerprint(7).second == Approx(27.55346));
}

TEST_CASE("The simulator names what is impossible", "[simulate]") {
  using Catch::Contains;
  const Geometry geometry = two_barrels(1);
  CHECK_THROWS_WITH(simulate(geometry, {.efficiency = 1.5}), Contains("efficiency is 1.5"));
  CHECK_THROWS_WITH(simulate(geometry, {.dn_deta = NAN}), Contains("dn_deta"));
  CHECK_THROWS_WITH(simulate(geometry, {.events = 1'000'000, .dn_deta = 2000}), Contains("the limit is"));
  CHECK_THROWS_WITH(simulate(geometry, {.events = 2, .rate = 1e-7, .noise = 1}), Contains("noise hits"));
  CHECK_THROWS_WITH(shoot(geometry, {}, {22, {1, 0, 0}}), Contains("PDG code 22"));
  CHECK_THROWS_WITH(shoot(geometry, {}, {211, {0, 0, 0}}), Contains("momentum"));
  CHECK_THROWS_WITH(simulate(Geometry{}, {}), Contains("0 layers"));
}

}  // namespace
}  // namespace trellis

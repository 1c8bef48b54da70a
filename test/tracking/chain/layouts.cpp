#include <geometry/layout.hpp>
#include <tracking/fixtures.hpp>

using namespace trellis;
using namespace trellis::test;

namespace {

Geometry barrels_at(const std::vector<float>& radii, float bz) {
  Geometry geometry{.name = "barrels", .bz = bz, .beam = {.sigma_xy = 0.02F, .sigma_z = 40}};
  for (const float radius : radii) {
    const float sigma = radius < 100 ? 0.01F : 0.05F, x_over_x0 = radius < 100 ? 0.005F : 0.02F;
    geometry.layers.push_back(barrel(radius, 1600, {x_over_x0, 0, sigma, sigma, 1000}));
  }
  return geometry;
}

Score score_of_fans(const Geometry& geometry, double pt) {
  std::vector<Collision> collisions;
  collisions.reserve(10);
  for (int i = 0; i < 10; ++i) collisions.push_back(fan(50, pt, {0, 0, 5.0 * i}, 1 + 2e4 * i));
  const LabelledSample sample = shoot(geometry, collisions, {.max_turns = 0.25});
  return score(sample, reconstruct(sample));
}

}  // namespace

TEST_CASE("A track is followed inward across a wide gap") {
  const Score figures = score_of_fans(barrels_at({25, 30, 36, 900, 950, 1000}, 1.5F), 0.6);
  CHECK(figures.perfect > 0.98);
  CHECK(figures.pull_qopt == Approx(1).margin(0.12));
}

TEST_CASE("A track that is seeded outside a solenoid is followed into it") {
  Geometry geometry = barrels_at({35, 70, 110, 200, 600, 850, 1100}, 2);
  geometry.field_map = {true, {Axis{0, 260, 14}, Axis{}, Axis{-2000, 2000, 2}}, {28, {0, 0, 2}}};
  geometry.field_map.tesla[26] = geometry.field_map.tesla[27] = {};
  const Score figures = score_of_fans(geometry, 0.5);
  CHECK(figures.perfect > 0.98);
  CHECK(figures.pull_qopt == Approx(1).margin(0.12));
}

TEST_CASE("A collision is one vertex even with coarse hits") {
  Geometry geometry = barrels_at({35, 70, 110, 200, 300, 450}, 1);
  for (Layer& layer : geometry.layers) layer.sigma_v = 2;
  const Result result = reconstruct(simulate(geometry, {.events = 20, .dn_deta = 40, .decays = 0}));
  CHECK(result.vertices.size() == Approx(20).margin(1));
}

TEST_CASE("As many tracks get their vertex in a wide beam as in a thin one") {
  const auto tracks_with_vertex = [](float sigma_xy) {
    Geometry geometry = barrels_at({35, 70, 110, 200, 300, 450}, 1);
    geometry.beam.sigma_xy = sigma_xy;
    const Result result = reconstruct(simulate(geometry, {.events = 20, .dn_deta = 40, .decays = 0}));
    return std::ranges::count_if(result.tracks, [](const Track& track) { return track.vertex >= 0; });
  };
  CHECK(tracks_with_vertex(4) == Approx(tracks_with_vertex(0.02F)).epsilon(0.05));
}

TEST_CASE("A fit counts the material of more walls than it has nodes for") {
  Geometry geometry = barrels_at({30, 60, 90, 200, 300, 400}, 2);
  for (int wall = 0; wall < 30; ++wall)
    geometry.passives.push_back({.radius = 185 + 0.3F * static_cast<float>(wall), .x_over_x0 = 0.002F});
  const Score figures = score_of_fans(geometry, 1);
  CHECK(figures.efficiency > 0.98);
  CHECK(figures.chi2 == Approx(1).margin(0.15));
}

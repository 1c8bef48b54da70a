#include <tracking/lookup.hpp>
#include <tracking/odd_samples.hpp>

using namespace trellis;
using namespace trellis::test;

TEST_CASE("The seeding vertexer finds a small collision beside a large one, and pile-up") {
  const std::vector<Collision> collisions{fan(1500, 0.6, {0.02, -0.03, 10}), fan(12, 0.6, {0, 0, 14}),
                                          fan(30, 0.5, {0, 0, -60}), fan(30, 0.5, {0, 0, -60}, 1e5)};
  const LabelledSample sample = shoot(Its2::geometry(), collisions);
  Its2Tracker tracker{sample.geometry, {.vertexer = {.sampled_hits = 0}}};
  const Result& result = tracker.find_seed_vertices(sample.hits);
  CHECK(result.tracks.empty());
  CHECK(result.seed_vertices.size() == collisions.size());
  const Lookup lookup{result};
  for (const Collision& collision : collisions) {
    const auto time = static_cast<std::int64_t>(collision.time);
    int matches = 0;
    for (const std::size_t index : lookup.seed_vertices_during({time, time + 1})) {
      const Vertex& vertex = result.seed_vertices[index];
      if (std::abs(vertex.z - collision.position[2]) > 5 * std::sqrt(vertex.covariance[5]) + 0.005) continue;
      ++matches;
      CHECK(vertex.contributors == Approx(collision.particles.size()).epsilon(0.3));
    }
    CHECK(matches == 1);
  }
}

TEST_CASE("Final vertices have honest errors, their tracks and their summed pT squared") {
  std::vector<Collision> collisions;
  collisions.reserve(200);
  for (int i = 0; i < 200; ++i)
    collisions.push_back(fan(30, 1, {0.03 * std::sin(i), 0.03 * std::cos(3 * i), 0.5 * i - 50}, 1 + 2e4 * i));
  const Result result = reconstruct(shoot(Its2::geometry(), collisions));
  REQUIRE(result.vertices.size() == collisions.size());
  double chi2 = 0;
  for (int i = 0; i < 200; ++i) {
    const Vertex& vertex = result.vertices[i];
    const Triple& truth = collisions[i].position;
    chi2 += std::pow(vertex.x - truth[0], 2) / vertex.covariance[0] +
            std::pow(vertex.y - truth[1], 2) / vertex.covariance[2] +
            std::pow(vertex.z - truth[2], 2) / vertex.covariance[5];
    CHECK(vertex.contributors == std::ranges::count(result.tracks, i, &Track::vertex));
    CHECK(vertex.sum_pt2 == Approx(30).margin(4));
  }
  CHECK(chi2 / 600 == Approx(1).margin(0.25));
}

TEST_CASE("The vertexer survives a dead inner layer, declared or not") {
  LabelledSample sample = shoot(Its2::geometry(), {fan(40, 0.8, {0, 0, 25})});
  const int dead = GENERATE(0, 1, 2);
  if (GENERATE(false, true)) sample.geometry.layers[dead].dead = {{-4, 4, -200, 200}};
  std::erase_if(sample.hits, [&](const Hit& hit) { return hit.layer == dead; });
  const Result result = reconstruct(sample);
  REQUIRE(result.seed_vertices.size() == 1);
  CHECK(result.seed_vertices[0].z == Approx(25).margin(0.1));
  CHECK(result.tracks.size() == 40);
}

TEST_CASE("An exclusive two-track event is found by the peripheral search, under its own mask") {
  const Collision exclusive{{0, 0, 30}, 1e5, {pion(0.12, 0.3, 1), pion(0.12, -0.2, 1 + M_PI, -1)}};
  const LabelledSample sample = shoot(Its2::geometry(), {fan(30, 1), exclusive}, {.noise = 10});
  Settings settings{.passes = {Pass{}, Pass{.pointing = Pointing::peripheral_vertices, .min_pt = 0.08F}}};
  CHECK(reconstruct(sample, settings).tracks.size() == 30);
  settings.vertexer.peripheral_below = 1;
  const Result result = reconstruct(sample, settings);
  REQUIRE(result.seed_vertices.size() == 2);
  CHECK_FALSE(result.seed_vertices[0].peripheral);
  CHECK(result.seed_vertices[1].peripheral);
  CHECK(std::ranges::count(result.tracks, 1, &Track::pass) == 2);

  const std::vector<TimeRange> first{{0, 10}}, second{{100'000, 100'001}};
  CHECK(reconstruct(sample, settings, {.triggers = first, .peripheral_triggers = second}).tracks.size() == 32);
  CHECK(reconstruct(sample, settings, {.peripheral_triggers = first}).tracks.size() == 30);
}

TEST_CASE("Given vertices replace the vertexer") {
  const LabelledSample sample = shoot(Its2::geometry(), {fan(30, 1, {0, 0, -20}), fan(20, 1, {0, 0, 40})});
  const std::vector<Vertex> given{{.z = 40, .covariance = {1e-4F, 0, 1e-4F, 0, 0, 1e-4F}, .time = {0, 10}}};
  const Result result = reconstruct(sample, {.passes = {Pass{}}}, {.vertices = given});
  CHECK(result.seed_vertices.empty());
  CHECK(result.tracks.size() == 20);
  CHECK(reconstruct(sample, {.passes = {Pass{.pointing = Pointing::luminous_region}}}, {.vertices = given})
            .tracks.size() == 50);
}

TEST_CASE("Given vertices reach the blocks of their time, in any order and however long they last") {
  constexpr int frames = 6;
  constexpr std::int64_t spacing = 100'000;  // ns
  const auto vertex_at = [](float z, TimeRange time) {
    return Vertex{.z = z, .covariance = {1e-4F, 0, 1e-4F, 0, 0, 1e-4F}, .time = time};
  };
  std::vector<Collision> collisions;
  std::vector<Vertex> given;
  for (int i = frames; i > 0; --i) {
    for (const double z : {-50.0, 10.0 * i}) collisions.push_back(fan(10, 1, {0, 0, z}, 1.0 * spacing * i));
    given.push_back(vertex_at(10.F * static_cast<float>(i), {spacing * i, spacing * i + 1}));
  }
  const LabelledSample sample = shoot(Its2::geometry(), collisions);
  const Settings settings{.passes = {Pass{}}, .frames = {.block_hits = 1}};
  CHECK(reconstruct(sample, settings, {.vertices = given}).tracks.size() == 60);
  given.push_back(vertex_at(-50, {0, spacing * 4 + 1}));
  CHECK(reconstruct(sample, settings, {.vertices = given}).tracks.size() == 100);
}

TEST_CASE("A moved beam costs nothing once given, and can be found from the hits") {
  Geometry moved = Its2::geometry();
  moved.beam.x = 2;
  moved.beam.y = -1;
  const LabelledSample sample = pp_collisions(moved);
  const Score figures = score(sample, reconstruct(sample));
  CHECK(figures.efficiency > 0.99);
  CHECK(figures.pull_d0 == Approx(1).margin(0.12));
  const Beam found = measure_beam_of(Its2::geometry(), sample.hits).beam;
  CHECK(found.x == Approx(2).margin(0.02));
  CHECK(found.y == Approx(-1).margin(0.02));
}

TEST_CASE("The beam estimate converges from 5 mm away, within its errors, and knows when it has too few tracks") {
  Geometry moved = Its2::geometry();
  moved.beam.x = -3;
  moved.beam.y = 4;
  const BeamEstimate found = measure_beam_of(Its2::geometry(), pp_collisions(moved).hits);
  CHECK(found.is_sound());
  CHECK(std::max(found.error_x, found.error_y) < 0.01);
  CHECK(found.beam.x == Approx(-3).margin(3 * found.error_x));
  CHECK(found.beam.y == Approx(4).margin(3 * found.error_y));

  const BeamEstimate poor = measure_beam_of(Its2::geometry(), shoot(moved, {fan(6, 1, {-3, 4, 0})}).hits);
  CHECK(poor.tracks == 6);
  CHECK_FALSE(poor.is_sound());
  CHECK_THROWS_WITH(measure_beam_of(Its2::geometry(), {}), Catch::Contains("cannot be estimated"));
}

TEST_CASE("A silent sector costs the seed vertexer the same wherever it lies") {
  const LabelledSample whole = simulate(Its2::geometry(), {.events = 3, .dn_deta = 1000, .max_eta = 1.5});
  const float start = GENERATE(-3.1416F, -1.F, 2.F);
  const LabelledSample sample = without_hits(whole, [&](const Hit& hit) {
    const float phi = std::atan2(hit.y, hit.x);
    return hit.layer < 3 && start <= phi && phi < start + 0.52F;
  });
  const Result result = Its2Tracker{}.find_seed_vertices(sample.hits);
  CHECK(std::ranges::count_if(result.seed_vertices, [](const Vertex& vertex) { return vertex.contributors > 50; }) ==
        3);
}

TEST_CASE("A collision is one vertex, with or without a field") {
  Geometry geometry = Its2::geometry();
  geometry.bz = GENERATE(0.F, 0.5F);
  const LabelledSample sample = simulate(geometry, {.events = 60, .dn_deta = 60, .max_eta = 1.5});
  CAPTURE(geometry.bz);
  CHECK(reconstruct(sample).vertices.size() <= 61);
}

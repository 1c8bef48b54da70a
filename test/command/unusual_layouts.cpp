// Detectors unlike the built-in ones, with the default settings.
#include <command/any_layout.hpp>
#include <geometry/layout.hpp>
#include <io/built_in_detectors.hpp>
#include <random>
#include <score/matching.hpp>
#include <support/edit_sample.hpp>

namespace trellis::test::unusual {

constexpr Sensors pixels{.x_over_x0 = 0.01F, .sigma_u = 0.01F, .sigma_v = 0.01F, .frame_length = 25};

Geometry barrels_at(std::initializer_list<float> radii, float bz) {
  Geometry geometry{.bz = bz, .beam = {.sigma_xy = 0.02F, .sigma_z = 40}};
  for (const float radius : radii) geometry.layers.push_back(barrel(radius, 200 + 1.3F * radius, pixels));
  return geometry;
}

/// The share of the primaries on some number of layers, or more, that have a track with all of those and no wrong hit.
double perfect_share(const LabelledSample& sample, const Reconstruction& found, int layers) {
  const Matching matching = match(sample, found.tracks);
  double wanted = 0, perfect = 0;
  for (const TrueParticle& particle : sample.particles) {
    const ParticleLabel& label = matching.particles.at(particle.id);
    if (!particle.primary || std::popcount(label.layers) < layers) continue;
    ++wanted;
    perfect += label.perfect_track ? 1 : 0;
  }
  REQUIRE(wanted > 200);
  return perfect / wanted;
}

TEST_CASE("A track keeps both hits of a close double layer", "[layouts]") {
  const LabelledSample sample = simulate(barrels_at({20, 22, 70, 72, 180, 400}, 1), {.events = 10, .dn_deta = 40});
  CHECK(reconstruct(sample, {.min_pt = 0.3}).perfect > 0.97);
}

TEST_CASE("The seed vertexer counts a close double layer once, and so reaches a third", "[layouts]") {
  const LabelledSample sample =
      simulate(barrels_at({20, 22, 70, 72, 180, 400}, 1), {.events = 10, .pile_up = 4, .dn_deta = 25, .max_eta = 3});
  CHECK(run_command_on(sample).counters.at("seed_vertices") >= 38);
}

TEST_CASE("Where a track can cross only three layers, it is a triplet", "[layouts]") {
  const LabelledSample sample =
      simulate(barrels_at({40, 70, 100}, 3.8F), {.events = 20, .dn_deta = 15, .max_eta = 1, .min_pt = 0.3});
  CHECK(perfect_share(sample, run_command_on(sample).found, 3) > 0.97);
}

TEST_CASE("Two pixel hits seed a track through strips", "[layouts]") {
  Geometry geometry = barrels_at({40, 70, 100, 250, 340, 420, 500, 600}, 3.8F);
  for (Layer& strips : std::span{geometry.layers}.subspan(3)) strips.sigma_v = 30;
  LabelledSample sample = simulate(geometry, {.events = 20, .dn_deta = 10, .max_eta = 0.9, .min_pt = 1});
  const int missing = GENERATE(0, 1, 2);
  CAPTURE(missing);
  sample = without_hits(sample, [&](const Hit& hit) { return hit.layer == missing && sample.truth[hit.id] % 4 == 0; });
  const Score figures = reconstruct(sample, {.min_pt = 1});
  CHECK(figures.efficiency > 0.97);
  CHECK(figures.fake < 0.01);
}

TEST_CASE("A track finds and keeps a long strip, at any stereo angle, on a barrel or a disk", "[layouts]") {
  constexpr float length = 100;
  const auto [layer, angle] =
      GENERATE(table<int, float>({{5, 0.F}, {5, 0.04F}, {3, -0.3F}, {3, 1.F}, {9, 0.F}, {9, 0.04F}, {8, 0.7F}}));
  Geometry geometry = barrels_at({30, 60, 100, 200, 300, 400}, 2);
  for (const float z : {750.F, 900.F, 1100.F, 1300.F}) geometry.layers.push_back(disk(z, 60, 500, pixels));
  LabelledSample sample =
      simulate(geometry, {.events = 20, .dn_deta = 10, .max_eta = 2.5, .min_pt = 1.5, .decays = 0, .efficiency = 1});
  // The layer still states the resolution of pixels, so only the hits' own errors tell.
  Layer& strips = sample.geometry.layers[layer];
  strips.r_min -= layer > 5 ? length / 2 : 0;
  strips.r_max += layer > 5 ? length / 2 : 0;
  strips.z_min -= layer > 5 ? 0 : length / 2;
  strips.z_max += layer > 5 ? 0 : length / 2;
  std::mt19937 random{1};
  for (Hit& hit : sample.hits) {
    if (hit.layer != layer) continue;
    const float along = length * (static_cast<float>(random()) / 4294967296.F - 0.5F);
    hit.sigma_v = length / std::sqrt(12.F);
    if (layer > 5) hit.alpha = std::atan2(hit.y, hit.x) - 1.5708F + angle;
    if (layer <= 5) hit.stereo = angle;
    const float across = layer > 5 ? along : -along * std::sin(angle);
    hit.x -= across * std::sin(hit.alpha);
    hit.y += across * std::cos(hit.alpha);
    if (layer <= 5) hit.z += along * std::cos(angle);
  }
  CAPTURE(layer, angle);
  const Score figures = reconstruct(sample, {}, "--set passes=1 --set passes.0.seeding_layers=0,1,2,6,7");
  CHECK(figures.perfect > 0.97);
  CHECK(figures.chi2 == Approx(0.9).margin(0.2));
}

TEST_CASE("A row of disks around the collisions works in both directions, with or without a field", "[layouts]") {
  Geometry geometry{.bz = GENERATE(0.F, 1.5F), .beam = {.sigma_xy = 0.04F, .sigma_z = 50}};
  for (int i = 0; i < 14; ++i) geometry.layers.push_back(disk(15 + 30 * static_cast<float>(i), 5, 45, pixels));
  for (int i = 0; i < 10; ++i) geometry.layers.push_back(disk(-15 - 30 * static_cast<float>(i), 5, 45, pixels));
  const Score figures =
      reconstruct(simulate(geometry, {.events = 25, .pile_up = 4, .dn_deta = 7, .max_eta = 5}), {.max_eta = 5});
  CAPTURE(geometry.bz);
  CHECK(figures.efficiency > 0.98);
  CHECK(figures.fake < 0.01);
  CHECK(figures.duplicate < 0.01);
  CHECK(figures.vertex_efficiency > 0.95);
  CHECK(figures.vertex_fake < 0.08);
}

TEST_CASE("A telescope finds the tracks of a test beam", "[layouts]") {
  Geometry geometry{.beam = {.sigma_xy = 3, .sigma_z = 50}};
  for (int i = 0; i < 6; ++i) geometry.layers.push_back(disk(300 + 40 * static_cast<float>(i), 0, 25, pixels));
  const LabelledSample sample = simulate(geometry, {.events = 200, .pile_up = 3, .test_beam = 5, .efficiency = 1});
  const Reconstruction found = run_command_on(sample).found;
  CHECK(perfect_share(sample, found, 6) > 0.99);
  CHECK(found.vertices->empty());
}

TEST_CASE("A beam off centre in z, or tilted, costs nothing once it is stated", "[layouts]") {
  Geometry geometry = Its2::geometry();
  geometry.beam = GENERATE(Beam{.sigma_xy = 0.02F, .sigma_z = 8, .z = 70},
                           Beam{.sigma_xy = 0.02F, .sigma_z = 50, .slope_x = 0.02F, .slope_y = -0.01F});
  LabelledSample sample = simulate(geometry, {.events = 100, .dn_deta = 8, .max_eta = 1});
  const Score stated = reconstruct(sample);
  CHECK(stated.efficiency > 0.99);
  CHECK(stated.vertex_efficiency > 0.98);
  CHECK(stated.pull_d0 == Approx(1).margin(0.12));
  sample.geometry.beam.z = sample.geometry.beam.slope_x = sample.geometry.beam.slope_y = 0;
  CHECK_THAT(run_command(sample).errors, Catch::Contains(geometry.beam.z != 0 ? "beam.z" : "beam.slope_x"));
}

TEST_CASE("Forward tracks find their z0 on a tilted beam", "[layouts]") {
  Geometry geometry = barrels_at({30, 60, 100, 200, 300}, 2);
  geometry.beam.slope_x = 0.025F;
  for (Layer& layer : geometry.layers) layer = barrel(layer.position, 200 + 6 * layer.position, pixels);
  const Gun gun{.species = "muon", .particles = 10, .pt = {10, 10}, .eta = {1.5, 2.3}};
  const Score figures = reconstruct(simulate(geometry, {.events = 100, .gun = gun}), {.max_eta = 2.5});
  CHECK(figures.pull_z0 == Approx(1).margin(0.12));
  CHECK(figures.pull_d0 == Approx(1).margin(0.12));
}

TEST_CASE("The daughter of a short-lived particle keeps its innermost hit", "[layouts]") {
  const Geometry geometry = barrels_at({30, 70, 120, 200, 300, 400}, 2);
  const SimulationSettings settings{.events = 300, .dn_deta = 8, .max_eta = 1, .decays = 0, .efficiency = 1};
  std::vector<Collision> collisions = generate_collisions(geometry, settings);
  for (Collision& collision : collisions) collision.particles.push_back({211, {5, 0, 1}, {0, 0.3, 0}});
  const LabelledSample sample = simulate(geometry, settings, collisions);
  CHECK(reconstruct(sample, {.min_pt = 4.9}).perfect > 0.98);
}

TEST_CASE("A stiff track gets the overlap hits on both faces of a disk", "[layouts]") {
  Geometry geometry{.bz = 2, .beam = {.sigma_xy = 0.02F, .sigma_z = 20}};
  for (const float z : {200.F, 300.F, 400.F, 500.F, 600.F}) geometry.layers.push_back(disk(z, 20, 400, pixels, {1, 1}));
  const Gun gun{.particles = 4, .pt = {10, 100}, .eta = {1.8, 2.5}};
  const Score figures = reconstruct(simulate(geometry, {.events = 250, .gun = gun}));
  CHECK(figures.overlap > 0.95);
  CHECK(figures.duplicate == 0);
}

TEST_CASE("A long track goes on through several inefficient layers", "[layouts]") {
  const Geometry geometry = barrels_at({20, 40, 60, 90, 130, 180, 230, 290, 350, 420, 500, 600}, 1);
  const LabelledSample sample =
      simulate(geometry, {.events = 30, .dn_deta = 15, .max_eta = 1, .min_pt = 0.4, .efficiency = 0.9});
  const auto perfect = [&](const std::string& options) {
    return score(sample, run_command(sample, options).found).perfect;
  };
  CHECK(perfect("") > perfect("--set passes.1.layers_per_hole=0") + 0.03);
}

TEST_CASE("The fit counts the material of passive disks and cones", "[layouts]") {
  Geometry geometry = barrels_at({30, 60, 100, 200, 300}, 2);
  for (const float side : {1.F, -1.F}) {
    geometry.passive_surfaces.push_back({.r_start = 130, .z_end = side * 400, .r_end = 190, .x_over_x0 = 0.1F});
    geometry.passive_surfaces.push_back(
        {.z_start = side * 150, .r_start = 205, .z_end = side * 150, .r_end = 295, .x_over_x0 = 0.05F});
  }
  LabelledSample sample = simulate(geometry, {.events = 30, .dn_deta = 25, .max_eta = 1, .min_pt = 0.5});
  const Score described = reconstruct(sample);
  CHECK(described.perfect > 0.97);
  CHECK(described.pull_qopt == Approx(1).margin(0.12));
  sample.geometry.passive_surfaces.clear();
  const CommandResult undescribed = run_command(sample);
  CHECK(score(sample, undescribed.found).pull_qopt > 1.5);
  CHECK_THAT(undescribed.errors, Catch::Contains("material is too thin"));
}

TEST_CASE("A layer with a few lone hits gets no warning of a time offset", "[layouts]") {
  if (skip_if_not_built(Trackml::geometry())) return;
  const Gun gun{.species = "proton", .particles = 10, .pt = {0.15, 0.5}};
  CHECK_THAT(run_command(simulate(Trackml::geometry(), {.events = 150, .gun = gun})).errors,
             !Catch::Contains("time offset"));
}

TEST_CASE("A dead ring on a disk is no hole", "[layouts]") {
  Geometry geometry{.bz = 2, .beam = {.sigma_xy = 0.02F, .sigma_z = 20}};
  for (const float z : {200.F, 300.F, 400.F, 500.F, 600.F, 700.F}) geometry.layers.push_back(disk(z, 20, 400, pixels));
  geometry.layers[1].dead = {{.phi_min = -3.1416F, .phi_max = 3.1416F, .r_min = 60, .r_max = 110}};
  LabelledSample sample = simulate(geometry, {.events = 30, .dn_deta = 20, .min_pt = 0.4, .efficiency = 1});
  const std::string no_holes = "--set passes=1 --set passes.0.max_holes=0";
  CHECK(perfect_share(sample, run_command_on(sample, no_holes).found, 5) > 0.97);
  sample.geometry.layers[1].dead.clear();
  CHECK(perfect_share(sample, run_command(sample, no_holes).found, 5) < 0.8);
}

TEST_CASE("The turns of a looper are one track", "[layouts]") {
  // In ALICE 3's field, soft particles curl up, and cross its inner layers again on each turn.
  const LabelledSample sample = io::read_labelled_sample(TRELLIS_DATA_DIR "/alice3-pbpb");
  const CommandResult joined = run_command_on(sample);
  const Score apart = reconstruct(sample, {}, "--set resolver.join_pieces=false"),
              figures = score(sample, joined.found);
  CHECK(joined.counters.at("joined_pieces") > 20);
  CHECK(figures.duplicate < apart.duplicate / 4);
  CHECK(figures.efficiency >= apart.efficiency);
}

TEST_CASE("config shows the plan, and explicit settings win") {
  using Catch::Matchers::Matches;
  const Scratch folder;
  const auto first_row = [&](const std::string& options) {
    const Outcome outcome = run_trellis(folder, "config --set passes=1 --detector " + options);
    REQUIRE(outcome.status == 0);
    const std::size_t start = outcome.output.find("\n#   -", outcome.output.find("# The plan"));
    return outcome.output.substr(start + 1, outcome.output.find('\n', start + 1) - start - 1);
  };
  // Two of eight barrels are a close pair, and the last two are strips. All end at eta = 1.
  Geometry geometry = barrels_at({30, 60, 62, 100, 150, 220, 300, 400}, 2);
  for (Layer& layer : geometry.layers) layer.z_min = -(layer.z_max = 1.1752F * layer.position);
  geometry.layers[6].sigma_v = geometry.layers[7].sigma_v = 20;
  io::write_sample_files(folder.path(), geometry, {}, io::HitsFormat::binary);
  CHECK_THAT(first_row("."), Matches("# +-1.00 to +1.00 +0-7 +3-5 +5 +4"));
  CHECK_THAT(first_row(". --set passes.0.start_depth=5"), Matches(".* 0-7 +0-1,3-5 +3-5 +4"));
  CHECK_THAT(first_row(". --set passes.0.seeding_layers=4,5,6 --set passes.0.min_layers=6"),
             Matches(".* 0-7 +4-6 +6 +6"));

  const std::string text = run_trellis(folder, "config --detector its2").output;
  std::ofstream{folder / "mine.toml"} << text;
  CHECK(run_trellis(folder, "config --config mine.toml --detector its2").output == text);
  CHECK(run_trellis(folder, "config --detector nothing").status == 1);
}

}  // namespace trellis::test::unusual

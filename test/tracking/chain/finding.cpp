#include <bit>
#include <tracking/fixtures.hpp>

using namespace trellis;
using namespace trellis::test;

namespace {

std::size_t tracks_with(const LabelledSample& sample, const Pass& pass) {
  return reconstruct(sample, {.passes = {pass}}).tracks.size();
}

LabelledSample without_layers(LabelledSample sample, LayerMask layers) {
  std::erase_if(sample.hits, [&](const Hit& hit) { return has_layer(layers, hit.layer); });
  return sample;
}

}  // namespace

TEST_CASE("The bundled ITS2 samples keep their physics") {
  struct Floor {
    std::string sample, preset;
    double efficiency, perfect, soft, secondary, fake;
  };
  const Floor floor = GENERATE(Floor{"its2-pbpb", "default", 0.98, 0.925, 0.79, 0.42, 0.011},
                               Floor{"its2-pbpb", "online", 0.92, 0.89, 0, 0, 0.008},
                               Floor{"its2-pp", "default", 0.99, 0.94, 0.9, 0.53, 0.004},
                               Floor{"its2-pp", "thorough", 0.992, 0.95, 0.92, 0.75, 0.005},
                               Floor{"its2-pp-damaged", "default", 0.98, 0.93, 0.85, 0.45, 0.005});
  const LabelledSample sample = bundled(floor.sample);
  const Result result = reconstruct(sample, preset(floor.preset));
  const Score figures = score(sample, result);
  CAPTURE(floor.sample, floor.preset);
  CHECK(result.counters.unstable_fits <= 1);
  CHECK(figures.efficiency >= floor.efficiency);
  CHECK(figures.perfect >= floor.perfect);
  CHECK(figures.soft >= floor.soft);
  CHECK(figures.secondary >= floor.secondary);
  CHECK(figures.fake <= floor.fake);
  CHECK(figures.duplicate <= 0.0015);  // a handful of tracks in so short a sample
  CHECK(figures.overlap >= 0.97);
  CHECK(figures.vertex_efficiency >= 0.93);
  for (const double width : {figures.pull_qopt, figures.pull_d0, figures.pull_z0})
    CHECK(width == Approx(1).margin(0.12));
}

TEST_CASE("A wrong hit does not drive a fit to a momentum that could not reach the track's hits") {
  const Result result = reconstruct(bundled("its2-pbpb"), preset("thorough"));
  for (const Track& track : result.tracks) {
    const double span = std::hypot(track.outermost.x - track.at_beam.x, track.outermost.y - track.at_beam.y);
    const double diameter = 2 * track.at_beam.pt() / (0.3e-3 * 0.5);  // mm, in 0.5 T
    CHECK(diameter > span);
  }
}

TEST_CASE("In a central collision several hypotheses find more right hits than one") {
  const LabelledSample sample = bundled("its2-pbpb");
  const auto perfect = [&](int hypotheses) {
    return score(sample, reconstruct(sample, {.follower = {.hypotheses = hypotheses}})).perfect;
  };
  CHECK(perfect(3) > perfect(1) + 0.002);
}

TEST_CASE("Empty and tiny inputs give no tracks, and leave nothing behind") {
  const LabelledSample sample = shoot(Its2::geometry(), {fan(20, 1)});
  Its2Tracker tracker;
  const Result full = tracker.run(sample.hits);
  CHECK(full.tracks.size() == 20);
  CHECK(tracker.run({}).tracks.empty());
  CHECK(tracker.run(std::span{sample.hits}.first(1)).vertices.empty());
  CHECK(tracker.run(without_layers(sample, 0b0011111).hits).hit_ids.empty());
  CHECK(identical(full, tracker.run(sample.hits)));
}

TEST_CASE("Bad hits are counted and skipped, and repeated ones give one track") {
  LabelledSample sample = shoot(Its2::geometry(), {fan(20, 1)});
  const Result clean = reconstruct(sample);
  for (Hit copy : std::vector<Hit>{sample.hits}) {
    copy.id += 1000;
    sample.hits.push_back(copy);
  }
  sample.hits.insert(sample.hits.end(),
                     {{.x = std::nanf("")}, {.layer = 7}, {.frame = INT64_MAX, .x = 23}, {.layer = 6, .x = 39}});
  const Result result = reconstruct(sample);
  CHECK(hit_lists(result) == hit_lists(clean));
  CHECK(result.counters.invalid_hits == 3);
  CHECK(result.counters.off_layer_hits == 1);
}

TEST_CASE("Impossible settings and detectors are named") {
  CHECK_THROWS_WITH(Its2Tracker(Its2::geometry(), {.passes = {Pass{}, Pass{.min_pt = -1}}}),
                    Catch::Contains("passes.1.min_pt"));
  Geometry geometry = Its2::geometry();
  geometry.layers.push_back(geometry.layers.back());
  CHECK_THROWS_WITH(Its2Tracker(geometry), Catch::Contains("more layers than"));
}

TEST_CASE("Tracks survive the loss of any one layer") {
  const int layer = GENERATE(range(0, 7));
  CAPTURE(layer);
  CHECK(reconstruct(without_layers(shoot(Its2::geometry(), {fan(30, 0.7)}), layer_bit(layer))).tracks.size() == 30);
}

TEST_CASE("Settings that can find nothing give a warning that names the cause") {
  const LabelledSample sample = shoot(Its2::geometry(), {fan(30, 0.7)});
  const auto [passes, cause] = GENERATE(table<std::vector<Pass>, std::string>({
      {std::vector<Pass>{}, "no passes"},
      {{Pass{.min_layers = 8}}, "passes.0 needs 8 layers (min_layers) but has 7"},
      {{Pass{.inactive_layers = ~layer_bit(2)}}, "but has 1"},
      {{Pass{.first_layers = layer_bit(7)}}, "first_layers"},
      {{Pass{.pointing = Pointing::peripheral_vertices}}, "vertexer.peripheral_below"},
      {{Pass{.seeding_layers = 0b11}, Pass{.start_layers = layer_bit(1)}}, "passes.1 has no road"},
  }));
  Its2Tracker tracker{sample.geometry, {.passes = passes}};
  CHECK_THAT(tracker.warnings().at(0), Catch::Contains(cause));
  CHECK(tracker.run(sample.hits).tracks.empty());
}

TEST_CASE("Hits on one layer give a warning and no tracks; the presets give no warning") {
  const int layer = GENERATE(0, 3, 6);
  Its2Tracker tracker;
  CHECK(tracker.run(without_layers(shoot(Its2::geometry(), {fan(30, 0.7)}), ~layer_bit(layer)).hits).tracks.empty());
  CHECK(tracker.warnings(layer_bit(layer)).size() == 1);
  CHECK(tracker.warnings(~layer_bit(layer)).empty());
  for (const std::string_view name : preset_names)
    CHECK(Its2Tracker(Its2::geometry(), preset(name)).warnings().empty());
}

TEST_CASE("A pass obeys its limits on holes, layers and pT") {
  const LabelledSample whole = shoot(Its2::geometry(), {fan(30, 0.7)});
  LabelledSample holed = without_layers(whole, layer_bit(1));
  CHECK(tracks_with(holed, {.max_holes = 1}) == 30);
  CHECK(tracks_with(holed, {.max_holes = 0}) == 0);
  CHECK(tracks_with(holed, {.hole_layers = layer_bit(2)}) == 0);
  CHECK(tracks_with(holed, {.max_holes = 0, .inactive_layers = layer_bit(1)}) == 30);
  CHECK(tracks_with(holed, {.min_layers = 7}) == 0);
  CHECK(tracks_with(holed, {.min_pt_by_length = {0, 0, 1}}) == 0);
  CHECK(tracks_with(whole, {.min_pt_by_length = {1, 1, 1, 0.5F}}) == 30);
  CHECK(tracks_with(whole, {.min_pt = 2}) == 0);
  CHECK(tracks_with(whole, {.start_layers = layer_bit(3)}) == 0);
  CHECK(tracks_with(whole, {.start_depth = 3, .start_layers = layer_bit(3)}) == 30);
  CHECK(tracks_with(without_layers(whole, layer_bit(5)), {}) == 0);
  CHECK(tracks_with(without_layers(whole, layer_bit(5)), {.road_holes = 1}) == 30);

  // A hole in a known dead region is free.
  holed.geometry.layers[1].dead = {{-3.1416F, 0, -200, 200}};
  CHECK(tracks_with(holed, {.max_holes = 0}) == Approx(15).margin(2));

  const Result followed = reconstruct(whole, {.passes = {Pass{.seeding_layers = 0b0000111}}});
  REQUIRE(followed.tracks.size() == 30);
  for (const Track& track : followed.tracks) CHECK(track.added_layers == 0b1111000);
}

TEST_CASE("The follower obeys its limits") {
  const LabelledSample sample = shoot(Its2::geometry(), {fan(30, 1)});
  const auto layers = [&](const FollowerSettings& follower) {
    const Result result =
        reconstruct(sample, {.passes = {Pass{.min_layers = 3, .seeding_layers = 0b0011100}}, .follower = follower});
    return result.tracks.at(0).layers;
  };
  CHECK(layers({}) == 0b1111111);
  CHECK(layers({.inward = false}) == 0b1111100);
  CHECK(layers({.outward = false}) == 0b0011111);
  CHECK(layers({.max_steps = 1}) == 0b0111110);
  CHECK(std::popcount(layers({.max_length = 6})) == 6);
}

TEST_CASE("Triplets are kept on request, as loose tracks") {
  const LabelledSample sample = without_layers(shoot(Its2::geometry(), {fan(30, 1)}), 0b1111000);
  CHECK(reconstruct(sample).tracks.empty());
  const Result result = reconstruct(sample, {.passes = {Pass{.seeding_depth = 3, .min_layers = 3}}});
  CHECK(std::ranges::count(result.tracks, Quality::loose, &Track::quality) == 30);
}

TEST_CASE("A close pair shares its first hit on request, and a loser can be kept") {
  const LabelledSample sample = pair_with_one_first_hit();
  const auto run = [&](const ResolverSettings& resolver) {
    return reconstruct(sample, {.passes = {Pass{.max_holes = 0}}, .resolver = resolver});
  };
  CHECK(run({}).tracks.size() == 1);
  for (const Result& result : {run({.share_first_hit = true}), run({.max_shared_hits = 1})}) {
    CHECK(result.tracks.size() == 2);
    CHECK(std::ranges::count(result.tracks, true, &Track::shares_hits) == 1);
  }
  CHECK(std::ranges::count(run({.keep_losers = true}).tracks, Quality::duplicate, &Track::quality) >= 1);
  CHECK(run({.enabled = false}).tracks.size() >= 2);
}

TEST_CASE("The caller's seeds are followed inward, outward and both ways") {
  const LabelledSample sample = shoot(Its2::geometry(), {fan(200, 1)}, {.noise = 500});
  const int layer = GENERATE(0, 3, 6);
  std::vector<Seed> seeds;
  std::vector<std::uint64_t> particles;
  for (const Hit& hit : sample.hits) {
    const std::uint64_t particle = sample.truth[hit.id];
    if (hit.layer != layer || particle == 0 || std::ranges::count(particles, particle) > 0) continue;
    const TrueCrossing& at = sample.crossings[hit.id];
    const double pt = std::hypot(at.px, at.py);
    TrackState state{hit.x,
                     hit.y,
                     hit.z,
                     static_cast<float>(std::atan2(at.py, at.px)),
                     static_cast<float>(at.pz / pt),
                     static_cast<float>(sample.particles[particle - 1].charge / pt)};
    for (int i = 0; i < 5; ++i) state.covariance[triangle_index(i, i)] = i < 2 || i == inverse_pt ? 1e-2F : 1e-5F;
    seeds.push_back({state, {0, 10}});
    particles.push_back(particle);
  }
  Its2Tracker tracker;
  const Result& result = tracker.follow(sample.hits, seeds);
  CHECK(score(sample, result).perfect > 0.97);
  for (const Track& track : result.tracks) CHECK(sample.truth[result.hits_of(track)[2]] == particles.at(track.seed));
  seeds[0].state.covariance = {};
  CHECK_THROWS_WITH(tracker.follow(sample.hits, seeds), Catch::Contains("seed 0"));
}

TEST_CASE("Cosmics are found with no pointing") {
  const LabelledSample sample = simulate(Its2::geometry(), {.events = 100, .cosmics = true, .noise = 3});
  const Result result = reconstruct(sample, preset("cosmics"));
  std::set<std::uint64_t> found, findable;
  for (const Track& track : result.tracks) found.insert(sample.truth[result.hits_of(track)[0]]);
  for (const Hit& hit : sample.hits) {
    if (hit.layer == 3 && sample.truth[hit.id] != 0) findable.insert(sample.truth[hit.id]);
  }
  REQUIRE(findable.size() > 30);
  CHECK(found.size() > 0.9 * static_cast<double>(findable.size()));
  CHECK_FALSE(found.contains(0));
}

TEST_CASE("Without a field, straight tracks get the nominal pT") {
  Geometry geometry = Its2::geometry();
  geometry.bz = GENERATE(0.F, 1e-6F);
  const Result result = reconstruct(shoot(geometry, {fan(40, 0.8)}));
  CHECK(result.tracks.size() == 40);
  for (const Track& track : result.tracks) CHECK((!track.pt_measured && track.at_beam.pt() == Approx(0.6)));
}

#include <random>
#include <tracking/lookup.hpp>
#include <tracking/odd_samples.hpp>

using namespace trellis;
using namespace trellis::test;

TEST_CASE("Results are sorted by time, and found by frame and by hit") {
  const LabelledSample sample = pp_collisions();
  const Result result = reconstruct(sample);
  CHECK(std::ranges::is_sorted(result.tracks, {}, [](const Track& track) { return track.time.begin; }));
  CHECK(std::ranges::is_sorted(result.vertices, {}, [](const Vertex& vertex) { return vertex.time.begin; }));
  const Lookup lookup{result};
  std::size_t owned = 0;
  for (const Hit& hit : sample.hits) {
    for (const std::size_t track : lookup.tracks_with(hit.id)) {
      const auto in_frame = lookup.tracks_during(frame_time(sample.geometry.layers[hit.layer], hit.frame));
      owned += std::ranges::count(in_frame, track) * std::ranges::count(result.hits_of(result.tracks[track]), hit.id);
    }
  }
  CHECK(owned == result.hit_ids.size());
  CHECK(owned > sample.hits.size() / 3);
}

TEST_CASE("Staggered frames narrow a track's time, and overlapping blocks lose and repeat nothing") {
  const LabelledSample sample = simulate(staggered_its2(), {.events = 150, .rate = 1000, .dn_deta = 10, .noise = 3});
  const Result whole = reconstruct(sample, {.frames = {.block_hits = 1'000'000}});
  const Result cut = reconstruct(sample, {.frames = {.block_hits = 100}});
  CHECK(score(sample, whole).efficiency > 0.99);
  CHECK(agreement(whole, cut) > 0.995);
  CHECK(hit_lists(cut).size() == cut.tracks.size());
  CHECK(score(sample, cut).vertex_efficiency > 0.97);
  double length = 0;
  for (const Track& track : whole.tracks) length += static_cast<double>(track.time.end - track.time.begin);
  CHECK(length / static_cast<double>(whole.tracks.size()) < 600);
}

TEST_CASE("Small collisions in staggered frames keep their vertices and their tracks, in blocks of any size") {
  const LabelledSample sample = simulate(staggered_its2(), {.events = 600, .rate = 1000, .dn_deta = 4, .max_eta = 1.5});
  const auto with_vertex = [](const Result& result) {
    return std::ranges::count_if(result.tracks, [](const Track& track) { return track.vertex >= 0; });
  };
  for (const int block_hits : {100, 1'000'000}) {
    const Result result = reconstruct(sample, {.frames = {.block_hits = block_hits}});
    const Score figures = score(sample, result);
    CAPTURE(block_hits);
    CHECK(figures.vertex_efficiency > 0.99);
    CHECK(figures.vertex_fake < 0.01);
    std::int64_t contributors = 0;
    for (const Vertex& vertex : result.vertices) contributors += vertex.contributors;
    CHECK(with_vertex(result) == contributors);
    CHECK(std::ranges::is_sorted(result.tracks, {}, [](const Track& track) { return track.time.begin; }));
  }
}

TEST_CASE("With a time error, a vertex's time holds its collision wherever the hits fell") {
  constexpr double error = 200;
  LabelledSample sample = pp_collisions();
  for (Layer& layer : sample.geometry.layers) layer.time_error = error;
  // These collisions now lie up to that error before the frame of their hits.
  for (TrueVertex& vertex : sample.vertices) {
    if (vertex.id % 2 == 0) vertex.t -= std::fmod(vertex.t, sample.geometry.layers[0].frame_length) + 0.9 * error;
  }
  const Score figures = score(sample, reconstruct(sample));
  CHECK(figures.vertex_efficiency > 0.98);
  CHECK(figures.vertex_fake < 0.02);
}

TEST_CASE("A time error reaches hits that fell in the next frame") {
  LabelledSample sample = shoot(Its2::geometry(), {fan(30, 1)});
  for (Hit& hit : sample.hits) hit.frame += hit.layer == 1 ? 1 : 0;
  CHECK(score(sample, reconstruct(sample)).perfect == 0);
  sample.geometry.layers[1].time_error = 100;
  CHECK(score(sample, reconstruct(sample)).perfect == 1);
}

TEST_CASE("Triggers and a multiplicity window mask frames, and what they mask is counted") {
  const LabelledSample sample = shoot(Its2::geometry(), {fan(10, 1, {}, 1), fan(40, 1, {}, 1e5), fan(160, 1, {}, 2e5)});
  const std::vector<TimeRange> triggers{{200'000, 200'001}, {0, 5}};
  const Result triggered = reconstruct(sample, {}, {.triggers = triggers});
  CHECK(triggered.tracks.size() == 170);
  CHECK(triggered.counters.masked_hits == std::ranges::count(sample.hits, 6, &Hit::frame));
  CHECK(reconstruct(sample, {.frames = {.min_multiplicity = 20, .max_multiplicity = 100}}).tracks.size() == 40);
}

TEST_CASE("Huge frame numbers and gaps change nothing") {
  LabelledSample sample = pp_collisions();
  const Result plain = reconstruct(sample);
  constexpr std::int64_t start = 100'000'000'000'001, stretch = 1'000'000'007;
  for (Hit& hit : sample.hits) hit.frame = start + stretch * hit.frame;
  const Result late = reconstruct(sample);
  CHECK(late.hit_ids == plain.hit_ids);
  CHECK(late.tracks.back().time.begin == start * 14820 + stretch * plain.tracks.back().time.begin);
}

TEST_CASE("The result is the same for any order of rows, source of memory and number of threads", "[threads]") {
  LabelledSample sample = pp_collisions();
  const Settings settings{.frames = {.block_hits = 500}};
  Its2Tracker tracker{sample.geometry, settings};
  const Result first = tracker.run(sample.hits);
  REQUIRE(first.tracks.size() > 1000);
  CHECK(identical(first, tracker.run_from_device_memory(sample.hits)));
  CHECK(identical(first, reconstruct(sample)));
  std::ranges::shuffle(sample.hits, std::mt19937{4});
  CHECK(identical(first, tracker.run(sample.hits)));
  for (const int threads : {1, 2, 16}) CHECK(identical(first, run_pool(threads, sample, settings)));
}

TEST_CASE("Threads that share the indexing of a long input lose no hit, and count each bad one once", "[threads]") {
  LabelledSample sample = pp_collisions(Its2::geometry(), 400);
  std::ranges::shuffle(sample.hits, std::mt19937{5});
  REQUIRE(sample.hits.size() > 100'000);
  sample.hits.front().x = sample.hits.back().x = NAN;
  const Settings settings = preset("online");
  const Result shared = run_pool(3, sample, settings);
  CHECK(identical(shared, reconstruct(sample, settings)));
  CHECK(shared.counters.invalid_hits == 2);
}

TEST_CASE("Twenty repeats give the same result") {
  const LabelledSample sample = shoot(Its2::geometry(), {fan(300, 0.3)}, {.noise = 200});
  Its2Tracker tracker;
  const Result first = tracker.run(sample.hits);
  REQUIRE(first.tracks.size() > 250);
  for (int repeat = 0; repeat < 20; ++repeat) CHECK(identical(first, tracker.run(sample.hits)));
}

TEST_CASE("A memory limit splits the work, and skips only a frame that cannot fit", "[threads]") {
  LabelledSample sample = pp_collisions(Its2::geometry(), 200);
  const FrameSettings large_blocks{.block_hits = 16384};
  const Result free = reconstruct(sample, {.frames = large_blocks});
  constexpr std::size_t spare = 3 << 20;
  const std::size_t limit = spare + bytes_of_copy(sample.hits);
  CHECK(std::ranges::max(free.counters.stages, {}, &StageCounters::bytes).bytes > limit);
  const Result limited = run_pool(2, sample, {.frames = large_blocks, .max_memory = limit});
  CHECK(identical(free, limited));
  CHECK(limited.skipped.empty());
  CHECK(std::ranges::max(limited.counters.stages, {}, &StageCounters::bytes).bytes <= limit);

  for (Hit hit : simulate(sample.geometry, {.dn_deta = 0, .noise = 8000}).hits) {
    hit.frame = -5;
    hit.id += 1'000'000;
    sample.hits.push_back(hit);
  }
  const Result noisy = reconstruct(sample, {.max_memory = spare + bytes_of_copy(sample.hits)});
  REQUIRE_FALSE(noisy.skipped.empty());
  for (const SkippedFrame& frame : noisy.skipped) CHECK(frame.frame == -5);
  CHECK(std::ranges::includes(hit_lists(noisy), hit_lists(free)));
  CHECK_THROWS_WITH(reconstruct(sample, {.max_memory = 1000}), Catch::Contains("too small"));
}

TEST_CASE("Frames count from any offset, and one beyond 64-bit time is skipped and counted") {
  LabelledSample sample = shoot(Its2::geometry(), {fan(30, 1)});
  constexpr std::int64_t offset = 3'500'000'000'000'000'000;
  for (Layer& layer : sample.geometry.layers) layer.frame_offset = offset;
  sample.hits.push_back(sample.hits[0]);
  sample.hits.back().frame = offset / 14820;
  const Result result = reconstruct(sample);
  REQUIRE(result.tracks.size() == 30);
  CHECK(result.tracks[0].time == TimeRange{offset, offset + 14820});
  CHECK(result.counters.invalid_hits == 1);
}

TEST_CASE("A pool follows seeds as a single tracker does", "[threads]") {
  const LabelledSample sample = bundled("its2-pp");
  std::vector<Seed> seeds;
  for (const Track& track : reconstruct(sample).tracks) seeds.push_back({track.at_beam, track.time});
  const Result alone = Its2Tracker{sample.geometry}.follow(sample.hits, seeds);
  CHECK(alone.tracks.size() > seeds.size() / 2);
  CHECK(identical(follow_in_pool(3, sample, seeds), alone));
}

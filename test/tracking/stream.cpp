#include <tracking/fixtures.hpp>
#include <tracking/stream.hpp>

namespace trellis::test::streaming {

std::int64_t start_of(const Geometry& geometry, const Hit& hit) {
  return frame_time(geometry.layers[hit.layer], hit.frame).begin;
}

struct Streamed {
  Result result{};
  std::size_t most_held = 0;
};

/// Pushes the hits in time order, `step` at a time, and pulls after each push.
Streamed stream_through(LabelledSample sample, std::size_t step, const Settings& settings,
                        const Conditions& conditions = {}) {
  std::ranges::sort(sample.hits, {}, [&](const Hit& hit) { return start_of(sample.geometry, hit); });
  Its2Tracker tracker{sample.geometry, settings};
  Stream stream{sample.geometry, conditions};
  Streamed streamed;
  for (std::span<const Hit> rest = sample.hits; !rest.empty();) {
    stream.push(rest.first(std::min(step, rest.size())));
    rest = rest.subspan(std::min(step, rest.size()));
    rest.empty() ? stream.close() : stream.close_before(start_of(sample.geometry, rest.front()));
    streamed.result.append(stream.pull(tracker));
    streamed.most_held = std::max(streamed.most_held, stream.size());
  }
  return streamed;
}

TEST_CASE("A stream gives the result of the whole input, and holds little of it") {
  Geometry geometry = Its2::geometry();
  const bool staggered = GENERATE(false, true);
  for (int layer = 0; layer < 7; ++layer) {
    geometry.layers[layer].frame_length = staggered && layer < 3 ? 1000.5 : 2000;
    geometry.layers[layer].frame_offset = staggered ? 270 * layer - 50'000 : 0;
    geometry.layers[layer].time_error = staggered && layer == 4 ? 150 : 0;
  }
  LabelledSample sample = simulate(geometry, {.events = 150, .rate = 1000, .dn_deta = 4, .noise = 1});
  for (std::size_t i = 0; i < sample.hits.size(); i += 97) sample.hits[i].x = i % 2 == 0 ? NAN : 1e4F;

  Settings settings{.frames = {.block_hits = GENERATE(20, 150)}};
  settings.passes.resize(1);
  const std::vector<TimeRange> triggers{{5'000, 50'000}, {130'000, 131'000}};
  Conditions conditions;
  const std::string mask = GENERATE("none", "triggers", "multiplicity");
  if (mask == "triggers") conditions.triggers = triggers;
  if (mask == "multiplicity") settings.frames.min_multiplicity = 12;
  const Result whole = reconstruct(sample, settings, conditions);
  REQUIRE(whole.tracks.size() > 100);
  REQUIRE((whole.counters.masked_hits > 0) == (mask != "none"));

  for (const std::size_t step : {53, 1000}) {
    CAPTURE(staggered, settings.frames.block_hits, mask, step);
    const auto [result, most_held] = stream_through(sample, step, settings, conditions);
    CHECK(identical(result, whole));
    CHECK(result.seed_vertices.size() == whole.seed_vertices.size());
    CHECK(result.counters.invalid_hits == whole.counters.invalid_hits);
    CHECK(result.counters.off_layer_hits == whole.counters.off_layer_hits);
    CHECK(result.counters.masked_hits == whole.counters.masked_hits);
    CHECK(most_held < sample.hits.size() / 3);
  }
}

TEST_CASE("A stream shows a tracker only the triggers of the hits at hand") {
  const LabelledSample sample = pp_collisions();
  std::vector<TimeRange> triggers;
  for (std::int64_t time = 1'000'000'000; time > -1'000'000'000; time -= 40'000) triggers.push_back({time, time + 25});
  struct Watched {
    Its2Tracker tracker;
    std::size_t most_triggers = 0;

    const Result& run(std::span<const Hit> hits, const Conditions& conditions) {
      most_triggers = std::max(most_triggers, conditions.triggers.value().size());
      return tracker.run(hits, conditions);
    }
  } watched;
  Stream stream{sample.geometry, {.triggers = triggers}};
  stream.push(sample.hits);
  stream.close();
  CHECK(identical(stream.pull(watched), reconstruct(sample, {}, {.triggers = triggers})));
  CHECK(watched.most_triggers < 20);
}

TEST_CASE("A stream returns a block once its frames are closed, and refuses a late hit") {
  const LabelledSample sample = shoot(Its2::geometry(), {fan(30, 1)});
  Its2Tracker tracker{sample.geometry, {.frames = {.block_hits = 100}}};
  Stream stream{sample.geometry};
  stream.push(sample.hits);
  stream.push(std::vector<Hit>{{.layer = 99}});
  const Result nothing = stream.pull(tracker);
  CHECK(nothing.tracks.empty());
  CHECK(nothing.counters.invalid_hits == 1);

  stream.close_before(frame_time(sample.geometry.layers[0], 0).end);
  CHECK(stream.pull(tracker).tracks.size() == 30);
  CHECK_THROWS_WITH(stream.push(sample.hits), Catch::Contains("was closed"));
  CHECK(stream.size() == 0);
  stream.close();
  CHECK(stream.pull(tracker).tracks.empty());
}

TEST_CASE("A stream skips only a frame that does not fit, even if its index alone is too large") {
  LabelledSample sample = pp_collisions();
  constexpr std::int64_t noisy_frame = 10;
  for (Hit& hit : sample.hits) hit.frame += hit.frame >= noisy_frame ? 1 : 0;
  const Result clean = reconstruct(sample);
  for (Hit hit : simulate(sample.geometry, {.dn_deta = 0, .noise = 50'000}).hits) {
    hit.frame = noisy_frame;
    hit.id += 1'000'000;
    sample.hits.push_back(hit);
  }
  const Result limited = stream_through(sample, sample.hits.size(), {.max_memory = 3 << 20}).result;
  REQUIRE_FALSE(limited.skipped.empty());
  for (const SkippedFrame& frame : limited.skipped) CHECK(frame.frame == noisy_frame);
  CHECK(std::ranges::includes(hit_lists(limited), hit_lists(clean)));
  CHECK_THROWS_AS(stream_through(pp_collisions(), 1000, {.max_memory = 1000}), OutOfMemory);
}

}  // namespace trellis::test::streaming

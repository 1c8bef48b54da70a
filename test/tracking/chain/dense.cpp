// Showers, halo and repeated hits. Work is counted in objects and bytes, which do not depend on the machine.
#include <tracking/odd_samples.hpp>

using namespace trellis;
using namespace trellis::test;

namespace {

std::int64_t objects_made(const Result& result) {
  std::int64_t objects = 0;
  for (const StageCounters& stage : result.counters.stages) objects += stage.made;
  return objects;
}

}  // namespace

TEST_CASE("A dense patch of any shape costs little work, makes few fakes, and leaves the rest of its frame alone") {
  const auto [name, width, length] = GENERATE(table<std::string, float, float>(
      {{"shower", 15, 30}, {"halo", 1, 1e4}, {"hot column", 15, 0.03}, {"one track over and over", 0.02, 0.02}}));
  const int hits = GENERATE(300, 3000);
  const LabelledSample clean = simulate(Its2::geometry(), {.dn_deta = 100, .max_eta = 1.5});
  const LabelledSample sample = with_patch(clean, {.hits = hits, .width = width, .length = length});
  const Result usual = reconstruct(clean), result = reconstruct(sample);
  CAPTURE(name, hits);
  CHECK(objects_made(result) < objects_made(usual) + 100 * 7 * hits);
  CHECK(result.tracks.size() < usual.tracks.size() + 8);
  CHECK(score(sample, result).efficiency > score(clean, usual).efficiency - 0.02);
  CHECK(result.vertices.size() == 1);
  CHECK(result.health.all_layers().set_aside > 2 * hits);
}

TEST_CASE("A ring of hits on each layer costs work in proportion to its hits") {
  const auto work = [](int hits) {
    return objects_made(reconstruct(with_patch({Its2::geometry()}, {.hits = hits, .width = 1e4, .length = 0.03F})));
  };
  CHECK(work(10'000) < 15 * work(1000));
}

TEST_CASE("A shower that is thin enough to be searched costs work in proportion to its hits") {
  const auto work = [](int hits) { return objects_made(reconstruct(with_patch({Its2::geometry()}, {.hits = hits}))); };
  CHECK(work(1500) < 15 * work(150));
}

TEST_CASE("The core of a jet is no dense patch") {
  Collision jet{{}, 1};
  for (int i = 0; i < 40; ++i)
    jet.particles.push_back(
        pion(2 + 0.5 * i, 0.3 + 0.002 * i, 1 + 0.04 * std::sin(golden_angle * i), i % 2 == 0 ? 1 : -1));
  const LabelledSample sample = shoot(Its2::geometry(), {jet});
  const Result result = reconstruct(sample);
  CHECK(result.health.all_layers().set_aside == 0);
  CHECK(score(sample, result).efficiency == 1);
}

TEST_CASE("A collision that is given a thousand times is found once, and its copies are counted") {
  LabelledSample sample = shoot(Its2::geometry(), {fan(5, 1)});
  const std::size_t hits = sample.hits.size();
  for (std::size_t i = hits; i < 1000 * hits; ++i) {
    sample.hits.push_back(sample.hits[i - hits]);
    sample.hits.back().id = i;
  }
  const Result result = reconstruct(sample);
  CHECK(result.tracks.size() == 5);
  CHECK(result.health.all_layers().repeated == 999 * static_cast<std::int64_t>(hits));
  CHECK(objects_made(result) < 2 * std::ssize(sample.hits));
}

TEST_CASE("Staggered frames fit in the memory of one block unchanged, and in half of that without a skipped frame") {
  const LabelledSample sample = simulate(staggered_its2(), {.events = 300, .rate = 1000, .dn_deta = 10, .noise = 3});
  const Result free = reconstruct(sample);
  const auto within = [&](std::size_t bytes) {
    return reconstruct(sample, {.max_memory = bytes + bytes_of_copy(sample.hits)});
  };
  const Result same = within(12 << 20), halved = within(5 << 20);
  CHECK(identical(free, same));
  CHECK(halved.skipped.empty());
  CHECK(agreement(free, halved) > 0.998);
  CHECK(halved.vertices.size() == Approx(free.vertices.size()).margin(2));
  CHECK(halved.counters.stages[0].made > same.counters.stages[0].made);  // the halves overlap
}

TEST_CASE("A pass spends less on a large collision, and as much as ever on a small one or on pile-up",
          "[statistical]") {
  const auto doublets = [](const SimulationSettings& collisions, float effort) {
    const Settings settings{.passes = {Pass{.min_pt = 0.05F, .max_partners = 8, .busy_effort = effort}},
                            .frames = {.busy_hits = 500}};
    return reconstruct(simulate(Its2::geometry(), collisions), settings).counters.of(Stage::doublets, 0).made;
  };
  const SimulationSettings large{.dn_deta = 1000}, small{.dn_deta = 30}, pile_up{.pile_up = 150, .dn_deta = 7};
  CHECK(doublets(large, 0.25F) < doublets(large, 1) * 2 / 3);
  CHECK(doublets(large, 0) == 0);
  CHECK(doublets(small, 0) == doublets(small, 1));
  CHECK(doublets(pile_up, 0) == doublets(pile_up, 1));
  CHECK(doublets(pile_up, 0) > 0);
}

TEST_CASE("A pass that saves effort in a busy frame points at its vertices", "[statistical]") {
  const auto doublets = [](double dn_deta, float effort) {
    const Pass pass{.pointing = Pointing::luminous_region, .max_partners = 100'000, .busy_effort = effort};
    return reconstruct(simulate(Its2::geometry(), {.dn_deta = dn_deta}),
                       {.passes = {pass}, .frames = {.busy_hits = 500}})
        .counters.of(Stage::doublets, 0)
        .made;
  };
  CHECK(doublets(1000, 0.9F) < doublets(1000, 1) / 5);
  CHECK(doublets(30, 0.9F) == doublets(30, 1));
}

TEST_CASE("A large batch gives the same tracks with and without a limit on memory", "[statistical]") {
  // Without one, a GPU sends them to the host beside its next kernels. The second input makes the result move.
  Its2Tracker free, limited{Its2::geometry(), {.max_memory = std::size_t{1} << 30}};
  for (const int events : {1, 3}) {
    const LabelledSample sample = simulate(Its2::geometry(), {.events = events, .dn_deta = 1500});
    const Result& result = free.run(sample.hits);
    REQUIRE(result.tracks.size() > 5000);
    CHECK(identical(result, limited.run(sample.hits)));
  }
}

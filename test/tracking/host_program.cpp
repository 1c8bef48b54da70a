// What a program that owns Kokkos sees of a tracker, through the hooks of Kokkos Tools.
#include <future>
#include <tracking/fixtures.hpp>
#include <tracking/tracker.hpp>

using namespace trellis;
using namespace trellis::test;

namespace {

using GuestSpace = Kokkos::DefaultExecutionSpace;

/// Counts, for as long as it lives, what the calling thread asks of Kokkos.
struct Watch {
  struct Events {
    int allocations = 0, workspaces = 0;
    std::set<std::uint32_t> fenced;
  };

  static Events& events() {
    thread_local Events of_thread;
    return of_thread;
  }

  Watch() {
    events() = {};
    Kokkos::Tools::Experimental::set_allocate_data_callback(
        [](Kokkos::Tools::SpaceHandle, const char* label, const void*, std::uint64_t bytes) {
          events().allocations += bytes > 0;  // Kokkos books an empty one for each launch of CUDA teams
          events().workspaces += std::string_view{label}.starts_with("trellis");
        });
    Kokkos::Tools::Experimental::set_deallocate_data_callback(
        [](Kokkos::Tools::SpaceHandle, const char* label, const void*, std::uint64_t) {
          events().workspaces -= std::string_view{label}.starts_with("trellis");
        });
    Kokkos::Tools::Experimental::set_begin_fence_callback(
        [](const char*, std::uint32_t instance, std::uint64_t*) { events().fenced.insert(instance); });
  }

  ~Watch() {
    Kokkos::Tools::Experimental::set_allocate_data_callback(nullptr);
    Kokkos::Tools::Experimental::set_deallocate_data_callback(nullptr);
    Kokkos::Tools::Experimental::set_begin_fence_callback(nullptr);
  }
};

}  // namespace

TEST_CASE("A tracker gives back all its memory, and leaves Kokkos running") {
  const LabelledSample sample = shoot(Its2::geometry(), {fan(20, 1)});
  const Watch watch;
  {
    Its2Tracker tracker;
    tracker.run(sample.hits);
    CHECK(Watch::events().workspaces > 0);
  }
  CHECK(Watch::events().workspaces == 0);
  CHECK(Kokkos::is_initialized());
}

TEST_CASE("Compact hits and a result in Views give the tracks of plain hits and a Result") {
  const LabelledSample sample = pp_collisions();
  Its2Tracker tracker{sample.geometry, {.frames = {.block_hits = 500}}};
  const Result plain = tracker.run(sample.hits);
  REQUIRE(plain.tracks.size() > 500);
  for (int round = 0; round < 2; ++round) {
    const Result viewed = tracker.run_compact_to_views(sample.hits);
    CHECK(identical(viewed, plain));
    CHECK(viewed.health == plain.health);
    CHECK(identical(tracker.run(sample.hits), plain));
  }
  CHECK(tracker.run_compact_to_views({}).tracks.empty());
}

TEST_CASE("A compact hit refuses what it cannot hold") {
  const Hit last{.id = UINT32_MAX, .frame = CompactHit::frames - 1, .layer = 63, .x = 1, .y = 2, .z = 3, .alpha = 4};
  const Hit again = HitAccess<CompactHit>::get(compact(last));
  CHECK(std::tie(again.id, again.frame, again.layer, again.z) == std::tie(last.id, last.frame, last.layer, last.z));
  CHECK_THROWS_WITH(compact({.id = last.id + 1}), Catch::Contains("id needs"));
  CHECK_THROWS_WITH(compact({.frame = last.frame + 1}), Catch::Contains("frame"));
  CHECK_THROWS_WITH(compact({.frame = -1}), Catch::Contains("frame"));
  CHECK_THROWS_WITH(compact({.layer = 64}), Catch::Contains("layer"));
  CHECK_THROWS_WITH(compact({.sigma_v = 20}), Catch::Contains("errors of its own"));
}

TEST_CASE("Two warm trackers on two threads allocate nothing, fence only their own instance and agree with one alone",
          "[threads]") {
  const std::array samples{pp_collisions(Its2::geometry(), 20, 1), pp_collisions(Its2::geometry(), 20, 2)};
  const std::vector<GuestSpace> spaces = detail::independent_instances<GuestSpace>(2);
  const Watch watch;
  const auto second_run = [&](int thread) {
    const std::span<const Hit> hits = samples[thread].hits;
    Tracker<Its2> tracker{spaces[thread], Its2::geometry()};
    tracker.run(spaces[thread], hits);
    Watch::events() = {};
    const Result& result = tracker.run(spaces[thread], hits);
    return std::pair{result, Watch::events()};
  };
  auto other = std::async(std::launch::async, second_run, 1);
  std::array outcomes{second_run(0), other.get()};
  for (const int thread : {0, 1}) {
    auto& [result, events] = outcomes[thread];
    CHECK(events.allocations == 0);
    // Only the algorithms of a GPU have to wait for their kernels.
    const bool fenced_its_own = events.fenced.erase(Kokkos::Tools::Experimental::device_id(spaces[thread])) > 0;
    if (detail::like_gpu<GuestSpace>) CHECK(fenced_its_own);
    CHECK(events.fenced.empty());
    CHECK(identical(result, reconstruct(samples[thread])));
  }
}

TEST_CASE("Each stage is a profiling region, and each kernel runs in one") {
  static std::vector<std::string> open;
  static std::set<std::string> seen;
  static int outside = 0;
  const LabelledSample sample = shoot(Its2::geometry(), {fan(20, 1)});
  Its2Tracker tracker;
  using namespace Kokkos::Tools::Experimental;
  set_push_region_callback([](const char* name) { seen.insert(open.emplace_back(name)); });
  set_pop_region_callback([] { open.pop_back(); });
  set_begin_parallel_for_callback([](const char*, std::uint32_t, std::uint64_t*) { outside += open.empty() ? 1 : 0; });
  tracker.run(sample.hits);
  set_callbacks({});
  for (const std::string_view stage : stage_names) CHECK(seen.contains("trellis::" + std::string{stage}));
  CHECK(open.empty());
  CHECK(outside == 0);
}

#if defined(KOKKOS_ENABLE_SERIAL) && !defined(KOKKOS_ENABLE_DEFAULT_DEVICE_TYPE_SERIAL)
TEST_CASE("This back end and the serial one agree on 99.9% of the tracks") {
  const LabelledSample sample = bundled(GENERATE("its2-pbpb", "its2-pp"));
  Tracker<Its2, Kokkos::Serial> serial{{}, sample.geometry};
  CHECK(agreement(serial.run({}, sample.hits), reconstruct(sample)) >= 0.999);
}
#endif

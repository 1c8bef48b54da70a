// Feeds time frames to two threads. Each has its own tracker and its own instance of the execution space.
#include <atomic>
#include <cstdio>
#include <future>
#include <geometry/its2.hpp>
#include <map>
#include <tracking/tracker.hpp>

#include "read_hits.hpp"

int main(int argc, char** argv) {
  const Kokkos::ScopeGuard kokkos{argc, argv};
  using Space = Kokkos::DefaultExecutionSpace;
#if KOKKOS_VERSION >= 40300
  // A stream each on a GPU; half the cores each with OpenMP, which so needs two.
  const auto spaces = Kokkos::Experimental::partition_space(Space{}, 1, 1);
#else
  const std::array<Space, 2> spaces{};
#endif

  constexpr int frames_in_time_frame = 8;
  std::map<std::int64_t, std::vector<trellis::Hit>> by_time;
  for (const trellis::Hit& hit : read_hits("its2-pp")) by_time[hit.frame / frames_in_time_frame].push_back(hit);
  std::vector<std::span<const trellis::Hit>> time_frames;
  time_frames.reserve(by_time.size());
  for (const auto& [number, hits] : by_time) time_frames.emplace_back(hits);

  std::vector<trellis::Result> results(time_frames.size());
  std::atomic<std::size_t> next = 0;
  const auto work = [&](const Space& space) {
    trellis::Tracker<trellis::Its2> tracker{space, trellis::Its2::geometry()};
    for (std::size_t i = next++; i < time_frames.size(); i = next++) results[i] = tracker.run(space, time_frames[i]);
  };
  std::future<void> other = std::async(std::launch::async, work, spaces[1]);
  work(spaces[0]);
  other.get();

  trellis::Result all;
  for (const trellis::Result& result : results) all.append(result);
  std::printf("%zu tracks and %zu vertices in %zu time frames\n", all.tracks.size(), all.vertices.size(),
              results.size());
  return all.tracks.empty() ? 1 : 0;
}

// Two ways to give time frames to two threads: a tracker for each thread, or one stream through a pool.
#include <atomic>
#include <cstdio>
#include <future>
#include <geometry/its2.hpp>
#include <io/files.hpp>
#include <map>
#include <tracking/stream.hpp>
#include <tracking/tracker.hpp>
#include <tracking/tracker_pool.hpp>

using TimeFrames = std::vector<std::span<const trellis::Hit>>;

/// Each thread has its own tracker and its own instance of the execution space, and takes whole time frames.
trellis::Result with_two_trackers(const trellis::Geometry& geometry, const TimeFrames& time_frames) {
  using Space = Kokkos::DefaultExecutionSpace;
#if KOKKOS_VERSION >= 40300
  // A stream each on a GPU; half the cores each with OpenMP, which so needs two.
  const auto spaces = Kokkos::Experimental::partition_space(Space{}, 1, 1);
#else
  const std::array<Space, 2> spaces{};
#endif

  std::vector<trellis::Result> results(time_frames.size());
  std::atomic<std::size_t> next = 0;
  const auto work = [&](const Space& space) {
    trellis::Tracker<trellis::Its2> tracker{space, geometry};
    for (std::size_t i = next++; i < time_frames.size(); i = next++) results[i] = tracker.run(space, time_frames[i]);
  };
  std::future<void> other = std::async(std::launch::async, work, spaces[1]);
  work(spaces[0]);
  other.get();

  trellis::Result all;
  for (const trellis::Result& result : results) all.append(result);
  return all;
}

/// The pool shares each part among its threads. The stream keeps the hits that a later part still needs, so no track is
/// lost where two time frames meet.
trellis::Result with_a_stream(const trellis::Geometry& geometry, const TimeFrames& time_frames) {
  trellis::TrackerPool<trellis::Its2> pool{2, geometry};
  trellis::Stream stream{geometry};
  trellis::Result all;
  for (const std::span<const trellis::Hit> hits : time_frames) {
    stream.push(hits);
    const std::int64_t last_frame = std::ranges::max(hits, {}, &trellis::Hit::frame).frame;
    stream.close_before(trellis::frame_time(geometry.layers[0], last_frame).end);  // ITS2's layers share their frames
    all.append(stream.pull(pool));
  }
  stream.close();
  all.append(stream.pull(pool));
  return all;
}

int main(int argc, char** argv) {
  const Kokkos::ScopeGuard kokkos{argc, argv};
  const trellis::Sample sample = trellis::io::read_sample("data/its2-pp");

  constexpr int frames_in_time_frame = 8;
  std::map<std::int64_t, std::vector<trellis::Hit>> by_time;
  for (const trellis::Hit& hit : sample.hits) by_time[hit.frame / frames_in_time_frame].push_back(hit);
  TimeFrames time_frames;
  for (const auto& [number, hits] : by_time) time_frames.emplace_back(hits);

  const std::size_t apart = with_two_trackers(sample.geometry, time_frames).tracks.size();
  const std::size_t streamed = with_a_stream(sample.geometry, time_frames).tracks.size();
  std::printf("%zu time frames give %zu tracks one by one, and %zu as a stream\n", time_frames.size(), apart, streamed);
  return apart > 0 && streamed == apart ? 0 : 1;
}

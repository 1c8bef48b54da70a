#pragma once

#include <algorithm>
#include <chrono>
#include <tracking/detail/executor.hpp>
#include <tracking/result.hpp>

namespace trellis::detail {

/// Books the time since the last stage ended to the one that ends now.
template <class Space>
class Stopwatch {
 public:
  Stopwatch(const Executor<Space>& executor, Counters& counters) : executor_{&executor}, counters_{&counters} {}

  void lap(Stage stage, int pass, std::int64_t made, std::int64_t dropped = 0, std::int64_t limited = 0) {
    executor_->wait();
    const Clock::time_point now = Clock::now();
    StageCounters& counters = counters_->of(stage, pass);
    counters.made += made;
    counters.dropped += dropped;
    counters.limited += limited;
    counters.seconds += std::chrono::duration<double>(now - last_).count();
    counters.bytes = std::max(counters.bytes, executor_->arena.used());
    last_ = now;
  }

 private:
  using Clock = std::chrono::steady_clock;

  const Executor<Space>* executor_;
  Counters* counters_;
  Clock::time_point last_ = Clock::now();
};

}  // namespace trellis::detail

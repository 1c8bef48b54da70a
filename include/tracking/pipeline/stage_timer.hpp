#pragma once

#include <algorithm>
#include <chrono>
#include <string>
#include <tracking/kokkos_ext/executor.hpp>
#include <tracking/result.hpp>

namespace trellis::detail::inline TRELLIS_TARGET {

/// What a stage adds to its StageCounters.
struct StageCounts {
  std::int64_t made = 0, dropped = 0, limited = 0, searches = 0;
};

inline StageCounters& add_counts(Counters& counters, Stage stage, int pass, const StageCounts& counts) {
  StageCounters& own = counters.of(stage, pass);
  own.made += counts.made;
  own.dropped += counts.dropped;
  own.limited += counts.limited;
  own.searches += counts.searches;
  return own;
}

/// One run of a stage, up to `stop`. It is a Kokkos profiling region, such as "trellis::doublets", and its time goes
/// into the counters.
template <class Space>
class StageTimer {
 public:
  [[gnu::noinline]] StageTimer(const Executor<Space>& executor, Counters& counters, Stage stage, int pass = -1)
      : executor_{&executor}, counters_{&counters}, stage_{stage}, pass_{pass} {
    if (executor.is_profiled)
      Kokkos::Profiling::pushRegion("trellis::" + std::string{stage_names[static_cast<int>(stage)]});
  }
  StageTimer(const StageTimer&) = delete;
  StageTimer& operator=(const StageTimer&) = delete;
  /// An exception leaves the region too.
  ~StageTimer() {
    if (is_running_ && executor_->is_profiled) Kokkos::Profiling::popRegion();
  }

  /// It does not wait, so on a GPU the time of a stage's last kernels falls to the next stage.
  [[gnu::noinline]] void stop(const StageCounts& counts = {}) {
    StageCounters& own = add_counts(*counters_, stage_, pass_, counts);
    own.seconds += std::chrono::duration<double>(Clock::now() - start_).count();
    own.bytes = std::max(own.bytes, executor_->workspace.used());
    is_running_ = false;
    if (executor_->is_profiled) Kokkos::Profiling::popRegion();
  }

 private:
  using Clock = std::chrono::steady_clock;

  const Executor<Space>* executor_;
  Counters* counters_;
  Stage stage_;
  int pass_;
  bool is_running_ = true;
  Clock::time_point start_ = Clock::now();
};

}  // namespace trellis::detail::inline TRELLIS_TARGET

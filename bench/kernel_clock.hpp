#pragma once

#include <Kokkos_Core.hpp>
#include <map>
#include <string>

namespace trellis::bench {

/// While it lives, sums the time of each label's kernels, as a Kokkos tool. It serves one thread.
class KernelClock {
 public:
  struct Total {
    double seconds;
    int launches;
  };
  static inline std::map<std::string, Total> totals;

  KernelClock() {
    using namespace Kokkos::Tools::Experimental;
    totals.clear();
    const auto begin = [](const char* label, std::uint32_t, std::uint64_t*) { start(label); };
    const auto end = [](std::uint64_t) { stop(); };
    set_begin_parallel_for_callback(begin);
    set_begin_parallel_scan_callback(begin);
    set_begin_parallel_reduce_callback(begin);
    set_end_parallel_for_callback(end);
    set_end_parallel_scan_callback(end);
    set_end_parallel_reduce_callback(end);
    using Kokkos::Tools::SpaceHandle;
    set_begin_deep_copy_callback([](SpaceHandle to, const char*, const void*, SpaceHandle, const char*, const void*,
                                    std::uint64_t) { start(std::string{"copy to "} + to.name); });
    set_end_deep_copy_callback(stop);
  }
  KernelClock(const KernelClock&) = delete;
  KernelClock& operator=(const KernelClock&) = delete;
  ~KernelClock() { Kokkos::Tools::Experimental::set_callbacks({}); }

 private:
  static void start(const std::string& label) {
    Kokkos::fence();
    running_ = &totals[label];
    timer_.reset();
  }

  static void stop() {
    Kokkos::fence();
    running_->seconds += timer_.seconds();
    ++running_->launches;
  }

  static inline Total* running_ = nullptr;
  static inline Kokkos::Timer timer_;
};

}  // namespace trellis::bench

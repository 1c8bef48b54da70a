// Run with OMP_PROC_BIND=true, under which OpenMP binds the first thread before main() starts.
#include <sched.h>
#include <unistd.h>

#include <back_end/back_end.hpp>
#include <cstdio>
#include <future>

namespace {

int count_cores(pid_t thread) {
  cpu_set_t cores{};
  sched_getaffinity(thread, sizeof cores, &cores);
  return CPU_COUNT(&cores);
}

}  // namespace

int main() {
  const int granted = count_cores(getppid());
  if (granted == 1) {
    std::puts("skipped: there is only one core");
    return 0;
  }
  trellis::back_end::unbind_new_threads();
  const int threads = trellis::back_end::default_threads();
  const int first = count_cores(0), started = std::async(std::launch::async, count_cores, 0).get();
  std::printf("%d threads for %d cores; the first has %d of them, and a new one %d\n", threads, granted, first,
              started);
  return threads == granted && first < granted && started == granted ? 0 : 1;
}

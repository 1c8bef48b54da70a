#include <pthread.h>
#include <sched.h>

#include <algorithm>
#include <back_end/back_end.hpp>
#include <thread>
#include <vector>

#ifdef _OPENMP
#include <omp.h>
#endif

/// Under OMP_PROC_BIND, OpenMP binds the first thread to one core before main() starts. Only OpenMP then knows which
/// cores the process has.
namespace trellis::back_end {

int default_threads() {
#if defined(_OPENMP)
  return omp_get_max_threads();
#elif defined(CPU_COUNT)
  // A batch system may grant only a few of the machine's cores.
  if (cpu_set_t cores; sched_getaffinity(0, sizeof cores, &cores) == 0) return CPU_COUNT(&cores);
#endif
  return std::max(1, static_cast<int>(std::thread::hardware_concurrency()));
}

void unbind_new_threads() {
#if defined(_OPENMP) && defined(__GLIBC__)
  if (omp_get_proc_bind() == omp_proc_bind_false || omp_get_num_places() == 0) return;
  cpu_set_t cores{};
  for (int place = 0; place < omp_get_num_places(); ++place) {
    std::vector<int> ids(omp_get_place_num_procs(place));
    omp_get_place_proc_ids(place, ids.data());
    for (const int id : ids) CPU_SET(id, &cores);
  }
  pthread_attr_t defaults;
  pthread_getattr_default_np(&defaults);
  pthread_attr_setaffinity_np(&defaults, sizeof cores, &cores);
  pthread_setattr_default_np(&defaults);
  pthread_attr_destroy(&defaults);
#endif
}

}  // namespace trellis::back_end

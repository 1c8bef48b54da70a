#include <algorithm>
#include <array>
#include <cstdlib>
#include <numeric>
#include <reco/ranks.hpp>

#ifdef TRELLIS_WITH_MPI
#include <mpi.h>
#endif

namespace trellis::reco {

#ifdef TRELLIS_WITH_MPI

Ranks::Ranks() {
  // Without a launcher, MPI would start a daemon, and fail where it cannot.
  constexpr std::array launcher_variables{"OMPI_COMM_WORLD_SIZE", "PMIX_RANK", "PMI_RANK", "SLURM_STEP_ID"};
  if (std::ranges::none_of(launcher_variables, [](const char* name) { return std::getenv(name) != nullptr; })) return;
  int provided = 0;
  MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank_);
  MPI_Comm_size(MPI_COMM_WORLD, &count_);
}

Ranks::~Ranks() {
  int started = 0;
  MPI_Initialized(&started);
  if (started != 0) MPI_Finalize();
}

int Ranks::sum(int number) const {
  if (count_ > 1) MPI_Allreduce(MPI_IN_PLACE, &number, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
  return number;
}

#else

Ranks::Ranks() = default;
Ranks::~Ranks() = default;
int Ranks::sum(int number) const { return number * count_; }

#endif

std::vector<std::size_t> share_of(int rank, int count, const std::vector<std::uintmax_t>& sizes) {
  std::vector<std::size_t> jobs(sizes.size());
  std::iota(jobs.begin(), jobs.end(), 0);
  std::ranges::stable_sort(jobs, std::greater{}, [&](std::size_t job) { return sizes[job]; });

  std::vector<std::uintmax_t> loads(count);
  std::vector<std::size_t> share;
  for (const std::size_t job : jobs) {
    const auto least = std::ranges::min_element(loads);
    *least += sizes[job];
    if (least - loads.begin() == rank) share.push_back(job);
  }
  std::ranges::sort(share);
  return share;
}

}  // namespace trellis::reco

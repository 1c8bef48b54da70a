#include <algorithm>
#include <array>
#include <cstdlib>
#include <numeric>
#include <reco/ranks.hpp>
#include <stdexcept>
#include <string>

#ifdef TRELLIS_WITH_MPI
#include <mpi.h>
#endif

namespace trellis::reco {

#ifdef TRELLIS_WITH_MPI

Ranks::Ranks() {
  const auto is_set = [](const char* name) { return std::getenv(name) != nullptr; };
  // mpirun within a job starts its own daemons as a step, whose tasks are not the ranks.
  const char* const tasks = is_set("OMPI_COMM_WORLD_SIZE") ? nullptr : std::getenv("SLURM_STEP_NUM_TASKS");
  const bool step_has_several = tasks != nullptr && std::string_view{tasks} != "1";
  // Without a launcher, MPI would start a daemon, and fail where it cannot.
  constexpr std::array launcher_variables{"OMPI_COMM_WORLD_SIZE", "PMIX_RANK", "PMI_RANK"};
  if (!step_has_several && std::ranges::none_of(launcher_variables, is_set)) return;
  int provided = 0;
  MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank_);
  MPI_Comm_size(MPI_COMM_WORLD, &count_);
  if (step_has_several && count_ == 1) {
    MPI_Finalize();
    throw std::runtime_error{std::string{"Slurm started "} + tasks +
                             " tasks, but MPI sees one, so each would do all samples; give srun --mpi=pmix"};
  }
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

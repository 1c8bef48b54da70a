#include <algorithm>
#include <numeric>
#include <reco/ranks.hpp>

#ifdef TRELLIS_WITH_MPI
#include <mpi.h>
#endif

namespace trellis::reco {

#ifdef TRELLIS_WITH_MPI

Ranks::Ranks() {
  int provided = 0;
  MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank_);
  MPI_Comm_size(MPI_COMM_WORLD, &count_);
}

Ranks::~Ranks() { MPI_Finalize(); }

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

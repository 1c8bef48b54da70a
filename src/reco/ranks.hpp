#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace trellis::reco {

/// The processes that mpirun started; without MPI, this one alone. It starts and stops MPI.
class Ranks {
 public:
  /// Throws std::runtime_error if Slurm has started several tasks that MPI does not join.
  Ranks();
  Ranks(const Ranks&) = delete;
  Ranks& operator=(const Ranks&) = delete;
  ~Ranks();  // NOLINT(performance-trivially-destructible): not with MPI

  [[nodiscard]] int rank() const { return rank_; }
  [[nodiscard]] int count() const { return count_; }

  /// Adds up a number from each rank. Every rank must call it.
  [[nodiscard]] int sum(int number) const;

 private:
  int rank_ = 0, count_ = 1;
};

/// The indices of the jobs that fall to one of `count` ranks, in order. The largest go first, each to the least busy.
std::vector<std::size_t> share_of(int rank, int count, const std::vector<std::uintmax_t>& sizes);

}  // namespace trellis::reco

#pragma once

#include <memory>
#include <string>

/// All that the subcommands need of Kokkos, so that a GPU compiler never sees them.
namespace trellis::back_end {

/// Keeps Kokkos running for as long as the result lives.
std::shared_ptr<const void> start(int threads);

/// One for each core that the process may use; with OpenMP, as many as OMP_NUM_THREADS says.
int default_threads();

/// Lets threads that are started from now on use all cores of the process, even if OpenMP has bound their parent.
void unbind_new_threads();

/// Such as "Kokkos 4.6.1, Cuda back end".
std::string description();

}  // namespace trellis::back_end

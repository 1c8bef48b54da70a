#pragma once

#include <Kokkos_Core.hpp>

namespace trellis::reco {

/// Keeps Kokkos running. Under mpirun or srun, Kokkos gives each rank of a machine its own GPU.
inline Kokkos::ScopeGuard start_kokkos(int threads) {
#if KOKKOS_VERSION >= 30700
  return Kokkos::ScopeGuard{Kokkos::InitializationSettings{}.set_num_threads(threads)};
#else
  return Kokkos::ScopeGuard{Kokkos::InitArguments{threads}};
#endif
}

}  // namespace trellis::reco

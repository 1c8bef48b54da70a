#pragma once

#include <Kokkos_Core.hpp>
#include <cstdint>
#include <tracking/result.hpp>

namespace trellis {

/// The tables of a Result, where the kernels of an execution space can read them. The tracker owns their memory.
template <class ExecutionSpace>
struct ResultViews {
  /// A read-only View in the execution space's memory.
  template <class T>
  using Table = Kokkos::View<const T*, typename ExecutionSpace::memory_space, Kokkos::MemoryTraits<Kokkos::Unmanaged>>;

  Table<Track> tracks;
  Table<std::uint64_t> hit_ids;
  Table<Vertex> vertices;
  const Result* summary = nullptr;  ///< all but the tracks and their hits, for the host alone
};

}  // namespace trellis

#pragma once

#include <Kokkos_Core.hpp>
#include <cstdint>
#include <tracking/simd/target.hpp>
#include <vector>

/// What Kokkos 3.4 lacks. Once it is no longer supported, the newer branches can move to their callers.
namespace trellis::detail::inline TRELLIS_TARGET {

/// Host memory that a GPU fills at the full speed of its link.
#if KOKKOS_VERSION >= 40000
using PinnedSpace = Kokkos::SharedHostPinnedSpace;
#else
using PinnedSpace = Kokkos::HostSpace;
#endif

KOKKOS_INLINE_FUNCTION int count_bits(std::uint64_t mask) {
#if KOKKOS_VERSION >= 40100
  return Kokkos::Experimental::popcount_builtin(mask);
#else
  return __builtin_popcountll(mask);
#endif
}

/// Another instance on the same device.
template <class Space>
Space sibling_of(const Space& space) {
#if KOKKOS_VERSION >= 40300
  return Kokkos::Experimental::partition_space(space, std::vector<int>{1})[0];
#else
  return space;
#endif
}

/// Instances that `count` host threads can use at the same time.
template <class Space>
std::vector<Space> independent_instances(int count) {
#if KOKKOS_VERSION >= 40300
  // Kokkos locks an instance for each kernel, so trackers on the default one of Serial would take turns.
  if (count > 1 || Space{}.concurrency() == 1 || !Kokkos::SpaceAccessibility<Space, Kokkos::HostSpace>::accessible)
    return Kokkos::Experimental::partition_space(Space{}, std::vector<int>(count, 1));
#endif
  return std::vector<Space>(count);
}

}  // namespace trellis::detail::inline TRELLIS_TARGET

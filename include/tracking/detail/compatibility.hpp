#pragma once

#include <Kokkos_Core.hpp>
#include <tracking/detail/array.hpp>
#include <vector>

/// For every function with a KOKKOS_LAMBDA. nvcc keeps a lambda's code per source file, and a program crashes if the
/// linker mixes two files' copies of such a function and its callees.
#ifdef __NVCC__
#define TRELLIS_LAUNCHER static
#else
#define TRELLIS_LAUNCHER
#endif

/// What Kokkos 3.4 lacks. Once it is no longer supported, the Kokkos 4 branches can move to their callers.
namespace trellis::detail {

template <class Space>
inline constexpr bool on_host = Kokkos::SpaceAccessibility<Space, Kokkos::HostSpace>::accessible;

/// Whether kernels run their indices one after another, in order.
template <class Space>
inline constexpr bool is_sequential = false;
#ifdef KOKKOS_ENABLE_SERIAL
template <>
inline constexpr bool is_sequential<Kokkos::Serial> = true;
#endif

/// Host memory that a GPU fills at the full speed of its link.
#if KOKKOS_VERSION >= 40000
using PinnedSpace = Kokkos::SharedHostPinnedSpace;
#else
using PinnedSpace = Kokkos::HostSpace;
#endif

/// A cache line of numbers. An Arena hands out whole ones.
struct alignas(16) Run {
  static constexpr int size = 16;
  int values[size];
};

/// Replaces each value of an array from an Arena by the sum of those before it, and returns the total.
template <class Space>
TRELLIS_LAUNCHER std::int64_t exclusive_scan(const Space& space, const Array<int>& values) {
  std::int64_t total = 0;
  // A thread that takes a cache line at a time leaves far less to scan.
  const int runs = (size_of(values) + Run::size - 1) / Run::size;
  const auto step = KOKKOS_LAMBDA(int index, std::int64_t& sum, bool final) {
    Run& stored = reinterpret_cast<Run*>(values.data())[index];
    Run run = stored;
    for (int i = 0; i < Run::size; ++i) {
      const int value = index * Run::size + i < size_of(values) ? run.values[i] : 0;
      run.values[i] = static_cast<int>(sum);
      sum += value;
    }
    if (final) stored = run;
  };
  if constexpr (is_sequential<Space>) {
    // The scan of Kokkos 3.4 has one scratch buffer for all threads, which each run a tracker here.
    for (int i = 0; i < runs; ++i) step(i, total, true);
  } else {
    Kokkos::parallel_scan("trellis::scan", Kokkos::RangePolicy<Space>(space, 0, runs), step, total);
  }
  return total;
}

/// Instances that `count` host threads can use at the same time.
template <class Space>
std::vector<Space> independent_instances(int count) {
#if KOKKOS_VERSION >= 40300
  if (count > 1 || !on_host<Space>) return Kokkos::Experimental::partition_space(Space{}, std::vector<int>(count, 1));
#endif
  return std::vector<Space>(count);
}

}  // namespace trellis::detail

#pragma once

#include <Kokkos_Core.hpp>
#include <tracking/simd/real.hpp>

/// For host functions that only launch kernels. They are compiled for size, which is quicker. Every function with a
/// KOKKOS_LAMBDA needs it: nvcc keeps a lambda's code per source file, and a program crashes if the linker mixes two
/// files' copies of such a function and its callees.
#ifdef __NVCC__
#define TRELLIS_LAUNCHER static
#else
#define TRELLIS_LAUNCHER __attribute__((cold))
#endif

/// The properties of a back end by which algorithms are chosen.
namespace trellis::detail::inline TRELLIS_TARGET {

template <class Space>
inline constexpr bool on_host = Kokkos::SpaceAccessibility<Space, Kokkos::HostSpace>::accessible;

/// Whether a space runs the algorithms that suit a GPU. TRELLIS_GPU_ALGORITHMS lets tests run them on the host.
#ifdef TRELLIS_GPU_ALGORITHMS
template <class Space>
inline constexpr bool like_gpu = true;
#else
template <class Space>
inline constexpr bool like_gpu = !on_host<Space>;
#endif

/// Whether kernels may rely on running their indices one after another, in order.
template <class Space>
inline constexpr bool is_sequential = false;
#ifdef KOKKOS_ENABLE_SERIAL
template <>
inline constexpr bool is_sequential<Kokkos::Serial> = !like_gpu<Kokkos::Serial>;
#endif

/// The Real of a space's kernels.
template <class Space>
using RealOn = std::conditional_t<like_gpu<Space>, float, NativeSimd>;

}  // namespace trellis::detail::inline TRELLIS_TARGET

#pragma once

#include <Kokkos_Core.hpp>
#include <cstdint>
#include <tracking/simd/target.hpp>

/// Kernels with a large body that takes its own address, such as the follower and the fit.
namespace trellis::detail::inline TRELLIS_TARGET {

/// The threads of a warp take turns where they branch apart, so few indices are spread over many warps.
template <class Body>
struct SpreadBody {
  static constexpr int warp = 32;
  static constexpr int resident_threads = 1 << 15;  // about what a GPU holds of a large kernel

  Body body;
  int spacing = 1;  ///< only every such thread works
  int threads;

  SpreadBody(const Body& own, int count) : body{own} {
    while (spacing < warp && count < resident_threads / (2 * spacing)) spacing *= 2;
    threads = count * spacing;
  }

  KOKKOS_FORCEINLINE_FUNCTION void operator()(int thread) const {
    if (thread % spacing == 0) body(thread / spacing);
  }
};

/// The stacks of more threads at a time would only push each other out of the cache.
using LargeKernel = Kokkos::LaunchBounds<128, 3>;

template <class Space, class Body>
void launch_large(const Space& space, const char* label, const SpreadBody<Body>& kernel) {
  Kokkos::parallel_for(label, Kokkos::RangePolicy<Space, Kokkos::IndexType<int>, LargeKernel>(space, 0, kernel.threads),
                       kernel);
}

// Grid constants came with Volta.
#if defined(__NVCC__) && defined(KOKKOS_ENABLE_CUDA) && !defined(KOKKOS_ARCH_PASCAL) && !defined(KOKKOS_ARCH_MAXWELL)

/// Kokkos would give every thread a copy of the body. As a grid constant it is read from the constant cache, and the
/// compiler knows that its Views cannot point into the stack.
template <class Body>
__global__ __launch_bounds__(LargeKernel::maxTperB, LargeKernel::minBperSM) void large_kernel(
    const __grid_constant__ SpreadBody<Body> kernel) {
  const int thread = blockIdx.x * blockDim.x + threadIdx.x;
  if (thread < kernel.threads) kernel(thread);
}

template <class Body>
void launch_large(const Kokkos::Cuda& space, const char* label, const SpreadBody<Body>& kernel) {
  constexpr int block = LargeKernel::maxTperB;
  std::uint64_t id = 0;
  Kokkos::Tools::beginParallelFor(label, Kokkos::Tools::Experimental::device_id(space), &id);
  cudaSetDevice(space.cuda_device());
  large_kernel<<<(kernel.threads + block - 1) / block, block, 0, space.cuda_stream()>>>(kernel);
  if (const cudaError_t error = cudaGetLastError(); error != cudaSuccess) Kokkos::abort(cudaGetErrorString(error));
  Kokkos::Tools::endParallelFor(id);
}

#endif

}  // namespace trellis::detail::inline TRELLIS_TARGET

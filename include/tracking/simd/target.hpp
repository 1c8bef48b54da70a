#pragma once

#include <Kokkos_Macros.hpp>

/// The vector lanes that a source file is compiled for. All code that can depend on them lies in the inline namespace
/// TRELLIS_TARGET, so files whose -march options give different lanes share no symbol of it, and link safely.
#if defined(TRELLIS_GPU_ALGORITHMS)
#define TRELLIS_TARGET gpu_algorithms_on_host
#elif !defined(__GNUC__) || defined(__CUDACC__) || defined(__HIPCC__) || defined(SYCL_LANGUAGE_VERSION)
#define TRELLIS_TARGET one_lane
#else
#define TRELLIS_VECTOR_LANES
#if defined(__AVX512F__) && defined(__AVX512DQ__)
#define TRELLIS_SIXTEEN_LANES
#define TRELLIS_TARGET sixteen_lanes
#elif defined(__AVX__)
#define TRELLIS_TARGET eight_lanes
#else
#define TRELLIS_TARGET four_lanes
#endif
#endif

/// For code that is large or seldom run, which would cost its callers registers and compile time.
#define TRELLIS_OUT_OF_LINE __attribute__((noinline)) KOKKOS_FUNCTION

/// For lambdas that must be inlined.
#define TRELLIS_INLINE __attribute__((always_inline))

/// For a large step of a kernel. A CPU calls it, so that the loop about it stays tight; a GPU would pay for the call
/// with a copy of the kernel's arguments.
#ifdef TRELLIS_VECTOR_LANES
#define TRELLIS_LARGE_STEP __attribute__((noinline, flatten))
#else
#define TRELLIS_LARGE_STEP KOKKOS_FORCEINLINE_FUNCTION
#endif

/// For a function of Eigen expressions, which are only fast if all of them is inlined.
#ifdef TRELLIS_VECTOR_LANES
#define TRELLIS_FLATTEN __attribute__((flatten))
#else
#define TRELLIS_FLATTEN
#endif

#pragma once

#include <Kokkos_Core.hpp>
#include <cstddef>
#include <memory>
#include <tracking/simd/target.hpp>

/// Page-locks the vectors of a Result, which Kokkos cannot do for memory that it does not own. On other GPUs copies are
/// right too, but take five times as long.
namespace trellis::detail::inline TRELLIS_TARGET {

struct Unpin {
  void operator()([[maybe_unused]] void* memory) const {
#ifdef KOKKOS_ENABLE_CUDA
    cudaHostUnregister(memory);
#endif
  }
};

/// While it lives, a GPU writes straight into some ordinary host memory.
using Pin = std::unique_ptr<void, Unpin>;

template <class Space>
Pin pin([[maybe_unused]] void* memory, [[maybe_unused]] std::size_t bytes) {
#ifdef KOKKOS_ENABLE_CUDA
  constexpr std::size_t worthwhile = 1 << 18;  // bytes; locking costs more than it saves on less
  if (std::is_same_v<Space, Kokkos::Cuda> && bytes >= worthwhile) {
    if (cudaHostRegister(memory, bytes, cudaHostRegisterDefault) == cudaSuccess) return Pin{memory};
    cudaGetLastError();  // a refusal is no fault
  }
#endif
  return nullptr;
}

}  // namespace trellis::detail::inline TRELLIS_TARGET

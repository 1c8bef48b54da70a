#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <tracking/simd/target.hpp>

#ifdef __linux__
#include <sys/mman.h>
#endif

namespace trellis::detail::inline TRELLIS_TARGET {

/// Asks for huge pages under some host memory, since searches read all over it. A refusal is no fault.
inline void prefer_huge_pages([[maybe_unused]] std::span<std::byte> memory) {
#ifdef __linux__
  constexpr std::size_t huge_page = 2 << 20;  // bytes
  const std::size_t skip = -reinterpret_cast<std::uintptr_t>(memory.data()) % huge_page;
  if (memory.size() > skip) madvise(memory.data() + skip, memory.size() - skip, MADV_HUGEPAGE);
#endif
}

}  // namespace trellis::detail::inline TRELLIS_TARGET

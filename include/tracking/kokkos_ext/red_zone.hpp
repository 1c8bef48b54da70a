#pragma once

#include <cstddef>
#include <tracking/simd/target.hpp>

#if defined(__SANITIZE_ADDRESS__)
#include <sanitizer/asan_interface.h>
#endif

/// AddressSanitizer sees a workspace as one block. With a poisoned gap behind each View it sees their overruns too.
namespace trellis::detail::inline TRELLIS_TARGET {

#if defined(__SANITIZE_ADDRESS__)
inline constexpr std::size_t red_zone_bytes = 64;  ///< two vectors of lanes
inline void poison(const std::byte* memory, std::size_t bytes) { ASAN_POISON_MEMORY_REGION(memory, bytes); }
inline void unpoison(const std::byte* memory, std::size_t bytes) { ASAN_UNPOISON_MEMORY_REGION(memory, bytes); }
#else
inline constexpr std::size_t red_zone_bytes = 0;
inline void poison(const std::byte* /*memory*/, std::size_t /*bytes*/) {}
inline void unpoison(const std::byte* /*memory*/, std::size_t /*bytes*/) {}
#endif

}  // namespace trellis::detail::inline TRELLIS_TARGET

#pragma once

#include <cstddef>
#include <cstdint>

/// Bounds on input, far above real use, so that a wrong file is refused before it takes the machine's memory.
namespace trellis::io::limits {

inline constexpr std::size_t line_bytes = 1 << 20;
inline constexpr int lines_above_header = 100;
inline constexpr std::size_t document_bytes = 4 << 20;  ///< of a JSON or TOML file
inline constexpr int nesting = 16;                      ///< of JSON
inline constexpr int dots_per_line = 128;               ///< of TOML, where each may nest a table
inline constexpr int passes = 64;
inline constexpr std::uint64_t decompressed_bytes = std::uint64_t{64} << 30;
/// Tables of hits shrink about threefold. Small files are exempt from the ratio.
inline constexpr std::uint64_t compression_ratio = 200, always_decompressed_bytes = 64 << 20;
inline constexpr std::size_t hits = 1'000'000'000;  ///< loaded whole; the library indexes them with 32 bits
inline constexpr double time_ns = 4e18;             ///< differences of times must fit in 64 bits
inline constexpr double frame_ns = 1e16;  ///< and so must the margins of blocks, which are several frames long

}  // namespace trellis::io::limits

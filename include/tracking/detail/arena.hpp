#pragma once

#include <Kokkos_Core.hpp>
#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <stdexcept>
#include <vector>

namespace trellis {

/// The memory allowed does not even hold the index of the input.
struct OutOfMemory : std::runtime_error {
  OutOfMemory() : std::runtime_error{"the working memory allowed is too small for this input"} {}
};

namespace detail {

/// Working memory as a stack. It grows in chunks and keeps them, so a warm tracker allocates nothing.
template <class MemorySpace>
class Arena {
 public:
  struct Mark {
    std::size_t chunk = 0, offset = 0;
  };

  /// Holds at most `limit` bytes; 0 is no limit.
  explicit Arena(std::size_t limit = 0) : limit_{limit} {}

  /// Uses the caller's memory and no other.
  explicit Arena(std::span<std::byte> memory) : limit_{memory.size()} {
    const std::size_t skip = -reinterpret_cast<std::uintptr_t>(memory.data()) % alignment;
    chunks_.push_back({{}, memory.subspan(std::min(skip, memory.size()))});
    limit_ = std::max<std::size_t>(limit_, 1);
  }

  [[gnu::noinline]] std::byte* allocate(std::size_t bytes) {
    bytes = aligned(bytes);
    while (top_.chunk == chunks_.size() || top_.offset + bytes > chunks_[top_.chunk].memory.size()) {
      if (limit_ != 0 && !chunks_.empty()) throw OutOfMemory{};
      if (top_.chunk == chunks_.size()) {
        add_chunk(limit_ != 0 ? limit_ : std::max({bytes, capacity(), smallest_chunk}));
      } else {
        top_ = {top_.chunk + 1, 0};
      }
    }
    top_.offset += bytes;
    return chunks_[top_.chunk].memory.data() + top_.offset - bytes;
  }

  /// The size that an allocation can have without moving. It is `bytes` unless it is the latest one.
  [[nodiscard]] std::size_t room(const std::byte* data, std::size_t bytes) const {
    if (top_.chunk == chunks_.size()) return bytes;
    const std::span<std::byte> chunk = chunks_[top_.chunk].memory;
    if (data + aligned(bytes) != chunk.data() + top_.offset || aligned(bytes) > top_.offset) return bytes;
    return (chunk.data() + chunk.size() - data) / alignment * alignment;
  }

  /// Grows an allocation in place, to at most its `room`.
  void grow(std::size_t bytes, std::size_t new_bytes) { top_.offset += aligned(new_bytes) - aligned(bytes); }

  [[nodiscard]] Mark mark() const { return top_; }
  void release(Mark mark) { top_ = mark; }

  [[nodiscard]] std::size_t used() const {
    std::size_t bytes = top_.offset;
    for (std::size_t chunk = 0; chunk < top_.chunk; ++chunk) bytes += chunks_[chunk].memory.size();
    return bytes;
  }

  /// Releases everything and joins the chunks, so that the same work fits again without allocating.
  void reset() {
    top_ = {};
    if (chunks_.size() < 2) return;
    const std::size_t bytes = capacity();
    chunks_.clear();
    add_chunk(bytes);
  }

 private:
  static constexpr std::size_t alignment = 64;             // a cache line
  static constexpr std::size_t smallest_chunk = 32 << 20;  // a central collision; untouched pages cost nothing

  struct Chunk {
    Kokkos::View<std::byte*, MemorySpace> owner;
    std::span<std::byte> memory;
  };

  static std::size_t aligned(std::size_t bytes) { return (bytes + alignment - 1) / alignment * alignment; }

  [[nodiscard]] std::size_t capacity() const {
    std::size_t bytes = 0;
    for (const Chunk& chunk : chunks_) bytes += chunk.memory.size();
    return bytes;
  }

  [[gnu::cold]] void add_chunk(std::size_t bytes) {
    try {
      const decltype(Chunk::owner) owner{Kokkos::view_alloc(Kokkos::WithoutInitializing, "trellis::workspace"), bytes};
      chunks_.push_back({owner, {owner.data(), bytes}});
    } catch (const std::exception&) {
      // A limit may be more than the machine has.
      if (limit_ == 0 || bytes <= smallest_chunk) throw OutOfMemory{};
      add_chunk(bytes / 2);
    }
  }

  std::size_t limit_;
  std::vector<Chunk> chunks_;
  Mark top_;
};

}  // namespace detail
}  // namespace trellis

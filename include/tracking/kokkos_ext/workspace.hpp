#pragma once

#include <Kokkos_Core.hpp>
#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <tracking/errors.hpp>
#include <tracking/kokkos_ext/red_zone.hpp>
#include <vector>

namespace trellis::detail::inline TRELLIS_TARGET {

/// Working memory as a stack. It grows in chunks and keeps them, so a warm tracker allocates nothing.
template <class MemorySpace>
class Workspace {
 public:
  struct Mark {
    std::size_t chunk = 0, offset = 0;
  };

  /// Holds at most `limit` bytes; 0 is no limit.
  explicit Workspace(std::size_t limit = 0) : limit_{limit} {}

  /// Uses the caller's memory and no other.
  explicit Workspace(std::span<std::byte> memory) : limit_{std::max<std::size_t>(memory.size(), 1)} {
    const std::size_t skip = -reinterpret_cast<std::uintptr_t>(memory.data()) % alignment;
    chunks_.push_back({{}, memory.subspan(std::min(skip, memory.size()))});
  }

  [[gnu::noinline]] std::byte* allocate(std::size_t bytes) {
    const std::size_t taken = footprint(bytes);
    while (top_.chunk == chunks_.size() || top_.offset + taken > chunks_[top_.chunk].memory.size()) {
      if (limit_ != 0 && !chunks_.empty()) throw OutOfMemory{};
      if (top_.chunk == chunks_.size()) {
        add_chunk(limit_ != 0 ? limit_ : std::max({taken, capacity(), smallest_chunk}));
      } else {
        top_ = {top_.chunk + 1, 0};
      }
    }
    std::byte* const data = chunks_[top_.chunk].memory.data() + top_.offset;
    top_.offset += taken;
    if (has_red_zones()) poison(data + bytes, taken - bytes);
    return data;
  }

  /// The size that an allocation can have without moving: `bytes`, unless it is the latest one. The caller may write
  /// that far, and then calls `grow`.
  [[nodiscard]] std::size_t room(const std::byte* data, std::size_t bytes) const {
    if (top_.chunk == chunks_.size()) return bytes;
    const std::span<std::byte> chunk = chunks_[top_.chunk].memory;
    if (data + footprint(bytes) != chunk.data() + top_.offset || footprint(bytes) > top_.offset) return bytes;
    if (has_red_zones()) unpoison(data, footprint(bytes));
    return (chunk.data() + chunk.size() - data) / alignment * alignment - red_zone_bytes;
  }

  /// Grows an allocation in place, to at most its `room`.
  void grow(const std::byte* data, std::size_t bytes, std::size_t new_bytes) {
    top_.offset += footprint(new_bytes) - footprint(bytes);
    if (has_red_zones()) poison(data + new_bytes, footprint(new_bytes) - new_bytes);
  }

  [[nodiscard]] bool has_limit() const { return limit_ != 0; }
  [[nodiscard]] Mark mark() const { return top_; }

  /// Frees all that was allocated since a mark.
  void release(Mark mark) {
    for (std::size_t chunk = mark.chunk; has_red_zones() && chunk <= top_.chunk && chunk < chunks_.size(); ++chunk) {
      const std::span<std::byte> memory = chunks_[chunk].memory;
      const std::size_t begin = chunk == mark.chunk ? mark.offset : 0;
      unpoison(memory.data() + begin, (chunk == top_.chunk ? top_.offset : memory.size()) - begin);
    }
    top_ = mark;
  }

  [[nodiscard]] std::size_t used() const {
    std::size_t bytes = top_.offset;
    for (std::size_t chunk = 0; chunk < top_.chunk; ++chunk) bytes += chunks_[chunk].memory.size();
    return bytes;
  }

  /// Frees everything and joins the chunks, so that the same work fits again without allocating.
  void reset() {
    release({});
    if (chunks_.size() < 2) return;
    const std::size_t bytes = capacity();
    chunks_.clear();
    add_chunk(bytes);
  }

 private:
  static constexpr std::size_t alignment = 64;             // bytes: a cache line
  static constexpr std::size_t smallest_chunk = 32 << 20;  // bytes: a central collision; untouched pages cost nothing

  struct Chunk {
    Kokkos::View<std::byte*, MemorySpace> owner;
    std::span<std::byte> memory;
  };

  static std::size_t footprint(std::size_t bytes) {
    return (bytes + alignment - 1) / alignment * alignment + red_zone_bytes;
  }

  /// A caller's memory is never poisoned, since the caller uses it again.
  [[nodiscard]] bool has_red_zones() const {
    return red_zone_bytes > 0 && std::is_same_v<MemorySpace, Kokkos::HostSpace> && !chunks_.empty() &&
           chunks_[0].owner.size() > 0;
  }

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

/// Frees, at its end, the Views that were cut from a workspace during its life.
template <class MemorySpace>
class WorkspaceScope {
 public:
  explicit WorkspaceScope(Workspace<MemorySpace>& workspace) : workspace_{&workspace}, mark_{workspace.mark()} {}
  WorkspaceScope(const WorkspaceScope&) = delete;
  WorkspaceScope& operator=(const WorkspaceScope&) = delete;
  ~WorkspaceScope() { workspace_->release(mark_); }

  /// Leaves the Views made so far to the enclosing scope.
  void keep() { mark_ = workspace_->mark(); }

 private:
  Workspace<MemorySpace>* workspace_;
  typename Workspace<MemorySpace>::Mark mark_;
};

}  // namespace trellis::detail::inline TRELLIS_TARGET

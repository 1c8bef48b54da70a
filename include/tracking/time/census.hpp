#pragma once

#include <cstdint>
#include <tracking/detail/expand.hpp>
#include <tracking/hit_source.hpp>
#include <tracking/propagation/layout.hpp>
#include <vector>

/// Counts the hits of every frame. Frames are hashed, so their numbers and the gaps between them cost nothing.
namespace trellis::detail {

inline constexpr int hits_ahead = 32;  ///< a CPU asks for a hit this far ahead, which hides the delay of its memory

template <class UserHit>
KOKKOS_FORCEINLINE_FUNCTION void prefetch_hit(const UserHit* hit) {
  prefetch(hit);
  prefetch(reinterpret_cast<const char*>(hit + 1) - 1);
}

struct FrameCount {
  std::int64_t key;  ///< frame * max_layers + layer
  int hits;
  int slot;  ///< its place in the hash table

  [[nodiscard]] int layer() const { return static_cast<int>(key & (max_layers - 1)); }
  [[nodiscard]] std::int64_t frame() const { return (key - layer()) / max_layers; }
};

/// A hit's frame and its place among that frame's hits.
struct Ticket {
  int slot, arrival;
};

struct Census {
  Array<Ticket> tickets;
  std::vector<FrameCount> frames;
  std::vector<int> first_of_slot;  ///< where the hits of each frame are to be listed
  int invalid = 0, off_layer = 0;
};

struct Rejections {
  int invalid, off_layer, overflow;
};

template <class UserHit>
struct FrameCounter {
  static constexpr std::int64_t vacant = INT64_MIN;
  static constexpr int chunk_hits = 16;

  const UserHit* hits;
  Layout layout;
  Array<FrameCount> table;
  Array<Ticket> tickets;
  Array<Rejections> rejections;

  [[nodiscard]] KOKKOS_FUNCTION bool is_valid(const Hit& hit) const {
    if (hit.layer < 0 || hit.layer >= layout.layers) return false;
    // A NaN anywhere fails the comparison.
    const float size =
        abs(hit.x) + abs(hit.y) + abs(hit.z) + abs(hit.alpha) + abs(hit.stereo) + hit.sigma_u + hit.sigma_v;
    return size < huge && hit.sigma_u >= 0 && hit.sigma_v >= 0 &&
           abs(static_cast<float>(hit.frame)) < layout.surfaces(hit.layer).frame_limit;
  }

  [[nodiscard]] KOKKOS_FUNCTION bool is_on_layer(const Hit& hit) const {
    const Surface& layer = layout.surfaces(hit.layer);
    const float slack = 1 + 0.1F * abs(layer.position);  // mm: lets misalignment pass, but not a wrong unit
    const float radius = sqrt(square(hit.x) + square(hit.y));
    const float lengthwise = layer.is_disk() ? radius : hit.z;
    return abs((layer.is_disk() ? hit.z : radius) - layer.position) < layer.depth + slack &&
           layer.low - slack < lengthwise && lengthwise < layer.high + slack;
  }

  /// Neighbours mostly share a frame, and then take their tickets together.
  KOKKOS_FUNCTION void operator()(int chunk) const {
    const int end = min((chunk + 1) * chunk_hits, size_of(tickets));
    int first = chunk * chunk_hits;
    std::int64_t key = key_of(first);
    for (int i = first + 1; i <= end; ++i) {
      const std::int64_t next = i < end ? key_of(i) : vacant;
      if (next == key && i < end) continue;
      Ticket ticket = key == vacant ? Ticket{-1, 0} : enrol(key, i - first);
      for (; first < i; ++first, ++ticket.arrival) tickets(first) = ticket;
      key = next;
    }
  }

  /// `vacant` for a hit that is rejected.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION std::int64_t key_of(int index) const {
    prefetch_hit(hits + min(index + hits_ahead, size_of(tickets) - 1));
    const Hit& hit = HitAccess<UserHit>::get(hits[index]);
    const bool valid = is_valid(hit);
    if (valid && is_on_layer(hit)) return hit.frame * max_layers + hit.layer;
    Kokkos::atomic_fetch_add(valid ? &rejections(0).off_layer : &rejections(0).invalid, 1);
    return vacant;
  }

  /// Adds hits to a frame, and returns the first one's ticket.
  [[nodiscard]] KOKKOS_FUNCTION Ticket enrol(std::int64_t key, int count) const {
    constexpr int longest_probe = 32;
    constexpr std::uint64_t golden_ratio = 0x9E3779B97F4A7C15;
    const std::uint64_t hash = static_cast<std::uint64_t>(key) * golden_ratio >> 32;
    for (int probe = 0; probe < longest_probe; ++probe) {
      const int slot = static_cast<int>((hash + probe * (probe + 1) / 2) & (table.size() - 1));
      std::int64_t held = *static_cast<volatile std::int64_t*>(&table(slot).key);
      if (held == vacant) held = Kokkos::atomic_compare_exchange(&table(slot).key, std::int64_t{vacant}, key);
      if (held == vacant || held == key) return {slot, Kokkos::atomic_fetch_add(&table(slot).hits, count)};
    }
    Kokkos::atomic_fetch_or(&rejections(0).overflow, 1);
    return {-1, 0};
  }
};

struct OccupiedSlots {
  Array<FrameCount> table;
  KOKKOS_FUNCTION void operator()(int slot, Emitter<FrameCount>& emit) const {
    if (table(slot).hits > 0) emit({table(slot).key, table(slot).hits, slot});
  }
};

template <class Space, class UserHit>
void take_census(Executor<Space>& executor, const Layout& layout, const UserHit* hits, int count, Census& census) {
  constexpr int typical_frame = 32;  // hits; sparser input makes the table grow
  census.tickets = executor.template array<Ticket>(count);
  int slots = 256;
  while (slots < count / typical_frame) slots *= 2;
  for (;; slots *= 4) {
    const typename Executor<Space>::Scope scope{executor};
    const FrameCounter<UserHit> counter{hits, layout,
                                        executor.filled(slots, FrameCount{FrameCounter<UserHit>::vacant, 0, 0}),
                                        census.tickets, executor.filled(1, Rejections{})};
    executor.for_each("trellis::hits::census", (count + counter.chunk_hits - 1) / counter.chunk_hits, counter);
    const Rejections rejections = executor.read(counter.rejections);
    if (rejections.overflow != 0) continue;
    census.invalid = rejections.invalid;
    census.off_layer = rejections.off_layer;
    Array<FrameCount> frames;
    expand(executor, "trellis::hits::frames", slots, OccupiedSlots{counter.table}, frames);
    census.first_of_slot.resize(slots);
    census.frames.clear();
    executor.download(frames, census.frames);
    return;
  }
}

/// Lists the hits of a census, which began at hit `first` of the input, frame by frame.
template <class Space>
TRELLIS_LAUNCHER void list_by_frame(Executor<Space>& executor, const Census& census, int first,
                                    const Array<int>& order) {
  const Array<Ticket> tickets = census.tickets;
  const Array<int> first_of_slot = executor.upload(census.first_of_slot);
  executor.for_each(
      "trellis::hits::list", size_of(tickets), KOKKOS_LAMBDA(int i) {
        const Ticket ticket = tickets(i);
        if (ticket.slot >= 0) order(first_of_slot(ticket.slot) + ticket.arrival) = first + i;
      });
}

}  // namespace trellis::detail

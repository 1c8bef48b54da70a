#pragma once

#include <cstdint>
#include <geometry/geometry.hpp>
#include <tracking/detector/surface.hpp>
#include <tracking/hit_source.hpp>
#include <tracking/kokkos_ext/expand.hpp>
#include <tracking/kokkos_ext/relaxed_atomics.hpp>
#include <tracking/kokkos_ext/transfer.hpp>
#include <tracking/simd/math.hpp>
#include <vector>

/// Counts the hits of every readout frame (ROF). Frames are hashed, so their numbers and the gaps between them cost
/// nothing. Unlike a Kokkos::UnorderedMap, this table lives in the workspace, and so obeys its limit.
namespace trellis::detail::inline TRELLIS_TARGET {

struct RofCount {
  static constexpr std::int64_t vacant = INT64_MIN;

  std::int64_t key = vacant;  ///< frame * max_layers + layer
  int hits = 0;
  int slot = 0;  ///< its place in the hash table

  [[nodiscard]] int layer() const { return static_cast<int>(key & (max_layers - 1)); }
  [[nodiscard]] std::int64_t frame() const { return (key - layer()) / max_layers; }
};

/// Where a hit was counted.
struct RofSlot {
  int slot;     ///< of its frame in the hash table, or -1 if the hit is rejected
  int arrival;  ///< its place among that frame's hits
};

struct Rejections {
  int invalid = 0, off_layer = 0;  ///< hits
  int overflow = 0;                ///< a flag: the hash table is too small
};

template <class Space>
struct RofHistogram {
  View<const RofSlot, Space> slots;  ///< by hit
  std::vector<RofCount> rofs;
  std::vector<int> first_of_slot;  ///< where the hits of each frame are to be listed
  Rejections rejections;
};

KOKKOS_FORCEINLINE_FUNCTION bool has_valid_numbers(const Hit& hit, const Surface& layer) {
  // A NaN anywhere fails the comparison.
  const float size =
      abs(hit.x) + abs(hit.y) + abs(hit.z) + abs(hit.alpha) + abs(hit.stereo) + hit.sigma_u + hit.sigma_v;
  const auto frame = static_cast<float>(hit.frame);
  return size < huge && hit.sigma_u >= 0 && hit.sigma_v >= 0 && layer.lowest_frame < frame &&
         frame < layer.highest_frame && (hit.module < 0 || layer.modules.contains(hit.module));
}

KOKKOS_FORCEINLINE_FUNCTION bool is_on_layer(const Hit& hit, const Surface& layer) {
  const float slack = 1 + 0.1F * abs(layer.position);  // mm; lets misalignment pass, but not a wrong unit
  const float radius = sqrt(square(hit.x + layer.shift) + square(hit.y));
  const float z_or_r = layer.is_disk() ? radius : hit.z;
  return abs((layer.is_disk() ? hit.z : radius) - layer.position) < layer.depth + slack && layer.low - slack < z_or_r &&
         z_or_r < layer.high + slack;
}

template <class UserHit, class Space>
struct CountRofHits {
  static constexpr int chunk_hits = 16;  // neighbours mostly share a frame, and then need one insertion

  View<const UserHit, Space> hits;
  View<const Surface, Space> surfaces;
  int layers;
  View<RofCount, Space> table;
  View<RofSlot, Space> slots;
  View<Rejections, Space> rejections;

  KOKKOS_FUNCTION void operator()(int chunk) const {
    if (load_relaxed(rejections(0).overflow) != 0) return;
    const int end = min((chunk + 1) * chunk_hits, size_of(hits));
    int first = chunk * chunk_hits;
    std::int64_t key = key_of(first);
    for (int i = first + 1; i <= end; ++i) {
      const std::int64_t next = i < end ? key_of(i) : RofCount::vacant;
      if (next == key && i < end) continue;
      RofSlot slot = key == RofCount::vacant ? RofSlot{-1, 0} : insert(key, i - first);
      for (; first < i; ++first, ++slot.arrival) slots(first) = slot;
      key = next;
    }
  }

  /// `vacant` for a hit that is rejected.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION std::int64_t key_of(int index) const {
    constexpr int hits_ahead = 96;  // far enough to hide the delay of a CPU's memory
    prefetch_whole(hits(min(index + hits_ahead, size_of(hits) - 1)));
    const Hit& hit = HitAccess<UserHit>::get(hits(index));
    const bool valid = hit.layer >= 0 && hit.layer < layers && has_valid_numbers(hit, surfaces(hit.layer));
    if (valid && is_on_layer(hit, surfaces(hit.layer))) return hit.frame * max_layers + hit.layer;
    Kokkos::atomic_fetch_add(valid ? &rejections(0).off_layer : &rejections(0).invalid, 1);
    return RofCount::vacant;
  }

  /// Adds hits to a frame, and returns where the first one was counted.
  [[nodiscard]] KOKKOS_FUNCTION RofSlot insert(std::int64_t key, int count) const {
    constexpr int longest_probe = 32;  // slots; a table that needs more is too full
    constexpr std::uint64_t golden_ratio = 0x9E3779B97F4A7C15;
    const std::uint64_t hash = static_cast<std::uint64_t>(key) * golden_ratio >> 32;
    for (int probe = 0; probe < longest_probe; ++probe) {
      const int slot = static_cast<int>((hash + probe * (probe + 1) / 2) & (table.size() - 1));
      std::int64_t held = load_relaxed(table(slot).key);
      if (held == RofCount::vacant)
        held = Kokkos::atomic_compare_exchange(&table(slot).key, std::int64_t{RofCount::vacant}, key);
      if (held == RofCount::vacant || held == key) return {slot, Kokkos::atomic_fetch_add(&table(slot).hits, count)};
    }
    Kokkos::atomic_fetch_or(&rejections(0).overflow, 1);
    return {-1, 0};
  }
};

template <class Space>
struct OccupiedSlots {
  View<const RofCount, Space> table;
  KOKKOS_FUNCTION void operator()(int slot, Emitter<RofCount>& emit) const {
    if (table(slot).hits > 0) emit({.key = table(slot).key, .hits = table(slot).hits, .slot = slot});
  }
};

/// The first `layers` surfaces are the layers.
template <class Space, class UserHit>
TRELLIS_LAUNCHER void fill_histogram(Executor<Space>& executor, const View<const Surface, Space>& surfaces, int layers,
                                     const View<const UserHit, Space>& hits, RofHistogram<Space>& histogram) {
  using Kernel = CountRofHits<UserHit, Space>;
  constexpr std::int64_t typical_frame = 32;  // hits; sparser input makes the table grow
  const int count = size_of(hits);
  // An input is mostly as sparse as the one before it.
  const std::int64_t frames = std::ssize(histogram.rofs) * count / std::max(size_of(histogram.slots), count + 1);
  const View<RofSlot, Space> slots = allocate<RofSlot>(executor, count);
  histogram.slots = slots;
  int table_size = 256;
  while (table_size < std::max(count / typical_frame, frames + frames / 2)) table_size *= 2;
  for (;; table_size *= 4) {
    const WorkspaceScope scope{executor.workspace};
    const Kernel kernel{.hits = hits,
                        .surfaces = surfaces,
                        .layers = layers,
                        .table = filled(executor, table_size, RofCount{}),
                        .slots = slots,
                        .rejections = filled(executor, 1, Rejections{})};
    executor.for_each("trellis::hits::count", (count + Kernel::chunk_hits - 1) / Kernel::chunk_hits, kernel);
    histogram.rejections = read(executor, kernel.rejections);
    if (histogram.rejections.overflow != 0) continue;
    histogram.first_of_slot.resize(table_size);
    histogram.rofs.clear();
    download(executor,
             expand<RofCount>(executor, "trellis::hits::frames", table_size, OccupiedSlots<Space>{kernel.table}),
             histogram.rofs);
    return;
  }
}

/// Lists the hits of a histogram, which began at hit `first` of the input, frame by frame.
template <class Space>
TRELLIS_LAUNCHER void list_by_frame(Executor<Space>& executor, const RofHistogram<Space>& histogram, int first,
                                    const View<int, Space>& order) {
  const View<const RofSlot, Space> slots = histogram.slots;
  const View<const int, Space> first_of_slot = upload(executor, histogram.first_of_slot);
  executor.for_each(
      "trellis::hits::list", size_of(slots), KOKKOS_LAMBDA(int i) {
        const RofSlot counted = slots(i);
        if (counted.slot >= 0) order(first_of_slot(counted.slot) + counted.arrival) = first + i;
      });
}

}  // namespace trellis::detail::inline TRELLIS_TARGET

#pragma once

#include <cstdint>
#include <geometry/geometry.hpp>
#include <tracking/detector/surface.hpp>
#include <tracking/kokkos_ext/expand.hpp>
#include <tracking/kokkos_ext/relaxed_atomics.hpp>
#include <tracking/kokkos_ext/transfer.hpp>
#include <tracking/timeframe/hit_limits.hpp>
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

template <class UserHit, class Space>
struct CountRofHits {
  using Real = RealOn<Space>;
  /// Neighbours mostly share a frame, and then need one insertion.
  using Chunk = Chunks<Real, 16, 16>;

  View<const UserHit, Space> hits;
  View<const Surface, Space> surfaces;
  int layers;
  View<RofCount, Space> table;
  View<RofSlot, Space> slots;
  View<Rejections, Space> rejections;

  KOKKOS_FUNCTION void operator()(int chunk) const {
    if (load_relaxed(rejections(0).overflow) != 0) return;
    const IndexRange own = Chunk{size_of(hits)}[chunk];
    IndexRange run{own.begin, own.begin};  // of hits with one key
    std::int64_t key = RofCount::vacant;
    for (int first = own.begin; first < own.end; first += width<Real>) {
      const HitVerdicts verdicts = judge(consecutive<Real>(first, own.end));
      for (int i = 0; i < min(width<Real>, own.end - first); ++i, ++run.end) {
        const std::int64_t next = key_of(first + i, verdicts, i);
        if (next == key) continue;
        count(key, run);
        run.begin = run.end;
        key = next;
      }
    }
    count(key, run);
  }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION HitVerdicts judge(Index<Real> indices) const {
    prefetch_ahead<width<Real>>(&hits(lane(indices, 0)));
    const EachIndex each{indices};
    const Index<Real> layer =
        generate<Real>([&](int i) { return HitAccess<UserHit>::get(hits(each.values[i])).layer; });
    const unsigned known = bits(both(layer >= 0, layer < layers));
    if (known == 0) return {};
    const auto limits =
        look_up<HitLimits>(layer, known, [&](int index) { return HitLimits<float>::of(surfaces(index)); });
    const RawHit<Real> hit = RawHit<Real>::at(hits, indices);
    return {.valid = known & bits(limits.allow_numbers(hit)), .on_layer = bits(limits.allow_place(hit))};
  }

  /// `vacant` for a hit that is rejected.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION std::int64_t key_of(int index, HitVerdicts verdicts, int own_lane) const {
    const Hit& hit = HitAccess<UserHit>::get(hits(index));
    const bool valid = has_lane(verdicts.valid, own_lane) && has_frame(surfaces(hit.layer), hit.frame);
    if (valid && has_lane(verdicts.on_layer, own_lane)) return hit.frame * max_layers + hit.layer;
    Kokkos::atomic_fetch_add(valid ? &rejections(0).off_layer : &rejections(0).invalid, 1);
    return RofCount::vacant;
  }

  KOKKOS_FORCEINLINE_FUNCTION void count(std::int64_t key, IndexRange run) const {
    RofSlot slot = key == RofCount::vacant ? RofSlot{-1, 0} : insert(key, run.size());
    RofSlot* const of_hit = slots.data();
    for (int hit = run.begin; hit < run.end; ++hit, ++slot.arrival) of_hit[hit] = slot;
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
  constexpr int sparse_frame = 12;            // hits
  const int count = size_of(hits);
  // An input is mostly as sparse as the one before it. A table that large is only a guess, so it stays small beside the
  // hits.
  const std::int64_t frames = std::min<std::int64_t>(
      std::ssize(histogram.rofs) * count / std::max(size_of(histogram.slots), count + 1), count / sparse_frame);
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
    executor.for_each("trellis::hits::count", typename Kernel::Chunk{count}.count(), kernel);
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

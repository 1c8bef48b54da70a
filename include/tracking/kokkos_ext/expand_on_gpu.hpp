#pragma once

#include <algorithm>
#include <tracking/kokkos_ext/buffer.hpp>
#include <tracking/kokkos_ext/emitter.hpp>
#include <tracking/kokkos_ext/tiles.hpp>

/// `expand` on a GPU. Each tile stages its items wherever there is room, and a second kernel puts the tiles in order.
namespace trellis::detail::inline TRELLIS_TARGET {

/// A store of a thread that is alone in its cache line costs the same whether it has one word or four.
KOKKOS_FORCEINLINE_FUNCTION void copy_words(const int* from, int count, int* to) {
  struct alignas(16) Four {
    int words[4];
  };
  int i = 0;
  for (; i < count && reinterpret_cast<std::uintptr_t>(to + i) % sizeof(Four) != 0; ++i) to[i] = from[i];
  for (; i + 4 <= count; i += 4) *reinterpret_cast<Four*>(to + i) = {from[i], from[i + 1], from[i + 2], from[i + 3]};
  for (; i < count; ++i) to[i] = from[i];
}

template <class T, class Search, class Space>
struct StageItems {
  /// A thread holds so many items until it knows their place. One that has more searches again, which is quicker than a
  /// stack that no longer fits in the cache.
  static constexpr int held = 8;

  Search search;
  int sources;
  TileScan<Space> scan;
  View<T, Space> staged;  ///< the tiles' items, in the order in which the tiles finish

  KOKKOS_FUNCTION void operator()(const TeamMember<Space>& member) const {
    const int source = member.league_rank() * member.team_size() + member.team_rank();
    T own[held];
    Emitter<T> emit{own, 0, held};
    // Both searches are the same machine code, so they round alike and agree on every cut.
    for (bool is_first = true;; is_first = false) {
      if (source < sources) search(source, emit);
      if (!is_first) return;
      const std::int64_t count = emit.next;
      const TileShare share{member, count};
      const std::int64_t first = scan.report(member, share.total) + share.before;
      if (first + count > size_of(staged)) return;
      if (count <= held) {
        return copy_words(reinterpret_cast<const int*>(own), static_cast<int>(count * sizeof(T) / sizeof(int)),
                          reinterpret_cast<int*>(staged.data() + first));
      }
      emit = {staged.data(), first, first + count};
    }
  }
};

/// Neighbouring threads move neighbouring words, so that their accesses coalesce.
template <class Space>
struct PlaceTiles {
  View<const Tile, Space> tiles;
  const int* staged;
  int* output;
  int words;  ///< of an item

  KOKKOS_FUNCTION void operator()(const TeamMember<Space>& member) const {
    const Tile tile = tiles(member.league_rank());
    for (std::int64_t word = member.team_rank(); word < tile.size * words; word += member.team_size())
      output[tile.first * words + word] = staged[tile.arrival * words + word];
  }
};

template <class Shape, class T, class Space, class Search>
void expand_on_gpu(Executor<Space>& executor, const char* label, int sources, const Search& search,
                   Buffer<T, Space>& output) {
  static_assert(sizeof(T) % sizeof(int) == 0);
  const int first = output.size(), threads = tile_size<Space, Shape>, tiles = tiles_for<Space, Shape>(sources);
  const auto for_tiles = static_cast<int>((tiles + 1) * sizeof(Tile) / sizeof(T) + 1);
  // The free memory behind the output holds the new items, then the same as they are staged, and then the tiles.
  for (std::int64_t total = 0, capacity = -1; total > capacity;) {
    if (const std::int64_t needed = first + 2 * total + for_tiles; needed > size_of(output.room()))
      output.reserve(needed);
    T* const free = output.room().data() + first;
    capacity = (size_of(output.room()) - first - for_tiles) / 2;
    auto* const behind = reinterpret_cast<std::byte*>(free + 2 * capacity);
    const std::size_t skip = -reinterpret_cast<std::uintptr_t>(behind) % alignof(Tile);
    const View<Tile, Space> notes(reinterpret_cast<Tile*>(behind + skip), tiles);
    const View<T, Space> staged(tiles == 1 ? free : free + capacity, capacity);
    const auto scan = TileScan<Space>::over(executor, notes);
    launch_teams<Shape>(executor, label, tiles, threads, StageItems<T, Search, Space>{search, sources, scan, staged});
    scan.finish(executor);
    total = scan.total.await(executor.space);
    if (total > capacity) continue;
    if (tiles > 1 && total > 0) {
      launch_teams(executor, "trellis::place", tiles, threads,
                   PlaceTiles<Space>{.tiles = notes,
                                     .staged = reinterpret_cast<const int*>(staged.data()),
                                     .output = reinterpret_cast<int*>(free),
                                     .words = sizeof(T) / sizeof(int)});
    }
    output.resize(first + total);
  }
}

}  // namespace trellis::detail::inline TRELLIS_TARGET

#pragma once

#include <cstdint>
#include <tracking/kokkos_ext/mailbox.hpp>
#include <tracking/kokkos_ext/relaxed_atomics.hpp>
#include <tracking/kokkos_ext/team.hpp>

/// How a GPU puts items in order. A team of threads, a tile, scans its own counts, and the last tile to finish scans
/// those of the tiles.
namespace trellis::detail::inline TRELLIS_TARGET {

template <class Space>
using TeamMember = typename Kokkos::TeamPolicy<Space>::member_type;

/// The threads of a tile, and how many tiles share the registers of a multiprocessor.
using UsualTiles = Kokkos::LaunchBounds<256, 4>;
/// For searches whose work differs much from thread to thread: a tile lasts as long as its slowest.
using SmallTiles = Kokkos::LaunchBounds<64, 10>;

/// On the host, which only tests ask for, a tile is one thread.
template <class Space, class Shape = UsualTiles>
inline constexpr int tile_size = on_host<Space> ? 1 : Shape::maxTperB;

template <class Space, class Shape = UsualTiles>
int tiles_for(int threads) {
  return (threads + tile_size<Space, Shape> - 1) / tile_size<Space, Shape>;
}

/// A thread's place among the items of its tile.
struct TileShare {
  std::int64_t before, total;

  /// All threads of the tile must call this.
  template <class Member>
  KOKKOS_FORCEINLINE_FUNCTION TileShare(const Member& member, std::int64_t own)
      : before{member.team_scan(own)}, total{before + own} {
    member.team_broadcast(total, member.team_size() - 1);
  }
};

struct Tile {
  std::int64_t size;
  std::int64_t arrival;  ///< the items of the tiles that finished before it
  std::int64_t first;    ///< the items of the tiles that come before it; known once the kernel has ended
};

/// Gives each tile its `first`, and the host the total: within the kernel that counts the items if there are few tiles,
/// and otherwise in `finish`.
template <class Space>
struct TileScan {
  View<Tile, Space> tiles;
  View<TileProgress, Space> progress;
  Mailbox total;

  static TileScan over(Executor<Space>& executor, const View<Tile, Space>& tiles) {
    if (executor.total.size() == 0) {
      executor.progress = decltype(executor.progress){"trellis::progress", 1};
      executor.total = decltype(executor.total){"trellis::total", 1};
      Kokkos::fence();
    }
    return {tiles, executor.progress, {executor.total.data(), ++executor.totals}};
  }

  /// All threads of a tile call this with its size, and get its `arrival`.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION std::int64_t report(const TeamMember<Space>& member,
                                                                std::int64_t size) const {
    if (size_of(tiles) == 1) {
      if (member.team_rank() > 0) return 0;
      tiles(0) = {.size = size, .arrival = 0, .first = 0};
      total.post(size);
      return 0;
    }
    struct Arrival {
      std::int64_t items, teams;
    } before{};
    if (member.team_rank() == 0) {
      before.items = size > 0 ? Kokkos::atomic_fetch_add(&progress(0).items, size) : 0;
      tiles(member.league_rank()) = {.size = size, .arrival = before.items, .first = 0};
      if (has_few_tiles()) {
        Kokkos::memory_fence();
        before.teams = Kokkos::atomic_fetch_add(&progress(0).teams, 1);
      }
    }
    member.team_broadcast(before, 0);
    if (before.teams + 1 == size_of(tiles)) (*this)(member);
    return before.items;
  }

  void finish(const Executor<Space>& executor) const {
    constexpr int threads = 1024;
    if (!has_few_tiles()) launch_teams<Kokkos::LaunchBounds<threads>>(executor, "trellis::scan", 1, threads, *this);
  }

  [[nodiscard]] KOKKOS_FUNCTION bool has_few_tiles() const {
    constexpr int few = 2048;
    return size_of(tiles) <= few;
  }

  /// One team scans the tiles.
  KOKKOS_FUNCTION void operator()(const TeamMember<Space>& member) const {
    Kokkos::memory_fence();
    const int each = (size_of(tiles) + member.team_size() - 1) / member.team_size();
    const IndexRange own{member.team_rank() * each, min((member.team_rank() + 1) * each, size_of(tiles))};
    std::int64_t sum = 0;
    for (int tile = own.begin; tile < own.end; ++tile) sum += load_relaxed(tiles(tile).size);
    TileShare share{member, sum};
    for (int tile = own.begin; tile < own.end; ++tile)
      tiles(tile).first = std::exchange(share.before, share.before + load_relaxed(tiles(tile).size));
    if (member.team_rank() != 0) return;
    total.post(share.total);
    progress(0) = {};
  }
};

}  // namespace trellis::detail::inline TRELLIS_TARGET

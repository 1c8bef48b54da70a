#pragma once

#include <cstdint>
#include <tracking/kokkos_ext/allocation.hpp>
#include <tracking/kokkos_ext/tiles.hpp>
#include <tracking/kokkos_ext/transfer.hpp>
#include <tracking/simd/memory.hpp>

namespace trellis::detail::inline TRELLIS_TARGET {

/// A cache line of counts. A thread that takes one at a time leaves far less to scan.
struct alignas(16) CountBlock {
  static constexpr int size = view_padding;
  int values[size];
};

/// Adds a block of a padded View to a sum. If `final`, it leaves the sums before each value in their place.
template <class Space>
struct ScanBlock {
  View<int, Space> values;

  [[nodiscard]] KOKKOS_FUNCTION int blocks() const {
    return (size_of(values) + CountBlock::size - 1) / CountBlock::size;
  }

  KOKKOS_FORCEINLINE_FUNCTION void operator()(int index, std::int64_t& sum, bool final) const {
    CountBlock& stored = reinterpret_cast<CountBlock*>(values.data())[index];
    CountBlock block = stored;
    unrolled<CountBlock::size>([&](int i) {
      // Only a CPU's padding has been cleared.
      const int value = !like_gpu<Space> || index * CountBlock::size + i < size_of(values) ? block.values[i] : 0;
      block.values[i] = static_cast<int>(sum);
      sum += value;
    });
    if (final) stored = block;
  }
};

template <class Space>
struct ScanTiles {
  ScanBlock<Space> add;
  TileScan<Space> scan;
  bool counts, final;  ///< a single tile does both in one launch

  KOKKOS_FUNCTION void operator()(const TeamMember<Space>& member) const {
    const int block = member.league_rank() * member.team_size() + member.team_rank();
    std::int64_t sum = 0;
    if (block < add.blocks()) add(block, sum, false);
    const TileShare share{member, sum};
    if (counts) (void)scan.report(member, share.total);
    sum = share.before + (counts ? 0 : scan.tiles(member.league_rank()).first);
    if (final && block < add.blocks()) add(block, sum, true);
  }
};

/// The sum of a scan. Asking for it waits for a GPU, and must come before the next scan or expansion.
template <class Space>
struct ScanTotal {
  const Executor<Space>& executor;
  std::int64_t known = 0;  ///< on a CPU
  Mailbox posted{};

  [[nodiscard]] std::int64_t get() const { return like_gpu<Space> ? posted.await(executor.space) : known; }
};

/// Replaces each value of a padded View by the sum of those before it.
template <class Space>
TRELLIS_LAUNCHER ScanTotal<Space> exclusive_scan(Executor<Space>& executor, const View<int, Space>& values) {
  const ScanBlock<Space> add{values};
  std::int64_t total = 0;
  if constexpr (like_gpu<Space>) {
    const WorkspaceScope scope{executor.workspace};
    const int threads = tile_size<Space>, tiles = tiles_for<Space>(std::max(add.blocks(), 1));
    const auto scan = TileScan<Space>::over(executor, allocate<Tile>(executor, tiles));
    launch_teams(executor, "trellis::scan", tiles, threads, ScanTiles<Space>{add, scan, true, tiles == 1});
    scan.finish(executor);
    if (tiles > 1) launch_teams(executor, "trellis::scan", tiles, threads, ScanTiles<Space>{add, scan, false, true});
    return {.executor = executor, .posted = scan.total};
  } else if (executor.threads() == 1 || add.blocks() < few_indices) {
    // The scan of Kokkos 3.4 has one scratch buffer for all host threads, which each run a tracker here.
    executor.for_each("trellis::scan", 1, [&](int) {
      std::int64_t sum = 0;
      for (int i = 0; i < add.blocks(); ++i) add(i, sum, true);
      total = sum;
    });
  } else if constexpr (!is_sequential<Space>) {
    Kokkos::parallel_scan("trellis::scan", Kokkos::RangePolicy<Space>(executor.space, 0, add.blocks()), add, total);
  }
  return {executor, total};
}

/// Calls `add(index, sums)` for the indices below `count`, and writes the sums to the first element of `result`. It
/// does not wait.
template <int Size, class Space, class Add>
TRELLIS_LAUNCHER void count_into(const Executor<Space>& executor, const char* label, int count, const Add& add,
                                 const View<Sums<Size, int>, Space>& result) {
  if constexpr (is_sequential<Space>) {
    executor.for_each(label, 1, [&](int) {
      Sums<Size, int> sums;
      for (int index = 0; index < count; ++index) add(index, sums);
      result(0) = sums;
    });
  } else {
    const Kokkos::RangePolicy<Space, Kokkos::IndexType<int>> policy(executor.space, 0, count);
    Kokkos::parallel_reduce(
        label, Kokkos::Experimental::require(policy, Kokkos::Experimental::WorkItemProperty::HintLightWeight), add,
        Kokkos::View<Sums<Size, int>, typename Space::memory_space, Unmanaged>(result.data()));
  }
}

template <class Predicate>
struct CountIf {
  Predicate predicate;

  KOKKOS_FUNCTION void operator()(int index, Sums<1, int>& sums) const { sums[0] += predicate(index) ? 1 : 0; }
};

/// How many indices below `count` satisfy `predicate`.
template <class Space, class Predicate>
int count_where(Executor<Space>& executor, const char* label, int count, const Predicate& predicate) {
  const WorkspaceScope scope{executor.workspace};
  const auto sums = allocate<Sums<1, int>>(executor, 1);
  count_into(executor, label, count, CountIf<Predicate>{predicate}, sums);
  return read(executor, sums)[0];
}

}  // namespace trellis::detail::inline TRELLIS_TARGET

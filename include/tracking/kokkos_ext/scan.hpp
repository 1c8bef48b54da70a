#pragma once

#include <cstdint>
#include <tracking/kokkos_ext/executor.hpp>
#include <tracking/simd/memory.hpp>

namespace trellis::detail::inline TRELLIS_TARGET {

/// A cache line of counts. A thread that takes one at a time leaves far less to scan.
struct alignas(16) CountBlock {
  static constexpr int size = view_padding;
  int values[size];
};

/// Replaces each value of a padded View by the sum of those before it, and returns the total.
template <class Space>
TRELLIS_LAUNCHER std::int64_t exclusive_scan(const Executor<Space>& executor, const View<int, Space>& values) {
  std::int64_t total = 0;
  const int blocks = (size_of(values) + CountBlock::size - 1) / CountBlock::size;
  const auto step = KOKKOS_LAMBDA(int index, std::int64_t& sum, bool final) {
    CountBlock& stored = reinterpret_cast<CountBlock*>(values.data())[index];
    CountBlock block = stored;
    for (int i = 0; i < CountBlock::size; ++i) {
      const int value = index * CountBlock::size + i < size_of(values) ? block.values[i] : 0;
      block.values[i] = static_cast<int>(sum);
      sum += value;
    }
    if (final) stored = block;
  };
  if constexpr (is_sequential<Space>) {
    // The scan of Kokkos 3.4 has one scratch buffer for all host threads, which each run a tracker here.
    executor.for_each("trellis::scan", 1, [&](int) {
      std::int64_t sum = 0;
      for (int i = 0; i < blocks; ++i) step(i, sum, true);
      total = sum;
    });
  } else {
    Kokkos::parallel_scan("trellis::scan", Kokkos::RangePolicy<Space>(executor.space, 0, blocks), step, total);
  }
  return total;
}

/// How many indices below `count` satisfy `predicate`.
template <class Space, class Predicate>
TRELLIS_LAUNCHER int count_where(const Executor<Space>& executor, const char* label, int count,
                                 const Predicate& predicate) {
  int total = 0;
  const auto add = KOKKOS_LAMBDA(int index, int& sum) { sum += predicate(index) ? 1 : 0; };
  if constexpr (is_sequential<Space>) {
    executor.for_each(label, 1, [&](int) {
      int sum = 0;
      for (int index = 0; index < count; ++index) add(index, sum);
      total = sum;
    });
  } else {
    Kokkos::parallel_reduce(label, Kokkos::RangePolicy<Space>(executor.space, 0, count), add, total);
  }
  return total;
}

}  // namespace trellis::detail::inline TRELLIS_TARGET

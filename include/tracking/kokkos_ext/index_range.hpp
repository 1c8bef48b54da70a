#pragma once

#include <tracking/simd/records.hpp>

namespace trellis::detail::inline TRELLIS_TARGET {

/// Indices from `begin` up to `end`.
struct IndexRange {
  int begin, end;

  [[nodiscard]] KOKKOS_FUNCTION int size() const { return end - begin; }
  [[nodiscard]] KOKKOS_FUNCTION bool empty() const { return end <= begin; }
  [[nodiscard]] KOKKOS_FUNCTION bool contains(int index) const { return begin <= index && index < end; }
  [[nodiscard]] KOKKOS_FUNCTION bool overlaps(IndexRange other) const { return begin < other.end && other.begin < end; }
  /// The indices that both have.
  KOKKOS_FUNCTION IndexRange operator&(IndexRange other) const {
    return {max(begin, other.begin), min(end, other.end)};
  }
};

/// An IndexRange in each lane.
template <class Real>
struct IndexRanges {
  Index<Real> begin, end;

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Mask<Real> overlaps(const IndexRanges& other) const {
    return both(begin < other.end, other.begin < end);
  }
  KOKKOS_FORCEINLINE_FUNCTION IndexRanges operator&(const IndexRanges& other) const {
    return {max(begin, other.begin), min(end, other.end)};
  }
};

KOKKOS_FORCEINLINE_FUNCTION IndexRanges<float> in_one_lane(IndexRange range) { return {range.begin, range.end}; }

/// Four words are quicker to gather than two.
template <class Real>
struct TwoRanges {
  IndexRanges<Real> first, second;
};

/// The ranges at some indices of a padded View.
template <class Indices, class... Properties>
KOKKOS_FORCEINLINE_FUNCTION IndexRanges<RealOf<Indices>> gather_ranges(const Kokkos::View<Properties...>& ranges,
                                                                       const Indices& indices) {
  if constexpr (has_lanes<RealOf<Indices>>) {
    const EachIndex each{indices};
    const auto start_of = [&](int i) TRELLIS_INLINE { return &ranges(each.values[i]); };
    return gather_from<TwoRanges, RealOf<Indices>>(start_of).first;
  } else {
    return in_one_lane(ranges(indices));
  }
}

/// The first index of `range` for which `is_before` is false; it must be true for all earlier ones.
template <class IsBefore>
KOKKOS_FORCEINLINE_FUNCTION int partition_point(IndexRange range, IsBefore is_before) {
  if (range.empty()) return range.begin;
  // It has no branch that a CPU could mispredict.
  for (int size = range.size(); size > 1; size -= size / 2)
    range.begin += size / 2 & -int{is_before(range.begin + size / 2 - 1)};
  return range.begin + int{is_before(range.begin)};
}

/// Divides items among the calls of a kernel: on a CPU each call takes `PerLane` for each lane, on a GPU `PerThread`.
template <class Real, int PerLane, int PerThread = 1>
struct Chunks {
  static constexpr int size = has_lanes<Real> ? PerLane * width<Real> : PerThread;

  int items = 0;
  int step = size;  ///< items of each call; at most `size`

  /// For costly items. Chunks shrink, to whole vectors, where full ones would leave some of a CPU's threads idle.
  /// Each thread gets several, since they differ in their work.
  static Chunks shared_by(int threads, int items, int chunks_per_thread = 4) {
    if (!has_lanes<Real> || threads == 1) return {items};
    const int vectors = 1 + items / (threads * chunks_per_thread) / width<Real>;
    return {items, min(vectors, PerLane) * width<Real>};
  }

  [[nodiscard]] KOKKOS_FUNCTION int count() const { return (items + step - 1) / step; }
  KOKKOS_FUNCTION IndexRange operator[](int chunk) const {
    // Seeing that a chunk is one item, a GPU's compiler drops the loops over it.
    if constexpr (size == 1) return {chunk, chunk + 1};
    return {chunk * step, min((chunk + 1) * step, items)};
  }
};

/// The same with one size on every back end.
template <int Size>
using FixedChunks = Chunks<float, 1, Size>;

}  // namespace trellis::detail::inline TRELLIS_TARGET

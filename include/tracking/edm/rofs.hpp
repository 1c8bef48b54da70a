#pragma once

#include <cstdint>
#include <tracking/kokkos_ext/index_range.hpp>
#include <tracking/kokkos_ext/view.hpp>
#include <tracking/result.hpp>
#include <tracking/simd/math.hpp>

/// Time within a batch. The edges of all its readout frames (ROFs) cut time into numbered time bins, and every object's
/// time is a range of those. Each block has time bins of its own, so blocks never meet, even where they overlap.
namespace trellis::detail::inline TRELLIS_TARGET {

/// The passes that may use a ROF, as bits.
enum RofMask : std::uint8_t { for_ordinary_passes = 1, for_peripheral_passes = 2, any_passes = 3 };

/// The bins of a ROF's grid: rows in z (on a disk, in r) and columns in azimuth.
template <class Real>
struct Binning {
  Real low;  ///< mm; where the first row begins
  Real rows_per_mm, last_row;
  Index<Real> columns;
  Index<Real> first_bin;  ///< among the bins of all ROFs

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Index<Real> row_of(Real z_or_r) const {
    return truncated(clamp((z_or_r - low) * rows_per_mm, 0.F, last_row));
  }
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Index<Real> first_bin_of(Index<Real> row) const {
    return first_bin + row * columns;
  }
};

/// The hits of one layer in one readout frame.
struct LayerRof : Binning<float> {
  int layer;
  IndexRange time;        ///< time bins, widened by the layer's time error
  IndexRange exact_time;  ///< and without it
  IndexRange hits;        ///< in SortedHits
  int first_input;        ///< in the list of the input's hits by frame
  std::uint8_t mask;      ///< of RofMask
};

/// Where and when the hits of a ROF are.
template <class Real>
struct LayerAndTime {
  Index<Real> layer;
  IndexRanges<Real> time;
};

struct TimeBin {
  std::int64_t start;  ///< ns; it lasts until the next one starts
  int group;           ///< its ROF group
  bool owned;          ///< its block reports the tracks and vertices whose time begins here
};

/// The ROFs of a batch, and which of them overlap in time.
template <class Space>
struct RofTable {
  View<const LayerRof, Space> rofs;  ///< by layer, then time
  View<const TimeBin, Space> time_bins;
  View<const IndexRange, Space> groups;  ///< the time bins of each ROF group; ROFs of different groups never overlap
  /// For each layer and time bin: the first ROF to end after its start, and the first to begin at or after it.
  View<const IndexRange, Space> overlaps;
  bool is_staggered = true;  ///< if not, ROFs that overlap have the same time

  [[nodiscard]] KOKKOS_FUNCTION IndexRange rofs_during(int layer, IndexRange time) const {
    const int row = layer * size_of(time_bins);
    return {overlaps(row + time.begin).begin, overlaps(row + time.end).end};
  }
  /// The same for some lanes, at least one.
  template <class Real>
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION IndexRanges<Real> rofs_during(Index<Real> layer, IndexRanges<Real> time,
                                                                          unsigned lanes) const {
    const auto at = [&](Index<Real> bin) TRELLIS_INLINE {
      return look_up<IndexRanges>(layer * size_of(time_bins) + bin, lanes,
                                  [&](int index) { return in_one_lane(overlaps(index)); });
    };
    return {at(time.begin).begin, at(time.end).end};
  }

  [[nodiscard]] KOKKOS_FUNCTION IndexRange rofs_of(int layer) const {
    return rofs_during(layer, {0, size_of(time_bins) - 1});
  }

  [[nodiscard]] KOKKOS_FUNCTION TimeRange nanoseconds(IndexRange time) const {
    return {time_bins(time.begin).start, time_bins(time.end).start};
  }
  /// Whether what begins with a time is its block's to report.
  [[nodiscard]] KOKKOS_FUNCTION bool owns(IndexRange time) const { return time_bins(time.begin).owned; }

  [[nodiscard]] KOKKOS_FUNCTION int group_of(IndexRange time) const { return time_bins(time.begin).group; }
};

}  // namespace trellis::detail::inline TRELLIS_TARGET

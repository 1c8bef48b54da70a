#pragma once

#include <tracking/edm/hits.hpp>

namespace trellis::detail::inline TRELLIS_TARGET {

/// A region of a layer.
template <class Real>
struct Window {
  Real low, high;     ///< mm; in z on a barrel, in r on a disk
  Real phi_fraction;  ///< of its centre
  Real half_angle;    ///< rad
};

/// The hits that a pass may use, binned in z (or r) and azimuth. The first three Views are padded.
template <class Space>
struct HitGrid {
  View<const int, Space> hits;  ///< in rising order
  View<const float, Space> phi_fractions, z_or_r;
  View<const int, Space> first_of_bin;  ///< where each bin starts in `hits`, and where the last one ends

  [[nodiscard]] KOKKOS_FUNCTION int size() const { return size_of(hits); }

  /// The places of a ROF's hits.
  [[nodiscard]] KOKKOS_FUNCTION IndexRange places_of(const Binning<float>& rof) const {
    return {first_of_bin(rof.first_bin), first_of_bin(rof.first_bin_of(truncated(rof.last_row) + 1))};
  }

  /// Those of its row that has a place. They are sorted in azimuth.
  [[nodiscard]] KOKKOS_FUNCTION IndexRange row_at(const Binning<float>& rof, int place) const {
    const auto start_of = [&](int row) { return first_of_bin(rof.first_bin_of(row)); };
    const int next = partition_point({1, truncated(rof.last_row) + 1}, [&](int row) { return start_of(row) <= place; });
    return {start_of(next - 1), start_of(next)};
  }

  /// The mean number of hits in the rows that a range touches, per mm.
  template <class Real>
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Real hits_per_mm(const Binning<Real>& binning, Real low, Real high) const {
    const Index<Real> first = binning.row_of(low), end = max(binning.row_of(high), first) + 1;
    const Index<Real> count =
        gather(first_of_bin, binning.first_bin_of(end)) - gather(first_of_bin, binning.first_bin_of(first));
    return as_real(max(count, Index<Real>{1})) * binning.rows_per_mm / rough(as_real(end - first));
  }

  /// Hits per mm^2 about a point, in the plane of the parameters of a track there. It is a mean over azimuth, which
  /// SortedHits::crowding corrects for each hit.
  template <class Real>
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Real density(const Binning<Real>& binning, const SpacePoint<Real>& point,
                                                         Mask<Real> on_disk, Real tan_lambda) const {
    const Real coordinate = point.z_or_r(on_disk);
    return hits_per_mm(binning, coordinate, coordinate) /
           rough(2 * pi * point.r * select(on_disk, abs(tan_lambda), Real{1.F}) + tiny);
  }
};

}  // namespace trellis::detail::inline TRELLIS_TARGET

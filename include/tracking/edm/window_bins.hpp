#pragma once

#include <tracking/edm/hit_grid.hpp>

namespace trellis::detail::inline TRELLIS_TARGET {

/// The bins that a window touches. In each row they are one run of columns, and two if it wraps through phi = pi.
template <class Real>
struct WindowBins {
  Index<Real> left, right;  ///< the columns of a row's last run
  Index<Real> wrapped;      ///< the length of the run before it, which starts at column 0
  Index<Real> first_bin;    ///< of its first row
  Index<Real> columns;
  Index<Real> runs;  ///< in all rows

  /// `half_width` is a fraction of the circle. Rows of fewer than `few_columns` become one run, with all between them.
  KOKKOS_FORCEINLINE_FUNCTION static WindowBins of(const Binning<Real>& binning, const Window<Real>& window,
                                                   Real half_width, float few_columns) {
    const Real columns = as_real(binning.columns);
    // One turn is added so that truncation rounds down.
    Index<Real> left = truncated((1.F + window.phi_fraction - half_width) * columns);
    const Index<Real> count =
        min(truncated((1.F + window.phi_fraction + half_width) * columns) + 1 - left, binning.columns);
    left = select(left < binning.columns, left, left - binning.columns);
    const Index<Real> right = min(left + count, binning.columns), wrapped = left + count - right, none = 0;
    const Index<Real> first_row = binning.row_of(window.low), rows = binning.row_of(window.high) + 1 - first_row;
    const Mask<Real> is_one = columns<Real{few_columns}, wraps = wrapped> 0;
    return {.left = select(both(is_one, wraps), none, left),
            .right = select(is_one, right + (rows - 1) * binning.columns, right),
            .wrapped = select(is_one, none, wrapped),
            .first_bin = binning.first_bin_of(first_row),
            .columns = binning.columns,
            .runs = select(is_one, min(rows, Index<Real>{1}), select(wraps, rows + rows, rows))};
  }

  /// The bins of a run.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION IndexRanges<Real> run(Index<Real> index) const {
    const Index<Real> wraps = min(wrapped, Index<Real>{1}), row = first_bin + (index >> wraps) * columns;
    const Mask<Real> is_last = (index & wraps) == wraps;
    return {select(is_last, row + left, row), row + select(is_last, right, wrapped)};
  }
};

/// The test of a hit against a window. Measuring azimuth from the opposite side of the circle needs no wrapping.
template <class Real>
struct WindowLimits {
  Real low, high, centre, least_from_opposite;
  Index<Real> excluded;  ///< a hit

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Mask<Real> hold(Real z_or_r, Real phi_fraction) const {
    return all_of(z_or_r > low, high > z_or_r, abs(abs(phi_fraction - centre) - 0.5F) > least_from_opposite);
  }
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Mask<Real> hold(Index<Real> hit, Real z_or_r, Real phi_fraction) const {
    return both(hold(z_or_r, phi_fraction), !(hit == excluded));
  }

  /// Those of one lane, in all lanes.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION WindowLimits broadcast(int i) const {
    return {lane(low, i), lane(high, i), lane(centre, i), lane(least_from_opposite, i), lane(excluded, i)};
  }
};

}  // namespace trellis::detail::inline TRELLIS_TARGET

#pragma once

#include <tracking/clustering/constants.hpp>
#include <tracking/clustering/pixel_tables.hpp>
#include <tracking/hit.hpp>

/// From a cluster's pixels to a position and its errors. Derivation: docs/pixels.md#cluster-errors.
namespace trellis::detail::inline TRELLIS_TARGET {

/// A cluster along its columns or its rows, counted from its first pixel.
struct ClusterProfile {
  int low = 0, high = 0;
  std::int64_t sum = 0;  ///< over its pixels
  float charge_sum = 0;  ///< the same, with their charges as weights

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION int size() const { return high - low + 1; }
};

struct ClusterCentre {
  float position;  ///< pitches
  float variance;  ///< mm^2
};

struct ClusterShape {
  using Constants = ClusteringConstants;

  ClusterProfile columns, rows;
  int pixels = 0;
  float charge = 0;  ///< 0 unless every pixel has one

  /// Adds pixels in consecutive rows.
  KOKKOS_FORCEINLINE_FUNCTION void add(int column, int first_row, int length) {
    columns.high = max(columns.high, column);
    columns.sum += std::int64_t{length} * column;
    rows.low = min(rows.low, first_row);
    rows.high = max(rows.high, first_row + length - 1);
    rows.sum += std::int64_t{length} * (2 * first_row + length - 1) >> 1;
    pixels += length;
  }

  /// Charges tell how a short cluster is shared, but in a long one their fluctuations do more harm than that does good.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION ClusterCentre centre_along(const ClusterProfile& profile, float pitch,
                                                                       float layer_sigma) const {
    const auto size = static_cast<float>(profile.size());
    // No CPU could predict a branch.
    const float variance =
        Constants::two_ends_variance +
        static_cast<float>(max(2 - profile.size(), 0)) * (Constants::one_pixel_variance - Constants::two_ends_variance);
    if (charge > 0 && size > 1) {
      const float weighted = Constants::sharing_variance + square(Constants::charge_spread) * (size - 1 / size) / 12;
      // Diffusion can share charge far better than the shape tells, which only the layer's resolution knows.
      const float stated = layer_sigma > 0 ? square(layer_sigma) : huge;
      if (weighted < variance) return {profile.charge_sum / charge, min(weighted * square(pitch), stated)};
    }
    return {static_cast<float>(profile.sum) / static_cast<float>(pixels), variance * square(pitch)};
  }

  /// In mm^2. The track may be at either side of what makes a cluster too broad.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION float variance_from_breadth(float pitch) const {
    const int length = max(columns.size(), rows.size());
    if (pixels <= Constants::broadest_track_pixels * length) return 0;
    const float breadth = static_cast<float>(pixels) / static_cast<float>(length);
    const float excess =
        min((breadth - Constants::broadest_track_pixels) * pitch, breadth * pitch - Constants::broadest_track);
    return square(max(excess, 0.F) / 2);
  }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Hit hit(std::uint64_t id, const Digit& first,
                                                    const PixelPlane& plane) const {
    const ClusterCentre u = centre_along(columns, plane.pitch_u, plane.sigma_u),
                        v = centre_along(rows, plane.pitch_v, plane.sigma_v);
    const float column = first.pixel.column + u.position, row = first.pixel.row + v.position;
    return {.id = id,
            .frame = first.frame,
            .layer = plane.layer,
            .x = plane.first.x + (column * plane.column.x + row * plane.row.x),
            .y = plane.first.y + (column * plane.column.y + row * plane.row.y),
            .z = plane.first.z + (column * plane.column.z + row * plane.row.z),
            .sigma_u = sqrt(u.variance + variance_from_breadth(plane.pitch_u)),
            .sigma_v = sqrt(v.variance + variance_from_breadth(plane.pitch_v)),
            .module = first.pixel.module,
            .size_u = static_cast<std::uint16_t>(columns.size()),
            .size_v = static_cast<std::uint16_t>(rows.size())};
  }
};

}  // namespace trellis::detail::inline TRELLIS_TARGET

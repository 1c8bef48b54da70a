#pragma once

#include <tracking/simd/target.hpp>

/// Derivation: docs/pixels.md#cluster-errors.
namespace trellis::detail::inline TRELLIS_TARGET {

struct ClusteringConstants {
  /// Variances, in pitch^2. A lone pixel says only that the track is within it.
  static constexpr float one_pixel_variance = 1.F / 12;
  /// A longer cluster has two ends, each known to a pixel, and the track is at their mean.
  static constexpr float two_ends_variance = 1.F / 24;
  /// What is left when charges weigh the pixels, since a share of the charge is not a share of the pitch.
  static constexpr float sharing_variance = 1.F / 72;
  /// The relative spread of the charge in one pixel: the core of Landau's distribution in thin silicon.
  static constexpr float charge_spread = 0.3F;

  /// One particle lights a band no broader than the larger of these. Beyond that, the cluster has a delta ray or a
  /// second particle.
  static constexpr int broadest_track_pixels = 3;
  static constexpr float broadest_track = 0.1F;  ///< mm; diffusion in silicon stays below it
};

}  // namespace trellis::detail::inline TRELLIS_TARGET

#pragma once

#include <cstdint>
#include <tracking/detector/surface.hpp>
#include <tracking/edm/raw_hit.hpp>

/// Which of a caller's hits are accepted.
namespace trellis::detail::inline TRELLIS_TARGET {

/// What a layer asks of its hits.
template <class Real>
struct HitLimits {
  Real position, depth, low, high, disk, shift;  ///< as in its Surface
  IndexRanges<Real> modules;

  KOKKOS_FORCEINLINE_FUNCTION static HitLimits of(const Surface& layer) {
    return {layer.position, layer.depth, layer.low, layer.high, layer.disk, layer.shift, in_one_lane(layer.modules)};
  }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Mask<Real> allow_numbers(const RawHit<Real>& hit) const {
    // A NaN anywhere fails the comparison.
    const Real size =
        abs(hit.x) + abs(hit.y) + abs(hit.z) + abs(hit.alpha) + abs(hit.stereo) + hit.sigma_u + hit.sigma_v;
    const Mask<Real> is_own_module = both(hit.module >= modules.begin, hit.module < modules.end);
    return all_of(size < Real{huge}, !(min(hit.sigma_u, hit.sigma_v) < Real{0.F}),
                  either(hit.module < 0, is_own_module));
  }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Mask<Real> allow_place(const RawHit<Real>& hit) const {
    const Real slack = 1.F + 0.1F * abs(position);  // mm; lets misalignment pass, but not a wrong unit
    const Real radius = sqrt(square(hit.x + shift) + square(hit.y));
    const Mask<Real> is_disk = disk > Real{0.F};
    const Real z_or_r = select(is_disk, radius, hit.z);
    return all_of(abs(select(is_disk, hit.z, radius) - position) < depth + slack, low - slack < z_or_r,
                  z_or_r < high + slack);
  }
};

/// A bit for each lane whose hit is allowed.
struct HitVerdicts {
  unsigned valid, on_layer;
};

KOKKOS_FORCEINLINE_FUNCTION bool has_frame(const Surface& layer, std::int64_t frame) {
  return layer.lowest_frame < static_cast<float>(frame) && static_cast<float>(frame) < layer.highest_frame;
}

}  // namespace trellis::detail::inline TRELLIS_TARGET

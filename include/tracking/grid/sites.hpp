#pragma once

#include <tracking/detail/records.hpp>
#include <tracking/propagation/measurement.hpp>

namespace trellis::detail {

/// Where a hit is, about the beam line.
template <class Real>
struct Spot {
  Point<Real> position;
  Real r;

  /// The coordinate along which a layer extends.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Real lengthwise(Mask<Real> on_disk) const {
    return select(on_disk, r, position.z);
  }
};

/// Azimuth over 2 pi, in [0, 1).
template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Real turn_of(Real x, Real y) {
  constexpr float almost_one = 0.999999F;
  return clamp(azimuth_of(x, y) * (0.5F / pi) + 0.5F, 0.F, almost_one);
}

enum class Claim : std::uint8_t { free, taken, taken_as_first };

/// The hits of a batch, sorted by slice, grid cell and coordinates. That order, and so every later result, is the
/// same however the input's rows were ordered. A hit's place in it is its site.
struct Sites {
  Array<Spot<float>> spots;
  Array<Axes<float>> axes;
  Array<float> turns;
  Array<int> slices;
  Array<std::uint8_t> layers;
  Array<Claim> claims;
  Array<int> inputs;  ///< index in the caller's hits
  Array<std::uint64_t> ids;

  [[nodiscard]] KOKKOS_FUNCTION int size() const { return size_of(spots); }
  [[nodiscard]] KOKKOS_FUNCTION bool is_free(int site) const { return claims(site) == Claim::free; }

  KOKKOS_FORCEINLINE_FUNCTION void prefetch_position(int site) const { prefetch(spots.data() + site); }
  KOKKOS_FORCEINLINE_FUNCTION void prefetch_measurement(int site) const {
    prefetch_position(site);
    prefetch(axes.data() + site);
  }

  template <class Indices>
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Point<RealOf<Indices>> position(const Indices& site) const {
    return gather<Spot>(spots, site).position;
  }
  template <class Indices>
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Measurement<RealOf<Indices>> measurement(const Indices& site) const {
    return {position(site), gather<Axes>(axes, site)};
  }
};

}  // namespace trellis::detail

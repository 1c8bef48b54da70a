#pragma once

#include <tracking/edm/rofs.hpp>
#include <tracking/kalman/measurement.hpp>
#include <tracking/simd/records.hpp>

namespace trellis::detail::inline TRELLIS_TARGET {

/// Where a hit is, about the beam line.
template <class Real>
struct SpacePoint {
  Point<Real> position;
  Real r;

  /// The coordinate along which a layer extends.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Real z_or_r(Mask<Real> on_disk) const {
    return select(on_disk, r, position.z);
  }
};

/// The azimuth as a fraction of the circle, in [0, 1), counted from phi = -pi.
template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Real phi_fraction_of(Real x, Real y) {
  constexpr float almost_one = 0.999999F;
  return clamp(azimuth_of(x, y) * (0.5F / pi) + 0.5F, 0.F, almost_one);
}

/// The largest variances, in mm^2, of the hits of a ROF: in azimuth, and along z on a barrel or along r on a disk.
template <class Real>
struct HitVariances {
  Real azimuthal, z_or_r;

  /// Those of one hit.
  KOKKOS_FORCEINLINE_FUNCTION static HitVariances of(const SpacePoint<Real>& point, const ErrorAxes<Real>& axes,
                                                     Mask<Real> on_disk) {
    const Point<Real>&at = point.position, &u = axes.u, &v = axes.v;
    const Real transverse = square(u.x) + square(u.y) + square(v.x) + square(v.y);
    const Real per_r2 = 1.F / (square(point.r) + tiny);
    const Real azimuthal = (square(u.y * at.x - u.x * at.y) + square(v.y * at.x - v.x * at.y)) * per_r2;
    return {azimuthal, select(on_disk, max(transverse - azimuthal, Real{0.F}), square(u.z) + square(v.z))};
  }
};

/// Whether a hit can still go on a track.
enum class HitUsage : std::uint8_t {
  free,
  taken,
  taken_as_first,  ///< as the innermost hit of its track
  repeated,        ///< the input has it more than once, and this is a later copy
  set_aside        ///< it lies in a patch that is too dense to search
};

/// Starts to bring the measurement of a hit into the cache.
struct MeasurementPrefetch {
  const SpacePoint<float>* points;
  const ErrorAxes<float>* axes;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(int hit) const {
    prefetch(points + hit);
    prefetch_whole(axes[hit]);
    prefetch_on_gpu(points + hit);
    prefetch_on_gpu(axes + hit);
  }
};

/// The hits of a batch, sorted by ROF, grid bin and coordinates. That order, and so every later result, is the same
/// however the input's rows were ordered. In all stages a "hit" is an index in these Views.
template <class Space>
struct SortedHits {
  View<const SpacePoint<float>, Space> points;
  View<const ErrorAxes<float>, Space> axes;
  View<const float, Space> phi_fractions;
  View<const float, Space> z_or_r;  ///< padded
  /// The density of hits about it, over the mean of its row; at least 1. Empty where the batch has no dense patch.
  View<const float, Space> crowding;
  View<const int, Space> rofs;  ///< index in `rof_table`
  View<const std::uint8_t, Space> layers;
  View<const HitUsage, Space> usage;                         ///< the resolver changes this between passes
  View<const int, Space> input_indices;                      ///< in the caller's hits
  View<const std::uint64_t, Space> ids;                      ///< the caller's
  View<const HitVariances<float>, Space> largest_variances;  ///< by ROF
  RofTable<Space> rof_table;

  [[nodiscard]] KOKKOS_FUNCTION int size() const { return size_of(points); }
  [[nodiscard]] KOKKOS_FUNCTION bool is_free(int hit) const { return usage(hit) == HitUsage::free; }
  [[nodiscard]] KOKKOS_FUNCTION IndexRange time_of(int hit) const { return rof_table.rofs(rofs(hit)).time; }

  template <class Indices>
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Point<RealOf<Indices>> position(const Indices& hit) const {
    return gather<SpacePoint>(points, hit).position;
  }
  template <class Indices>
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Measurement<RealOf<Indices>> measurement(const Indices& hit) const {
    return {position(hit), gather<ErrorAxes>(axes, hit)};
  }
  template <class Indices>
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION RealOf<Indices> crowding_at(const Indices& hit) const {
    return !seldom(size_of(crowding) > 0) ? RealOf<Indices>{1.F} : gather(crowding, hit);
  }

  /// Only some `lanes` count, at least one, but all must hold a hit.
  template <class Indices>
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION LayerAndTime<RealOf<Indices>> layer_and_time(const Indices& hit,
                                                                                         unsigned lanes) const {
    return look_up<LayerAndTime>(gather(rofs, hit), lanes, [&](int rof) {
      return LayerAndTime<float>{rof_table.rofs(rof).layer, in_one_lane(rof_table.rofs(rof).time)};
    });
  }

  /// The binning of a hit's ROF.
  template <class Indices>
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Binning<RealOf<Indices>> binning_of(const Indices& hit) const {
    return look_up<Binning>(rof_table.rofs, gather(rofs, hit));
  }

  /// The layers of some hits.
  [[nodiscard]] KOKKOS_FUNCTION LayerMask layers_of(const int* hits, int count) const {
    LayerMask mask = 0;
    for (int i = 0; i < count; ++i) mask |= layer_bit(layers(hits[i]));
    return mask;
  }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION MeasurementPrefetch measurement_prefetch() const {
    return {points.data(), axes.data()};
  }
};

}  // namespace trellis::detail::inline TRELLIS_TARGET

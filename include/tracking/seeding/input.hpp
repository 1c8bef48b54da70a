#pragma once

#include <tracking/detector/detector_view.hpp>
#include <tracking/edm/hit_grid.hpp>
#include <tracking/edm/vertices.hpp>
#include <tracking/seeding/plan.hpp>

namespace trellis::detail::inline TRELLIS_TARGET {

/// What the automaton reads.
template <class Detector, class Space>
struct SeedingInput {
  SeedingConfig config;
  SeedingPlan<Detector, Space> plan;
  DetectorView<Space> detector;
  SortedHits<Space> hits;
  HitGrid<Space> grid;
  SeedVertexTable<Space> vertices;
  View<const bool, Space> busy{};  ///< by ROF; empty if none is

  /// The hits that a window may hold, if its outer hit is of some ROF.
  [[nodiscard]] KOKKOS_FUNCTION float partners_in(int rof) const {
    return as_real(config.max_partners) * (size_of(busy) > 0 && busy(rof) ? config.busy_effort : 1);
  }

  template <class Indices>
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION LinkParameters<RealOf<Indices>> link(const Indices& id) const {
    return look_up<LinkParameters>(plan.links, id);
  }
  template <class Indices>
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION SpacePoint<RealOf<Indices>> point(const Indices& hit) const {
    return gather<SpacePoint>(hits.points, hit);
  }

  /// Of the free hits about one, per mm^2; as HitGrid::density.
  template <class Real>
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Real density_at(const Index<Real>& hit, const SpacePoint<Real>& point,
                                                            Mask<Real> on_disk, Real tan_lambda) const {
    return hits.crowding_at(hit) * grid.density(hits.binning_of(hit), point, on_disk, tan_lambda);
  }
};

}  // namespace trellis::detail::inline TRELLIS_TARGET

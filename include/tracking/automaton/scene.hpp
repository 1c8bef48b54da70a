#pragma once

#include <tracking/automaton/plan.hpp>
#include <tracking/grid/grid.hpp>
#include <tracking/vertex/origins.hpp>

namespace trellis::detail {

/// The beam's length in standard deviations that "the luminous region" means.
inline constexpr float luminous_sigmas = 3.8F;

/// All that the kernels of one pass read.
struct Scene {
  Layout layout;
  Plan plan;
  Sites sites;
  Grid grid;
  Origins origins;

  [[nodiscard]] KOKKOS_FUNCTION const Surface& layer_of(int site) const { return layout.surfaces(sites.layers(site)); }
  [[nodiscard]] KOKKOS_FUNCTION Span time_of(int site) const { return grid.schedule.slices(sites.slices(site)).time; }

  template <class Indices>
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Raster<RealOf<Indices>> raster_of(const Indices& site) const {
    return gather<Raster>(grid.schedule.slices, gather(sites.slices, site));
  }

  /// The seed vertices of a hit's time; none if its track may come from anywhere along the beam.
  [[nodiscard]] KOKKOS_FUNCTION Span origins_of(int site) const {
    return plan.cuts.pointing == Pointing::luminous_region ? Span{} : origins.of_slice(sites.slices(site));
  }

  /// The 1/pT that sizes the scattering of a track with this curvature, or of the softest that the pass looks for.
  template <class Real>
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Real inverse_pt(Real curvature) const {
    return min(layout.inverse_pt(curvature), Real{plan.cuts.largest_inverse_pt + layout.least_inverse_pt});
  }

  /// The variance of a track's distance from the beam line, scattering aside.
  [[nodiscard]] KOKKOS_FUNCTION float origin_variance() const {
    return square(plan.cuts.displacement) + square(layout.beam.sigma_xy);
  }

  [[nodiscard]] KOKKOS_FUNCTION float luminous_reach() const { return luminous_sigmas * layout.beam.sigma_z; }
};

}  // namespace trellis::detail

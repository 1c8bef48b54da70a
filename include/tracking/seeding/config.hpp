#pragma once

#include <geometry/geometry.hpp>
#include <tracking/detector/beam_line.hpp>
#include <tracking/kalman/track_model.hpp>

namespace trellis::detail::inline TRELLIS_TARGET {

/// The numbers of one run of the automaton. Those without a comment are the settings of a Pass.
struct SeedingConfig {
  TrackModel model;
  Beam beam;
  float largest_inverse_pt;  ///< 1/GeV; 1 / Pass::min_pt
  float origin_variance;     ///< mm^2; of a track's distance from the beam line, scattering aside
  float displacement, doublet_sigmas, cell_chi2, min_cell_score, min_road_score, busy_effort;
  int road_layers, road_holes, roads_per_hit, max_partners;
  LayerMask seeding_layers;  ///< those that may seed, as the planner has chosen them
  LayerMask road_stops;      ///< those of them on which the roads of this pass lie
  int most_seeding_layers;
  bool needs_vertex;  ///< no road starts in a ROF without a seed vertex
  float hole_cost;    ///< log odds
  int sampled_hits;   ///< if not 0, roads start only in wedges of each ROF with about so many hits

  /// The 1/pT that sizes the scattering of a track with this curvature, or of the softest that the pass looks for.
  template <class Real>
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Real inverse_pt(Real curvature) const {
    return min(model.inverse_pt(curvature), Real{largest_inverse_pt + model.least_inverse_pt});
  }
};

}  // namespace trellis::detail::inline TRELLIS_TARGET

#pragma once

#include <cmath>
#include <tracking/detector/detector_view.hpp>
#include <tracking/edm/hit_grid.hpp>
#include <tracking/edm/vertices.hpp>
#include <tracking/settings.hpp>

namespace trellis::detail::inline TRELLIS_TARGET {

/// The log odds against a live layer giving no hit.
inline float hole_cost_of(const FollowerSettings& settings) { return -std::log1p(-settings.hit_efficiency); }

/// The numbers of the follower in one pass. Those without a comment are the settings of a Pass.
struct FindingConfig {
  FollowerSettings follower;
  float hole_cost;  ///< log odds
  float displacement, min_score;
  int max_holes, min_layers;
  bool takes_whole_triplets;  ///< three layers are enough for a track that has crossed no more
  LayerMask inactive_layers, hole_layers, first_layers;
  LayerMask bypassed_layers;  ///< roads pass them without a stop, so that a road says nothing about holes there
  int pass;                   ///< index in Settings::passes

  /// For a track that has a hit on every live layer along its helix, or that has not.
  [[nodiscard]] KOKKOS_FUNCTION int fewest_layers(bool is_whole) const {
    return is_whole && takes_whole_triplets ? 3 : min_layers;
  }

  /// `dead_layers` count as inactive. The last two are as the pass was planned.
  static FindingConfig of(const Settings& settings, int index, LayerMask dead_layers, LayerMask bypassed_layers,
                          int max_holes) {
    const Pass& pass = settings.passes[index];
    return {.follower = settings.follower,
            .hole_cost = hole_cost_of(settings.follower),
            .displacement = pass.displacement,
            .min_score = pass.min_score,
            .max_holes = max_holes,
            .min_layers = pass.min_layers == automatic ? usual_min_layers : pass.min_layers,
            .takes_whole_triplets = pass.min_layers == automatic,
            .inactive_layers = pass.inactive_layers | dead_layers,
            .hole_layers = pass.hole_layers,
            .first_layers = pass.first_layers,
            .bypassed_layers = bypassed_layers,
            .pass = index};
  }
};

/// What the follower reads.
template <class Space>
struct FindingInput {
  FindingConfig config;
  View<const float, Space> min_pt_by_length;  ///< as in Pass
  DetectorView<Space> detector;
  SortedHits<Space> hits;
  HitGrid<Space> grid;
  SeedVertexTable<Space> vertices;
};

}  // namespace trellis::detail::inline TRELLIS_TARGET

#pragma once

#include <geometry/geometry.hpp>
#include <vector>

/// What the planner has made of a pass on one detector. Tracker::plan gives it; see docs/settings.md#the-plan.
namespace trellis {

/// The plan for the stiff tracks that leave the centre of the luminous region in a range of eta.
struct DirectionPlan {
  float eta_min = 0, eta_max = 0;
  LayerMask crossed = 0;  ///< the active layers that they cross
  LayerMask seeding = 0;  ///< those on which their roads may lie
  LayerMask starts = 0;   ///< those on which a road may have its outermost hit
  int min_layers = 0;     ///< of the shortest track that is kept
};

/// The layers that one pass uses on one detector, direction by direction.
struct PassPlan {
  int road_holes = 0;                       ///< the most that both the pass and the detector allow
  std::vector<DirectionPlan> directions{};  ///< by rising eta; a stiff track in any other starts no road
  bool is_idle = false;                     ///< no track at all starts a road, and the pass is left out
  int max_holes = 0;                        ///< of a track, after Pass::layers_per_hole
};

}  // namespace trellis

#include <fmt/format.h>

#include <explain/causes.hpp>
#include <score/matching.hpp>

namespace trellis::explain {

Reason reason_for(const Loss& loss) {
  switch (loss.reason) {
    using enum LossReason;
    case dense_patch:
      return {"hits", "max_density", "{value} layers have a hit outside dense patches, of the {limit} needed"};
    case free_layers:
      return {"grids", "min_layers", "{value} layers have a free hit, of the {limit} needed"};
    case crowded:
      return {"doublets", "in_crowded_frames",
              "the pass leaves out crowded frames, or with a busy_effort of 0 busy ones"};
    case direction:
      return {"doublets", "most_seeding_layers",
              "the pass leaves directions with over {limit} seeding layers to others"};
    case seeding_layers:
      return {"doublets", "seeding_layers",
              "{value} of its free hits lie on layers that this pass seeds on, of the {limit} needed"};
    case no_start:
      return {"doublets", "start_depth", "no free hit lies where roads start"};
    case no_link:
      return {"doublets", "road_holes", "no link of this pass leads on to a free hit"};
    case offset:
      return {"doublets", "min_pt", "too soft or too displaced: {value} mm off the softest track, limit {limit}"};
    case outward:
      return {"doublets", "heading", "it does not head outward: the chord is {value} mm, limit {limit}"};
    case z0:
      return {"doublets", "doublet_sigmas", "it misses its origin by {value} mm in z, limit {limit}"};
    case partners:
      return {"doublets", "max_partners", "its {value} GeV lie outside a window that was narrowed to {limit} GeV"};
    case window:
      return {"doublets", "window", "the inner hit lies outside the search window"};
    case cell_type:
      return {"cells", "cell_types", "the detector has no cell type for these three layers"};
    case cell_holes:
      return {"cells", "road_holes", "{value} holes, limit {limit}"};
    case cell_chi2:
      return {"cells", "cell_chi2", "the kinks have chi2 {value}, limit {limit}"};
    case cell_score:
      return {"cells", "min_cell_score", "score {value}, limit {limit}"};
    case cell_search:
      return {"cells", "window", "the doublets share no time, or lie outside each other's search window"};
    case road_layers:
      return {"roads", "road_layers", "cells of like curvature span {value} layers, of the {limit} needed"};
    case road_score:
      return {"roads", "min_road_score", "score {value}, limit {limit}"};
    case outranked:
      if (loss.value == loss.limit) return {"roads", "covered", "it lies within a longer road"};
      return {"roads", "roads_per_hit", "score {value}, against {limit} for a road through other hits"};
    case dead_end:
      return {"follow", "max_holes", "every branch ran out of hits and holes"};
    case holes:
      return {"follow", "max_holes", "{value} holes, limit {limit}"};
    case looper:
      return {"follow", "looper", "it may be a later turn of a particle that curls up"};
    case layers:
      return {"follow", "min_layers", "{value} layers, of the {limit} needed"};
    case score:
      return {"follow", "min_score", "score {value}, limit {limit}"};
    case first_layer:
      return {"follow", "first_layers", "it starts too far out"};
    case pt:
      return {"follow", "min_pt_by_length", "{value} GeV, limit {limit}"};
    case proposed:
      if (loss.value < min_purity * loss.limit)
        return {"follow", "wrong hits", "only {value} of its candidate's {limit} hits are its own"};
      if (loss.limit < min_findable_layers) return {"follow", "too short", "its candidate has only {limit} hits"};
      return {"resolve", "outbid", "its candidate, with {value} own hits of {limit}, lost some to a better one"};
    case outliers:
      return {"fit", "outlier_chi2", "the fit left it {value} of its {limit} own hits"};
    case piece:
      return {"fit", "join_pieces", "its track was taken for a piece of another"};
    case fit_chi2:
      return {"fit", "max_chi2", "chi2/ndf {value}, limit {limit}"};
    case none:
      break;
  }
  return {"hits", "not searched", "its hits are invalid, masked or skipped, or no pass has layers to run on"};
}

std::string describe(const Loss& loss) {
  return fmt::format(fmt::runtime(reason_for(loss).meaning), fmt::arg("value", fmt::format("{:.3g}", loss.value)),
                     fmt::arg("limit", fmt::format("{:.3g}", loss.limit)));
}

}  // namespace trellis::explain

#pragma once

#include <cmath>
#include <span>
#include <tracking/detector/surface.hpp>
#include <tracking/edm/rofs.hpp>

namespace trellis::detail::inline TRELLIS_TARGET {

/// The totals over the ROFs of a batch.
struct GridSize {
  int hits = 0, bins = 0;
};

/// Gives each ROF a grid of about one bin for each hit.
inline GridSize choose_binning(std::span<LayerRof> rofs, std::span<const Surface> surfaces) {
  // A row is read in one run, a vector of hits at a time, so few long rows beat square bins. Fewer still would
  // blur the density of hits, which is measured row by row.
  constexpr float rows_per_root_hit = 0.35F;
  GridSize size;
  for (LayerRof& rof : rofs) {
    const Surface& layer = surfaces[rof.layer];
    const int hits = rof.hits.size();
    const int rows = 1 + static_cast<int>(rows_per_root_hit * std::sqrt(static_cast<float>(hits)));
    static_cast<Binning<float>&>(rof) = {.low = layer.low,
                                         .rows_per_mm = static_cast<float>(rows) / (layer.high - layer.low),
                                         .last_row = static_cast<float>(rows - 1),
                                         .columns = 1 + hits / rows,
                                         .first_bin = size.bins};
    size.hits += hits;
    size.bins += rows * rof.columns;
  }
  return size;
}

}  // namespace trellis::detail::inline TRELLIS_TARGET

#pragma once

#include <cstdint>

namespace trellis {

enum class Cause : std::uint8_t {
  z0,
  offset,
  outward,
  cell_chi2,
  cell_holes,
  cell_score,
  road_layers,
  road_score,
  layers,
  holes,
  score,
  pt,
  first_layer,
  dead_end,
  looper
};

}  // namespace trellis

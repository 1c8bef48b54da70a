#pragma once

#include <geometry/geometry.hpp>
#include <tracking/grid/sites.hpp>

namespace trellis::detail {

/// The hits of a possible track, at most two on each of `Layers` layers.
template <int Layers>
struct Candidate {
  static constexpr int capacity = 2 * Layers;

  int sites[capacity];  ///< from the inside out
  int size;             ///< 0 if the seed led nowhere
  float score;
  float q_over_pt;  ///< at its innermost hit
  int seed;
  LayerMask layers, added_layers;
  std::int16_t pass;
  bool shares_hits, lost;
};

KOKKOS_INLINE_FUNCTION LayerMask layers_of(const Sites& all, const int* sites, int count) {
  LayerMask layers = 0;
  for (int i = 0; i < count; ++i) layers |= layer_bit(all.layers(sites[i]));
  return layers;
}

KOKKOS_INLINE_FUNCTION int count_bits(LayerMask mask) {
  int count = 0;
  for (; mask != 0; mask &= mask - 1) ++count;
  return count;
}

}  // namespace trellis::detail

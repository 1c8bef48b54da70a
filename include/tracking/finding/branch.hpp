#pragma once

#include <cstdint>
#include <tracking/edm/hits.hpp>

namespace trellis::detail::inline TRELLIS_TARGET {

/// One hypothesis of the combinatorial Kalman filter: its hits, in the order they were met, and its score.
template <int Layers>
struct Branch {
  LayerMask visited;            ///< the layers that it has crossed
  LayerMask single_hit_layers;  ///< those on which it saw one hit only, and where there is so no overlap hit
  IndexRange time;              ///< the time bins that its hits share
  float score;                  ///< log odds
  int search;                   ///< index of the SeedSearch that it belongs to
  int surface;                  ///< the one that it has reached, or -1
  int hits[Layers];
  std::int8_t size, holes;
  std::int8_t known_passed;       ///< how many of its search's known hits it has
  std::int8_t steps;              ///< layers searched beyond the known hits
  std::int8_t consecutive_holes;  ///< since the last hit
  std::int8_t consecutive_hits;   ///< added since the known hits or the last hole
  bool stopped;                   ///< it ended before a live layer

  /// One without hits.
  KOKKOS_FORCEINLINE_FUNCTION static Branch root(IndexRange time, float score, int holes = 0, LayerMask visited = 0) {
    return {.visited = visited, .time = time, .score = score, .surface = -1, .holes = static_cast<std::int8_t>(holes)};
  }

  /// Whether a live layer lies beyond its last hit.
  [[nodiscard]] KOKKOS_FUNCTION bool is_cut_short() const { return stopped || consecutive_holes > 0; }

  /// Of the surfaces, the first `layers` are layers.
  KOKKOS_FORCEINLINE_FUNCTION void reach(int next_surface, int layers) {
    surface = next_surface;
    if (next_surface < layers) visited |= layer_bit(next_surface);
  }

  template <class Space>
  KOKKOS_FORCEINLINE_FUNCTION void add(const SortedHits<Space>& all, int hit) {
    hits[size++] = hit;
    time = time & all.time_of(hit);
    surface = all.layers(hit);
    visited |= layer_bit(surface);
    consecutive_holes = 0;
  }
};

/// The search from one seed in one direction.
template <int Layers>
struct SeedSearch {
  Branch<Layers> branch;  ///< before: the root. After: the best, with a score of -huge if none is allowed.
  float q_over_pt;        ///< 1/GeV, at the end of the best
  int known[Layers];      ///< the hits that it has to pass, in that order
  int known_size;
  float curvature;      ///< 1/mm, of the known hits
  IndexRange vertices;  ///< the seed vertices that an inward track may end at
  int most_hits;

  /// The next known hit of one of its branches, or -1.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION int next_known(const Branch<Layers>& of) const {
    return of.known_passed < known_size ? known[of.known_passed] : -1;
  }
};

}  // namespace trellis::detail::inline TRELLIS_TARGET

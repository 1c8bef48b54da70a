#pragma once

#include <tracking/detector/layer_set.hpp>
#include <tracking/edm/hits.hpp>

namespace trellis::detail::inline TRELLIS_TARGET {

/// One hypothesis of the combinatorial Kalman filter in each lane, but for its track state and its list of hits.
template <class Real>
struct Branch {
  LayerSet<Real> visited;            ///< the layers that it has crossed
  LayerSet<Real> single_hit_layers;  ///< those on which it saw one hit only, and where there is so no overlap hit
  IndexRanges<Real> time;            ///< the time bins that its hits share
  IndexRanges<Real> vertices;        ///< the seed vertices that an inward track may end at
  Real score;                        ///< log odds
  Index<Real> search;                ///< index of the SeedSearch that it belongs to
  Index<Real> surface;               ///< the one that it has reached, or -1
  Index<Real> size, most_hits, holes;
  Index<Real> known_left;               ///< how many of its search's known hits it has yet to pass
  Index<Real> next_known, known_layer;  ///< the first of those, if there is one, and its layer
  Index<Real> steps;                    ///< layers searched beyond the known hits
  Index<Real> consecutive_holes;        ///< since the last hit
  Index<Real> consecutive_hits;         ///< added since the known hits or the last hole

  /// Of the surfaces, the first `layers` are layers.
  KOKKOS_FORCEINLINE_FUNCTION void reach(Mask<Real> where, Index<Real> next_surface, int layers) {
    surface = select(where, next_surface, surface);
    visited.add(both(where, next_surface < layers), next_surface);
  }

  /// Its time already is that of all known hits.
  KOKKOS_FORCEINLINE_FUNCTION void pass_known(Mask<Real> where) {
    surface = select(where, known_layer, surface);
    visited.add(where, known_layer);
    known_left = known_left - one_if<Real>(where);
  }
};

/// A branch that has ended.
template <int Layers>
struct Ending {
  float score;      ///< log odds; -huge if no branch was allowed to end
  float q_over_pt;  ///< 1/GeV, at its end
  IndexRange time;
  LayerMask single_hit_layers;
  int size, holes;
  int hits[Layers];   ///< in the order in which it met them
  bool is_cut_short;  ///< a live layer lies beyond its last hit
};

/// The search from one seed in one direction.
template <int Layers>
struct SeedSearch {
  Branch<float> root;
  int known[Layers];  ///< the `root.known_left` hits that it has to pass, in that order
  float curvature;    ///< 1/mm, of the known hits, as in a SeedBend
  Ending<Layers> best;

  KOKKOS_FORCEINLINE_FUNCTION void start(IndexRange time, float score, int most_hits, int holes = 0,
                                         LayerMask visited = 0) {
    root = {.visited = LayerSet<float>::of(visited),
            .time = in_one_lane(time),
            .score = score,
            .surface = -1,
            .most_hits = most_hits,
            .holes = holes};
  }
};

}  // namespace trellis::detail::inline TRELLIS_TARGET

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

/// What makes a child of a branch.
template <class Real>
struct Extension {
  enum Kind : int {
    known_hit,
    new_hit,
    filled_hole,  ///< a new hit between two known ones, where the way in had charged a hole
    hole,
    no_hit,    ///< at no cost in holes: on a layer's edge, in a dead region, or between known hits
    material,  ///< a passive surface or an inactive layer
  };

  Real score;       ///< of the child; -huge if there is none
  Index<Real> hit;  ///< or -1
  Index<Real> kind;

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Mask<Real> is(Kind other) const { return kind == int{other}; }
};

template <class Real>
struct Child {
  Index<Real> parent;  ///< its place in its generation
  Extension<Real> extension;

  /// Of equal hits the first in the grid wins, in whatever order they come.
  KOKKOS_FORCEINLINE_FUNCTION bool operator>(const Child& other) const {
    const Extension<Real>& rival = other.extension;
    return extension.score > rival.score || (extension.score == rival.score && extension.hit < rival.hit);
  }
};

/// The hits of a branch, in the order in which it meets them. One more may be written that does not count.
template <int Layers>
struct HitList {
  struct alignas(16) Block {
    static constexpr int size = 4;  // hits; what a GPU moves at once
    int hits[size];
  };

  Block blocks[Layers / Block::size + 1];

  KOKKOS_FORCEINLINE_FUNCTION int& operator[](int i) { return reinterpret_cast<int*>(blocks)[i]; }
  KOKKOS_FORCEINLINE_FUNCTION int operator[](int i) const { return data()[i]; }
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION const int* data() const { return reinterpret_cast<const int*>(blocks); }

  /// Copies at least `count` hits. For a CPU, and in a short list, all is quicker than to count.
  KOKKOS_FORCEINLINE_FUNCTION void assign(const HitList& other, int count) {
    if constexpr (has_lanes<NativeSimd> || Layers < 4 * Block::size) {
      *this = other;
    } else {
      for (int i = 0; i * Block::size < count; ++i) blocks[i] = other.blocks[i];
    }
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
  bool is_cut_short;  ///< a live layer lies beyond its last hit
  HitList<Layers> hits;
};

/// The search from one seed in one direction.
template <int Layers>
struct SeedSearch {
  Branch<float> root;
  float curvature;        ///< 1/mm, of the known hits, as in a SeedBend
  HitList<Layers> known;  ///< the `root.known_left` hits that it has to pass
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

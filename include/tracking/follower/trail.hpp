#pragma once

#include <tracking/automaton/scene.hpp>

namespace trellis::detail {

/// The hits of one hypothesis, in the order they were met, and their worth.
template <int Layers>
struct Trail {
  LayerMask visited;
  LayerMask lone;  ///< layers on which it saw one hit only, which so has no twin
  Span time;
  float score;
  int quest;    ///< that it belongs to
  int surface;  ///< that it has reached, or -1
  int sites[Layers];
  std::int8_t size, holes;
  std::int8_t passed;  ///< hits that its quest knew
  std::int8_t steps;   ///< layers searched
  std::int8_t gap;     ///< holes since the last hit
  std::int8_t streak;  ///< hits added since the seed or the last hole

  /// With no hits yet.
  KOKKOS_FORCEINLINE_FUNCTION static Trail during(Span time, float score, int holes = 0, LayerMask visited = 0) {
    return {visited, 0, time, score, 0, -1, {}, 0, static_cast<std::int8_t>(holes), 0, 0, 0, 0};
  }

  KOKKOS_FORCEINLINE_FUNCTION void reach(const Layout& layout, int next) {
    surface = next;
    if (next < layout.layers) visited |= layer_bit(next);
  }

  KOKKOS_FORCEINLINE_FUNCTION void record(const Scene& scene, int site) {
    sites[size++] = site;
    time = time & scene.time_of(site);
    reach(scene.layout, scene.sites.layers(site));
    gap = 0;
  }
};

/// One seed's search in one direction.
template <int Layers>
struct Quest {
  Trail<Layers> trail;  ///< as it starts; afterwards the best, with a score of -huge if none is allowed
  float q_over_pt;      ///< at the end of the best
  int known[Layers];    ///< hits that it has to pass, in that order
  int known_size;
  float curvature;  ///< of those
  Span origins;     ///< that an inward track aims at
  int longest;      ///< most hits

  /// The next known hit of a trail, or -1.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION int next_known(const Trail<Layers>& of) const {
    return of.passed < known_size ? known[of.passed] : -1;
  }
};

}  // namespace trellis::detail

#pragma once

#include <tracking/edm/hits.hpp>
#include <tracking/edm/tracks.hpp>
#include <tracking/fitting/constants.hpp>

namespace trellis::detail::inline TRELLIS_TARGET {

/// The three hits of a track whose circle starts its fit.
template <class Real>
struct SeedHits {
  Index<Real> first, middle, last;
};

/// The last is the hit that, with the first, measures the curvature best: the track's own last one, unless it curls
/// back through disks or ends on a strip that lies across it. The middle one gives the best lever arm with those two.
/// The centre of a long strip may lie far from the track, so it counts for less.
template <class Real, int Layers, class Space>
KOKKOS_FORCEINLINE_FUNCTION SeedHits<Real> choose_seed_hits(const SortedHits<Space>& hits,
                                                            const Candidate<Layers>* const* tracks, bool has_disks) {
  const Index<Real> last_place = generate<Real>([&](int i) { return tracks[i]->size - 1; });
  const auto hits_at = [&](Index<Real> places) TRELLIS_INLINE {
    const EachIndex place{min(places, last_place)};
    return generate<Real>([&](int i) { return tracks[i]->hits[place.values[i]]; });
  };
  SeedHits<Real> seed{hits_at(0), hits_at(1), hits_at(last_place)};
  const Point<Real> from = hits.position(seed.first);

  Index<Real> end = last_place;
  const Mask<Real> is_doubtful = either(mask_of_lanes<Real>(has_disks ? all_lanes<Real> : 0),
                                        gather<ErrorAxes>(hits.axes, seed.last).is_long_across_z());
  Real best = 0.F;
  for (Index<Real> place = last_place; any(both(is_doubtful, place > 1)); place = max(place - 1, Index<Real>{1})) {
    const Index<Real> hit = hits_at(place);
    const Measurement<Real> to = hits.measurement(hit);
    const auto& [u, v] = to.axes;
    const Real x = to.position.x - from.x, y = to.position.y - from.y, chord2 = square(x) + square(y) + tiny;
    const Real across_variance = (square(u.x * y - u.y * x) + square(v.x * y - v.y * x)) / chord2;
    const Real weight = square(chord2) / (square(fitting::seed_tolerance) + across_variance);
    const Mask<Real> is_better = all_of(is_doubtful, place > 1, weight > best);
    end = select(is_better, place, end);
    seed.last = select(is_better, hit, seed.last);
    best = max(best, weight);
  }

  const Point<Real> to = hits.position(seed.last);
  best = 0.F;
  for (int place = 1; any(end > place); ++place) {
    const Index<Real> hit = hits_at(place);
    const Measurement<Real> middle = hits.measurement(hit);
    const Point<Real>& p = middle.position;
    const Real lever = (square(p.x - from.x) + square(p.y - from.y)) * (square(p.x - to.x) + square(p.y - to.y)) /
                       (square(fitting::seed_tolerance) + middle.axes.transverse_variance());
    seed.middle = select(both(end > place, lever > best), hit, seed.middle);
    best = max(best, lever);
  }
  return seed;
}

}  // namespace trellis::detail::inline TRELLIS_TARGET

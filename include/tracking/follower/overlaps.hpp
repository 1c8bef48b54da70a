#pragma once

#include <tracking/automaton/scene.hpp>
#include <tracking/follower/candidate.hpp>

namespace trellis::detail {

/// Where a track may have left a second hit, on an overlapping sensor of the same layer.
template <class Real>
struct TwinSearch {
  static constexpr float gate = 30;  // chi2

  Helix<Real> helix;    ///< at the first hit
  Real nearest, reach;  ///< along the track
  Real across_variance, height_variance, per_along2;
  Real density;

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Window<Real> window(const Spot<Real>& spot, Real turn,
                                                                Mask<Real> disk) const {
    const Real margin = sqrt(gate * (across_variance + per_along2 * square(reach)));
    const Real middle = spot.lengthwise(disk);
    const Real half_length = select(disk, reach, reach * abs(helix.tan_lambda)) + margin * helix.secant2();
    return {middle - half_length, middle + half_length, turn,
            (reach * abs(helix.left(helix.x, helix.y)) / spot.r + margin) / spot.r};
  }

  /// The odds that a hit is the twin.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Real odds_of(const Point<Real>& hit, float bend) const {
    constexpr float overlap_share = 0.05F;  // of crossings
    const Real dx = hit.x - helix.x, dy = hit.y - helix.y;
    const Real along = helix.along(dx, dy), across = helix.left(dx, dy) - 0.5F * bend * helix.q_over_pt * square(along);
    const Real height = hit.z - helix.z - helix.tan_lambda * along;
    const Real u = across_variance + per_along2 * square(along),
               v = height_variance + per_along2 * helix.secant2() * square(along);
    const Real weight = 1.F / (u * v), chi2 = (square(across) * v + square(height) * u) * weight;
    return select(all_of(abs(along) > nearest, abs(along) < reach, chi2 < Real{gate}),
                  overlap_share * student_shape(chi2) * sqrt(weight) / (2 * pi * density), Real{0.F});
  }
};

/// A hit of a candidate that may have a twin.
template <class Real>
struct Single {
  Index<Real> site, neighbour;
  Real direction;  ///< of the neighbour along the track
  Real q_over_pt;
};

/// Writes to `twins` the second hit, or -1, for up to width<Real> singles.
template <class Real>
TRELLIS_LARGE_STEP void find_twins(const Scene& scene, const Single<float>* singles, int count, int* twins) {
  constexpr float thicknesses = 3;  // the layer's own sensors, and the doubt about the direction
  constexpr float closest = 0.05F;  // mm: nearer hits are on one sensor
  constexpr float flattest = 0.3F;  // cosine
  const Single<Real> single = gather<Single>(singles, consecutive<Real>(0, count));
  const Index<Real> sites = single.site;
  const Shell<Real> layer = gather<Shell>(scene.layout.surfaces, gather(scene.sites.layers, sites));
  float best_odds[width<Real>];
  store(Real{1.F}, best_odds);
  store(Index<Real>{-1}, twins);
  const Mask<Real> disk = layer.is_disk();
  const Spot<Real> spot = gather<Spot>(scene.sites.spots, sites);
  const Helix<Real> helix = helix_through(spot.position, scene.sites.position(single.neighbour), single.direction,
                                          scene.layout.bend * single.q_over_pt, single.q_over_pt);
  const Real secant2 = helix.secant2(), slope = abs(helix.tan_lambda) + tiny;
  const Real power = scattering_power(square(helix.q_over_pt) / secant2, scene.layout.mass);
  const Real per_normal = 1.F / select(disk, slope, max(abs(helix.along(helix.x, helix.y)) / spot.r, Real{flattest}));
  const Raster<Real> raster = scene.raster_of(sites);
  const TwinSearch<Real> search{helix,
                                select(disk, closest * per_normal, Real{closest}),
                                2.F * layer.depth * per_normal,
                                2.F * layer.hit_variance,
                                2.F * layer.hit_variance * select(disk, secant2, Real{1.F}),
                                thicknesses * power * layer.thickness * layer.typical_path(secant2) * secant2,
                                scene.grid.density(raster, spot, disk)};
  const auto weigh = [&](Index<Real> seekers, Index<Real> others, unsigned matches) {
    const Real odds = permuted(search, seekers).odds_of(scene.sites.position(others), scene.layout.bend);
    for_each_lane<Real>(matches & bits(odds > Real{1.F}), [&](int i) {
      const int seeker = lane(seekers, i);
      if (lane(odds, i) <= best_odds[seeker] || !scene.sites.is_free(lane(others, i))) return;
      best_odds[seeker] = lane(odds, i);
      twins[seeker] = lane(others, i);
    });
  };
  scene.grid.for_each_match(
      raster, search.window(spot, gather(scene.sites.turns, sites), disk), first_lanes<Real>(count),
      [&](int site) { scene.sites.prefetch_position(site); }, weigh);
}

/// Puts a twin beside its single. Tracks move away from the beam, and from the plane z = 0 where there are disks.
template <int Layers>
KOKKOS_FUNCTION void insert_twin(const Scene& scene, Candidate<Layers>& candidate, int single, int twin) {
  const Spot<float>&one = scene.sites.spots(single), &other = scene.sites.spots(twin);
  const bool before = scene.layer_of(single).is_disk() ? abs(other.position.z) < abs(one.position.z) : other.r < one.r;
  int place = candidate.size++;
  for (; candidate.sites[place - 1] != single; --place) candidate.sites[place] = candidate.sites[place - 1];
  candidate.sites[place - 1] = before ? twin : single;
  candidate.sites[place] = before ? single : twin;
}

/// Adds to candidates with one hit a layer the second hits from overlaps. Doing so last keeps them from multiplying
/// candidates. `lone` has each one's layers that need no search.
template <class Real, int Most, int Layers>
KOKKOS_FUNCTION void add_twins(const Scene& scene, Candidate<Layers>* candidates, const LayerMask* lone, int count) {
  Single<float> singles[Most * Layers];
  std::uint8_t owners[Most * Layers];
  int size = 0;
  for (int owner = 0; owner < count; ++owner) {
    const Candidate<Layers>& candidate = candidates[owner];
    const LayerMask open = scene.layout.overlapping & ~lone[owner];
    for (int i = 0; i < candidate.size; ++i) {
      singles[size] = {candidate.sites[i], candidate.sites[i > 0 ? i - 1 : 1], i > 0 ? -1.F : 1.F, candidate.q_over_pt};
      owners[size] = owner;
      size += has_layer(open, scene.sites.layers(candidate.sites[i])) ? 1 : 0;
    }
  }
  for (int first = 0; first < size; first += width<Real>) {
    int twins[width<Real>];
    find_twins<Real>(scene, singles + first, size - first, twins);
    for_each_lane<Real>(bits(load<Index<Real>>(twins) >= 0), [&](int i) {
      insert_twin(scene, candidates[owners[first + i]], singles[first + i].site, twins[i]);
    });
  }
}

}  // namespace trellis::detail

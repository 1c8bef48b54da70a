#pragma once

#include <tracking/automaton/roads.hpp>
#include <tracking/follower/overlaps.hpp>
#include <tracking/follower/walk.hpp>

namespace trellis::detail {

inline float hole_cost_of(const FollowerSettings& settings) { return -std::log1p(-settings.hit_efficiency); }

/// What it costs, in log odds, to end at a layer and to start there. Ending is favoured: nothing after a last hit
/// confirms it, and where a particle has decayed or interacted its products are waiting on the next layer.
inline constexpr float end_cost = -1.15F, birth_cost = 1;

/// Empties a candidate that the pass does not accept; gives any other its layers and its hits in overlaps.
template <class Real, int Layers>
KOKKOS_FUNCTION void complete(const Scene& scene, const FollowerSettings& settings, LayerMask seed_layers,
                              Candidate<Layers>& candidate) {
  const int extra = candidate.size - scene.plan.cuts.min_layers;
  const Array<float>& min_pt = scene.plan.min_pt_by_length;
  if (extra < 0 || !has_layer(scene.plan.cuts.first_layers, scene.sites(candidate.sites[0]).layer) ||
      !(candidate.score >= scene.plan.cuts.min_score) ||
      (extra < size_of(min_pt) && abs(candidate.q_over_pt) * min_pt(extra) > 1)) {
    candidate.size = 0;
    return;
  }
  candidate.layers = 0;
  for (int i = 0; i < candidate.size; ++i) candidate.layers |= layer_bit(scene.sites(candidate.sites[i]).layer);
  candidate.added_layers = candidate.layers & ~seed_layers;
  candidate.shares_hits = candidate.lost = false;
  if (settings.overlaps) add_twins<Real>(scene, candidate);
}

/// Makes a candidate of a road: inward from it, then outward.
template <class Real, int Layers, bool Disks>
struct RoadFollower {
  Scene scene;
  FollowerSettings settings;
  float hole_cost;
  int pass;
  Array<Road> roads;
  Array<int> chosen;  ///< the roads to follow; all if empty
  Array<Candidate<Layers>> candidates;

  using Walker = Walk<Real, Layers, Disks>;

  KOKKOS_FUNCTION void operator()(int index) const {
    Candidate<Layers>& candidate = candidates(index);
    const Road& road = roads(chosen.data() == nullptr ? index : chosen(index));
    candidate.size = 0;
    int sites[max_road_layers];
    LayerMask seed_layers = 0;
    for (int i = 0; i < road.size; ++i) {
      sites[i] = scene.grid.entries(road.hits[i]).site;
      seed_layers |= layer_bit(scene.grid.entries(road.hits[i]).layer);
      if (!scene.sites.is_free(sites[i])) return;
    }
    const PassCuts& cuts = scene.plan.cuts;
    const float curvature = curvature_of(sites, road.size);
    const Trail<Layers> inner = follow_inward(road, sites, curvature);
    if (inner.score < cuts.min_score - rescue(inner) || inner.holes > cuts.max_holes) return;
    for (int i = 0; i < inner.size; ++i) candidate.sites[i] = inner.sites[inner.size - 1 - i];
    candidate.size = inner.size;
    candidate.score = inner.score;
    candidate.q_over_pt = inner.inverse_pt;
    if (settings.outward && (has_layers_beyond(sites[0]) || road.has_holes))
      follow_outward(inner, road.size, curvature, candidate);
    if (cuts.displacement > 0 && may_be_looper(candidate)) return void(candidate.size = 0);
    candidate.pass = static_cast<std::int16_t>(pass);
    candidate.seed = -1;
    complete<Real>(scene, settings, seed_layers, candidate);
  }

  [[nodiscard]] KOKKOS_FUNCTION bool has_layers_beyond(int site) const {
    return Disks || scene.sites(site).layer + 1 < scene.layout.barrels;
  }

  /// How much the way out may still add to a score.
  [[nodiscard]] KOKKOS_FUNCTION float rescue(const Trail<Layers>& inner) const {
    constexpr float few_hits = 10;
    return inner.size > 0 && has_layers_beyond(inner.sites[0]) ? few_hits : 0;
  }

  [[nodiscard]] KOKKOS_FUNCTION int longest() const { return min(Layers, settings.max_length); }

  [[nodiscard]] KOKKOS_FUNCTION float curvature_of(const int* sites, int size) const {
    const auto at = [&](int i) { return scene.sites(sites[i]).position(); };
    if (scene.layout.bend == 0) return 0;
    return scene.plan.cuts.displacement > 0 ? curvature_through(at(size - 1), at(size / 2), at(0))
                                            : curvature_through({0, 0, 0}, at(size - 1), at(0));
  }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Trail<Layers> follow_inward(const Road& road, const int* sites,
                                                                        float curvature) const {
    const bool displaced = scene.plan.cuts.displacement > 0;
    const Walker walk{scene,
                      settings,
                      -1,
                      scene.origins_of(scene.sites(sites[0]).slice),
                      true,
                      hole_cost,
                      displaced ? birth_cost : huge,
                      settings.inward ? longest() : road.size};
    Branch<Layers> branch = walk.start(sites[0], sites[1], curvature);
    branch.trail.score = road.score;
    for (int i = 1; i < road.size; ++i) walk.proceed_to(branch, sites[i], false);
    if (branch.trail.time.empty()) branch.trail.score = -huge;
    return walk.explore(branch);
  }

  KOKKOS_FUNCTION void follow_outward(const Trail<Layers>& inner, int road_size, float curvature,
                                      Candidate<Layers>& candidate) const {
    constexpr int memory = 4;  // hits; scattering makes a track forget earlier ones
    const int size = candidate.size;
    const int first = max(0, min(size - memory, size - road_size - 2));
    const Walker walk{scene, settings, +1, {}, false, hole_cost, end_cost, longest() - first};
    Branch<Layers> branch = walk.start(candidate.sites[first], candidate.sites[first + 1], curvature);
    branch.trail.score = inner.score;
    branch.trail.holes = inner.holes;
    branch.trail.time = inner.time;
    for (int i = 0; i < first; ++i) branch.visited |= layer_bit(scene.sites(candidate.sites[i]).layer);
    for (int i = first + 1; i < size; ++i) {
      walk.proceed_to(branch, candidate.sites[i], first + branch.trail.size + size - i < longest());
    }
    const Trail<Layers> outer = walk.explore(branch);
    if (outer.size == 0) return;
    for (int i = 0; i < outer.size; ++i) candidate.sites[first + i] = outer.sites[i];
    candidate.size = first + outer.size;
    candidate.score = outer.score;
  }

  /// A particle that curls up near eta = 0 passes the luminous region again on each turn, as if it came from there.
  [[nodiscard]] KOKKOS_FUNCTION bool may_be_looper(const Candidate<Layers>& candidate) const {
    const Layout& layout = scene.layout;
    const float curvature = layout.bend * candidate.q_over_pt;
    if (layout.barrels == 0 || abs(curvature) * layout.surfaces(layout.barrels - 1).position < 2) return false;
    const Helix<float> helix = helix_through(scene.sites(candidate.sites[0]).position(),
                                             scene.sites(candidate.sites[1]).position(), 1, curvature, 0);
    constexpr float nearest = 0.2F;  // mm: a later turn misses the beam line, having lost energy and scattered
    Helix<float> at_beam = helix;
    at_beam.move(helix.step_to_point(curvature, 0, 0));
    return abs(at_beam.left(at_beam.x, at_beam.y)) > nearest &&
           2 * pi * abs(helix.tan_lambda) < 2 * luminous_sigmas * layout.beam.sigma_z * abs(curvature);
  }
};

}  // namespace trellis::detail

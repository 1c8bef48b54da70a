#pragma once

#include <tracking/follower/hit_search.hpp>
#include <tracking/follower/navigation.hpp>
#include <tracking/propagation/propagate.hpp>

/// The combinatorial Kalman filter, in one direction.
namespace trellis::detail {

/// The hits of one hypothesis, in the order they were met, and their worth.
template <int Layers>
struct Trail {
  int sites[Layers];
  int size = 0;
  int holes = 0;
  float score = 0;
  float inverse_pt = 0;  ///< the seed's, less energy losses; steadier than the filter's own
  Span time;
};

template <int Layers>
struct Branch {
  SplitState state;
  Trail<Layers> trail;
  LayerMask visited = 0;
  int surface = -1;  ///< that the state is on
  int gap = 0;       ///< holes since the last hit
  int streak = 0;    ///< hits added since the seed or the last hole
  float chi2 = 0;
  float freedom = 0;
};

template <class Real, int Layers, bool Disks>
struct Walk {
  const Scene& scene;
  const FollowerSettings& settings;
  int direction;  ///< +1 outward, -1 inward
  Span origins;
  bool aims;        ///< at the origins, or else the beam line
  float hole_cost;  ///< in log odds
  float stop_cost;  ///< of ending before the last live layer
  int longest;      ///< most hits

  /// Starts a branch at one hit, heading for another.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Branch<Layers> start(int site, int next, float curvature) const {
    const Layout& layout = scene.layout;
    const Site& first = scene.sites(site);
    const Point<float>& to = scene.sites(next).position();
    const Surface& layer = layout.surfaces(first.layer);
    Branch<Layers> branch;
    SplitState& state = branch.state;
    state.helix = layout.seed(first.position(), to, static_cast<float>(direction), curvature);
    branch.trail.inverse_pt = layout.inverse_pt(layout.bend * state.helix.q_over_pt);
    const float lever = sqrt(square(to.x - state.helix.x) + square(to.y - state.helix.y) + 1);
    const float power = scattering_power(square(branch.trail.inverse_pt) / state.helix.secant2(), layout.mass);
    const Prior prior{state.helix, layout.bend, lever, layer.hit_variance(), power * layer.upstream};
    const Residual<float> own{state.helix, first.measurement};
    state.bending.setZero();
    state.bending.diagonal() = Eigen::Vector3f{own.across_variance, prior.azimuth, prior.inverse_pt};
    state.rising.setZero();
    state.rising(0, 0) = own.height_variance;
    state.rising(1, 1) = prior.dip;
    branch.trail.time = scene.grid.schedule.slices(first.slice).time;
    branch.freedom = -3;
    record(branch, site);
    return branch;
  }

  /// Takes a branch to a hit that it is known to have. Layers on the way are holes, or are filled if `fills`.
  KOKKOS_FORCEINLINE_FUNCTION void proceed_to(Branch<Layers>& branch, int site, bool fills) const {
    const Site& target = scene.sites(site);
    const Surface& layer = scene.layout.surfaces(target.layer);
    const Surface& last = scene.layout.surfaces(branch.surface);
    if ((Disks && (layer.disk || last.disk)) || layer.rank != last.rank + direction) cross_until(branch, target, fills);
    filter(branch, site);
  }

  /// Follows a branch and its offspring to the end, and returns the best trail; its score is -huge if none is allowed.
  [[nodiscard]] TRELLIS_OUT_OF_LINE Trail<Layers> explore(const Branch<Layers>& root) const {
    constexpr float hopeless = 6;  // log odds behind the leader
    Branch<Layers> pools[2][max_hypotheses];
    pools[0][0] = root;
    Trail<Layers> best;
    best.score = -huge;
    for (int step = 0, alive = root.trail.score > -huge ? 1 : 0; alive > 0; ++step) {
      Branch<Layers>*const parents = pools[step % 2], *const children = pools[1 - step % 2];
      Best<Option, max_hypotheses> options{settings.hypotheses};
      for (int i = 0; i < alive; ++i) branch_out(parents[i], i, step < settings.max_steps, options, best);
      const float lowest = options.size == 0 ? 0 : options.items[0].score - hopeless;
      for (alive = 0; alive < options.size && options.items[alive].score > lowest; ++alive) {
        children[alive] = parents[options.items[alive].parent];
        take(children[alive], options.items[alive]);
      }
    }
    return best;
  }

 private:
  static constexpr int hole = -1, gap_in_layer = -2;

  struct Option {
    float score;
    int parent;
    int site;  ///< or hole, or gap_in_layer
    float chi2;
  };

  KOKKOS_FORCEINLINE_FUNCTION void record(Branch<Layers>& branch, int site) const {
    const Site& hit = scene.sites(site);
    branch.trail.sites[branch.trail.size++] = site;
    branch.trail.time = branch.trail.time & scene.grid.schedule.slices(hit.slice).time;
    branch.surface = hit.layer;
    branch.visited |= layer_bit(hit.layer);
    branch.gap = 0;
  }

  KOKKOS_FORCEINLINE_FUNCTION void scatter(Branch<Layers>& branch) const {
    constexpr float flattest = 0.1F;
    const Surface& surface = scene.layout.surfaces(branch.surface);
    const Helix<float>& helix = branch.state.helix;
    const float secant2 = helix.secant2();
    const float normal2 =
        surface.disk ? square(helix.tan_lambda) : square(helix.along(helix.x, helix.y) / surface.position);
    const float path = sqrt(secant2 / max(normal2, square(flattest)));
    const MaterialEffect<float> effect =
        material_effect(path * surface.thickness, path * surface.g_per_cm2, square(branch.trail.inverse_pt) / secant2,
                        scene.layout.mass, static_cast<float>(direction));
    branch.state.cross(effect);
    branch.trail.inverse_pt *= effect.inverse_p_factor;
  }

  /// Moves to a hit, filters it and crosses its layer.
  KOKKOS_FUNCTION void filter(Branch<Layers>& branch, int site) const {
    const Measurement<float>& hit = scene.sites(site).measurement;
    SplitState& state = branch.state;
    propagate_to(scene.layout, state, hit.position.x, hit.position.y);
    branch.chi2 += state.update({state.helix, hit});
    branch.freedom += 2;
    record(branch, site);
    scatter(branch);
  }

  KOKKOS_FORCEINLINE_FUNCTION void take(Branch<Layers>& branch, const Option& option) const {
    branch.trail.score = option.score;
    branch.streak = option.site >= 0 ? branch.streak + 1 : 0;
    if (option.site >= 0) return filter(branch, option.site);
    if (option.site == hole) {
      ++branch.trail.holes;
      ++branch.gap;
    }
    scatter(branch);
  }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Crossing next_crossing(const Branch<Layers>& branch) const {
    return Navigator<Disks>{scene.layout, branch.state.helix, direction, branch.visited}.next(branch.surface);
  }

  /// Moves onto a surface; returns false, having crossed it, if it can have no hit.
  KOKKOS_FORCEINLINE_FUNCTION bool arrive(Branch<Layers>& branch, const Crossing& crossing) const {
    propagate(scene.layout, branch.state, [&](const Helix<float>& helix, float curvature) {
      if (!scene.layout.field.is_mapped()) return crossing.step;
      const float half = scene.layout.half_to(scene.layout.surfaces(crossing.surface), helix, curvature);
      return Step<float>{curvature, half == huge ? 0 : half};
    });
    branch.surface = crossing.surface;
    const bool is_layer = crossing.surface < scene.layout.layers;
    if (is_layer) branch.visited |= layer_bit(crossing.surface);
    if (is_layer && !has_layer(scene.plan.cuts.inactive_layers, crossing.surface)) return true;
    scatter(branch);
    return false;
  }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION HitSearch search_at(const Branch<Layers>& branch) const {
    const Surface& layer = scene.layout.surfaces(branch.surface);
    Expectation expected{branch.state};
    if (aims) {
      const float secant2 = branch.state.helix.secant2();
      const float power = scattering_power(square(branch.trail.inverse_pt) / secant2, scene.layout.mass);
      aim_at_origin(scene, origins, branch.trail.time, branch.state,
                    power * layer.upstream * layer.typical_path(secant2), expected);
    }
    return {scene, layer, branch.state.helix, expected};
  }

  /// Offers the hits on the layer that a branch is on. A track that has scattered a lot is expected to go on so.
  template <class Options>
  KOKKOS_FORCEINLINE_FUNCTION void offer_hits(const Branch<Layers>& branch, int parent, const HitSearch& search,
                                              Options& options) const {
    constexpr float widest_scale = 6;  // a slow proton's scattering variance over a pion's
    const float scale =
        clamp((tail_freedom + branch.chi2) / (tail_freedom + max(branch.freedom, 0.F)), 1, widest_scale);
    search.template for_each_hit<Real>(
        branch.surface, branch.trail.time, scale * settings.max_chi2, [&](int hit, float chi2, float area) {
          const float odds = student_shape(chi2 / scale) / (scale * area * scene.grid.density(hit, search.layer.disk));
          options.offer({branch.trail.score + log(odds), parent, scene.grid.entries(hit).site, chi2});
        });
  }

  TRELLIS_OUT_OF_LINE void cross_until(Branch<Layers>& branch, const Site& target, bool fills) const {
    for (;;) {
      const Crossing crossing = next_crossing(branch);
      if (crossing.surface < 0 || crossing.surface == target.layer) return;
      const Helix<float>& helix = branch.state.helix;
      const Point<float>& to = target.position();
      if (abs(crossing.step.arc) > abs(helix.step_to_point(crossing.step.curvature, to.x, to.y).arc)) return;
      if (!arrive(branch, crossing)) continue;
      const HitSearch search = search_at(branch);
      // Holes are charged on the way in, and refunded if the way out fills them.
      const int cost = direction < 0 && search.is_live() ? 1 : 0;
      Best<Option, 1> options{1};
      options.offer({branch.trail.score - hole_cost * static_cast<float>(cost), 0, cost > 0 ? hole : gap_in_layer, 0});
      if (fills && branch.trail.size >= 3 && branch.trail.size + 1 < longest) offer_hits(branch, 0, search, options);
      if (direction > 0 && options.items[0].site >= 0 && search.is_live()) {
        options.items[0].score += hole_cost;
        --branch.trail.holes;
      }
      if (options.items[0].site == hole && !has_layer(scene.plan.cuts.hole_layers, branch.surface))
        options.items[0].score = -huge;
      take(branch, options.items[0]);
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION void finish(const Branch<Layers>& branch, float cost, Trail<Layers>& best) const {
    // Where a displaced track was born, a lone hit is as likely its parent's or a sibling's.
    if (branch.trail.score - cost <= best.score || (aims && stop_cost < huge && branch.streak == 1)) return;
    best = branch.trail;
    best.score -= cost;
    best.inverse_pt = branch.state.helix.q_over_pt;
  }

  /// Takes a branch to its next layer, and offers its ways on. A hole is always weighed against the hits.
  KOKKOS_FORCEINLINE_FUNCTION void branch_out(Branch<Layers>& branch, int index, bool may_go_on,
                                              Best<Option, max_hypotheses>& options, Trail<Layers>& best) const {
    constexpr float gap_cost = 0.3F;  // a hit near an edge should still win over none
    for (bool on_layer = false; !on_layer;) {
      const Crossing crossing = may_go_on && branch.trail.size < longest ? next_crossing(branch) : Crossing{};
      if (crossing.surface < 0) return finish(branch, 0, best);
      on_layer = arrive(branch, crossing);
    }
    const HitSearch search = search_at(branch);
    Best<Option, max_hypotheses> hits{settings.branches_per_layer};
    offer_hits(branch, index, search, hits);
    for (int i = 0; i < hits.size; ++i) options.offer(hits.items[i]);
    if (!search.is_live()) return options.offer({branch.trail.score - gap_cost, index, gap_in_layer, 0});
    if (branch.gap == 0) finish(branch, stop_cost, best);
    const PassCuts& cuts = scene.plan.cuts;
    if (branch.trail.holes < cuts.max_holes && branch.gap < settings.max_consecutive_holes &&
        has_layer(cuts.hole_layers, branch.surface)) {
      options.offer({branch.trail.score - hole_cost, index, hole, 0});
    }
  }
};

}  // namespace trellis::detail

#pragma once

#include <tracking/automaton/scene.hpp>
#include <tracking/detail/expand.hpp>

/// Pairs of hits that point at a vertex. With the beam line they give a curvature, and so their own scattering.
namespace trellis::detail {

struct Doublet {
  int outer, inner;  ///< in the grid
  float curvature;   ///< of the circle through both and the beam
  float tan_lambda;
};

struct Doublets {
  Array<Doublet> all;
  Array<Span> of_hit;          ///< by outer hit
  Array<std::uint8_t> depths;  ///< links from the nearest start of a road, or `unreached`
  Array<bool> narrowed;        ///< per hit: whether max_partners narrowed a window
  static constexpr std::uint8_t unreached = 255;
};

/// The helix from the beam line through an outer hit and through each of some inner ones.
template <class Real>
struct Pairing {
  Real chord, curvature, inner_arc, tan_lambda, z0;
  Real inverse_pt;   ///< the largest that the pair allows
  Real origin_blur;  ///< variance of the distance from the origin due to scattering and resolution

  KOKKOS_FORCEINLINE_FUNCTION Pairing(const Scene& scene, const ActiveLink& link, int outer, int first_inner) {
    const Grid& grid = scene.grid;
    const Surface& layer = scene.layout.surfaces(link.inner);
    const Real x = load<Real>(&grid.x(first_inner)), y = load<Real>(&grid.y(first_inner));
    const Real z = load<Real>(&grid.z(first_inner)), r = load<Real>(&grid.r(first_inner));
    chord = sqrt(square(grid.x(outer) - x) + square(grid.y(outer) - y) + tiny);
    const Real per_sides = 2.F / (chord * r * grid.r(outer));
    curvature = (x * grid.y(outer) - y * grid.x(outer)) * per_sides;
    // A displaced track fakes a curvature; the more it can, the less the arcs rely on it.
    const Real doubt = scene.plan.cuts.displacement * chord * per_sides;
    const Real bending = 0.5F * max(abs(curvature) - doubt, Real{0.F});
    inner_arc = r * asin_ratio(bending * r);
    const Real per_arc = 1.F / (chord * asin_ratio(bending * chord));
    tan_lambda = (grid.z(outer) - z) * per_arc;
    z0 = z - tan_lambda * inner_arc;
    inverse_pt = scene.inverse_pt(abs(curvature) + doubt);
    const Real secant2 = 1.F + square(tan_lambda);
    const Real power = scattering_power(square(inverse_pt) / secant2, scene.layout.mass);
    const Real lever = inner_arc * per_arc;
    origin_blur = secant2 * square(inner_arc) * power * (layer.upstream + link.between) * layer.typical_path(secant2) +
                  layer.hit_variance() * square(1.F + lever) + scene.layer_of(outer).hit_variance() * square(lever);
  }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Real z0_variance(const Scene& scene) const {
    return (origin_blur + scene.origin_variance()) * (1.F + square(tan_lambda));
  }
};

/// Accepts every doublet.
struct AnyDoublet {
  KOKKOS_FUNCTION bool operator()(int /*inner*/, int /*outer*/) const { return true; }
};

template <class Real, class UserCut>
struct DoubletSearch {
  Scene scene;
  UserCut user_cut;
  Array<std::uint8_t> depths;
  Array<bool> narrowed;
  int depth;

  struct Stretch {
    float low, high;  ///< of the beam line
  };

  KOKKOS_FORCEINLINE_FUNCTION void operator()(int outer, Emitter<Doublet>& emit) const {
    if (depths(outer) == depth) search_links(outer, emit);
  }

  TRELLIS_SELDOM_REACHED void search_links(int outer, Emitter<Doublet>& emit) const {
    const Grid& grid = scene.grid;
    const GridEntry entry = grid.entries(outer);
    const Surface& layer = scene.layout.surfaces(entry.layer);
    const int band = Bands::band_of(layer, layer.disk ? grid.r(outer) : grid.z(outer));
    const Span links = scene.plan.layers(entry.layer).links;
    for (int i = links.begin; i < links.end; ++i) {
      const ActiveLink& link = scene.plan.links(i);
      if (!link.outer_bands.has(band) || (link.dead_layer >= 0 && !passes_dead_region(outer, link.dead_layer)))
        continue;
      const Span slices = grid.schedule.slices_during(link.inner, grid.slice_of(outer).time);
      for (int slice = slices.begin; slice < slices.end; ++slice) search(outer, link, slice, emit);
    }
  }

  [[nodiscard]] KOKKOS_FUNCTION bool passes_dead_region(int outer, int layer_index) const {
    constexpr float spread = 0.3F;  // rad: how far tracks stray from the line to the detector's centre
    const Surface& layer = scene.layout.surfaces(layer_index);
    const Point<float> hit = scene.grid.position(outer);
    const float part = layer.position / (layer.disk ? hit.z : scene.grid.r(outer));
    return scene.layout.is_dead(layer, {part * hit.x, part * hit.y, part * hit.z},
                                spread * (1 - part) * scene.grid.r(outer));
  }

  /// One window serves all vertices while it holds few hits: testing a hit costs less than opening another window.
  KOKKOS_FORCEINLINE_FUNCTION void search(int outer, const ActiveLink& link, int slice, Emitter<Doublet>& emit) const {
    constexpr float few_partners = 24;
    constexpr float most_windows = 8;
    const Span origins = scene.origins_of(scene.grid.entries(outer).slice);
    if (origins.empty() && scene.plan.cuts.pointing == Pointing::peripheral_vertices) return;
    const Slice& hits = scene.grid.schedule.slices(slice);
    float gap = huge;  // between vertices that get windows of their own
    for (Span group = origins;;) {
      const Stretch stretch = stretch_of(group);
      float inverse_pt = scene.plan.cuts.largest_inverse_pt;
      Window window = window_of(outer, link, stretch, inverse_pt);
      const float partners = window.low < window.high ? scene.grid.hits_in(hits, window) : 0;
      if (gap == huge && group.size() > 1 && partners > few_partners) {
        gap = (stretch.high - stretch.low) / most_windows;
        group.end = group.begin;
      } else if (partners > 0) {
        if (const float part = static_cast<float>(scene.plan.cuts.max_partners) / partners; part < 1) {
          const float half_angle = min(window.half_angle, float{pi}) * part;
          window = window_of(outer, link, stretch, inverse_pt *= part);
          window.half_angle = min(window.half_angle, half_angle);
          narrowed(outer) = true;
        }
        // A doublet between two groups belongs to the nearer.
        const auto middle = [&](int next) { return 0.5F * (reach(next - 1, 0) + reach(next, 0)); };
        const Stretch own{group.begin > origins.begin ? middle(group.begin) : -huge,
                          group.end < origins.end ? middle(group.end) : huge};
        pair_up(outer, link, {hits, window, group, stretch, own, abs(scene.layout.bend) * inverse_pt}, emit);
      }
      if (group.end == origins.end) return;
      for (group = {group.end, group.end + 1};
           group.end < origins.end && reach(group.end, 0) - reach(group.end - 1, 0) < gap;)
        ++group.end;
    }
  }

  struct Target {
    const Slice& hits;
    Window window;
    Span origins;
    Stretch stretch, own;
    float largest_curvature;
  };

  KOKKOS_FORCEINLINE_FUNCTION void pair_up(int outer, const ActiveLink& link, const Target& target,
                                           Emitter<Doublet>& emit) const {
    const float sigmas2 = square(scene.plan.cuts.doublet_sigmas);
    const float outer_x = scene.grid.x(outer), outer_y = scene.grid.y(outer), outer_r = scene.grid.r(outer);
    const float widest_sine = target.window.half_angle * outer_r;
    const float* const coordinates = (scene.layout.surfaces(link.inner).disk ? scene.grid.r : scene.grid.z).data();
    scene.grid.template for_each_run<Real>(target.hits, target.window, [&](int first, int count) {
      const Real inner_r = load<Real>(&scene.grid.r(first));
      // The grid's cells are larger than the window, and this costs far less than a Pairing.
      const Real lengthwise = load<Real>(coordinates + first);
      const Real sine = load<Real>(&scene.grid.x(first)) * outer_y - load<Real>(&scene.grid.y(first)) * outer_x;
      const auto in_window = both(both(lengthwise > Real{target.window.low}, lengthwise < Real{target.window.high}),
                                  abs(sine) < widest_sine * inner_r);
      if (first_lanes<Real>(bits(in_window), count) == 0) return;
      const Pairing<Real> pair{scene, link, outer, first};
      Real miss = max(target.stretch.low - pair.z0, pair.z0 - target.stretch.high);
      for (int i = target.origins.begin + 1; i < target.origins.end; ++i) {
        miss = max(miss, min(pair.z0 - reach(i - 1, 1), reach(i, -1) - pair.z0));
      }
      // The distance from the beam that is left once the softest allowed track has bent as far as it can.
      const Real offset = max(abs(pair.curvature) - target.largest_curvature, Real{0.F}) * inner_r * (0.5F * outer_r);
      const auto points = both(miss * abs(miss) < sigmas2 * pair.z0_variance(scene),
                               square(offset) < sigmas2 * (0.25F * pair.origin_blur + scene.origin_variance()));
      const auto outward =
          square(pair.chord) + square(inner_r) < Real{square(outer_r) + sigmas2 * scene.origin_variance()};
      const auto is_own = both(pair.z0 > Real{target.own.low}, pair.z0 < Real{target.own.high});
      for_each_lane<Real>(bits(both(both(points, outward), both(is_own, in_window))), count, [&](int i) {
        const int inner = first + i;
        if constexpr (!std::is_same_v<UserCut, AnyDoublet>) {
          const auto input = [&](int hit) { return scene.sites.inputs(scene.grid.entries(hit).site); };
          if (!user_cut(input(inner), input(outer))) return;
        }
        emit({outer, inner, lane(pair.curvature, i), lane(pair.tan_lambda, i)});
        if (depth + 2 < scene.plan.cuts.road_layers && depths(inner) == Doublets::unreached) depths(inner) = depth + 1;
      });
    });
  }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Stretch stretch_of(Span origins) const {
    const float half_length = luminous_sigmas * scene.layout.beam.sigma_z;
    return origins.empty() ? Stretch{-half_length, half_length}
                           : Stretch{reach(origins.begin, -1), reach(origins.end - 1, 1)};
  }

  /// How far a seed vertex may lie to one side.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION float reach(int index, float side) const {
    const Origin& origin = scene.origins.during_slices(index);
    return origin.position.z + side * origin.z_reach;
  }

  /// Where tracks from a stretch of the beam through the outer hit cross the inner layer, down to some pT.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Window window_of(int outer, const ActiveLink& link, Stretch stretch,
                                                             float inverse_pt) const {
    constexpr float steepest = 0.999F;  // sine of the incidence at the outer hit
    const Surface& layer = scene.layout.surfaces(link.inner);
    const float r = scene.grid.r(outer), z = scene.grid.z(outer), per_r = 1 / r;
    const float bending = min(0.5F * abs(scene.layout.bend) * inverse_pt, steepest * per_r);
    const float arc = r * asin_ratio(bending * r);
    // The inner hit lies at a part of the arc between these two.
    float near = layer.r_min * asin_ratio(bending * layer.r_min) / arc, far = layer.r_max * per_r;
    if (layer.disk) {
      const float side = layer.position > 0 ? 1.F : -1.F;
      const auto part = [&](float depth, float z0) {
        return (abs(layer.position) + depth - side * z0) / max(side * (z - z0), 1.F);
      };
      near = min(part(-layer.depth, stretch.low), part(-layer.depth, stretch.high));
      far = max(part(layer.depth, stretch.low), part(layer.depth, stretch.high));
    }
    near = clamp(near, layer.r_min / arc, 1);
    far = clamp(far, near, 1);
    const float secant2 = 1 + square(max(abs(z - stretch.low), abs(z - stretch.high)) * per_r);
    const float power =
        scattering_power(square(inverse_pt + scene.layout.least_inverse_pt) / secant2, scene.layout.mass);
    const float blur =
        secant2 * square(far * arc) * power * (layer.upstream + link.between) * layer.typical_path(secant2);
    const float margin =
        scene.plan.cuts.doublet_sigmas * sqrt((blur + scene.origin_variance()) * square(1 - near) +
                                              layer.hit_variance() + scene.layer_of(outer).hit_variance());
    Window window{0, 0, scene.grid.entries(outer).turn, 0};
    float inner_r = layer.r_min;
    if (layer.disk) {
      window.low = near * r - 2 * margin;
      window.high = min(far * arc, r) + 2 * margin;
      inner_r = max(inner_r, near * r);
    } else {
      const float z_margin = margin * sqrt(secant2);
      window.low = stretch.low + min(near * (z - stretch.low), far * (z - stretch.low)) - z_margin;
      window.high = stretch.high + max(near * (z - stretch.high), far * (z - stretch.high)) + z_margin;
    }
    window.low = max(window.low, link.low);
    window.high = min(window.high, link.high);
    window.half_angle = bending * (arc - inner_r * asin_ratio(bending * inner_r)) + margin / inner_r;
    return window;
  }
};

/// Marks the hits at which roads may start.
template <class Space>
Array<std::uint8_t> find_starts(Executor<Space>& executor, const Scene& scene, const Array<bool>& open_slices) {
  const Array<std::uint8_t> depths = executor.template array<std::uint8_t>(scene.grid.size());
  executor.for_each(
      "trellis::doublets::starts", scene.grid.size(), KOKKOS_LAMBDA(int hit) {
        const GridEntry entry = scene.grid.entries(hit);
        const Bands starts = scene.plan.layers(entry.layer).starts;
        depths(hit) = Doublets::unreached;
        if (starts.set == 0 || (open_slices.data() != nullptr && !open_slices(entry.slice))) return;
        if (!scene.plan.cuts.in_crowded_frames && scene.origins.crowded(entry.slice)) return;
        const Surface& layer = scene.layout.surfaces(entry.layer);
        const int sampled = scene.plan.cuts.sampled_hits;
        if (sampled > 0 && entry.turn * scene.grid.slice_of(hit).hits.size() > sampled) return;
        if (starts.has(Bands::band_of(layer, layer.disk ? scene.grid.r(hit) : scene.grid.z(hit)))) depths(hit) = 0;
      });
  return depths;
}

/// Searches inward from the hits that roads start at, then from the hits that those reach, and so on.
template <class Real, class Space, class UserCut = AnyDoublet>
Doublets find_doublets(Executor<Space>& executor, const Scene& scene, const Array<std::uint8_t>& starts,
                       const UserCut& user_cut = {}) {
  const int hits = scene.grid.size();
  Doublets doublets{{}, executor.filled(hits, Span{}), starts, executor.filled(hits, false)};
  for (int depth = 0; depth + 1 < scene.plan.cuts.road_layers; ++depth) {
    const DoubletSearch<Real, UserCut> search{scene, user_cut, starts, doublets.narrowed, depth};
    expand(executor, "trellis::doublets", hits, search, doublets.all, doublets.of_hit);
  }
  return doublets;
}

}  // namespace trellis::detail

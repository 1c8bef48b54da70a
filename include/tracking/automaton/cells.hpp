#pragma once

#include <tracking/automaton/doublets.hpp>

/// Cells are two doublets that meet at a hit. They need no track state: two kink angles say all.
namespace trellis::detail {

struct Cell {
  int outer, inner;  ///< doublets
  float score;       ///< log odds that the innermost hit belongs to the other two
  float curvature;   ///< of its three hits alone
  float curvature_variance;
};

struct Cells {
  Array<Cell> all;
  Array<Span> of_doublet;  ///< by outer doublet
};

/// The turn of a track at the middle hit of a cell, and what scattering and resolution let one expect.
struct Kinks {
  float azimuth, azimuth_variance;
  float dip, dip_variance;
  float per_offset;    ///< the azimuthal kink of a track that misses the beam line by 1 mm
  float own_variance;  ///< the part of azimuth_variance that arises between the cell's hits
  float inner_chord;

  KOKKOS_FUNCTION Kinks(const Scene& scene, const Doublet& outer, const Doublet& inner) {
    constexpr float smallest_cosine2 = 0.1F;
    const Grid& grid = scene.grid;
    const int a = outer.outer, b = outer.inner, c = inner.inner;
    const int layer_a = grid.entries(a).layer, layer_b = grid.entries(b).layer, layer_c = grid.entries(c).layer;
    const Surface &first = scene.layout.surfaces(layer_a), &middle = scene.layout.surfaces(layer_b),
                  &last = scene.layout.surfaces(layer_c);
    const auto chord2 = [&](int i, int j) {
      return square(grid.x(i) - grid.x(j)) + square(grid.y(i) - grid.y(j)) + tiny;
    };
    const float outer_per_chord = 1 / sqrt(chord2(a, b));
    inner_chord = sqrt(chord2(b, c));
    const float inner_per_chord = 1 / inner_chord;
    const float curvature = 0.5F * (outer.curvature + inner.curvature);
    const float per_cosine2 = 1 / max(1 - square(0.5F * curvature * grid.r(b)), smallest_cosine2);
    const float per_cosine = sqrt(per_cosine2);
    azimuth = 0.5F * (outer.curvature - inner.curvature) * grid.r(b) * per_cosine;
    dip = outer.tan_lambda - inner.tan_lambda;
    per_offset = 1 / grid.r(c) - 1 / grid.r(a);

    // For a displaced track the beam's curvature is wrong, and that of the three hits is better.
    const bool displaced = scene.plan.cuts.displacement > 0;
    const float bending =
        displaced ? curvature_through(grid.position(c), grid.position(b), grid.position(a)) : outer.curvature;
    const float inverse_pt = scene.inverse_pt(bending);
    const float secant2 = 1 + square(outer.tan_lambda);
    const float power =
        scattering_power(square(inverse_pt) / secant2, scene.layout.mass) * middle.typical_path(secant2);
    const float between = scene.plan.link(layer_a, layer_b).between + scene.plan.link(layer_b, layer_c).between;
    const float scattering = power * secant2 * (middle.thickness * (middle.disk ? 1 : per_cosine) + between);
    const float resolution = first.hit_variance() * square(outer_per_chord) +
                             last.hit_variance() * square(inner_per_chord) +
                             middle.hit_variance() * square(outer_per_chord + inner_per_chord);
    const float origin_blur = power * secant2 * last.upstream * square(grid.r(c)) + scene.origin_variance();
    own_variance = scattering + resolution;
    azimuth_variance = own_variance + origin_blur * square(per_offset) * per_cosine2;
    dip_variance = scattering * secant2 + resolution * (middle.disk ? secant2 : 1);
  }

  [[nodiscard]] KOKKOS_FUNCTION float chi2() const {
    return square(azimuth) / azimuth_variance + square(dip) / dip_variance;
  }
};

struct CellSearch {
  Scene scene;
  Doublets doublets;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(int index, Emitter<Cell>& emit) const {
    const Doublet outer = doublets.all(index);
    const Span partners = doublets.of_hit(outer.inner);
    if (partners.empty()) return;
    // Few partners cost less than the bound does.
    const Bound bound = partners.size() > 2 ? bound_of(outer) : Bound{};
    for (int partner = partners.begin; partner < partners.end; ++partner) {
      const Doublet& inner = doublets.all(partner);
      if (square(inner.tan_lambda - outer.tan_lambda) * bound.dip +
              square(inner.curvature - outer.curvature) * bound.curvature <
          1) {
        join(index, partner, emit);
      }
    }
  }

  /// Weights of the squared changes from one doublet to the next, low enough to let every cell through.
  struct Bound {
    float dip = 0, curvature = 0;
  };

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Bound bound_of(const Doublet& outer) const {
    constexpr float leeway = 1.3F;  // for the incidence
    const Grid& grid = scene.grid;
    const LayerPlan &first = scene.plan.layers(grid.entries(outer.outer).layer),
                    &second = scene.plan.layers(grid.entries(outer.inner).layer);
    const Surface& middle = scene.layer_of(outer.inner);
    const float doubt = 2 * scene.plan.cuts.displacement / (grid.r(outer.outer) * grid.r(outer.inner));
    const float secant2 = 1 + square(outer.tan_lambda);
    const float inverse_pt = scene.inverse_pt(abs(outer.curvature) + doubt);
    const float power =
        scattering_power(square(inverse_pt) / secant2, scene.layout.mass) * middle.typical_path(secant2);
    const float angle = power * (middle.thickness + first.between + second.between) +
                        2 * (first.angle_variance + second.angle_variance);
    const float origin = power * secant2 * second.upstream * square(1 - second.nearest / grid.r(outer.outer)) +
                         scene.origin_variance() * square(1 / second.nearest - 1 / grid.r(outer.outer));
    const float limit = leeway * scene.plan.cuts.cell_chi2;
    return {1 / (limit * angle * square(secant2)),
            square(0.5F * grid.r(outer.inner)) / (limit * (angle * secant2 + origin))};
  }

  TRELLIS_SELDOM_REACHED void join(int index, int partner, Emitter<Cell>& emit) const {
    const Grid& grid = scene.grid;
    const Doublet outer = doublets.all(index), inner = doublets.all(partner);
    const Kinks kinks{scene, outer, inner};
    const float chi2 = kinks.chi2();
    if (!(chi2 < scene.plan.cuts.cell_chi2)) return;
    const int a = outer.outer, b = outer.inner, c = inner.inner;
    if (!grid.slice_of(a).time.overlaps(grid.slice_of(c).time)) return;
    const int holes = scene.plan.link(grid.entries(a).layer, grid.entries(b).layer).holes +
                      scene.plan.link(grid.entries(b).layer, grid.entries(c).layer).holes;
    if (holes > scene.plan.cuts.road_holes) return;
    const float area = 2 * pi * square(kinks.inner_chord) * sqrt(kinks.azimuth_variance * kinks.dip_variance);
    const float score = log(student_shape(chi2) / (area * grid.density(c, scene.layer_of(c).disk)));
    if (score < scene.plan.cuts.min_cell_score) return;
    const float span2 = square(grid.x(a) - grid.x(c)) + square(grid.y(a) - grid.y(c));
    emit({index, partner, score, curvature_through(grid.position(c), grid.position(b), grid.position(a)),
          4 * kinks.own_variance / span2});
  }
};

template <class Space>
Cells find_cells(Executor<Space>& executor, const Scene& scene, const Doublets& doublets) {
  Cells cells{{}, executor.filled(size_of(doublets.all), Span{})};
  expand(executor, "trellis::cells", size_of(doublets.all), CellSearch{scene, doublets}, cells.all, cells.of_doublet);
  return cells;
}

}  // namespace trellis::detail

#pragma once

#include <tracking/automaton/doublets.hpp>

/// Cells are two doublets that meet at a hit. They need no track state: two kink angles say all.
namespace trellis::detail {

template <class Real>
struct Cell {
  Index<Real> outer, inner;  ///< doublets
  Real score;                ///< log odds that the innermost hit belongs to the other two
  Real curvature;            ///< of its three hits alone
  Real curvature_variance;
  Real holes;
};

struct Cells {
  Array<Cell<float>> all;
  Array<Span> of_doublet;  ///< by outer doublet
};

/// The turn of a track at the middle hit of a cell, and what scattering and resolution let one expect.
template <class Real>
struct Kinks {
  Real azimuth, azimuth_variance;
  Real dip, dip_variance;
  Real per_offset;    ///< the azimuthal kink of a track that misses the beam line by 1 mm
  Real own_variance;  ///< the part of azimuth_variance that arises between the cell's hits
  Real chi2, score, curvature, curvature_variance, holes;

  KOKKOS_FORCEINLINE_FUNCTION Kinks(const Scene& scene, const Doublet<Real>& outer, const Doublet<Real>& inner) {
    constexpr float smallest_cosine2 = 0.1F;
    const Array<Spot<float>>& spots = scene.sites.spots;
    const Spot<Real> a = gather<Spot>(spots, outer.outer), b = gather<Spot>(spots, outer.inner),
                     c = gather<Spot>(spots, inner.inner);
    const LinkShape<Real> first = gather<LinkShape>(scene.plan.links, outer.link),
                          second = gather<LinkShape>(scene.plan.links, inner.link);
    const Shell<Real>&middle = first.inner, &last = second.inner;
    const auto chord2 = [](const Spot<Real>& from, const Spot<Real>& to) {
      return square(from.position.x - to.position.x) + square(from.position.y - to.position.y) + tiny;
    };
    const Real outer_per_chord = 1.F / sqrt(chord2(a, b)), inner_per_chord = 1.F / sqrt(chord2(b, c));
    const Real per_cosine2 =
        1.F / max(1.F - square(0.25F * (outer.curvature + inner.curvature) * b.r), Real{smallest_cosine2});
    const Real per_cosine = sqrt(per_cosine2);
    azimuth = 0.5F * (outer.curvature - inner.curvature) * b.r * per_cosine;
    dip = outer.tan_lambda - inner.tan_lambda;
    per_offset = (a.r - c.r) / (a.r * c.r);
    curvature = curvature_through(c.position, b.position, a.position);

    // For a displaced track the beam's curvature is wrong, and that of the three hits is better.
    const Real inverse_pt = scene.inverse_pt(scene.plan.cuts.displacement > 0 ? curvature : outer.curvature);
    const Real secant2 = 1.F + square(outer.tan_lambda);
    const Real power = scattering_power(square(inverse_pt) / secant2, scene.layout.mass) * middle.typical_path(secant2);
    const Real thickness = middle.thickness * select(middle.is_disk(), Real{1.F}, per_cosine);
    const Real scattering = power * secant2 * (thickness + first.between + second.between);
    const Real resolution = first.outer_variance * square(outer_per_chord) +
                            last.hit_variance * square(inner_per_chord) +
                            middle.hit_variance * square(outer_per_chord + inner_per_chord);
    const Real origin_blur = power * secant2 * last.upstream * square(c.r) + scene.origin_variance();
    own_variance = scattering + resolution;
    azimuth_variance = own_variance + origin_blur * square(per_offset) * per_cosine2;
    dip_variance = scattering * secant2 + resolution * select(middle.is_disk(), secant2, Real{1.F});

    chi2 = square(azimuth) / azimuth_variance + square(dip) / dip_variance;
    const Real area = 2 * pi * chord2(b, c) * sqrt(azimuth_variance * dip_variance);
    score = log(student_shape(chi2) / (area * scene.grid.density(scene.raster_of(inner.inner), c, last.is_disk())));
    curvature_variance = 4.F * own_variance / chord2(a, c);
    holes = first.holes + second.holes;
  }

  template <class Judge>
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Mask<Real> make_a_cell(const PassCuts& cuts, const Judge& judge) const {
    const auto is_whole = judge.at_most(Cause::cell_holes, holes, as_real(cuts.road_holes));
    const auto is_smooth = judge.below(Cause::cell_chi2, chi2, cuts.cell_chi2);
    return all_of(is_whole, is_smooth, judge.at_least(Cause::cell_score, score, cuts.min_cell_score));
  }
};

/// Weights of the squared changes from one doublet to the next, low enough to let every cell through.
template <class Real>
struct KinkBound {
  Real dip, curvature;

  KOKKOS_FORCEINLINE_FUNCTION KinkBound(const Scene& scene, const Doublet<Real>& outer) {
    constexpr float leeway = 1.3F;  // for the incidence
    const LinkShape<Real> link = gather<LinkShape>(scene.plan.links, outer.link);
    const Real outer_r = gather<Spot>(scene.sites.spots, outer.outer).r,
               middle_r = gather<Spot>(scene.sites.spots, outer.inner).r;
    const Real per_outer_r = 1.F / outer_r;
    const Real doubt = 2 * scene.plan.cuts.displacement * per_outer_r / middle_r;
    const Real secant2 = 1.F + square(outer.tan_lambda);
    const Real power =
        scattering_power(square(scene.inverse_pt(abs(outer.curvature) + doubt)) / secant2, scene.layout.mass) *
        link.inner.typical_path(secant2);
    const Onward<Real>& onward = link.onward;
    const Real angle = power * onward.thickness + onward.angle_variance;
    const Real origin = (power * secant2 * onward.upstream + scene.origin_variance() / square(onward.nearest)) *
                        square(1.F - onward.nearest * per_outer_r);
    const float limit = leeway * scene.plan.cuts.cell_chi2;
    dip = 1.F / (limit * angle * square(secant2));
    curvature = square(0.5F * middle_r) / (limit * (angle * secant2 + origin));
  }
};

template <class Real>
struct CellSearch {
  static constexpr int per_lane = 16;

  Scene scene;
  Doublets doublets;
  Array<Span> of_doublet;
  Array<float> curvatures{}, tan_lambdas{};  ///< of the doublets, to be read in lanes

  [[nodiscard]] KOKKOS_FUNCTION Chunks<Real> chunks() const { return {size_of(doublets.all), per_lane}; }

  KOKKOS_FORCEINLINE_FUNCTION void operator()(int chunk, auto& emit) const {
    int continued[Chunks<Real>::size_for(per_lane)];
    int count = 0;
    const Span span = chunks()[chunk];
    for (int index = span.begin; index < span.end; ++index) {
      continued[count] = index;
      count += partners_of(index).empty() ? 0 : 1;
    }
    const auto join = [&](Index<Real> outer, Index<Real> inner, unsigned lanes) {
      this->join(outer, inner, lanes, emit);
    };
    Matches<Real, decltype(join)> matches{join};
    for (int first = 0; first < count; first += width<Real>) {
      const Index<Real> indices = gather(Array<int>{continued, count}, consecutive<Real>(first, count));
      const Doublet<Real> outer = gather<Doublet>(doublets.all, indices);
      const KinkBound<Real> bound{scene, outer};
      for (int i = 0; i < min(width<Real>, count - first); ++i) {
        const int seeker = continued[first + i];
        const Real tan_lambda = lane(outer.tan_lambda, i), curvature = lane(outer.curvature, i);
        const Real per_dip = lane(bound.dip, i), per_curvature = lane(bound.curvature, i);
        for (Span partners = partners_of(seeker); !partners.empty(); partners.begin += width<Real>) {
          const Real change = square(load<Real>(&tan_lambdas(partners.begin)) - tan_lambda) * per_dip +
                              square(load<Real>(&curvatures(partners.begin)) - curvature) * per_curvature;
          matches.add(seeker, lane_numbers<Real>() + partners.begin,
                      bits(change < Real{1.F}) & first_lanes<Real>(partners.size()));
        }
      }
    }
    matches.flush();
  }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Span partners_of(int doublet) const {
    return doublets.of_hit(doublets.all(doublet).inner);
  }

  KOKKOS_FORCEINLINE_FUNCTION void join(Index<Real> outer_index, Index<Real> inner_index, unsigned lanes,
                                        auto& emit) const {
    const Doublet<Real> outer = gather<Doublet>(doublets.all, outer_index),
                        inner = gather<Doublet>(doublets.all, inner_index);
    const Kinks<Real> kinks{scene, outer, inner};
    const Cell<Real> cells{outer_index, inner_index, kinks.score, kinks.curvature, kinks.curvature_variance,
                           kinks.holes};
    for_each_lane<Real>(lanes & bits(kinks.make_a_cell(scene.plan.cuts, Judge{})), [&](int i) {
      if (scene.time_of(lane(outer.outer, i)).overlaps(scene.time_of(lane(inner.inner, i))))
        emit(lane(cells, i), lane(outer_index, i), of_doublet);
    });
  }
};

template <class Real, class Space>
TRELLIS_LAUNCHER Cells find_cells(Executor<Space>& executor, const Scene& scene, const Doublets& doublets) {
  Cells cells{{}, executor.filled(size_of(doublets.all), Span{})};
  CellSearch<Real> search{scene, doublets, cells.of_doublet};
  executor.make_padded(size_of(doublets.all), search.curvatures, search.tan_lambdas);
  executor.for_each(
      "trellis::cells::columns", size_of(doublets.all), KOKKOS_LAMBDA(int i) {
        search.curvatures(i) = search.doublets.all(i).curvature;
        search.tan_lambdas(i) = search.doublets.all(i).tan_lambda;
      });
  expand_costly(executor, "trellis::cells", search.chunks().count(), search, cells.all, cells.of_doublet);
  return cells;
}

}  // namespace trellis::detail

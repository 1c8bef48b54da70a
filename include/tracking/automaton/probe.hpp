#pragma once

#include <tracking/automaton/scene.hpp>

/// Where a hit looks for its inner partners.
namespace trellis::detail {

/// A part of the beam line.
template <class Real>
struct Stretch {
  Real low, high;
};

/// One look of a hit along a link, into a slice, toward some vertices.
template <class Real>
struct Probe {
  Index<Real> outer, link, slice;
  Index<Real> first_origin, end_origin;
  Stretch<Real> origins;
  Stretch<Real> own;  ///< a doublet between the vertices of two probes belongs to the nearer
};

struct Prober {
  const Scene& scene;

  /// One window serves all vertices while it holds few hits: testing a hit costs less than opening another window.
  template <class Visit>
  KOKKOS_FORCEINLINE_FUNCTION void for_each_probe(int outer, Visit visit) const {
    constexpr int few_partners = 24;
    constexpr float most_windows = 8;
    const Span origins = scene.origins_of(outer);
    if (origins.empty() && scene.plan.cuts.pointing == Pointing::peripheral_vertices) return;
    const Stretch<float> whole = stretch_of(origins);
    const int layer = scene.sites.layers(outer);
    const LayerPlan& plan = scene.plan.layers(layer);
    const int band = plan.banding.of(scene.sites.spots(outer).lengthwise(layer >= scene.layout.barrels));
    for (int index = plan.links.begin; index < plan.links.end; ++index) {
      const ActiveLink& link = scene.plan.links(index);
      if (!link.outer_bands.has(band) || (link.dead_layer >= 0 && !passes_dead_region(outer, link.dead_layer)))
        continue;
      const Span slices = scene.grid.schedule.slices_during(link.inner_layer, scene.time_of(outer));
      for (int slice = slices.begin; slice < slices.end; ++slice) {
        Probe<float> probe{outer, index, slice, origins.begin, origins.end, whole, {-huge, huge}};
        const bool splits = origins.size() > 1 && link.share_per_mm * (whole.high - whole.low) *
                                                          as_real(scene.grid.schedule.slices(slice).hits.size()) >
                                                      0.5F * as_real(min(few_partners, scene.plan.cuts.max_partners));
        do {
          if (splits) narrow(probe, origins, (whole.high - whole.low) / most_windows);
          visit(probe);
          probe.first_origin = probe.end_origin;
        } while (probe.end_origin < origins.end);
      }
    }
  }

 private:
  /// Keeps a probe's origins up to the first gap between them.
  KOKKOS_FUNCTION void narrow(Probe<float>& probe, Span origins, float gap) const {
    const auto z = [&](int origin) { return scene.origins.during_slices(origin).position.z; };
    Span group{probe.first_origin, probe.first_origin + 1};
    while (group.end < origins.end && z(group.end) - z(group.end - 1) < gap) ++group.end;
    probe.end_origin = group.end;
    probe.origins = stretch_of(group);
    probe.own = {group.begin > origins.begin ? 0.5F * (z(group.begin - 1) + z(group.begin)) : -huge,
                 group.end < origins.end ? 0.5F * (z(group.end - 1) + z(group.end)) : huge};
  }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Stretch<float> stretch_of(Span origins) const {
    if (origins.empty()) return {-scene.luminous_reach(), scene.luminous_reach()};
    const Origin &first = scene.origins.during_slices(origins.begin),
                 &last = scene.origins.during_slices(origins.end - 1);
    return {first.position.z - first.z_reach, last.position.z + last.z_reach};
  }

  [[nodiscard]] TRELLIS_LARGE_STEP bool passes_dead_region(int outer, int layer_index) const {
    constexpr float spread = 0.3F;  // rad: how far tracks stray from the line to the detector's centre
    const Surface& layer = scene.layout.surfaces(layer_index);
    const auto [hit, r] = scene.sites.spots(outer);
    const float part = layer.position / (layer.is_disk() ? hit.z : r);
    return scene.layout.is_dead(layer, {part * hit.x, part * hit.y, part * hit.z}, spread * (1 - part) * r);
  }
};

/// The window of a probe. One with more than max_partners hits narrows to stiffer tracks.
template <class Real>
struct Outlook {
  Spot<Real> outer;
  LinkShape<Real> link;
  Raster<Real> raster;
  Window<Real> window;
  Real inverse_pt;  ///< of the softest track that the window holds

  KOKKOS_FORCEINLINE_FUNCTION Outlook(const Scene& scene, const Probe<Real>& probe)
      : outer{gather<Spot>(scene.sites.spots, probe.outer)},
        link{gather<LinkShape>(scene.plan.links, probe.link)},
        raster{gather<Raster>(scene.grid.schedule.slices, probe.slice)},
        inverse_pt{scene.plan.cuts.largest_inverse_pt} {
    window = window_for(scene, probe.origins);
    const Real half_angle = min(window.half_angle, Real{pi});
    const Real partners =
        scene.grid.hits_per_mm(raster, window.low, window.high) * (window.high - window.low) * half_angle * (1 / pi);
    const Real part = as_real(scene.plan.cuts.max_partners) / max(partners, Real{tiny});
    if (const Mask<Real> narrows = part < Real{1.F}; any(narrows)) {
      inverse_pt *= min(part, Real{1.F});
      window = select(narrows, window_for(scene, probe.origins), window);
      window.half_angle = select(narrows, min(window.half_angle, half_angle * part), window.half_angle);
    }
    window.turn = gather(scene.sites.turns, probe.outer);
  }

  /// Where tracks from a stretch of the beam through the outer hit cross the inner layer.
  [[nodiscard]] TRELLIS_LARGE_STEP Window<Real> window_for(const Scene& scene, const Stretch<Real>& stretch) const {
    constexpr float steepest = 0.999F;  // sine of the incidence at the outer hit
    const Shell<Real>& layer = link.inner;
    const Mask<Real> disk = layer.is_disk();
    const Real r = outer.r, z = outer.position.z, per_r = 1.F / r;
    const Real bending = min(0.5F * abs(scene.layout.bend) * inverse_pt, steepest * per_r);
    const Real arc = r * asin_ratio(bending * r), per_arc = 1.F / arc;
    Real inner_r = layer.r_min, inner_arc = inner_r * asin_ratio(bending * inner_r);
    // The inner hit lies at a part of the arc between these two.
    Real near = inner_arc * per_arc, far = layer.r_max * per_r;
    if (any(disk)) {
      const Real side = with_sign_of(layer.position, Real{1.F});
      const auto part = [&](Real depth, Real z0) {
        return (abs(layer.position) + depth - side * z0) / max(side * (z - z0), Real{1.F});
      };
      near = select(disk, min(part(-layer.depth, stretch.low), part(-layer.depth, stretch.high)), near);
      far = select(disk, max(part(layer.depth, stretch.low), part(layer.depth, stretch.high)), far);
      near = clamp(near, layer.r_min * per_arc, 1.F);
      inner_r = select(disk, max(inner_r, near * r), inner_r);
      inner_arc = select(disk, inner_r * asin_ratio(bending * inner_r), inner_arc);
    }
    near = min(near, Real{1.F});
    far = clamp(far, near, 1.F);
    const Real secant2 = 1.F + square(max(abs(z - stretch.low), abs(z - stretch.high)) * per_r);
    const Real power =
        scattering_power(square(inverse_pt + scene.layout.least_inverse_pt) / secant2, scene.layout.mass);
    const Real blur =
        secant2 * square(far * arc) * power * (layer.upstream + link.between) * layer.typical_path(secant2);
    const Real margin = scene.plan.cuts.doublet_sigmas * sqrt((blur + scene.origin_variance()) * square(1.F - near) +
                                                              layer.hit_variance + link.outer_variance);
    const Real z_margin = margin * sqrt(secant2);
    const Real low = stretch.low + min(near * (z - stretch.low), far * (z - stretch.low)) - z_margin;
    const Real high = stretch.high + max(near * (z - stretch.high), far * (z - stretch.high)) + z_margin;
    return {max(select(disk, near * r - 2.F * margin, low), link.low),
            min(select(disk, min(far * arc, r) + 2.F * margin, high), link.high), 0.F,
            max(bending * (arc - inner_arc), Real{0.F}) + margin / inner_r};
  }
};

}  // namespace trellis::detail

#pragma once

#include <tracking/grid/sites.hpp>
#include <tracking/propagation/layout.hpp>

/// The stops of a fit: a track's hits, and the surfaces that it crosses without one.
namespace trellis::detail {

template <class Real>
struct Stop {
  Measurement<Real> place;
  Real weight;  ///< 1 at a hit, 0 where there is only material
  Real x_over_x0, g_per_cm2;

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION MaterialEffect<Real> effect_on(const Helix<Real>& helix, Real inverse_p2,
                                                                           float mass, int direction) const {
    const Real path = place.axes.path_factor(helix);
    const Real beta2 = 1.F / (1.F + square(mass) * inverse_p2);
    return material_effect(beta2 * highland_thickness(path * x_over_x0 / beta2), path * g_per_cm2, inverse_p2, mass,
                           static_cast<float>(direction));
  }
};

/// Calls `visit(surface, point)` for the surfaces between two points, in order, layers in `skipped` aside. The straight
/// line tells well enough which they are; the fit then moves along the helix to its closest approach to each point.
template <class Visit>
KOKKOS_FUNCTION void for_each_surface_between(const Layout& layout, const Point<float>& from, const Point<float>& to,
                                              LayerMask skipped, Visit visit) {
  const float r0 = layout.radius_of(from.x, from.y), r1 = layout.radius_of(to.x, to.y);
  const auto is_skipped = [&](int index) { return index < layout.layers && has_layer(skipped, index); };
  const auto offer = [&](int index, float part) {
    const Surface& surface = layout.surfaces(index);
    const Point<float> point{from.x + part * (to.x - from.x), from.y + part * (to.y - from.y),
                             from.z + part * (to.z - from.z)};
    const float lengthwise = surface.is_disk() ? r0 + part * (r1 - r0) : point.z;
    if (surface.low <= lengthwise && lengthwise <= surface.high) visit(surface, point);
  };
  Span disks = layout.disks(to.z > 0);
  const auto offer_disks_before = [&](float limit) {
    for (; !disks.empty(); ++disks.begin) {
      const float part = (layout.surfaces(disks.begin).position - from.z) / nonzero(to.z - from.z);
      if (part >= limit) return;
      if (part > 0 && !is_skipped(disks.begin)) offer(disks.begin, part);
    }
  };
  for (int rank = 0; rank < size_of(layout.cylinders); ++rank) {
    const int index = layout.cylinders(rank);
    const float radius = layout.surfaces(index).position;
    if (radius >= r1) break;
    if (radius <= r0 || is_skipped(index)) continue;
    const float part = (radius - r0) / (r1 - r0);
    offer_disks_before(part);
    offer(index, part);
  }
  offer_disks_before(1);
}

/// Calls `visit(stop)` for the material between two points, the second further out.
template <class Visit>
TRELLIS_OUT_OF_LINE void for_each_stop_between(const Layout& layout, const Point<float>& from, const Point<float>& to,
                                               LayerMask skipped, Visit visit) {
  const Beam& beam = layout.beam;
  if (!layout.material.is_mapped()) {
    return for_each_surface_between(layout, from, to, skipped, [&](const Surface& surface, const Point<float>& at) {
      const Measurement<float> plane = surface.is_disk()
                                           ? Measurement<float>{at, {{1, 0, 0}, {0, 1, 0}}}
                                           : Measurement<float>{at, {{-at.y - beam.y, at.x + beam.x, 0}, {0, 0, 1}}};
      visit(Stop<float>{plane, 0, surface.x_over_x0, surface.g_per_cm2});
    });
  }
  // Two thin scatterers, facing the track, act like any spread of material.
  const MaterialSum sum =
      layout.material.between({from.x + beam.x, from.y + beam.y, from.z}, {to.x + beam.x, to.y + beam.y, to.z});
  if (sum.x_over_x0 == 0) return;
  const float near = max(sum.centre - sum.spread, 0.F),
              far = min(sum.centre + square(sum.spread) / max(sum.centre - near, float{tiny}), 1.F);
  const float far_share = far > near ? (sum.centre - near) / (far - near) : 0;
  const Point<float> d{to.x - from.x, to.y - from.y, to.z - from.z};
  const float per_length = 1 / sqrt(square(d.x) + square(d.y) + square(d.z));
  const Point<float> e{d.x * per_length, d.y * per_length, d.z * per_length};
  for (int side = 0; side < 2; ++side) {
    const float part = side == 0 ? near : far, share = side == 0 ? 1 - far_share : far_share;
    const Measurement<float> plane{{from.x + part * d.x, from.y + part * d.y, from.z + part * d.z},
                                   {{-e.y, e.x, 0}, {-e.x * e.z, -e.y * e.z, square(e.x) + square(e.y)}}};
    visit(Stop<float>{plane, 0, share * sum.x_over_x0, share * sum.g_per_cm2});
  }
}

/// The stops of width<Real> tracks, each from the beam outward.
template <class Real, int Capacity>
struct Itinerary {
  Stop<float> stops[Capacity * width<Real>];
  int first[width<Real>], sizes[width<Real>];
  int size = 0;  ///< of the longest

  /// Enters the next track. `z0` is about where it leaves the beam line.
  KOKKOS_FUNCTION void enter(int track, const Layout& layout, const Sites& sites, const int* hits, int count,
                             LayerMask layers, float z0) {
    first[track] = track == 0 ? 0 : first[track - 1] + sizes[track - 1];
    Stop<float>* const own = stops + first[track];
    int next = 0;
    Point<float> from{0, 0, z0};
    int last_rank = -1;
    for (int i = 0; i < count; ++i) {
      const Point<float>& to = sites.spots(hits[i]).position;
      const Surface& layer = layout.surfaces(sites.layers(hits[i]));
      const bool has_gap = layout.material.is_mapped()
                               ? i == 0 || sites.layers(hits[i - 1]) != sites.layers(hits[i])
                               : layer.is_disk() || last_rank < -1 || layer.rank > last_rank + 1;
      if (has_gap) {
        for_each_stop_between(layout, from, to, layers, [&](const Stop<float>& stop) {
          if (next + count - i < Capacity) own[next++] = stop;
        });
      }
      // The last layer counts too: before it scatters, direction and q/pT are too correlated for single precision.
      const float material = layout.material.is_mapped() ? 0 : 1;
      own[next++] = {{to, sites.axes(hits[i])}, 1, material * layer.x_over_x0, material * layer.g_per_cm2};
      if (has_gap || !layout.material.is_mapped()) from = to;
      last_rank = layer.is_disk() ? -2 : layer.rank;
    }
    sizes[track] = next;
    size = max(size, next);
  }

  /// The shorter tracks wait at their last stop.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Mask<Real> waits_at(int index) const {
    return Index<Real>{index} >= load<Index<Real>>(sizes);
  }
  KOKKOS_FORCEINLINE_FUNCTION Stop<Real> operator[](int index) const {
    return gather<Stop>(stops, load<Index<Real>>(first) + min(Index<Real>{index}, load<Index<Real>>(sizes) - 1));
  }
};

}  // namespace trellis::detail

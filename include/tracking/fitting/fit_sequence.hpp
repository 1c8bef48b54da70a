#pragma once

#include <tracking/detector/material_between.hpp>
#include <tracking/edm/hits.hpp>
#include <tracking/edm/tracks.hpp>
#include <tracking/fitting/constants.hpp>

namespace trellis::detail::inline TRELLIS_TARGET {

/// A place where the fit stops: a hit, or a surface that the track crosses without one.
template <class Real>
struct FitNode {
  Scatterer<Real> scatterer;  ///< at a hit, its plane is the measurement
  Real behind;                ///< mm; how far behind its plane the material lies
  Real weight;                ///< 1 at a hit, 0 where there is only material
};

/// A hit of a track, with the material at it and before it.
template <class Real>
struct FitHit {
  Index<Real> hit;
  Index<Real> has_gap;           ///< 1 if there may be scatterers since the hit before
  IndexRanges<Real> scatterers;  ///< those that there are
  Real x_over_x0, g_per_cm2;     ///< its share of its layer's
  Real behind;                   ///< as in its FitNode
};

/// What the fit needs to know of the layer of a hit.
template <class Real>
struct FitLayer {
  Real x_over_x0, g_per_cm2;
  Index<Real> rank;  ///< among the cylinders; `of_disk` for a disk

  static constexpr int of_disk = -2;
};

/// The nodes of width<Real> tracks, each from the beam outward.
template <class Real, int Layers>
class FitSequence {
 public:
  Real largest_inverse_pt;     ///< 1/GeV; a slower particle could not reach from each track's first hit to its furthest
  Mask<Real> has_long_strips;  ///< that lie across z

  static constexpr int most_hits = Candidate<Layers>::capacity;
  /// Of a track: two before each layer. Further ones are added to the next hit.
  static constexpr int most_scatterers = 2 * Layers;
  static constexpr int most_nodes = most_hits + most_scatterers;

  /// `z0` is about where each track leaves the beam line.
  template <class Space>
  KOKKOS_FORCEINLINE_FUNCTION void lay_out(const DetectorView<Space>& detector, const SortedHits<Space>& hits,
                                           const Candidate<Layers>* const* tracks, Real z0) {
    const Index<Real> counts = generate<Real>([&](int i) { return tracks[i]->size; });
    FitHit<Real> by_place[most_hits];
    Scatterer<float> scatterers[most_scatterers * width<Real>];
    list_hits(detector, hits, tracks, counts, by_place);
    find_scatterers(detector, hits, tracks, counts, z0, by_place, scatterers);
    merge(hits, counts, by_place, scatterers);
  }

  /// The nodes of the longest track.
  [[nodiscard]] KOKKOS_FUNCTION int size() const { return size_; }
  KOKKOS_FORCEINLINE_FUNCTION const FitNode<Real>& operator[](int index) const { return nodes_[index]; }

  /// The node of each lane's first hit.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Index<Real> first_hit() const { return first_hit_; }

  /// The lanes whose track has no node with this index. They repeat their last.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Mask<Real> is_past_end(int index) const {
    return Index<Real>{index} >= sizes_;
  }

 private:
  /// Gives each hit its material, and notes whether there is a gap before it.
  template <class Space>
  KOKKOS_FORCEINLINE_FUNCTION static void list_hits(const DetectorView<Space>& detector, const SortedHits<Space>& hits,
                                                    const Candidate<Layers>* const* tracks, Index<Real> counts,
                                                    FitHit<Real>* by_place) {
    const EachIndex last{counts - 1};
    Index<Real> layers[most_hits + 1];  // -1 behind the last hit
    int places = 0;
    for (; any(counts > places); ++places) {
      by_place[places].hit = generate<Real>([&](int i) { return tracks[i]->hits[min(places, last.values[i])]; });
      layers[places] = select(counts > places, gather(hits.layers, by_place[places].hit), Index<Real>{-1});
    }
    layers[places] = -1;

    const bool is_mapped = detector.material.is_mapped();
    const Mask<Real> is_filled =
        mask_of_lanes<Real>(is_mapped || size_of(detector.services) != 0 ? all_lanes<Real> : 0);
    Index<Real> last_rank = -1, on_layer = 1;
    for (int place = 0; place < places; ++place) {
      const Mask<Real> exists = counts > place;
      const Mask<Real> is_first = place == 0 ? exists : both(exists, !(layers[place] == layers[place - 1]));
      // A layer's material includes its overlaps, so the hits on it share that.
      on_layer = select(is_first, Index<Real>{1}, on_layer);
      Mask<Real> goes_on = is_first;
      for (int next = place + 1; any(goes_on = both(goes_on, layers[next] == layers[place])); ++next)
        on_layer = on_layer + one_if<Real>(goes_on);
      const auto layer = look_up<FitLayer>(layers[place], bits(exists), [&](int index) {
        const Surface& own = detector.surfaces(index);
        return FitLayer<float>{own.x_over_x0, own.g_per_cm2, own.is_disk() ? FitLayer<float>::of_disk : own.rank};
      });
      // Between neighbouring cylinders there is no surface to look for.
      const Mask<Real> has_gap =
          either(either(is_filled, layer.rank > last_rank + 1), min(layer.rank, last_rank) == FitLayer<float>::of_disk);
      // The last layer counts too: before it scatters, direction and q/pT are too correlated for single precision.
      const Real share = (is_mapped ? 0.F : 1.F) / as_real(on_layer);
      FitHit<Real>& own = by_place[place];
      own.has_gap = one_if<Real>(both(is_first, has_gap));
      own.x_over_x0 = share * layer.x_over_x0;
      own.g_per_cm2 = share * layer.g_per_cm2;
      own.behind = fitting::support_depth * layer.x_over_x0;
      last_rank = layer.rank;
    }
  }

  /// Lists the scatterers in the gaps, and counts the nodes.
  template <class Space>
  KOKKOS_FORCEINLINE_FUNCTION void find_scatterers(const DetectorView<Space>& detector, const SortedHits<Space>& hits,
                                                   const Candidate<Layers>* const* tracks, Index<Real> counts, Real z0,
                                                   FitHit<Real>* by_place, Scatterer<float>* scatterers) {
    Index<Real> next = lane_numbers<Real>() * most_scatterers;
    Index<Real> from = -1;  // the hit where the way to the next begins
    for (int place = 0; any(counts > place); ++place) {
      FitHit<Real>& own = by_place[place];
      const Mask<Real> has_gap = own.has_gap > 0;
      own.scatterers = {next, next};
      if (any(has_gap)) {
        EachIndex ends{next};
        const EachIndex start{from};
        float x_over_x0[width<Real>]{}, g_per_cm2[width<Real>]{};  // for which there is no room
        for_each_lane<Real>(bits(has_gap), [&](int i) {
          const Point<float> origin = place == 0 ? Point<float>{0, 0, lane(z0, i)} : hits.position(start.values[i]);
          for_each_scatterer_between(detector, origin, hits.position(tracks[i]->hits[place]), tracks[i]->layers,
                                     [&](const Scatterer<float>& scatterer) {
                                       if (ends.values[i] < (i + 1) * most_scatterers) {
                                         scatterers[ends.values[i]++] = scatterer;
                                       } else {
                                         x_over_x0[i] += scatterer.x_over_x0;
                                         g_per_cm2[i] += scatterer.g_per_cm2;
                                       }
                                     });
        });
        own.scatterers.end = next = load<Index<Real>>(ends.values);
        own.x_over_x0 += load<Real>(x_over_x0);
        own.g_per_cm2 += load<Real>(g_per_cm2);
      }
      // A map's material lies between the first hits of the layers.
      from = detector.material.is_mapped() ? select(has_gap, own.hit, from) : own.hit;
    }
    first_hit_ = by_place[0].scatterers.end - by_place[0].scatterers.begin;
    sizes_ = counts + next - lane_numbers<Real>() * most_scatterers;
  }

  /// Each lane takes its next scatterer if one is left before its next hit, and otherwise that hit.
  template <class Space>
  KOKKOS_FORCEINLINE_FUNCTION void merge(const SortedHits<Space>& hits, Index<Real> counts,
                                         const FitHit<Real>* by_place, const Scatterer<float>* scatterers) {
    Index<Real> place = 0, next = by_place[0].scatterers.begin;
    Mask<Real> is_long = mask_of_lanes<Real>(0);
    int size = 0;
    for (; any(sizes_ > size); ++size) {
      const FitHit<Real> own = gather_lanes(by_place, min(place, counts - 1) * width<Real> + lane_numbers<Real>());
      const Mask<Real> is_material = next < own.scatterers.end;
      FitNode<Real>& node = nodes_[size];
      if (any(!is_material)) {
        node.scatterer = {hits.measurement(own.hit), own.x_over_x0, own.g_per_cm2};
        is_long = either(is_long, both(!is_material, node.scatterer.plane.axes.is_long_across_z()));
      }
      if (any(is_material)) {
        const int some = lane(packed(next, bits(is_material)), 0);
        const auto material = gather<Scatterer>(scatterers, select(is_material, next, Index<Real>{some}));
        node.scatterer = any(!is_material) ? select(is_material, material, node.scatterer) : material;
      }
      node.behind = select(is_material, Real{0.F}, own.behind);
      node.weight = select(is_material, Real{0.F}, Real{1.F});
      next = next + one_if<Real>(is_material);
      place = place + one_if<Real>(!is_material);
    }
    size_ = size;
    has_long_strips = is_long;
  }

  FitNode<Real> nodes_[most_nodes];
  Index<Real> sizes_, first_hit_;
  int size_;
};

}  // namespace trellis::detail::inline TRELLIS_TARGET

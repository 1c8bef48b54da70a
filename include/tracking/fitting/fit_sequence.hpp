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

/// The nodes of width<Real> tracks, each from the beam outward.
template <class Real, int Layers>
class FitSequence {
 public:
  Real largest_inverse_pt;  ///< 1/GeV; a slower particle could not reach from each track's first hit to its furthest

  /// The nodes of the longest track.
  [[nodiscard]] KOKKOS_FUNCTION int size() const { return size_; }

  /// Enters the track of the next lane. `z0` is about where it leaves the beam line.
  template <class Space>
  KOKKOS_FUNCTION void enter(int track, const DetectorView<Space>& detector, const SortedHits<Space>& hits,
                             const Candidate<Layers>& candidate, float z0) {
    constexpr int after_disk = -2;
    const bool is_mapped = detector.material.is_mapped();
    first_[track] = track == 0 ? 0 : first_[track - 1] + sizes_[track - 1];
    FitNode<float>* const own = nodes_ + first_[track];
    const int count = candidate.size;
    int next = 0;
    Point<float> from{0, 0, z0};
    int last_rank = -1, end_of_layer = 0;
    float material = 0;
    for (int i = 0; i < count; ++i) {
      const int hit = candidate.hits[i];
      const Point<float>& to = hits.points(hit).position;
      const Surface& layer = detector.surfaces(hits.layers(hit));
      const bool starts_layer = i >= end_of_layer;
      if (starts_layer) {
        while (end_of_layer < count && hits.layers(candidate.hits[end_of_layer]) == hits.layers(hit)) ++end_of_layer;
        // A layer's material includes its overlaps, so the hits on it share that.
        material = is_mapped ? 0 : 1 / as_real(end_of_layer - i);
      }
      // Between neighbouring cylinders there is no surface to look for.
      const bool may_cross_material =
          is_mapped ? starts_layer
                    : starts_layer && (layer.is_disk() || last_rank == after_disk || layer.rank > last_rank + 1 ||
                                       size_of(detector.services) != 0);
      if (may_cross_material) {
        for_each_scatterer_between(detector, from, to, candidate.layers, [&](const Scatterer<float>& scatterer) {
          if (next + count - i < capacity) {
            own[next++] = {.scatterer = scatterer, .behind = 0, .weight = 0};
          } else {
            own[next - 1].scatterer.x_over_x0 += scatterer.x_over_x0;
            own[next - 1].scatterer.g_per_cm2 += scatterer.g_per_cm2;
          }
        });
      }
      // The last layer counts too: before it scatters, direction and q/pT are too correlated for single precision.
      own[next++] = {.scatterer = {.plane = {to, hits.axes(hit)},
                                   .x_over_x0 = material * layer.x_over_x0,
                                   .g_per_cm2 = material * layer.g_per_cm2},
                     .behind = fitting::support_depth * layer.x_over_x0,
                     .weight = 1};
      if (may_cross_material || !is_mapped) from = to;
      last_rank = layer.is_disk() ? after_disk : layer.rank;
    }
    sizes_[track] = next;
    size_ = max(size_, next);
  }

  /// The lanes whose track has no node with this index. They repeat their last.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Mask<Real> is_past_end(int index) const {
    return Index<Real>{index} >= load<Index<Real>>(sizes_);
  }
  KOKKOS_FORCEINLINE_FUNCTION FitNode<Real> operator[](int index) const {
    return gather<FitNode>(nodes_, load<Index<Real>>(first_) + min(Index<Real>{index}, load<Index<Real>>(sizes_) - 1));
  }

 private:
  /// For each track: its hits, and two scatterers before each layer. Further ones are added to the node before.
  static constexpr int capacity = Candidate<Layers>::capacity + 2 * Layers;

  FitNode<float> nodes_[capacity * width<Real>];
  int first_[width<Real>], sizes_[width<Real>];
  int size_ = 0;
};

}  // namespace trellis::detail::inline TRELLIS_TARGET

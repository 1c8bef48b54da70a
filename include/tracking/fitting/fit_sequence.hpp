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
  Real largest_inverse_pt;     ///< 1/GeV; a slower particle could not reach from each track's first hit to its furthest
  Mask<Real> has_long_strips;  ///< that lie across z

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
    int last_rank = -1;
    // A layer's material includes its overlaps, so the hits on it share that. Loops over them would be mispredicted.
    int layers[Candidate<Layers>::capacity + 1], later_on_layer[Candidate<Layers>::capacity];
    layers[count] = -1;
    for (int i = count - 1, later = 0; i >= 0; --i) {
      layers[i] = hits.layers(candidate.hits[i]);
      later_on_layer[i] = later = (later + 1) * int{layers[i] == layers[i + 1]};
    }
    for (int i = 0, earlier = 0; i < count; earlier = (earlier + 1) * int{later_on_layer[i++] > 0}) {
      const int hit = candidate.hits[i];
      const Point<float>& to = hits.points(hit).position;
      const Surface& layer = detector.surfaces(layers[i]);
      const float material = is_mapped ? 0 : 1 / as_real(earlier + 1 + later_on_layer[i]);
      // Between neighbouring cylinders there is no surface to look for.
      const bool has_gap = is_mapped || size_of(detector.services) != 0 || layer.is_disk() || last_rank == after_disk ||
                           layer.rank > last_rank + 1;
      const bool may_cross_material = has_gap && earlier == 0;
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
      if (i == 0) before_hits_[track] = next;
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

  /// The node of each lane's first hit.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Index<Real> first_hit() const { return load<Index<Real>>(before_hits_); }

  /// The lanes whose track has no node with this index. They repeat their last.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Mask<Real> is_past_end(int index) const {
    return Index<Real>{index} >= load<Index<Real>>(sizes_);
  }
  /// Puts the nodes into lanes, once all tracks are entered.
  KOKKOS_FORCEINLINE_FUNCTION void close() {
    has_long_strips = mask_of_lanes<Real>(0);
    for (int index = 0; index < size_; ++index) {
      if constexpr (has_lanes<Real>) {
        const Index<Real> own = min(Index<Real>{index}, load<Index<Real>>(sizes_) - 1);
        in_lanes_[index] = gather<FitNode>(nodes_, load<Index<Real>>(first_) + own);
      }
      const FitNode<Real>& node = (*this)[index];
      has_long_strips =
          either(has_long_strips, both(node.weight > Real{0.F}, node.scatterer.plane.axes.is_long_across_z()));
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION const FitNode<Real>& operator[](int index) const {
    if constexpr (has_lanes<Real>) {
      return in_lanes_[index];
    } else {
      return nodes_[index];
    }
  }

 private:
  /// For each track: its hits, and two scatterers before each layer. Further ones are added to the node before.
  static constexpr int capacity = Candidate<Layers>::capacity + 2 * Layers;

  FitNode<float> nodes_[capacity * width<Real>];
  FitNode<Real> in_lanes_[has_lanes<Real> ? capacity : 1];
  int first_[width<Real>], sizes_[width<Real>], before_hits_[width<Real>];
  int size_ = 0;
};

}  // namespace trellis::detail::inline TRELLIS_TARGET

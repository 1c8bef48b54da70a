#pragma once

#include <algorithm>
#include <cstdint>
#include <tracking/detector/surface.hpp>
#include <tracking/kokkos_ext/view.hpp>
#include <tracking/seeding/config.hpp>
#include <tracking/seeding/graph_tables.hpp>

/// How one pass masks a detector's graphs, and the numbers of the links that it leaves. The Planner works them out.
namespace trellis::detail::inline TRELLIS_TARGET {

/// Cuts a layer into equal bands along z, or along r.
struct Banding {
  static constexpr int bands = 32;  ///< the bits of an AcceptanceMask

  float low = 0, per_mm = 0;

  Banding() = default;
  explicit Banding(const Surface& layer) : low{layer.low}, per_mm{bands / (layer.high - layer.low)} {}

  template <class Real>
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Index<Real> of(Real z_or_r) const {
    return min(max(truncated((z_or_r - low) * per_mm), Index<Real>{0}), Index<Real>{bands - 1});
  }
};

/// Bands of a layer, as bits.
struct AcceptanceMask {
  std::uint32_t set = 0;

  [[nodiscard]] KOKKOS_FUNCTION bool has(int band) const { return ((set >> band) & 1U) != 0; }
  /// The bands within a distance in mm of a place. Its own neighbours are always among them, since real tracks scatter
  /// about the ideal ones.
  void add(const Banding& banding, float z_or_r, float reach) {
    const int own = banding.of(z_or_r),
              last = std::min(std::max(own + 1, banding.of(z_or_r + reach)), Banding::bands - 1);
    for (int band = std::max(std::min(own - 1, banding.of(z_or_r - reach)), 0); band <= last; ++band) set |= 1U << band;
  }
};

/// The worst case over the cell types that continue a link inward, for the TripletPrecut.
template <class Real>
struct NextLinkBounds {
  Real x_over_x0;           ///< the effective material that causes the cell's kinks
  Real angle_variance;      ///< rad^2; what the resolution adds to a kink
  Real upstream_x_over_x0;  ///< of the cell's innermost layer
  Real r_min;               ///< mm; of that layer
};

/// What blurs the origin that a doublet points at.
template <class Real>
struct DoubletErrors {
  Real x_over_x0;                       ///< the effective material up to its outer hit, as if all lay at the inner one
  Real disk;                            ///< 1 if its inner layer is a disk
  Real inner_variance, outer_variance;  ///< mm^2, of its hits
};

/// The numbers of a link that are read in lanes.
template <class Real>
struct LinkParameters {
  SurfaceParameters<Real> inner;  ///< its inner layer
  Real low, high;                 ///< mm; the part of the inner layer that it reaches
  Real jumped_x_over_x0;          ///< the effective material between its layers, weighted by its lever arm
  Real outer_variance;            ///< mm^2; of a hit on its outer layer
  NextLinkBounds<Real> next;

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION DoubletErrors<Real> errors() const {
    return {inner.upstream_x_over_x0 + jumped_x_over_x0, inner.disk, inner.hit_variance, outer_variance};
  }
};

struct LinkPlan : LinkParameters<float> {
  static constexpr int unreached = max_layers;  ///< the holes of a link that no ideal track takes

  LinkPlan()
      : LinkParameters{
            .inner = {}, .low = huge, .high = -huge, .jumped_x_over_x0 = 0, .outer_variance = 0, .next = {}} {}

  int inner_layer = 0;
  int holes = unreached;       ///< the fewest seeding layers that a track jumps on it
  AcceptanceMask outer_bands;  ///< where its outer hits lie
  float length = huge;         ///< mm; the shortest of its doublets
  float share_per_mm = 0;      ///< of the inner layer that a window covers, for each mm of beam that it looks at
  int dead_layer = -1;         ///< if set, the link is only for tracks that pass through a dead region of this layer
  bool jumps = false;          ///< an active layer may lie between its two, on which the follower has to look for a hit
};

struct LayerPlan {
  int node = 0;             ///< its number in the topology, which may have more layers than the geometry
  std::uint64_t links = 0;  ///< a bit for each link of GraphTables::link_from that the pass uses
  AcceptanceMask starts;    ///< where roads start
  unsigned depths = 0;      ///< a bit for each number of links by which a start may reach it
  Banding banding;
};

/// The holes of a cell type that a pass does not use.
inline constexpr std::uint8_t masked_cell_type = 255;

template <class Detector, class Space>
struct SeedingPlan {
  using Graph = Graphs<Detector>;

  FixedView<const LayerPlan, Graph::topology.layers(), Space> layers;    ///< by the geometry's layer
  FixedView<const LinkPlan, Graph::links.size(), Space> links;           ///< by link id
  FixedView<const std::uint8_t, Graph::cells.size(), Space> cell_holes;  ///< by cell type id
  int longest_road = 0;                                                  ///< layers

  /// Calls `visit(id)` for each link that the pass uses inward from a layer.
  template <class Visit>
  KOKKOS_FORCEINLINE_FUNCTION void for_each_link(const LayerPlan& layer, Visit visit) const {
    for (int position = 0; layer.links >> position != 0; ++position) {
      if ((layer.links >> position & 1U) != 0) visit(GraphTables<Detector>::link_from(layer.node, position));
    }
  }
};

}  // namespace trellis::detail::inline TRELLIS_TARGET

#pragma once

#include <tracking/automaton/pairing.hpp>
#include <tracking/automaton/probe.hpp>
#include <tracking/detail/parcels.hpp>

/// Pairs of hits that point at a vertex.
namespace trellis::detail {

template <class Real>
struct Doublet {
  Real curvature;  ///< of the circle through both hits and the beam
  Real tan_lambda;
  Index<Real> outer, inner;  ///< sites
  Index<Real> link;
};

struct Doublets {
  Array<Doublet<float>> all;
  Array<Span> of_hit;          ///< by outer site
  Array<std::uint8_t> depths;  ///< by site: links from the nearest start of a road, or `unreached`
  Array<std::uint8_t> marks;   ///< by site
  int starting = 0;            ///< so many of the first begin at the start of a road

  static constexpr std::uint8_t unreached = 255;
  /// `narrowed` is for a hit whose window had more than max_partners.
  enum Mark : std::uint8_t { searched = 1, paired = 2, narrowed = 4 };
};

/// Accepts every doublet.
struct AnyDoublet {
  KOKKOS_FUNCTION bool operator()(int /*inner*/, int /*outer*/) const { return true; }
};

template <class Real, class UserCut>
struct DoubletSearch {
  Scene scene;
  UserCut user_cut;
  Doublets doublets;
  int depth;

  static constexpr int per_lane = 64;

  [[nodiscard]] KOKKOS_FUNCTION Chunks<Real> chunks() const { return {scene.grid.size(), per_lane}; }

  KOKKOS_FORCEINLINE_FUNCTION void operator()(int chunk, auto& emit) const {
    const Span hits = chunks()[chunk];
    if (scene.sites.layers(scene.grid.sites(hits.end - 1)) < scene.plan.first_outer_layer) return;
    int due[Chunks<Real>::size_for(per_lane)];
    int due_count = 0;
    for (int hit = hits.begin; hit < hits.end; ++hit) {
      const int site = due[due_count] = scene.grid.sites(hit);
      due_count += doublets.depths(site) == depth ? 1 : 0;
    }
    Probe<float> probes[width<Real>];
    int count = 0;
    for (int i = 0; i < due_count; ++i) {
      const int outer = due[i];
      doublets.marks(outer) = Doublets::searched;
      Prober{scene}.for_each_probe(outer, [&](const Probe<float>& probe) {
        probes[count] = probe;
        if (++count == width<Real>) search(probes, std::exchange(count, 0), emit);
      });
    }
    if (has_lanes<Real> && count > 0) search(probes, count, emit);
  }

  TRELLIS_LARGE_STEP void search(const Probe<float>* probes, int count, auto& emit) const {
    const Probe<Real> all = gather<Probe>(probes, consecutive<Real>(0, count));
    const Outlook<Real> outlook{scene, all};
    const unsigned lanes = bits(outlook.window.low < outlook.window.high) & first_lanes<Real>(count);
    for_each_lane<Real>(lanes & bits(outlook.inverse_pt < Real{scene.plan.cuts.largest_inverse_pt}),
                        [&](int i) { doublets.marks(probes[i].outer) |= Doublets::narrowed; });
    const auto pair_up = [&](Index<Real> seekers, Index<Real> inner, unsigned matches) {
      const Probe<Real> probe = permuted(all, seekers);
      const Pairing<Real> pair{scene, permuted(outlook.link, seekers), permuted(outlook.outer, seekers),
                               gather<Spot>(scene.sites.spots, inner)};
      const Real largest_curvature = abs(scene.layout.bend) * permuted(outlook.inverse_pt, seekers);
      const auto points = pair.points_at(scene, probe.first_origin, probe.end_origin, largest_curvature, Judge{});
      const Doublet<Real> found{pair.curvature, pair.tan_lambda, probe.outer, inner, probe.link};
      for_each_lane<Real>(matches & bits(all_of(points, pair.z0 > probe.own.low, !(pair.z0 > probe.own.high))),
                          [&](int i) { accept(lane(found, i), emit); });
    };
    scene.grid.for_each_match(
        outlook.raster, outlook.window, lanes, [&](int site) { scene.sites.prefetch_position(site); }, pair_up);
  }

  KOKKOS_FORCEINLINE_FUNCTION void accept(const Doublet<float>& doublet, auto& emit) const {
    if (!user_cut(scene.sites.inputs(doublet.inner), scene.sites.inputs(doublet.outer))) return;
    emit(doublet, doublet.outer, doublets.of_hit);
    doublets.marks(doublet.outer) |= Doublets::paired;
    if (depth + 2 < scene.plan.cuts.road_layers) lower_to(doublets.depths(doublet.inner), depth + 1);
  }

  /// Threads that race here write the same value.
  KOKKOS_FORCEINLINE_FUNCTION static void lower_to(std::uint8_t& depth, int limit) { depth = min(int{depth}, limit); }
};

/// Gives depth 0 to the hits at which roads may start.
template <class Real>
struct StartSearch {
  Scene scene;
  Array<bool> open_slices;  ///< all if empty
  Array<std::uint8_t> depths;

  [[nodiscard]] KOKKOS_FUNCTION Chunks<Real> chunks() const { return {scene.grid.size(), 64}; }

  KOKKOS_FUNCTION void operator()(int chunk) const {
    const Grid& grid = scene.grid;
    for (Span hits = chunks()[chunk]; !hits.empty();) {
      const int index = scene.sites.slices(grid.sites(hits.begin));
      const Slice& slice = grid.schedule.slices(index);
      const int end = min(hits.end, grid.first_of_cell(slice.first_cell_of(truncated(slice.last_row) + 1)));
      if (const Bands starts = scene.plan.layers(slice.layer).starts; starts.set != 0 && is_open(index)) {
        const Banding banding{scene.layout.surfaces(slice.layer)};
        const int sampled = scene.plan.cuts.sampled_hits;
        const float wedge = sampled > 0 ? as_real(sampled) / as_real(slice.hits.size()) : 1;
        for (int hit = hits.begin; hit < end; ++hit) {
          const bool is_start = both(grid.turns(hit) <= wedge, starts.has(banding.of(grid.lengthwise(hit))));
          depths(grid.sites(hit)) = is_start ? 0 : Doublets::unreached;
        }
      }
      hits.begin = end;
    }
  }

  [[nodiscard]] KOKKOS_FUNCTION bool is_open(int slice) const {
    return (open_slices.data() == nullptr || open_slices(slice)) &&
           (scene.plan.cuts.in_crowded_frames || !scene.origins.crowded(slice));
  }
};

/// Searches inward from the hits that roads start at, then from the hits that those reach, and so on.
template <class Real, class Space, class UserCut = AnyDoublet>
Doublets find_doublets(Executor<Space>& executor, const Scene& scene, const Array<bool>& open_slices = {},
                       const UserCut& user_cut = {}) {
  const int sites = scene.sites.size();
  Doublets doublets{{},
                    executor.filled(sites, Span{}),
                    executor.filled(sites, Doublets::unreached),
                    executor.filled(sites, std::uint8_t{0})};
  const StartSearch<Real> starts{scene, open_slices, doublets.depths};
  executor.for_each("trellis::doublets::starts", starts.chunks().count(), starts);
  for (int depth = 0; depth + 1 < scene.plan.cuts.road_layers; ++depth) {
    const DoubletSearch<Real, UserCut> search{scene, user_cut, doublets, depth};
    expand_costly(executor, "trellis::doublets", search.chunks().count(), search, doublets.all, doublets.of_hit);
    if (depth == 0) doublets.starting = size_of(doublets.all);
  }
  return doublets;
}

}  // namespace trellis::detail

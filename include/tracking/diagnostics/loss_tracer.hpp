#pragma once

#include <tracking/finding/road_follower.hpp>
#include <tracking/seeding/cells.hpp>
#include <tracking/seeding/doublets.hpp>
#include <tracking/seeding/roads.hpp>

/// Retraces a pass along one particle's own hits. It looks up what the automaton made of them, and where something is
/// missing it puts the hits to the automaton's own cuts again, with a policy that takes notes.
namespace trellis::detail::inline TRELLIS_TARGET {

/// Decides as CutPolicy does, and notes the first cut that fails.
struct RecordingCutPolicy {
  Loss& loss;

  KOKKOS_FUNCTION bool holds(LossReason reason, bool passes, float value = 0, float limit = 0) const {
    if (passes || loss.reason != LossReason::none) return passes;
    loss.reason = reason;
    loss.value = value;
    loss.limit = limit;
    return false;
  }
  KOKKOS_FUNCTION bool below(LossReason reason, float value, float limit) const {
    return holds(reason, CutPolicy{}.below(reason, value, limit), value, limit);
  }
  KOKKOS_FUNCTION bool at_most(LossReason reason, float value, float limit) const {
    return holds(reason, CutPolicy{}.at_most(reason, value, limit), value, limit);
  }
  KOKKOS_FUNCTION bool at_least(LossReason reason, float value, float limit) const {
    return holds(reason, CutPolicy{}.at_least(reason, value, limit), value, limit);
  }
  KOKKOS_FUNCTION bool within(LossReason reason, float value, float limit2) const {
    return holds(reason, CutPolicy{}.within(reason, value, limit2), value, sqrt(max(limit2, 0.F)));
  }
};

/// Why two hits made no doublet.
template <class Detector, class Space>
TRELLIS_OUT_OF_LINE Loss why_no_doublet(const SeedingInput<Detector, Space>& input, int outer, int inner) {
  const SeedingConfig& config = input.config;
  Loss loss{.reason = LossReason::no_link, .outer = outer, .inner = inner};
  const int layer = input.hits.layers(outer);
  const int band = input.plan.layers(layer).banding.of(input.point(outer).z_or_r(layer >= input.detector.barrels));
  DoubletQueryBuilder<Detector, Space>{input}(input.hits.rofs(outer), [&](const RofQuery& query) {
    if (query.rof != input.hits.rofs(inner) || !query.outer_bands.has(band) ||
        needs_search<float>(input, outer, query.dead_layer, 1) == 0)
      return;
    const DoubletWindow<float> window{input, outer, query};
    const DoubletParameters<float> pair{config, window.link.errors(), window.outer, input.point(inner)};
    if (pair.z0 <= query.own.low || pair.z0 > query.own.high) return;
    loss.reason = LossReason::none;
    const RecordingCutPolicy cuts{loss};
    (void)pair.passes_cuts(config, pair.z0_miss(config.beam, input.vertices, query.first_vertex, query.end_vertex),
                           abs(config.model.curvature_per_qopt) * config.largest_inverse_pt, cuts);
    cuts.holds(LossReason::partners, window.inverse_pt == config.largest_inverse_pt,
               1 / nonzero(config.model.inverse_pt(pair.curvature)), 1 / window.inverse_pt);
    cuts.holds(LossReason::window, false);
  });
  return loss;
}

/// Why two doublets made no cell.
template <class Detector, class Space>
TRELLIS_OUT_OF_LINE Loss why_no_cell(const SeedingInput<Detector, Space>& input, const Doublet<float>& outer,
                                     const Doublet<float>& inner) {
  Loss loss{.outer = outer.outer, .inner = inner.inner};
  const RecordingCutPolicy cuts{loss};
  cuts.at_most(LossReason::cell_holes, input.plan.links(outer.link).holes + input.plan.links(inner.link).holes,
               input.config.road_holes);
  cuts.holds(LossReason::cell_type, GraphTables<Detector>::cell_type(outer.link, inner.link) >= 0);
  (void)TripletCompatibility<float>{input, outer, inner}.passes_cuts(input.config, cuts);
  cuts.holds(LossReason::cell_search, false);
  return loss;
}

/// Finds how far each particle gets in one pass. The hits in its losses are still those of the batch.
template <class Detector, class Space>
struct LossTracer {
  SeedingInput<Detector, Space> input;
  View<const bool, Space> skipped_rofs;
  Automaton<Detector, Space> automaton;
  RoadFollower<Detector, Space> follower;   ///< with one candidate for each particle
  View<int, Space> selected_roads;          ///< the same as `follower.selected`, to be written
  View<const int, Space> hits;              ///< particle by particle, each from the outside in
  View<const IndexRange, Space> particles;  ///< in `hits`
  View<Loss, Space> losses;

  KOKKOS_FUNCTION void operator()(int particle) const {
    const IndexRange own = particles(particle);
    LayerMask layers = 0, searched_layers = 0, free_layers = 0;
    for (int place = own.begin; place < own.end; ++place) {
      const LayerMask layer = layer_bit(input.hits.layers(hits(place)));
      layers |= layer;
      if (input.hits.usage(hits(place)) != HitUsage::set_aside) searched_layers |= layer;
      if (input.hits.is_free(hits(place))) free_layers |= layer;
    }
    const SeedingConfig& config = input.config;
    const int needed = follower.input.config.fewest_layers(true), stops = count_bits(free_layers & config.road_stops);
    Loss furthest;
    const RecordingCutPolicy cuts{furthest};
    if (searched_layers != layers) cuts.at_least(LossReason::dense_patch, count_bits(searched_layers), needed);
    const bool has_enough = cuts.at_least(LossReason::free_layers, count_bits(free_layers), needed);
    const int rof = input.hits.rofs(hits(own.begin));
    cuts.holds(LossReason::crowded, (size_of(skipped_rofs) == 0 || !skipped_rofs(rof)) && input.partners_in(rof) > 0);
    cuts.at_most(LossReason::direction, count_bits(layers & config.seeding_layers), config.most_seeding_layers);
    cuts.at_least(LossReason::seeding_layers, stops, config.road_layers);
    cuts.holds(LossReason::no_start, false);
    for (int start = own.begin; has_enough && stops >= config.road_layers && start < own.end; ++start) {
      if (SearchMarks::depth_of(automaton.doublets.marks(hits(start))) == 0)
        keep_further(retrace(particle, start), furthest);
    }
    losses(particle) = furthest;
  }

 private:
  KOKKOS_FUNCTION static void keep_further(const Loss& loss, Loss& furthest) {
    if (loss.is_further_than(furthest)) furthest = loss;
  }

  [[nodiscard]] KOKKOS_FUNCTION int doublet_of(int outer_hit, int inner_hit) const {
    for (IndexRange range = automaton.doublets.of_hit(outer_hit); !range.empty(); ++range.begin) {
      if (automaton.doublets.all(range.begin).inner == inner_hit) return range.begin;
    }
    return -1;
  }

  [[nodiscard]] KOKKOS_FUNCTION int cell_of(int outer_doublet, int inner_doublet) const {
    int found = -1;
    automaton.cells.for_each_from(outer_doublet, [&](int cell) {
      if (automaton.cells.all(cell).inner == inner_doublet) found = cell;
    });
    return found;
  }

  /// Goes inward from a place in `hits` for as long as the automaton joined the particle's hits.
  [[nodiscard]] KOKKOS_FUNCTION Loss retrace(int particle, int place) const {
    int doublet = -1, head = -1;
    for (int joined = 1; joined < input.config.road_layers; ++joined) {
      Loss furthest{.reason = LossReason::no_link, .outer = hits(place)};
      int next = place + 1;
      for (; next < particles(particle).end; ++next) {
        if (!input.hits.is_free(hits(next))) continue;
        const int inner = doublet_of(hits(place), hits(next));
        const int cell = inner >= 0 && doublet >= 0 ? cell_of(doublet, inner) : -1;
        if (inner < 0) {
          keep_further(why_no_doublet(input, hits(place), hits(next)), furthest);
        } else if (doublet >= 0 && cell < 0) {
          keep_further(why_no_cell(input, automaton.doublets.all(doublet), automaton.doublets.all(inner)), furthest);
        } else {
          doublet = inner;
          head = head < 0 ? cell : head;
          break;
        }
      }
      furthest.joined = joined;
      if (next == particles(particle).end) return furthest;
      place = next;
    }
    return follow_from_cell(particle, input.config.road_layers == 2 ? doublet : head);
  }

  /// What became of the road that starts with a cell of the particle.
  [[nodiscard]] KOKKOS_FUNCTION Loss follow_from_cell(int particle, int head) const {
    const int start = automaton.start_of(head);
    Loss loss{.outer = start};
    const RecordingCutPolicy cuts{loss};
    if (!automaton.makes_a_road(head, cuts)) return loss;
    const View<const Road, Space>& roads = follower.roads;
    float best = automaton.road_score(head);
    for (int road = partition_point({0, size_of(roads)}, [&](int i) { return roads(i).hits[0] < start; });
         road < size_of(roads) && roads(road).hits[0] == start; ++road) {
      best = max(best, automaton.road_score(roads(road).cell));
      if (roads(road).cell != head) continue;
      selected_roads(particle) = road;
      follower.follow({particle, particle + 1}, cuts);
      const int size = follower.candidates(particle).size;
      cuts.holds(size > 0 ? LossReason::proposed : LossReason::dead_end, false, as_real(own_hits(particle)),
                 as_real(size));
    }
    cuts.holds(LossReason::outranked, false, automaton.road_score(head), best);
    return loss;
  }

  /// How many hits of a particle's candidate are its own.
  [[nodiscard]] KOKKOS_FUNCTION int own_hits(int particle) const {
    const auto& candidate = follower.candidates(particle);
    int count = 0;
    for (int i = 0; i < candidate.size; ++i) {
      for (int place = particles(particle).begin; place < particles(particle).end; ++place)
        count += candidate.hits[i] == hits(place) ? 1 : 0;
    }
    return count;
  }
};

}  // namespace trellis::detail::inline TRELLIS_TARGET

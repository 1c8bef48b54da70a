#pragma once

#include <tracking/follower/follow.hpp>

/// Retraces a pass along one particle's own hits. It looks up what the automaton made of them, and where something is
/// missing it puts the hits to the automaton's own cuts again, with a judge that takes notes.
namespace trellis::detail {

/// Notes the first cut that fails.
struct Recorder {
  Finding& finding;

  KOKKOS_FUNCTION bool holds(Cause cause, bool passes, float value = 0, float limit = 0) const {
    if (passes || finding.cause != Cause::none) return passes;
    finding.cause = cause;
    finding.value = value;
    finding.limit = limit;
    return false;
  }
  KOKKOS_FUNCTION bool below(Cause cause, float value, float limit) const {
    return holds(cause, Judge{}.below(cause, value, limit), value, limit);
  }
  KOKKOS_FUNCTION bool at_most(Cause cause, float value, float limit) const {
    return holds(cause, Judge{}.at_most(cause, value, limit), value, limit);
  }
  KOKKOS_FUNCTION bool at_least(Cause cause, float value, float limit) const {
    return holds(cause, Judge{}.at_least(cause, value, limit), value, limit);
  }
  KOKKOS_FUNCTION bool within(Cause cause, float value, float limit2) const {
    return holds(cause, Judge{}.within(cause, value, limit2), value, sqrt(max(limit2, 0.F)));
  }
};

/// Why two hits made no doublet.
TRELLIS_OUT_OF_LINE inline Finding why_no_doublet(const Scene& scene, int outer, int inner) {
  Finding finding{Cause::no_link, 0, 0, outer, inner};
  Prober{scene}.for_each_probe(outer, [&](const Probe<float>& probe) {
    if (probe.slice != scene.sites.slices(inner)) return;
    const Outlook<float> outlook{scene, probe};
    const Pairing<float> pair{scene, outlook.link, outlook.outer, scene.sites.spots(inner)};
    if (pair.z0 <= probe.own.low || pair.z0 > probe.own.high) return;
    finding.cause = Cause::none;
    const Recorder recorder{finding};
    const float bend = abs(scene.layout.bend), softest = scene.plan.cuts.largest_inverse_pt;
    (void)pair.points_at(scene, probe.first_origin, probe.end_origin, bend * softest, recorder);
    recorder.holds(Cause::partners, outlook.inverse_pt == softest, 1 / nonzero(scene.layout.inverse_pt(pair.curvature)),
                   1 / outlook.inverse_pt);
    recorder.holds(Cause::window, false);
  });
  return finding;
}

/// Why two doublets made no cell.
TRELLIS_OUT_OF_LINE inline Finding why_no_cell(const Scene& scene, const Doublet<float>& outer,
                                               const Doublet<float>& inner) {
  Finding finding{Cause::none, 0, 0, outer.outer, inner.inner};
  const Recorder recorder{finding};
  (void)Kinks<float>{scene, outer, inner}.make_a_cell(scene.plan.cuts, recorder);
  recorder.holds(Cause::cell_search, false);
  return finding;
}

template <class Follower>
struct Detective {
  Automaton automaton;
  Follower follower;      ///< with a candidate and a chosen road for each particle
  Array<int> sites;       ///< particle by particle, each from the outside in
  Array<Span> particles;  ///< in `sites`
  Array<Finding> findings;

  KOKKOS_FUNCTION void operator()(int particle) const {
    const Scene& scene = automaton.scene;
    const Span own = particles(particle);
    LayerMask layers = 0;
    for (int hit = own.begin; hit < own.end; ++hit) {
      if (scene.sites.is_free(sites(hit))) layers |= layer_bit(scene.sites.layers(sites(hit)));
    }
    const bool is_crowded =
        !scene.plan.cuts.in_crowded_frames && scene.origins.crowded(scene.sites.slices(sites(own.begin)));
    Finding furthest{is_crowded ? Cause::crowded : Cause::no_start};
    if (const int count = count_bits(layers); count < scene.plan.cuts.min_layers) {
      furthest = {Cause::free_layers, as_real(count), as_real(scene.plan.cuts.min_layers)};
    } else {
      for (int start = own.begin; start < own.end; ++start) {
        if (automaton.doublets.depths(sites(start)) == 0) keep(retrace(particle, start), furthest);
      }
    }
    findings(particle) = furthest;
  }

 private:
  KOKKOS_FUNCTION static void keep(const Finding& finding, Finding& furthest) {
    if (finding.is_further_than(furthest)) furthest = finding;
  }

  [[nodiscard]] KOKKOS_FUNCTION int doublet_of(int outer, int inner) const {
    for (Span span = automaton.doublets.of_hit(outer); !span.empty(); ++span.begin) {
      if (automaton.doublets.all(span.begin).inner == inner) return span.begin;
    }
    return -1;
  }

  [[nodiscard]] KOKKOS_FUNCTION int cell_of(int outer, int inner) const {
    for (Span span = automaton.cells.of_doublet(outer); !span.empty(); ++span.begin) {
      if (automaton.cells.all(span.begin).inner == inner) return span.begin;
    }
    return -1;
  }

  /// Goes inward from a hit for as long as the automaton joined the particle's hits.
  [[nodiscard]] KOKKOS_FUNCTION Finding retrace(int particle, int hit) const {
    const Scene& scene = automaton.scene;
    int doublet = -1, head = -1;
    for (int joined = 1; joined < scene.plan.cuts.road_layers; ++joined) {
      Finding furthest{Cause::no_link, 0, 0, sites(hit)};
      int next = hit + 1;
      for (; next < particles(particle).end; ++next) {
        if (!scene.sites.is_free(sites(next))) continue;
        const int inner = doublet_of(sites(hit), sites(next));
        const int cell = inner >= 0 && doublet >= 0 ? cell_of(doublet, inner) : -1;
        if (inner < 0) {
          keep(why_no_doublet(scene, sites(hit), sites(next)), furthest);
        } else if (doublet >= 0 && cell < 0) {
          keep(why_no_cell(scene, automaton.doublets.all(doublet), automaton.doublets.all(inner)), furthest);
        } else {
          doublet = inner;
          head = head < 0 ? cell : head;
          break;
        }
      }
      furthest.joined = joined;
      if (next == particles(particle).end) return furthest;
      hit = next;
    }
    return from_cell(particle, head);
  }

  [[nodiscard]] KOKKOS_FUNCTION Finding from_cell(int particle, int head) const {
    const int start = automaton.start_of(head);
    Finding finding{Cause::none, 0, 0, start};
    const Recorder recorder{finding};
    if (!automaton.makes_a_road(head, recorder)) return finding;
    const Array<Road>& roads = follower.roads;
    float best = automaton.worth_of(head);
    for (int road = partition_point({0, size_of(roads)}, [&](int i) { return roads(i).sites[0] < start; });
         road < size_of(roads) && roads(road).sites[0] == start; ++road) {
      best = max(best, automaton.worth_of(roads(road).cell));
      if (roads(road).cell != head) continue;
      follower.chosen(particle) = road;
      follower.follow({particle, particle + 1}, recorder);
      const auto& candidate = follower.candidates(particle);
      int own = 0;
      for (int i = 0; i < candidate.size; ++i) {
        for (int hit = particles(particle).begin; hit < particles(particle).end; ++hit)
          own += candidate.sites[i] == sites(hit) ? 1 : 0;
      }
      recorder.holds(candidate.size > 0 ? Cause::proposed : Cause::dead_end, false, as_real(own),
                     as_real(candidate.size));
    }
    recorder.holds(Cause::outranked, false, automaton.worth_of(head), best);
    return finding;
  }
};

}  // namespace trellis::detail

#pragma once

#include <tracking/edm/automaton.hpp>
#include <tracking/finding/candidate_cuts.hpp>
#include <tracking/finding/combinatorial_kalman_filter.hpp>
#include <tracking/finding/overlap_hits.hpp>
#include <utility>

namespace trellis::detail::inline TRELLIS_TARGET {

/// Makes a candidate of each selected road: a combinatorial Kalman filter goes inward from it, and then outward.
template <class Detector, class Space>
struct RoadFollower {
  static constexpr int layers = track_layers<Detector>;
  using Search = SeedSearch<layers>;

  FindingInput<Space> input;
  View<const Road, Space> roads;
  View<const int, Space> selected{};            ///< the road of each candidate
  View<Candidate<layers>, Space> candidates{};  ///< the output
  SeedChunks<Space> chunks{};                   ///< of the candidates

  KOKKOS_FUNCTION void operator()(int chunk) const { follow(chunks[chunk], CutPolicy{}); }

  /// Makes the candidates of a range that is no longer than a chunk.
  template <class Policy>
  KOKKOS_FORCEINLINE_FUNCTION void follow(IndexRange range, const Policy& cuts) const {
    constexpr int most = SeedChunks<Space>::size;
    typename CombinatorialKalmanFilter<Detector, Space>::Storage storage;
    CombinatorialKalmanFilter<Detector, Space> filter{input, storage};
    Search searches[most];
    int owners[most];  // the candidate of each search
    LayerMask single_hit_layers[most]{};
    bool has_holes[most]{};
    if constexpr (most > 1) prefetch_roads(range);
    int count = 0;
    for (int index = range.begin; index < range.end; ++index) {
      candidates(index).size = 0;
      owners[count] = index;
      if (plan_inward(road_of(index), searches[count])) ++count;
    }
    measure_curvatures(searches, count);
    const CkfOptions inward{.direction = -1,
                            .vertex_constraint = true,
                            .stop_cost = input.config.displacement > 0 ? finding::birth_cost : huge,
                            .aims_across_gaps = true};
    const CkfOptions outward{
        .direction = +1, .vertex_constraint = false, .stop_cost = finding::end_cost, .aims_across_gaps = true};
    // One loop serves both directions, so that a GPU's kernel holds the filter's code once.
    for (const CkfOptions& options : {inward, outward}) {
      filter.run_from_hits(options, searches, count);
      const int finished = std::exchange(count, 0);
      for (int i = 0; i < finished; ++i) {
        Candidate<layers>& candidate = candidates(owners[i]);
        if (const Ending<layers>& best = searches[i].best; best.score > -huge) {
          single_hit_layers[owners[i] - range.begin] |= best.single_hit_layers;
          has_holes[owners[i] - range.begin] = best.holes > 0;
        }
        if (options.direction > 0) {
          take_outward_hits(candidate, searches[i]);
        } else if (take_inward_hits(candidate, searches[i], cuts) &&
                   plan_outward(candidate, road_of(owners[i]), searches[i], searches[count])) {
          owners[count++] = owners[i];
        }
      }
    }
    for (int index = range.begin; index < range.end; ++index) complete(index, has_holes[index - range.begin], cuts);
    add_overlap_hits<RealOn<Space>, most>(input, &candidates(range.begin), single_hit_layers, range.size());
  }

 private:
  [[nodiscard]] KOKKOS_FUNCTION const Road& road_of(int candidate) const { return roads(selected(candidate)); }
  KOKKOS_FUNCTION void prefetch_roads(IndexRange range) const {
    const auto prefetch_hit = input.hits.measurement_prefetch();
    for (int index = range.begin; index < range.end; ++index) {
      for (int i = 0; i < road_of(index).size; ++i) prefetch_hit(road_of(index).hits[i]);
    }
  }

  [[nodiscard]] KOKKOS_FUNCTION int most_hits() const { return min(layers, input.config.follower.max_length); }

  /// A track that is tighter than the detector may curl back through disks.
  [[nodiscard]] KOKKOS_FUNCTION bool has_layers_beyond(int hit, float curvature) const {
    const DetectorView<Space>& detector = input.detector;
    return !has_layer(detector.last_layers, input.hits.layers(hit)) ||
           (detector.disks() > 0 && abs(curvature) * detector.outer_radius > 1);
  }

  /// False if the road has lost a hit, or if its hits share no time.
  KOKKOS_FORCEINLINE_FUNCTION bool plan_inward(const Road& road, Search& search) const {
    const SortedHits<Space>& hits = input.hits;
    IndexRange time = hits.time_of(road.hits[0]);
    for (int i = 0; i < road.size; ++i) {
      if (!hits.is_free(road.hits[i])) return false;
      if (hits.rof_table.is_staggered) time = time & hits.time_of(road.hits[i]);
      search.known[i] = road.hits[i];
    }
    search.start(time, road.score, input.config.follower.inward ? most_hits() : road.size);
    search.root.known_left = road.size;
    search.root.vertices = in_one_lane(input.vertices.of_rof(hits.rofs(road.hits[0])));
    return !time.empty();
  }

  /// Of the roads of some searches, which are all as long. The beam line gives a primary track the longest lever arm.
  KOKKOS_FORCEINLINE_FUNCTION void measure_curvatures(Search* searches, int count) const {
    using Real = RealOn<Space>;
    for (int first = 0; first < count; first += width<Real>) {
      const auto at = [&](int place) TRELLIS_INLINE {
        return input.hits.position(
            generate<Real>([&](int i) { return searches[min(first + i, count - 1)].known[place]; }));
      };
      const int size = searches[first].root.known_left;
      const bool is_displaced = input.config.displacement > 0 && size > 2;
      const SeedBend<Real> bend{input.detector, is_displaced ? at(size - 1) : Point<Real>{0.F, 0.F, 0.F},
                                at(is_displaced ? size / 2 : size - 1), at(0)};
      for (int i = first; i < min(first + width<Real>, count); ++i)
        searches[i].curvature = lane(bend.curvature, i - first);
    }
  }

  /// Gives a candidate the hits of the way in, unless the way out cannot save it.
  template <class Policy>
  KOKKOS_FORCEINLINE_FUNCTION bool take_inward_hits(Candidate<layers>& candidate, const Search& inward,
                                                    const Policy& cuts) const {
    const Ending<layers>& branch = inward.best;
    if (!cuts.holds(LossReason::dead_end, branch.score > -huge)) return false;
    // A pair has nothing to show before the way out.
    const float gain = branch.size == 2                                      ? huge
                       : has_layers_beyond(branch.hits[0], inward.curvature) ? finding::outward_gain
                                                                             : 0;
    if (!cuts.at_most(LossReason::holes, branch.holes, input.config.max_holes) ||
        !cuts.at_least(LossReason::score, branch.score, input.config.min_score - gain))
      return false;
    for (int i = 0; i < branch.size; ++i) candidate.hits[i] = branch.hits[branch.size - 1 - i];
    candidate.size = branch.size;
    candidate.score = branch.score;
    candidate.q_over_pt = branch.q_over_pt;
    candidate.starts_late = branch.is_cut_short;
    candidate.ends_early = false;
    return true;
  }

  /// False if there is nothing to find. `outward` may be `inward`.
  KOKKOS_FORCEINLINE_FUNCTION bool plan_outward(const Candidate<layers>& candidate, const Road& road,
                                                const Search& inward, Search& outward) const {
    if (!input.config.follower.outward || !(has_layers_beyond(road.hits[0], inward.curvature) || road.has_holes))
      return false;
    // To fill a hole in the road, the filter needs two more hits before it.
    const int first = max(0, candidate.size - max(finding::outward_memory, road.has_holes ? road.size + 2 : road.size));
    outward.curvature = inward.curvature;
    outward.start(inward.best.time, inward.best.score, most_hits() - first, inward.best.holes,
                  input.hits.layers_of(candidate.hits, first));
    outward.root.known_left = candidate.size - first;
    for (int i = first; i < candidate.size; ++i) outward.known[i - first] = candidate.hits[i];
    return true;
  }

  KOKKOS_FORCEINLINE_FUNCTION static void take_outward_hits(Candidate<layers>& candidate, const Search& outward) {
    const Ending<layers>& branch = outward.best;
    if (!(branch.score > -huge)) return void(candidate.ends_early = true);
    if (branch.size > candidate.size) candidate.q_over_pt = branch.q_over_pt;  // it has the longer lever arm
    candidate.size -= outward.root.known_left;
    for (int i = 0; i < branch.size; ++i) candidate.hits[candidate.size++] = branch.hits[i];
    candidate.score = branch.score;
    candidate.ends_early = branch.is_cut_short;
  }

  template <class Policy>
  KOKKOS_FORCEINLINE_FUNCTION void complete(int index, bool has_holes, const Policy& cuts) const {
    Candidate<layers>& candidate = candidates(index);
    if (candidate.size == 0) return;
    if (input.config.displacement > 0 && !cuts.holds(LossReason::looper, !may_be_looper(candidate)))
      return void(candidate.size = 0);
    complete_or_reject(input, candidate, -1, input.hits.layers_of(road_of(index).hits, road_of(index).size), has_holes,
                       cuts);
  }

  /// A particle that curls up near eta = 0 passes the luminous region again on each turn, as if it came from there.
  /// Derivation: docs/finding.md#loopers.
  [[nodiscard]] KOKKOS_FUNCTION bool may_be_looper(const Candidate<layers>& candidate) const {
    const DetectorView<Space>& detector = input.detector;
    const float curvature = detector.model.curvature_per_qopt * candidate.q_over_pt;
    if (detector.barrels == 0 || abs(curvature) * detector.surfaces(detector.barrels - 1).position < 2) return false;
    Helix<float> helix = helix_through(input.hits.position(candidate.hits[0]), input.hits.position(candidate.hits[1]),
                                       1.F, curvature, 0.F);
    helix.move(detector.step_to_beam(helix, curvature));
    return abs(d0_of(detector.beam, helix)) > finding::looper_d0 &&
           pi * abs(helix.tan_lambda) < luminous_reach(detector.beam) * abs(curvature);
  }
};

}  // namespace trellis::detail::inline TRELLIS_TARGET

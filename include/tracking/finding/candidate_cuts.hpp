#pragma once

#include <tracking/edm/cut_policy.hpp>
#include <tracking/edm/tracks.hpp>
#include <tracking/finding/input.hpp>
#include <tracking/kokkos_ext/compatibility.hpp>

namespace trellis::detail::inline TRELLIS_TARGET {

/// Whether a pass accepts a candidate with one hit a layer.
template <int Layers, class Space, class Policy>
KOKKOS_FUNCTION bool is_accepted(const FindingInput<Space>& input, const Candidate<Layers>& candidate, bool has_holes,
                                 const Policy& cuts) {
  const FindingConfig& config = input.config;
  const bool is_whole = !has_holes && !candidate.starts_late && !candidate.ends_early;
  const int extra = max(candidate.size - config.min_layers, 0);
  return cuts.at_least(LossReason::layers, candidate.size, config.fewest_layers(is_whole)) &&
         cuts.at_least(LossReason::score, candidate.score, config.min_score) &&
         cuts.holds(LossReason::first_layer, has_layer(config.first_layers, input.hits.layers(candidate.hits[0]))) &&
         (extra >= size_of(input.min_pt_by_length) ||
          cuts.at_least(LossReason::pt, 1 / nonzero(abs(candidate.q_over_pt)), input.min_pt_by_length(extra)));
}

/// Where a barrel and a disk meet, the two directions may cross them in a different order, and so take a layer twice.
template <int Layers, class Space>
KOKKOS_FUNCTION void keep_one_hit_a_layer(const SortedHits<Space>& hits, Candidate<Layers>& candidate) {
  LayerMask seen = 0;
  int kept = 0;
  for (int i = 0; i < candidate.size; ++i) {
    const int layer = hits.layers(candidate.hits[i]);
    if (!has_layer(seen, layer)) candidate.hits[kept++] = candidate.hits[i];
    seen |= layer_bit(layer);
  }
  candidate.size = kept;
}

/// Empties a candidate that the pass does not accept, and fills in the rest of any other.
template <int Layers, class Space, class Policy>
KOKKOS_FUNCTION void complete_or_reject(const FindingInput<Space>& input, Candidate<Layers>& candidate, int seed,
                                        LayerMask seed_layers, bool has_holes, const Policy& cuts) {
  candidate.layers = input.hits.layers_of(candidate.hits, candidate.size);
  if (count_bits(candidate.layers) < candidate.size) keep_one_hit_a_layer(input.hits, candidate);
  if (!is_accepted(input, candidate, has_holes, cuts)) return void(candidate.size = 0);
  candidate.seed = seed;
  candidate.pass = static_cast<std::int16_t>(input.config.pass);
  candidate.added_layers = candidate.layers & ~seed_layers;
  candidate.removed_hits = 0;
  candidate.absorbed = candidate.shares_hits = candidate.lost = false;
}

}  // namespace trellis::detail::inline TRELLIS_TARGET

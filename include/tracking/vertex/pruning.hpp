#pragma once

#include <tracking/vertex/peak.hpp>

namespace trellis::detail {

/// Judges each vertex by the others of its time, and emits the seeds of those that stand.
struct StandsOut {
  static constexpr float largest_discount = 2;  // log odds

  Mixture mixture;
  Array<int> seeds;
  float min_significance;

  KOKKOS_FUNCTION void operator()(int index, Emitter<int>& emit) const {
    constexpr float per_e_fold = 2.5F;                   // log odds
    constexpr float large = 150;                         // tracks
    constexpr float many = 20;                           // vertices that are beyond doubt
    constexpr float same_place = 9;                      // chi2
    constexpr float decay_length = 0.5F, daughters = 5;  // mm and tracks, of charm and beauty
    const Peak& peak = mixture.peaks(seeds(index));
    const Span segment = mixture.segment_of(seeds(index));
    float largest = 0, count = 0;
    bool may_be_decay = false;
    for (int i = partition_point({0, index}, [&](int other) { return seeds(other) < segment.begin; });
         i < size_of(seeds) && seeds(i) < segment.end; ++i) {
      const Peak& other = mixture.peaks(seeds(i));
      if (!other.origin.time.overlaps(peak.origin.time)) continue;
      largest = max(largest, other.origin.tracks);
      if (other.significance > 3 * min_significance) ++count;
      if (i < index ? other.significance < peak.significance : other.significance <= peak.significance) continue;
      const float distance2 = square(other.origin.position.z - peak.origin.position.z);
      if (distance2 < same_place * (other.origin.z_variance + peak.origin.z_variance)) return;
      may_be_decay = may_be_decay || (distance2 < square(decay_length) && peak.origin.tracks < daughters);
    }
    // A very large collision has tails and fake tracks enough to mimic small vertices, so beside it they need more
    // proof. Among very many collisions one more needs less, and is likelier than a decay.
    const float surcharge = per_e_fold * log(max(largest / large, 1.F));
    const float discount = min(per_e_fold * log(max(count / many, 1.F)), float{largest_discount});
    if (may_be_decay && count < 1.5F * many) return;
    if (peak.significance > min_significance + surcharge - discount) emit(seeds(index));
  }
};

}  // namespace trellis::detail

#pragma once

#include <tracking/edm/hits.hpp>
#include <tracking/edm/priority_key.hpp>
#include <tracking/edm/tracks.hpp>
#include <tracking/kokkos_ext/relaxed_atomics.hpp>
#include <tracking/kokkos_ext/transfer.hpp>
#include <tracking/settings.hpp>

/// Settles shared hits. In each round, a candidate wins if no better one that is still undecided wants any of its hits.
/// The outcome is that of accepting candidates one by one, best first. Method: docs/algorithm.md#the-resolver.
namespace trellis::detail::inline TRELLIS_TARGET {

enum class CandidateStatus : std::uint8_t { undecided, won, lost, empty };

template <int Layers, class Space>
struct GreedyAmbiguityResolver {
  View<Candidate<Layers>, Space> candidates;
  View<CandidateStatus, Space> statuses;
  View<HitUsage, Space> usage;
  View<std::uint64_t, Space> best_keys;  ///< by hit: the highest priority_key among the candidates that want it
  View<int, Space> open_round;           ///< one number: the last round that left a candidate undecided
  ResolverSettings settings;
  float min_score;  ///< a candidate below it loses
  int round = 0;

  /// A candidate that has lost too many hits drops out; any other puts its key on its hits.
  KOKKOS_FUNCTION void claim(int index) const {
    if (statuses(index) != CandidateStatus::undecided) return;
    Candidate<Layers>& candidate = candidates(index);
    int shared = 0;
    for (int i = 0; i < candidate.size; ++i) {
      const HitUsage used = usage(candidate.hits[i]);
      if (used == HitUsage::free) continue;
      candidate.shares_hits = true;
      if (!(settings.share_first_hit && i == 0 && used == HitUsage::taken_as_first)) ++shared;
    }
    // A track needs hits of its own: most of them, and a triplet all three.
    const int allowed = candidate.size <= 3 ? 0 : min(settings.max_shared_hits, (candidate.size - 1) / 2);
    if (candidate.size == 0 || shared > allowed || candidate.score < min_score) {
      statuses(index) = candidate.size == 0 ? CandidateStatus::empty : CandidateStatus::lost;
      return;
    }
    const std::uint64_t key = priority_key(candidate.score, index, round);
    for (int i = 0; i < candidate.size; ++i) Kokkos::atomic_fetch_max(&best_keys(candidate.hits[i]), key);
  }

  /// A candidate whose key is the best on all its hits takes them.
  KOKKOS_FUNCTION void award(int index) const {
    if (statuses(index) != CandidateStatus::undecided) return;
    const Candidate<Layers>& candidate = candidates(index);
    const std::uint64_t key = priority_key(candidate.score, index, round);
    for (int i = 0; i < candidate.size; ++i) {
      if (best_keys(candidate.hits[i]) != key) return store_relaxed(open_round(0), round);
    }
    statuses(index) = CandidateStatus::won;
    for (int i = 0; i < candidate.size; ++i)
      usage(candidate.hits[i]) = i == 0 ? HitUsage::taken_as_first : HitUsage::taken;
  }
};

/// Decides every candidate, and marks the hits of the winners as taken.
template <class Space, int Layers>
TRELLIS_LAUNCHER View<const CandidateStatus, Space> resolve_ambiguities(
    Executor<Space>& executor, const View<Candidate<Layers>, Space>& candidates, const View<HitUsage, Space>& usage,
    const ResolverSettings& settings, float min_score = -huge) {
  const int count = size_of(candidates);
  const View<CandidateStatus, Space> statuses = filled(executor, count, CandidateStatus::undecided);
  if (!settings.enabled) {
    executor.for_each(
        "trellis::resolve::none", count,
        KOKKOS_LAMBDA(int i) { statuses(i) = candidates(i).size > 0 ? CandidateStatus::won : CandidateStatus::empty; });
    return statuses;
  }
  const WorkspaceScope scope{executor.workspace};
  GreedyAmbiguityResolver<Layers, Space> resolver{.candidates = candidates,
                                                  .statuses = statuses,
                                                  .usage = usage,
                                                  .best_keys = allocate<std::uint64_t>(executor, size_of(usage)),
                                                  .open_round = allocate<int>(executor, 1),
                                                  .settings = settings,
                                                  .min_score = min_score};
  for (bool open = count > 0; open; open = read(executor, resolver.open_round) == resolver.round) {
    // The keys are cleared at first, and whenever the round no longer fits in them.
    if (resolver.round % ((1 << priority_round_bits) - 1) == 0) {
      resolver.round = 0;
      fill(executor, resolver.best_keys, std::uint64_t{0});
      fill(executor, resolver.open_round, 0);
    }
    ++resolver.round;
    executor.for_each(
        "trellis::resolve::claim", count, KOKKOS_LAMBDA(int i) { resolver.claim(i); });
    executor.for_each(
        "trellis::resolve::award", count, KOKKOS_LAMBDA(int i) { resolver.award(i); });
  }
  return statuses;
}

}  // namespace trellis::detail::inline TRELLIS_TARGET

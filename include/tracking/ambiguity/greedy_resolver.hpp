#pragma once

#include <tracking/edm/hit_claims.hpp>
#include <tracking/edm/hits.hpp>
#include <tracking/edm/tracks.hpp>
#include <tracking/kokkos_ext/expand.hpp>
#include <tracking/kokkos_ext/relaxed_atomics.hpp>
#include <tracking/kokkos_ext/transfer.hpp>
#include <tracking/settings.hpp>

/// Settles shared hits. In each round, a candidate wins if no better one that is still undecided wants any of its hits.
/// The outcome is that of accepting candidates one by one, best first. Method: docs/finding.md#the-resolver.
namespace trellis::detail::inline TRELLIS_TARGET {

enum class CandidateStatus : std::uint8_t { undecided, won, lost, empty };

template <int Layers, class Space>
struct GreedyAmbiguityResolver {
  static constexpr bool is_light = true;

  View<Candidate<Layers>, Space> candidates;
  View<CandidateStatus, Space> statuses;
  View<HitUsage, Space> usage;
  ResolverSettings settings;
  float min_score;                     ///< a candidate below it loses
  Contest<Space> contest{};            ///< of this round
  View<const int, Space> undecided{};  ///< the candidates of this round; empty for all

  [[nodiscard]] KOKKOS_FUNCTION int at(int place) const { return size_of(undecided) > 0 ? undecided(place) : place; }

  /// Fetches one later candidate of the `count` in a round, and what is known of the hits of one that is less far
  /// ahead.
  KOKKOS_FORCEINLINE_FUNCTION void prefetch_after(int place, int count) const {
    constexpr int ahead = 4;
    if (place + 2 * ahead >= count) return;
    prefetch(&candidates(at(place + 2 * ahead)));
    const Candidate<Layers>& next = candidates(at(place + ahead));
    next.prefetch_from(contest.best_keys.data());
    next.prefetch_from(usage.data());
  }

  /// A candidate that has lost too many hits drops out; any other puts its key on its hits.
  KOKKOS_FUNCTION void claim(int index) const {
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
    statuses(index) = CandidateStatus::undecided;
    contest.claim(candidate.hits, candidate.size, contest.key_of(candidate.score, index));
  }

  /// A candidate whose key is the best on all its hits takes them. Returns whether it is still undecided.
  [[nodiscard]] KOKKOS_FUNCTION bool award(int index) const {
    if (statuses(index) != CandidateStatus::undecided) return false;
    const Candidate<Layers>& candidate = candidates(index);
    if (!contest.wins(candidate.hits, candidate.size, contest.key_of(candidate.score, index))) return true;
    statuses(index) = CandidateStatus::won;
    for (int i = 0; i < candidate.size; ++i)
      usage(candidate.hits[i]) = i == 0 ? HitUsage::taken_as_first : HitUsage::taken;
    return false;
  }

  /// Awards the hits, and emits the candidates that need another round.
  KOKKOS_FUNCTION void operator()(int place, Emitter<int>& emit) const { emit.when(award(at(place)), at(place)); }
};

/// One team runs all remaining rounds. They share one contest, so those who go on take their claims back each time.
template <int Layers, class Space>
struct LastRounds {
  GreedyAmbiguityResolver<Layers, Space> resolver;
  int count;

  template <class Team>
  KOKKOS_FUNCTION void operator()(const Team& team, int /*item*/) const {
    const auto is_open = [&](int place) { return resolver.statuses(resolver.at(place)) == CandidateStatus::undecided; };
    team.for_each(count, [&](int place) { resolver.claim(resolver.at(place)); });
    while (team.any_of(count, [&](int place) { return resolver.award(resolver.at(place)); })) {
      team.for_each(count, [&](int place) {
        const Candidate<Layers>& candidate = resolver.candidates(resolver.at(place));
        if (is_open(place)) resolver.contest.withdraw(candidate.hits, candidate.size);
      });
      team.for_each(count, [&](int place) {
        if (is_open(place)) resolver.claim(resolver.at(place));
      });
    }
  }
};

/// Decides every candidate, and marks the hits of the winners as taken.
template <class Space, int Layers>
TRELLIS_LAUNCHER View<const CandidateStatus, Space> resolve_ambiguities(
    Executor<Space>& executor, const View<Candidate<Layers>, Space>& candidates, const View<HitUsage, Space>& usage,
    HitClaims<Space>& claims, const ResolverSettings& settings, float min_score = -huge) {
  const int count = size_of(candidates);
  const View<CandidateStatus, Space> statuses = allocate<CandidateStatus>(executor, count);
  if (!settings.enabled) {
    executor.for_each(
        "trellis::resolve::none", count,
        KOKKOS_LAMBDA(int i) { statuses(i) = candidates(i).size > 0 ? CandidateStatus::won : CandidateStatus::empty; });
    return statuses;
  }

  const WorkspaceScope scope{executor.workspace};
  GreedyAmbiguityResolver<Layers, Space> resolver{
      .candidates = candidates, .statuses = statuses, .usage = usage, .settings = settings, .min_score = min_score};
  for (int open = count; open > 0; open = size_of(resolver.undecided)) {
    resolver.contest = claims.next_contest(executor);
    if constexpr (like_gpu<Space>) {
      constexpr int few = 1024;  // candidates; one team decides so many sooner than further launches would
      if (open <= few) {
        for_each_team<few / 4>(executor, "trellis::resolve::rest", 1, LastRounds<Layers, Space>{resolver, open});
        break;
      }
    }
    executor.for_each_light(
        "trellis::resolve::claim", open, KOKKOS_LAMBDA(int place) {
          if (has_lanes<RealOn<Space>>) resolver.prefetch_after(place, open);
          resolver.claim(resolver.at(place));
        });
    resolver.undecided = expand<int>(executor, "trellis::resolve::award", open, resolver);
  }
  return statuses;
}

}  // namespace trellis::detail::inline TRELLIS_TARGET

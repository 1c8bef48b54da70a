#pragma once

#include <tracking/ambiguity/greedy_resolver.hpp>
#include <tracking/finding/leading_roads.hpp>
#include <tracking/finding/road_follower.hpp>
#include <tracking/pipeline/batch.hpp>

/// The rounds in which seeds are followed and their candidates compete for hits. Method:
/// docs/finding.md#the-resolver.
namespace trellis::detail::inline TRELLIS_TARGET {

/// The candidates that all passes so far have accepted.
template <class Detector, class Space>
using AcceptedCandidates = Buffer<Candidate<track_layers<Detector>>, Space>;

template <class Space>
struct IsKept {
  View<const CandidateStatus, Space> statuses;
  bool keep_losers;
  KOKKOS_FUNCTION bool operator()(int index) const {
    return statuses(index) == CandidateStatus::won || (keep_losers && statuses(index) == CandidateStatus::lost);
  }
};

/// Adds the winners, and on request the losers, to the accepted candidates; returns how many.
template <class Space, int Layers>
TRELLIS_LAUNCHER int accept_candidates(Executor<Space>& executor, const View<Candidate<Layers>, Space>& candidates,
                                       const IsKept<Space>& is_kept, Buffer<Candidate<Layers>, Space>& accepted) {
  const View<const int, Space> kept = indices_where(executor, "trellis::resolve::kept", size_of(candidates), is_kept);
  const int first = accepted.size(), size = first + size_of(kept);
  if (size > accepted.capacity()) accepted.reserve(std::int64_t{2} * size);
  accepted.resize(size);
  const View<Candidate<Layers>, Space> all = accepted.view();
  executor.for_each_light(
      "trellis::resolve::accept", size_of(kept), KOKKOS_LAMBDA(int i) {
        candidates(kept(i)).copy_to(all(first + i));
        all(first + i).lost = is_kept.statuses(kept(i)) == CandidateStatus::lost;
      });
  return size_of(kept);
}

/// The candidates that one round of following did not accept, and the seeds that they came from.
template <class Detector, class Space>
struct Losers {
  View<int, Space> seeds{};
  View<Candidate<track_layers<Detector>>, Space> candidates{};
};

/// Follows a follower's selected seeds, and accepts those of their candidates, and of some that are `waiting` from an
/// earlier round, that win their hits and reach a score.
template <class Detector, class Space, class Follower>
TRELLIS_LAUNCHER Losers<Detector, Space> follow_once(const Batch<Detector, Space>& batch, Follower follower,
                                                     const Losers<Detector, Space>& waiting, float min_score,
                                                     AcceptedCandidates<Detector, Space>& accepted) {
  using Track = Candidate<track_layers<Detector>>;
  Executor<Space>& executor = batch.executor;
  const ResolverSettings& settings = batch.config.settings.resolver;
  const View<const int, Space> selected = follower.selected;
  const int pass = follower.input.config.pass, count = size_of(selected), carried = size_of(waiting.seeds);
  StageTimer following = batch.start(Stage::follow, pass);
  const View<Track, Space> candidates = allocate<Track>(executor, count + carried);
  follower.candidates = View<Track, Space>(candidates.data(), count);
  constexpr int per_thread = 2;  // chunks; smaller ones leave lanes empty as their branches end
  follower.chunks = SeedChunks<Space>::shared_by(executor.threads(), count, per_thread);
  executor.for_each_large("trellis::follow", follower.chunks.count(), follower);
  executor.for_each_light(
      "trellis::follow::carry", carried,
      KOKKOS_LAMBDA(int i) { waiting.candidates(i).copy_to(candidates(count + i)); });
  following.stop();

  StageTimer resolving = batch.start(Stage::resolve, pass);
  const View<const CandidateStatus, Space> statuses =
      resolve_ambiguities(executor, candidates, batch.loaded.usage, batch.claims, settings, min_score);
  const int kept = accept_candidates(executor, candidates, IsKept<Space>{statuses, settings.keep_losers}, accepted);
  const View<const int, Space> places = indices_where(executor, "trellis::resolve::lost", count + carried,
                                                      Equals<CandidateStatus, Space>{statuses, CandidateStatus::lost});
  const int lost = size_of(places), won = settings.keep_losers ? kept - lost : kept;
  Losers<Detector, Space> losers{allocate<int>(executor, lost), allocate<Track>(executor, lost)};
  executor.for_each_light(
      "trellis::resolve::losers", lost, KOKKOS_LAMBDA(int i) {
        losers.seeds(i) = places(i) < count ? selected(places(i)) : waiting.seeds(places(i) - count);
        candidates(places(i)).copy_to(losers.candidates(i));
      });
  resolving.stop({.made = won, .dropped = lost - carried});
  add_counts(batch.counters(), Stage::follow, pass,
             {.made = won + lost - carried, .dropped = count + carried - won - lost});
  return losers;
}

/// The same, and a seed that loses gets a second try among the hits that are left.
template <class Detector, class Space, class Follower>
TRELLIS_LAUNCHER void follow_and_resolve(const Batch<Detector, Space>& batch, Follower follower,
                                         AcceptedCandidates<Detector, Space>& accepted,
                                         const Losers<Detector, Space>& waiting = {}) {
  if (size_of(follower.selected) + size_of(waiting.seeds) == 0) return;
  follower.selected = follow_once(batch, follower, waiting, -huge, accepted).seeds;
  if (size_of(follower.selected) > 0) follow_once(batch, follower, {}, -huge, accepted);
}

/// Follows the leading roads first, and then the others that still have their hits.
template <class Detector, class Space>
TRELLIS_LAUNCHER void follow_roads(const Batch<Detector, Space>& batch, RoadFollower<Detector, Space> follower,
                                   AcceptedCandidates<Detector, Space>& accepted) {
  Executor<Space>& executor = batch.executor;
  const ResolverSettings& settings = batch.config.settings.resolver;
  const int count = size_of(follower.roads);
  if (count == 0) return;
  const auto choose = [&](const auto& select) {
    StageTimer timer = batch.start(Stage::follow, follower.input.config.pass);
    follower.selected = select();
    timer.stop();
  };

  // Where tracks may share hits, no road makes another redundant.
  if (!settings.enabled || settings.keep_losers || settings.max_shared_hits > 0 || settings.share_first_hit) {
    choose([&] { return all_indices(executor, count); });
    return follow_and_resolve(batch, follower, accepted);
  }
  const View<bool, Space> leads = allocate<bool>(executor, count);
  choose([&] { return find_leading_roads(executor, follower.roads, batch.claims.next_contest(executor), leads); });
  const Losers<Detector, Space> waiting = follow_once(batch, follower, {}, finding::convincing_track, accepted);
  choose([&] {
    return indices_where(executor, "trellis::follow::open", count,
                         IsOpenRoad<Space>{follower.roads, leads, batch.loaded.usage});
  });
  follow_and_resolve(batch, follower, accepted, waiting);
}

}  // namespace trellis::detail::inline TRELLIS_TARGET

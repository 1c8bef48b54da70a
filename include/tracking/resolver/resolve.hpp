#pragma once

#include <tracking/detail/expand.hpp>
#include <tracking/follower/candidate.hpp>
#include <tracking/grid/sites.hpp>
#include <tracking/resolver/bid.hpp>

/// Settles shared hits by rounds of bidding. A candidate wins once no better one that is still undecided wants any of
/// its hits, so the outcome is that of accepting candidates one by one, best first.
namespace trellis::detail {

enum class Verdict : std::uint8_t { undecided, won, lost, empty };

template <int Layers>
struct Auction {
  Array<Candidate<Layers>> candidates;
  Array<Verdict> verdicts;
  Sites sites;
  Array<std::uint64_t> bids;
  Array<int> open;  ///< one flag: some candidate is still undecided
  ResolverSettings settings;
  int round = 0;

  KOKKOS_FUNCTION void bid(int index) const {
    if (verdicts(index) != Verdict::undecided) return;
    Candidate<Layers>& candidate = candidates(index);
    int shared = 0;
    for (int i = 0; i < candidate.size; ++i) {
      const Claim claim = sites.claims(candidate.sites[i]);
      if (claim == Claim::free) continue;
      candidate.shares_hits = true;
      if (!(settings.share_first_hit && i == 0 && claim == Claim::taken_as_first)) ++shared;
    }
    // A track needs hits of its own: most of them, and a triplet all three.
    const int allowed = candidate.size <= 3 ? 0 : min(settings.max_shared_hits, (candidate.size - 1) / 2);
    if (candidate.size == 0 || shared > allowed) {
      verdicts(index) = candidate.size == 0 ? Verdict::empty : Verdict::lost;
      return;
    }
    const std::uint64_t offer = bid_of(candidate.score, index, round);
    for (int i = 0; i < candidate.size; ++i) Kokkos::atomic_fetch_max(&bids(candidate.sites[i]), offer);
  }

  KOKKOS_FUNCTION void award(int index) const {
    if (verdicts(index) != Verdict::undecided) return;
    const Candidate<Layers>& candidate = candidates(index);
    const std::uint64_t offer = bid_of(candidate.score, index, round);
    for (int i = 0; i < candidate.size; ++i) {
      if (bids(candidate.sites[i]) != offer) return void(open(0) = round);
    }
    verdicts(index) = Verdict::won;
    for (int i = 0; i < candidate.size; ++i)
      sites.claims(candidate.sites[i]) = i == 0 ? Claim::taken_as_first : Claim::taken;
  }
};

/// Decides every candidate, and claims the hits of the winners.
template <class Space, int Layers>
TRELLIS_LAUNCHER Array<Verdict> resolve(Executor<Space>& executor, const Array<Candidate<Layers>>& candidates,
                                        const Sites& sites, const ResolverSettings& settings) {
  const int count = size_of(candidates);
  const Array<Verdict> verdicts = executor.filled(count, Verdict::undecided);
  if (!settings.enabled) {
    executor.for_each(
        "trellis::resolve::none", count,
        KOKKOS_LAMBDA(int i) { verdicts(i) = candidates(i).size > 0 ? Verdict::won : Verdict::empty; });
    return verdicts;
  }
  const typename Executor<Space>::Scope scope{executor};
  Auction<Layers> auction{candidates,
                          verdicts,
                          sites,
                          executor.template array<std::uint64_t>(sites.size()),
                          executor.template array<int>(1),
                          settings};
  for (bool open = count > 0; open; open = executor.read(auction.open) == auction.round) {
    if (auction.round % ((1 << round_bits) - 1) == 0) {
      auction.round = 0;
      executor.fill(auction.bids, std::uint64_t{0});
      executor.fill(auction.open, 0);
    }
    ++auction.round;
    executor.for_each(
        "trellis::resolve::bid", count, KOKKOS_LAMBDA(int i) { auction.bid(i); });
    executor.for_each(
        "trellis::resolve::award", count, KOKKOS_LAMBDA(int i) { auction.award(i); });
  }
  return verdicts;
}

}  // namespace trellis::detail

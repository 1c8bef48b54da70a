#pragma once

#include <cstdint>
#include <tracking/edm/priority_key.hpp>
#include <tracking/kokkos_ext/allocation.hpp>
#include <tracking/kokkos_ext/relaxed_atomics.hpp>

namespace trellis::detail::inline TRELLIS_TARGET {

/// One contest for hits.
template <class Space>
struct Contest {
  View<std::uint64_t, Space> best_keys;  ///< by hit
  int round;

  [[nodiscard]] KOKKOS_FUNCTION std::uint64_t key_of(float score, int index) const {
    return priority_key(score, index, round);
  }

  KOKKOS_FORCEINLINE_FUNCTION void claim(const int* hits, int count, std::uint64_t key) const {
    for (int i = 0; i < count; ++i) raise_to(best_keys(hits[i]), key);
  }

  KOKKOS_FUNCTION void withdraw(const int* hits, int count) const {
    for (int i = 0; i < count; ++i) store_relaxed(best_keys(hits[i]), 0);
  }

  /// Whether a key is the best on all of some hits, once all have claimed them.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION bool wins(const int* hits, int count, std::uint64_t key) const {
    bool is_best = true;
    for (int i = 0; i < count; ++i) is_best &= load_relaxed(best_keys(hits[i])) == key;
    return is_best;
  }

 private:
  KOKKOS_FORCEINLINE_FUNCTION static void raise_to(std::uint64_t& best, std::uint64_t key) {
    if constexpr (is_sequential<Space>) {
      best = best > key ? best : key;
    } else {
      Kokkos::atomic_fetch_max(&best, key);
    }
  }
};

/// The keys of all contests for the hits of a batch. Each beats those before it, so the keys are cleared only at first,
/// and whenever the round no longer fits in them.
template <class Space>
class HitClaims {
 public:
  HitClaims(Executor<Space>& executor, int hits) : keys_{allocate<std::uint64_t>(executor, hits)} {}

  Contest<Space> next_contest(const Executor<Space>& executor) {
    round_ %= (1 << priority_round_bits) - 1;
    if (round_ == 0) fill(executor, keys_, std::uint64_t{0});
    return {keys_, ++round_};
  }

 private:
  View<std::uint64_t, Space> keys_;
  int round_ = 0;
};

}  // namespace trellis::detail::inline TRELLIS_TARGET

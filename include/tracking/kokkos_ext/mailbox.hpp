#pragma once

#include <cstdint>
#include <tracking/kokkos_ext/relaxed_atomics.hpp>

namespace trellis::detail::inline TRELLIS_TARGET {

/// A word of host memory into which a kernel writes a count. The host sees it there well before a fence would return.
struct Mailbox {
  static constexpr int count_bits = 48;

  std::uint64_t* word;
  std::uint16_t ticket;  ///< tells this count from earlier ones

  KOKKOS_FUNCTION void post(std::int64_t count) const {
    store_relaxed(*word, std::uint64_t{ticket} << count_bits | count);
  }

  /// The kernel may still be running when this returns.
  template <class Space>
  [[nodiscard]] std::int64_t await(const Space& space) const {
    constexpr int patience = 1 << 18;  // looks; about 0.1 ms, beside which a fence costs little
    for (int looks = 0; load_relaxed(*word) >> count_bits != ticket; ++looks) {
      if (looks < patience) continue;
      space.fence();
      break;
    }
    return static_cast<std::int64_t>(load_relaxed(*word) & ((std::uint64_t{1} << count_bits) - 1));
  }
};

}  // namespace trellis::detail::inline TRELLIS_TARGET

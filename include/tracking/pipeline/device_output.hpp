#pragma once

#include <tracking/kokkos_ext/courier.hpp>
#include <tracking/kokkos_ext/executor.hpp>
#include <tracking/result.hpp>

namespace trellis::detail::inline TRELLIS_TARGET {

/// A table of a result that stays in a space's memory. It outlasts the batches, so it is no part of the workspace.
template <class T, class Space>
class DeviceTable {
 public:
  /// The rows from `first` on, to be written. Those before are kept.
  View<T, Space> rows(const Executor<Space>& executor, std::size_t first, std::size_t count) {
    if (first + count > values_.size()) {
      using Memory = typename Space::memory_space;
      const Kokkos::View<T*, Memory> larger{Kokkos::view_alloc(Kokkos::WithoutInitializing, "trellis::result"),
                                            (first + count) * 3 / 2};
      executor.template copy<Memory, Memory>(larger.data(), values_.data(), first);
      executor.wait();
      values_ = larger;
    }
    return View<T, Space>(values_.data() + first, count);
  }

 private:
  Kokkos::View<T*, typename Space::memory_space> values_;
};

/// Takes the place of a ResultBuilder's tracks and hits, while it `is_wanted`. Otherwise those of a large batch lie
/// here while the courier takes them to the host.
template <class Space>
struct DeviceOutput {
  bool is_wanted = false;
  DeviceTable<Track, Space> tracks{};
  DeviceTable<std::uint64_t, Space> hit_ids{};
  DeviceTable<Vertex, Space> vertices{};
  Courier<Space> courier{};
};

}  // namespace trellis::detail::inline TRELLIS_TARGET

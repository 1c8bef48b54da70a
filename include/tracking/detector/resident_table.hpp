#pragma once

#include <tracking/kokkos_ext/executor.hpp>
#include <vector>

namespace trellis::detail::inline TRELLIS_TARGET {

/// A table that never changes, and is too large to be uploaded for each input. A CPU reads it where it lies, and a GPU
/// keeps a copy outside the workspace.
template <class T, class Space>
class ResidentTable {
 public:
  /// `rows` must be the same in every call.
  View<const T, Space> of(const Executor<Space>& executor, const std::vector<T>& rows) {
    if constexpr (on_host<Space>) {
      return View<const T, Space>(rows.data(), rows.size());
    } else {
      if (copy_.size() != rows.size()) {
        copy_ = Kokkos::View<T*, Space>{Kokkos::view_alloc(Kokkos::WithoutInitializing, "trellis::table"), rows.size()};
        executor.template copy<typename Space::memory_space, Kokkos::HostSpace>(copy_.data(), rows.data(), rows.size());
        executor.wait();  // the next input may run on another instance
      }
      return copy_;
    }
  }

 private:
  Kokkos::View<T*, Space> copy_;
};

}  // namespace trellis::detail::inline TRELLIS_TARGET

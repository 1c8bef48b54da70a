#pragma once

#include <optional>
#include <tracking/kokkos_ext/executor.hpp>

namespace trellis::detail::inline TRELLIS_TARGET {

/// Copies to the host on an instance of its own, while the executor's kernels go on.
template <class Space>
class Courier {
 public:
  /// The executor must have finished writing the values. They and their place on the host must last until `wait`.
  template <class T>
  void send(const Executor<Space>& executor, const View<T, Space>& values, T* host) {
    if (!own_) own_ = Executor<Space>{sibling_of(executor.space), Workspace<Memory>{}};
    own_->template copy<Kokkos::HostSpace, Memory>(host, values.data(), values.size());
    is_busy_ = true;
  }

  void wait() {
    if (std::exchange(is_busy_, false) && own_) own_->wait();
  }

 private:
  using Memory = typename Space::memory_space;

  std::optional<Executor<Space>> own_;
  bool is_busy_ = false;
};

}  // namespace trellis::detail::inline TRELLIS_TARGET

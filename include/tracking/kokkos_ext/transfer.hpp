#pragma once

#include <span>
#include <tracking/kokkos_ext/allocation.hpp>
#include <type_traits>
#include <vector>

/// Moves values between the host and an executor's memory.
namespace trellis::detail::inline TRELLIS_TARGET {

template <class T, class Space>
View<T, Space> upload(Executor<Space>& executor, const std::vector<T>& host) {
  View<T, Space> values = allocate<T>(executor, host.size());
  executor.template copy<typename Space::memory_space, Kokkos::HostSpace>(values.data(), host.data(), host.size());
  return values;
}

/// The values of a View where the host can read them, until the next call. This waits for the executor.
template <class T, class Space>
std::span<const T> on_the_host(Executor<Space>& executor, const View<T, Space>& values) {
  if constexpr (like_gpu<Space>) {
    executor.pinned_staging.reset();
    auto* const host =
        reinterpret_cast<std::remove_const_t<T>*>(executor.pinned_staging.allocate(values.size() * sizeof(T)));
    executor.template copy<PinnedSpace, typename Space::memory_space>(host, values.data(), values.size());
    executor.wait();
    return {host, values.size()};
  } else {
    return {values.data(), values.size()};
  }
}

/// Appends a View to a vector.
template <class T, class Space>
void download(Executor<Space>& executor, const View<T, Space>& values, std::vector<std::remove_const_t<T>>& host) {
  const std::span<const T> arrived = on_the_host(executor, values);
  host.insert(host.end(), arrived.begin(), arrived.end());
}

/// The first value of a View.
template <class T, class Space>
[[nodiscard]] std::remove_const_t<T> read(Executor<Space>& executor, const View<T, Space>& values) {
  return on_the_host(executor, values)[0];
}

}  // namespace trellis::detail::inline TRELLIS_TARGET

#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <limits>
#include <tracking/kokkos_ext/executor.hpp>
#include <tracking/kokkos_ext/index_range.hpp>
#include <tracking/simd/memory.hpp>

/// Cuts Views from an executor's workspace. They live until the enclosing WorkspaceScope ends.
namespace trellis::detail::inline TRELLIS_TARGET {

/// Uninitialised, with `padding` more elements behind it.
template <class T, class Space>
View<T, Space> allocate(Executor<Space>& executor, std::int64_t size, int padding = 0) {
  if (size > std::numeric_limits<int>::max()) throw OutOfMemory{};
  return View<T, Space>(reinterpret_cast<T*>(executor.workspace.allocate((size + padding) * sizeof(T))),
                        static_cast<std::size_t>(size));
}

/// For a View that is scanned, or whose end is read or written in whole lanes. Lanes find zeros in the padding.
template <class T, class Space>
View<T, Space> allocate_padded(Executor<Space>& executor, std::int64_t size) {
  View<T, Space> values = allocate<T>(executor, size, view_padding);
  // A GPU ignores what it reads there, but a host that runs its algorithms could raise an exception on a stray float.
  if constexpr (!like_gpu<Space> || (on_host<Space> && std::is_floating_point_v<T>))
    std::fill_n(values.data() + size, view_padding, T{});
  return values;
}

/// Sets some values, within a kernel, to one whose bytes are all alike.
template <class T, class Space>
KOKKOS_FORCEINLINE_FUNCTION void set_all(const View<T, Space>& values, IndexRange range, T value) {
  if constexpr (like_gpu<Space>) {
    for (int i = range.begin; i < range.end; ++i) values(i) = value;
  } else {
    memset(static_cast<void*>(&values(range.begin)), *reinterpret_cast<const unsigned char*>(&value),
           range.size() * sizeof(T));
  }
}

template <class T, class Space>
TRELLIS_LAUNCHER void fill(const Executor<Space>& executor, const View<T, Space>& values, const T& value) {
  const auto set = KOKKOS_LAMBDA(int i) { values(i) = value; };
  if constexpr (is_sequential<Space>) {
    executor.for_each("trellis::fill", 1, [&](int) {
      // Compilers write a fixed number of values in whole vectors.
      std::array<T, view_padding> block;
      block.fill(value);
      T* place = values.data();
      for (std::size_t i = 0; i < values.size() / block.size(); ++i, place += block.size())
        memcpy(static_cast<void*>(place), &block, sizeof block);
      std::fill_n(place, values.size() % block.size(), value);
    });
  } else {
    executor.for_each_light("trellis::fill", size_of(values), set);
  }
}

template <class T, class Space>
View<T, Space> filled(Executor<Space>& executor, std::int64_t size, const T& value) {
  View<T, Space> values = allocate<T>(executor, size);
  fill(executor, values, value);
  return values;
}

/// For sums of whole numbers that are too large to be the argument of a kernel.
template <class T, class Space>
View<T, Space> zeroed(Executor<Space>& executor, std::int64_t size) {
  View<T, Space> values = allocate<T>(executor, size);
  fill(executor, View<int, Space>(reinterpret_cast<int*>(values.data()), size * sizeof(T) / sizeof(int)), 0);
  return values;
}

/// 0, 1, 2 and so on.
template <class Space>
TRELLIS_LAUNCHER View<int, Space> all_indices(Executor<Space>& executor, int count) {
  View<int, Space> indices = allocate<int>(executor, count);
  executor.for_each_light(
      "trellis::indices", count, KOKKOS_LAMBDA(int i) { indices(i) = i; });
  return indices;
}

}  // namespace trellis::detail::inline TRELLIS_TARGET

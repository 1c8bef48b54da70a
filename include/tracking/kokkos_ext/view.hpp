#pragma once

#include <Kokkos_Core.hpp>
#include <cstddef>
#include <tracking/simd/target.hpp>

namespace trellis::detail::inline TRELLIS_TARGET {

using Unmanaged = Kokkos::MemoryTraits<Kokkos::Unmanaged>;

/// The data of all kernels. These Views are cut from a Workspace, which owns the memory.
template <class T, class Space>
using View = Kokkos::View<T*, Space, Unmanaged>;

/// A table whose size is known at compile time. Kokkos allows none of size 0.
template <class T, std::size_t Size, class Space>
using FixedView = Kokkos::View<T[Size == 0 ? 1 : Size], Space, Unmanaged>;

template <class... Properties>
KOKKOS_FORCEINLINE_FUNCTION int size_of(const Kokkos::View<Properties...>& view) {
  return view.extent_int(0);
}

}  // namespace trellis::detail::inline TRELLIS_TARGET

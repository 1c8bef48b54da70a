#pragma once

#include <Kokkos_Core.hpp>
#include <algorithm>
#include <cstdint>
#include <cstring>
#include <tracking/kokkos_ext/back_end.hpp>
#include <tracking/kokkos_ext/compatibility.hpp>
#include <tracking/kokkos_ext/large_kernel.hpp>
#include <tracking/kokkos_ext/view.hpp>
#include <tracking/kokkos_ext/workspace.hpp>

namespace trellis::detail::inline TRELLIS_TARGET {

/// A kernel for a CPU, which runs a body on one part of its indices. With the body's type hidden, all kernels share one
/// instantiation of Kokkos::parallel_for, which is slow to compile.
struct HostKernel {
  const void* body;
  void (*run)(const void* body, int begin, int end);
  int count;
  int parts = 1;

  template <class Body>
  static HostKernel of(const Body& body, int count) {
    return {.body = &body, .run = run_range<Body>, .count = count};
  }

  void operator()(int part) const { run(body, first_of(part), first_of(part + 1)); }

 private:
  [[nodiscard]] int first_of(int part) const { return static_cast<int>(std::int64_t{count} * part / parts); }

  template <class Body>
  static void run_range(const void* __restrict__ body, int begin, int end) {
    for (int i = begin; i < end; ++i) (*static_cast<const Body*>(body))(i);
  }
};

template <class Space>
[[gnu::noinline]] void for_each_on_host(const Space& space, const char* label, HostKernel kernel, bool is_profiled,
                                        int threads) {
  // Parts differ in their work, so each thread takes several. More would cost a small kernel more than its work.
  constexpr int parts_per_thread = 4;
  // A launch on one thread only tells the profiler, and costs as much as many a kernel.
  if ((threads == 1 || kernel.count == 1) && !is_profiled) return kernel(0);
  if (threads > 1) kernel.parts = std::min(kernel.count, threads * parts_per_thread);
  using Policy = Kokkos::RangePolicy<Space, Kokkos::IndexType<int>, Kokkos::Schedule<Kokkos::Dynamic>>;
  Kokkos::parallel_for(label, Policy(space, 0, kernel.parts, Kokkos::ChunkSize{1}), kernel);
}

/// Of a light kernel: so many take about the microseconds that a launch on several threads costs.
inline constexpr int few_indices = 256;

/// What the teams of a kernel count together. The last to finish sets both back to zero.
struct TileProgress {
  std::int64_t items;
  int teams;
};

/// An execution space instance and its working memory: all that a stage needs in order to run kernels.
template <class Space>
struct Executor {
  using Memory = typename Space::memory_space;

  Space space;
  Workspace<Memory> workspace;
  Workspace<PinnedSpace> pinned_staging{};            ///< through which small copies to and from a GPU pass
  Kokkos::View<TileProgress*, Space> progress{};      ///< one, once a kernel needs it
  Kokkos::View<std::uint64_t*, PinnedSpace> total{};  ///< one: the word of a Mailbox
  std::uint16_t totals = 0;                           ///< its latest ticket
  bool is_profiled = true;                            ///< whether a Kokkos tool may be listening

  [[nodiscard]] int threads() const { return is_sequential<Space> ? 1 : space.concurrency(); }

  /// Launches `body(index)` for the indices below `count`.
  template <class Body>
  void for_each(const char* label, int count, const Body& body) const {
    if (count == 0) return;
    if constexpr (on_host<Space>) {
      for_each_on_host(space, label, HostKernel::of(body, count), is_profiled, space.concurrency());
    } else {
      const Kokkos::RangePolicy<Space, Kokkos::IndexType<int>> policy(space, 0, count);
      Kokkos::parallel_for(
          label, Kokkos::Experimental::require(policy, Kokkos::Experimental::WorkItemProperty::HintLightWeight), body);
    }
  }

  /// The same for a body that does little. Waking a CPU's other threads would take longer than a few such indices.
  template <class Body>
  void for_each_light(const char* label, int count, const Body& body) const {
    if constexpr (on_host<Space> && !like_gpu<Space>) {
      if (0 < count && count < few_indices)
        return for_each_on_host(space, label, HostKernel::of(body, count), is_profiled, 1);
    }
    for_each(label, count, body);
  }

  /// The same for a large body that takes its own address.
  template <class Body>
  void for_each_large(const char* label, int count, const Body& body) const {
    if constexpr (on_host<Space>) {
      for_each(label, count, body);
    } else if (count > 0) {
      launch_large(space, label, SpreadBody{body, count});
    }
  }

  /// Copies between two memory spaces, in the order of this instance's work. Bytes serve every T with one deep_copy,
  /// which is slow to compile.
  template <class To, class From, class T>
  void copy(T* to, const T* from, std::size_t count) const {
    if (count == 0) return;
    if constexpr (!like_gpu<Space> && Kokkos::SpaceAccessibility<Space, From>::accessible) {
      std::memcpy(to, from, count * sizeof(T));
    } else {
      Kokkos::deep_copy(space, View<char, To>(reinterpret_cast<char*>(to), count * sizeof(T)),
                        View<const char, From>(reinterpret_cast<const char*>(from), count * sizeof(T)));
    }
  }

  /// Returns once all work launched so far is done. A host's kernels are done when their launch returns.
  void wait() const {
    if constexpr (like_gpu<Space>) space.fence();
  }
};

}  // namespace trellis::detail::inline TRELLIS_TARGET

#pragma once

#include <span>
#include <tracking/clustering/find_clusters.hpp>
#include <tracking/detector/resident_table.hpp>
#include <tracking/digit_counters.hpp>
#include <tracking/pipeline/input.hpp>

namespace trellis::inline TRELLIS_TARGET {

/// Turns digits into hits: pixels of one module and frame that touch by a side or a corner make a cluster. It leaves
/// out Geometry::hot_pixels, keeps its memory between calls, and serves one thread at a time. Kokkos must be
/// initialised for as long as it lives.
///
/// Digits may come in any order, and fastest in that of frame, module, column and row. The hits always come in that
/// order, of their first pixels, and are numbered from `first_id`. To stream, give each call whole frames.
template <class ExecutionSpace = Kokkos::DefaultExecutionSpace>
class Clusterer {
 public:
  /// Hits in the execution space's memory, which the clusterer owns.
  using HitView = Kokkos::View<const Hit*, ExecutionSpace, Kokkos::MemoryTraits<Kokkos::Unmanaged>>;

  /// Throws std::invalid_argument if the geometry is impossible, or has no modules.
  Clusterer(const ExecutionSpace& space, const Geometry& geometry)
      : tables_{checked(geometry)}, executor_{space, detail::Workspace<typename ExecutionSpace::memory_space>{}} {}

  /// `digits` is a contiguous range on the host, or a View in any memory space. The hits are in the space's memory,
  /// where a Tracker can take them, and are valid until the next call. It does not wait for the space to finish them.
  template <class Digits>
  HitView run_to_view(const ExecutionSpace& space, const Digits& digits, std::uint64_t first_id = 0) {
    executor_.wait();  // the last call's kernels may still use the workspace
    executor_.space = space;
    executor_.workspace.reset();
    const detail::ClusteringInput<ExecutionSpace> input{
        .digits = readable(digits),
        .mask = {matrices_.of(executor_, tables_.matrices), hot_pixels_.of(executor_, tables_.hot_pixels)},
        .planes = planes_.of(executor_, tables_.planes),
        .first_id = first_id};
    return detail::find_clusters(executor_, input, counters_);
  }

  /// As `run_to_view`, with the hits in host memory.
  template <class Digits>
  std::span<const Hit> run(const ExecutionSpace& space, const Digits& digits, std::uint64_t first_id = 0) {
    return detail::on_the_host(executor_, run_to_view(space, digits, first_id));
  }

  /// What became of the digits of the last call.
  [[nodiscard]] const DigitCounters& counters() const { return counters_; }

 private:
  static const Geometry& checked(const Geometry& geometry) {
    validate(geometry);
    detail::require(!geometry.modules.empty(), "digits need a detector with modules");
    return geometry;
  }

  template <class Digits>
  detail::View<const Digit, ExecutionSpace> readable(const Digits& digits) {
    detail::require(digits.size() <= std::numeric_limits<int>::max() / 2,
                    "one input can hold a billion digits; pass more in parts");
    if constexpr (Kokkos::is_view<Digits>::value) {
      static_assert(Digits::rank == 1, "Trellis: a View of digits must have one dimension");
      detail::require(digits.span_is_contiguous(), "a View of digits must be contiguous");
      return detail::readable_hits<typename Digits::memory_space>(executor_, digits.data(), digits.size());
    } else {
      return detail::readable_hits<Kokkos::HostSpace>(executor_, digits.data(), digits.size());
    }
  }

  detail::PixelTables tables_;
  detail::Executor<ExecutionSpace> executor_;
  detail::ResidentTable<detail::PixelMatrix, ExecutionSpace> matrices_;
  detail::ResidentTable<detail::PixelPlane, ExecutionSpace> planes_;
  detail::ResidentTable<std::uint64_t, ExecutionSpace> hot_pixels_;
  DigitCounters counters_;
};

}  // namespace trellis::inline TRELLIS_TARGET

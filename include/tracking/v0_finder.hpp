#pragma once

#include <algorithm>
#include <tracking/analysis/find_v0s.hpp>
#include <tracking/detector/detector_model.hpp>
#include <tracking/pipeline/input.hpp>
#include <tracking/result_views.hpp>

namespace trellis::inline TRELLIS_TARGET {

/// Finds K0s and Lambda decays among the tracks of a result, in kernels. It keeps its memory between calls, and serves
/// one thread at a time. Kokkos must be initialised for as long as it lives. Manual: docs/analysis.md#the-v0-finder.
template <class ExecutionSpace = Kokkos::DefaultExecutionSpace>
class V0Finder {
 public:
  /// `geometry` and `fit` are those of the tracker. Throws std::invalid_argument if they or the settings are
  /// impossible, or if there is no field.
  V0Finder(const ExecutionSpace& space, const Geometry& geometry, const FitSettings& fit = {},
           const V0Settings& settings = {})
      : model_{checked(geometry, fit, settings), fit},
        settings_{settings},
        executor_{space, detail::Workspace<Memory>{}} {
    detail::require(model_.constants().model.has_field(), "V0s need a field, as their masses come from momenta");
  }

  /// The list is valid until the next call. Throws std::invalid_argument if the result is not in the order of time.
  const V0List& run(const ExecutionSpace& space, const Result& result) {
    const auto start = [](const auto& item) { return item.time.begin; };
    detail::require(
        std::ranges::is_sorted(result.tracks, {}, start) && std::ranges::is_sorted(result.vertices, {}, start),
        "tracks and vertices must be sorted by the start of their time");
    start_on(space);
    return find(readable(result.tracks), readable(result.vertices), result);
  }

  /// The same for a result that Tracker::run_to_views has left on a GPU.
  const V0List& run(const ExecutionSpace& space, const ResultViews<ExecutionSpace>& views) {
    start_on(space);
    return find(views.tracks, views.vertices, *views.summary);
  }

 private:
  using Memory = typename ExecutionSpace::memory_space;

  static const Geometry& checked(const Geometry& geometry, const FitSettings& fit, V0Settings settings) {
    validate(geometry);
    validate(Settings{.fit = fit});
    describe(settings, [](const Description& allowed, double value) {
      detail::require(value >= allowed.lowest && value <= allowed.highest,
                      "setting v0s." + std::string{allowed.name} + " is out of its range");
    });
    return geometry;
  }

  void start_on(const ExecutionSpace& space) {
    executor_.space = space;
    executor_.workspace.reset();
  }

  template <class T>
  detail::View<const T, Memory> readable(const std::vector<T>& values) {
    return detail::readable_hits<Kokkos::HostSpace>(executor_, values.data(), values.size());
  }

  const V0List& find(const detail::View<const Track, Memory>& tracks,
                     const detail::View<const Vertex, Memory>& vertices, const Result& summary) {
    std::int64_t longest = 0;
    for (const Vertex& vertex : summary.vertices) longest = std::max(longest, vertex.time.end - vertex.time.begin);
    const auto detector = model_.view<Memory>([this](const auto& values) { return this->readable(values); });
    detail::find_v0s(executor_, detail::V0Input<Memory>{detector, tracks, vertices, longest, settings_}, list_);
    return list_;
  }

  detail::DetectorModel model_;
  V0Settings settings_;
  detail::Executor<ExecutionSpace> executor_;
  V0List list_;
};

}  // namespace trellis::inline TRELLIS_TARGET

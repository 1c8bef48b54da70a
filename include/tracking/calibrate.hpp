#pragma once

#include <Kokkos_Core.hpp>
#include <algorithm>
#include <span>
#include <tracking/calibration.hpp>
#include <tracking/calibration/calibrator.hpp>
#include <tracking/calibration/hot_pixels.hpp>
#include <vector>

/// Measures a detector from its own data, without truth. Manual: docs/calibration.md.
namespace trellis::inline TRELLIS_TARGET {

/// The pixels that fire far more often than those about them, sorted. Each of the `samples` has frames of its own.
/// Throws std::invalid_argument for a digit that is on no module, or for more than 10^9 digits.
template <class ExecutionSpace>
std::vector<Pixel> find_hot_pixels(const ExecutionSpace& space, const Geometry& geometry,
                                   std::span<const std::span<const Digit>> samples) {
  using namespace detail;
  using Set = KeySet<ExecutionSpace>;
  std::int64_t digits = 0;
  for (const std::span<const Digit> sample : samples) {
    digits += std::ssize(sample);
    require(digits <= hot::most_digits, "hot pixels can be looked for in at most 1,000,000,000 digits");
    require(std::ranges::all_of(sample, [&](const Digit& digit) { return has_pixel(geometry, digit.pixel); }),
            "a digit is on no module of the detector");
  }
  std::vector<float> pixels;
  for (const Module& module : geometry.modules) pixels.push_back(as_real(module.columns()) * as_real(module.rows()));

  Executor<ExecutionSpace> executor{space, Workspace<typename ExecutionSpace::memory_space>{}};
  const auto set_for = [&](std::int64_t keys) { return Set{filled(executor, 2 * keys + 1, Set::none)}; };
  const PixelCounts<ExecutionSpace> counts{set_for(digits), filled(executor, 2 * digits + 1, 0),
                                           filled(executor, std::ssize(pixels), 0),
                                           filled(executor, std::ssize(pixels), 0)};
  for (const std::span<const Digit> sample : samples) {
    const WorkspaceScope scope{executor.workspace};
    const View<Digit, ExecutionSpace> own = allocate<Digit>(executor, std::ssize(sample));
    executor.template copy<typename ExecutionSpace::memory_space, Kokkos::HostSpace>(own.data(), sample.data(),
                                                                                     sample.size());
    executor.for_each("trellis::hot_pixels::count", size_of(own),
                      CountDigits<ExecutionSpace>{own, set_for(size_of(own)), set_for(size_of(own)), counts});
  }
  const ListHotPixels<ExecutionSpace> search{counts, upload(executor, pixels), allocate<Pixel>(executor, digits / 2),
                                             filled(executor, 1, 0)};
  executor.for_each("trellis::hot_pixels::list", size_of(counts.by_slot), search);
  std::vector<Pixel> found;
  download(executor, View<Pixel, ExecutionSpace>(search.list.data(), read(executor, search.size)), found);
  std::ranges::sort(found);
  return found;
}

/// Finds the silent modules, the time offsets, the beam and the alignment. The hot pixels are those of the first
/// sample's geometry. `reconstruct(geometry, settings, hits)` returns a tracker's Result, and is called about a dozen
/// times for each sample. All samples must list the modules in the same order.
/// Throws std::invalid_argument for impossible settings, for samples of different detectors, and for a repeated hit id.
template <class ExecutionSpace, class Reconstruct>
CalibrationReport calibrate(const ExecutionSpace& space, std::span<const CalibrationSample> samples,
                            Reconstruct reconstruct, const CalibrationSettings& settings = {}) {
  detail::validate(samples, settings);
  return detail::Calibrator<ExecutionSpace>{space, samples, settings, std::move(reconstruct)}.run();
}

}  // namespace trellis::inline TRELLIS_TARGET

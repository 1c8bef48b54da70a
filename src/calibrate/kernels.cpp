#include <calibrate/kernels.hpp>
#include <tracking/calibrate.hpp>
#include <tracking/residuals.hpp>

namespace trellis::kernels {

using Space = Kokkos::DefaultExecutionSpace;

std::vector<Pixel> find_hot_pixels(const Geometry& geometry, std::span<const std::span<const Digit>> samples) {
  return trellis::find_hot_pixels(Space{}, geometry, samples);
}

CalibrationReport calibrate(std::span<const CalibrationSample> samples, const Reconstruct& reconstruct,
                            const CalibrationSettings& settings) {
  return trellis::calibrate(Space{}, samples, reconstruct, settings);
}

void for_each_residual(const Geometry& geometry, const FitSettings& settings, std::span<const Hit> hits,
                       const Result& result, const ResidualVisitors& visit) {
  trellis::for_each_residual(Space{}, geometry, settings, hits, result, visit);
}

}  // namespace trellis::kernels

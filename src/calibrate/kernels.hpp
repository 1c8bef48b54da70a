#pragma once

#include <functional>
#include <span>
#include <tracking/calibration.hpp>
#include <tracking/result.hpp>
#include <vector>

/// The library's calibration on the default execution space, behind a header that needs neither Kokkos nor Eigen.
namespace trellis::kernels {

using Reconstruct = std::function<Result(const Geometry&, const Settings&, std::span<const Hit>)>;

std::vector<Pixel> find_hot_pixels(const Geometry& geometry, std::span<const std::span<const Digit>> samples);

CalibrationReport calibrate(std::span<const CalibrationSample> samples, const Reconstruct& reconstruct,
                            const CalibrationSettings& settings);

void for_each_residual(const Geometry& geometry, const FitSettings& settings, std::span<const Hit> hits,
                       const Result& result, const ResidualVisitors& visit);

}  // namespace trellis::kernels

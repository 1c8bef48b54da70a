#pragma once

#include <filesystem>
#include <io/calibration_summary.hpp>
#include <io/run_settings.hpp>

namespace trellis::calibration {

/// Gives a calibration the tracker of a run. Throws std::invalid_argument for an impossible setting, or one of `input`.
CalibrationSettings with_tracker(CalibrationSettings settings, const io::RunSettings& run);

/// Calibrates on the sample folders of `origin`, and writes the result's folder, whole or not at all. Kokkos must be
/// running.
CalibrationReport calibrate_samples(const io::CalibrationOrigin& origin, const std::filesystem::path& output,
                                    int threads);

}  // namespace trellis::calibration

#pragma once

#include <filesystem>
#include <string>
#include <tracking/calibration.hpp>
#include <vector>

/// What a calibration says about itself. Formats: docs/calibration.md#the-folder.
namespace trellis::io {

/// How a calibration was made.
struct CalibrationOrigin {
  std::string program;
  std::vector<std::string> samples;
  CalibrationSettings settings;
};

/// What it changed and how sure it is, in a few lines.
std::string format_calibration(const CalibrationReport& report);

/// Writes summary.json, groups.csv and residual_histograms.csv into a folder that exists.
void write_calibration_summary(const std::filesystem::path& folder, const CalibrationReport& report,
                               const CalibrationOrigin& origin);

}  // namespace trellis::io

#pragma once

#include <filesystem>
#include <tracking/calibration.hpp>
#include <vector>

/// The files of a calibration folder that reconstruction reads. Formats: docs/calibration.md#the-folder.
namespace trellis::io {

/// The version of calibration.json, and with it of the folder's tables.
inline constexpr int calibration_format_version = 1;

/// A calibration with the folder that it came from, which its errors name.
class StoredCalibration {
 public:
  explicit StoredCalibration(std::filesystem::path folder);

  [[nodiscard]] const Calibration& calibration() const { return calibration_; }
  /// Those that were read.
  [[nodiscard]] const std::vector<std::filesystem::path>& files() const { return files_; }

  /// Throws an InputError if the calibration is of another detector.
  [[nodiscard]] Geometry applied_to(Geometry geometry) const;

 private:
  std::filesystem::path folder_;
  Calibration calibration_;
  std::vector<std::filesystem::path> files_;
};

/// A sample's detector, with a calibration unless that is null.
Geometry read_detector_of(const std::filesystem::path& sample, const StoredCalibration* calibration);

/// Writes the files into a folder that exists. `modules`, if there are any, add the errors of each module to its row.
void write_calibration(const std::filesystem::path& folder, const Calibration& calibration,
                       const std::vector<Placement>& modules = {});

}  // namespace trellis::io

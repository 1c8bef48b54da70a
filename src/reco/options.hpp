#pragma once

#include <io/calibration_files.hpp>
#include <io/run_settings.hpp>
#include <io/table_format.hpp>
#include <memory>
#include <optional>
#include <string>

namespace trellis::reco {

struct Options {
  std::string program;
  io::RunSettings settings;
  std::shared_ptr<const io::StoredCalibration> calibration;  ///< or null
  io::TableFormat format = io::TableFormat::csv;
  int threads = 1;
  std::optional<int> repeats;  ///< if given, even as 1, a sample is loaded whole
  bool resume = false;
  bool show_stages = false, show_progress = false;
};

}  // namespace trellis::reco

#pragma once

#include <io/run_settings.hpp>
#include <optional>
#include <string>

namespace trellis::reco {

struct Options {
  std::string program;
  io::RunSettings settings;
  int threads = 1;
  std::optional<int> repeats;  ///< if given, even as 1, a sample is loaded whole
  bool resume = false;
  bool show_stages = false, show_progress = false;
};

}  // namespace trellis::reco

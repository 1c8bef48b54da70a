#pragma once

#include <io/run_settings.hpp>
#include <reco/jobs.hpp>
#include <string>
#include <vector>

namespace trellis::reco {

struct BatchOptions {
  std::string program;
  io::RunSettings settings;
  int threads = 1, repeats = 1;
  bool resume = false;
  bool show_stages = false, show_progress = false;
};

/// Numbers of samples.
struct Tally {
  int failed = 0, with_skipped_frames = 0;
};

/// Reconstructs each sample while the next is read. A fault in one is reported, and does not stop the others.
Tally run_batch(const std::vector<Job>& jobs, const BatchOptions& options);

}  // namespace trellis::reco

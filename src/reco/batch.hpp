#pragma once

#include <functional>
#include <memory>
#include <reco/jobs.hpp>
#include <reco/options.hpp>
#include <vector>

namespace trellis::reco {

/// Numbers of samples.
struct Tally {
  int failed = 0, with_skipped_frames = 0, with_warnings = 0;
};

/// Starts Kokkos with so many threads. It runs for as long as the result lives.
using StartBackEnd = std::function<std::shared_ptr<const void>(int)>;

/// Reconstructs each sample while the start of the next is read. A fault in one is reported, and does not stop the
/// others.
Tally run_batch(const std::vector<Job>& jobs, const Options& options, const StartBackEnd& start_back_end);

}  // namespace trellis::reco

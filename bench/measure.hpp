#pragma once

#include <benchmark/benchmark.h>

#include <io/sample_digits.hpp>
#include <io/sample_truth.hpp>
#include <tracking/settings.hpp>
#include <vector>

namespace trellis::bench {

struct Load {
  std::int64_t million_hits = 0;  ///< a sample is repeated in time up to this; 0 takes it once
  std::int64_t threads = 1;       ///< that share an input
  std::int64_t feeds = 1;         ///< trackers side by side, each with a host thread and inputs of its own
  bool times_kernels = false;     ///< which makes each one wait for the last
  Settings settings{};
};

/// Times the chain from hits in host memory to tracks and vertices in host memory. The samples take turns.
void measure(benchmark::State& state, const std::vector<LabelledSample>& samples, const Load& load);

/// The same for ITS2 from compact hits, and on request with the result left in Views.
void measure_transfers(benchmark::State& state, const LabelledSample& sample, std::int64_t million_hits,
                       bool leaves_result);

/// Times the clustering from digits to hits, both in the execution space's memory. The sample is repeated in time.
void measure_clustering(benchmark::State& state, const DigitSample& sample, std::int64_t million_digits, bool shuffles);

}  // namespace trellis::bench

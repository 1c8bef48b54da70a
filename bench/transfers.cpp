#include <geometry/its2.hpp>
#include <tracking/tracker.hpp>

#include "input.hpp"

namespace trellis::bench {

void measure_transfers(benchmark::State& state, const LabelledSample& sample, std::int64_t million_hits,
                       bool leaves_result) {
  const Input plain = repeated(sample, million_hits * 1'000'000 / std::ssize(sample.hits));
  const Kokkos::View<CompactHit*, InputSpace> hits{"hits", plain.size()};
  std::transform(plain.data(), plain.data() + plain.size(), hits.data(), compact);
  const Kokkos::DefaultExecutionSpace space;
  Tracker<Its2> tracker{space, sample.geometry};
  const auto run = [&] {
    return leaves_result ? tracker.run_to_views(space, hits).tracks.size() : tracker.run(space, hits).tracks.size();
  };
  run();
  state.counters["tracks"] = static_cast<double>(run());
  while (state.KeepRunning()) run();
  state.counters["hits/s"] = {static_cast<double>(hits.size()), benchmark::Counter::kIsIterationInvariantRate};
}

}  // namespace trellis::bench

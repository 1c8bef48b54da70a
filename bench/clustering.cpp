#include <random>
#include <tracking/clusterer.hpp>

#include "measure.hpp"

namespace trellis::bench {

void measure_clustering(benchmark::State& state, const DigitSample& sample, std::int64_t million_digits,
                        bool shuffles) {
  const std::int64_t count = std::ssize(sample.digits);
  const std::int64_t copies = std::max<std::int64_t>(million_digits * 1'000'000 / count, 1);
  const auto [first, last] = std::ranges::minmax(sample.digits, {}, &Digit::frame);
  const Kokkos::View<Digit*> digits{"digits", static_cast<std::size_t>(count * copies)};
  const auto on_host = Kokkos::create_mirror_view(digits);
  for (std::int64_t i = 0; i < count * copies; ++i) {
    on_host(i) = sample.digits[i % count];
    on_host(i).frame += i / count * (last.frame - first.frame + 1);
  }
  if (shuffles) std::shuffle(on_host.data(), on_host.data() + on_host.size(), std::mt19937{});
  Kokkos::deep_copy(digits, on_host);

  const Kokkos::DefaultExecutionSpace space;
  Clusterer<> clusterer{space, sample.geometry};
  const auto run = [&] {
    const std::size_t hits = clusterer.run_to_view(space, digits).size();
    space.fence();
    return hits;
  };
  run();
  state.counters["hits"] = static_cast<double>(run());
  while (state.KeepRunning()) run();
  state.counters["digits/s"] = {static_cast<double>(digits.size()), benchmark::Counter::kIsIterationInvariantRate};
}

}  // namespace trellis::bench

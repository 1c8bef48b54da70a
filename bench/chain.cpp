// The whole chain and each of its stages, in hits per second, with the efficiency that it ran at.
#include <benchmark/benchmark.h>

#include <geometry/alice3.hpp>
#include <geometry/cms.hpp>
#include <geometry/its2.hpp>
#include <score/score.hpp>
#include <simulate/simulate.hpp>
#include <tracking/tracker_pool.hpp>

namespace {

using namespace trellis;

#ifdef KOKKOS_ENABLE_CUDA
using InputMemory = Kokkos::CudaHostPinnedSpace;  // what a readout that feeds a GPU would fill
#else
using InputMemory = Kokkos::HostSpace;
#endif

/// A sample's hits, `copies` times over, one after the other in time.
Kokkos::View<Hit*, InputMemory> repeated(const LabelledSample& sample, int copies) {
  std::int64_t end = 0, period = 1;
  for (const Hit& hit : sample.hits) end = std::max(end, frame_time(sample.geometry.layers[hit.layer], hit.frame).end);
  for (const Layer& layer : sample.geometry.layers) period = std::lcm(period, std::llround(layer.frame_length));
  const std::int64_t duration = (end / period + 2) * period;
  const Kokkos::View<Hit*, InputMemory> hits{"hits", sample.hits.size() * copies};
  Hit* next = hits.data();
  for (int copy = 0; copy < copies; ++copy) {
    for (Hit hit : sample.hits) {
      hit.frame += copy * duration / std::llround(sample.geometry.layers[hit.layer].frame_length);
      *next++ = hit;
    }
  }
  return hits;
}

struct Load {
  int copies = 1, threads = 1;
  Settings settings{};
};

/// Times run from hits in host memory to tracks and vertices in host memory. The samples take turns.
template <class Detector>
void measure(benchmark::State& state, const std::vector<LabelledSample>& samples, const Load& load) {
  TrackerPool<Detector> pool{load.threads, samples[0].geometry, load.settings};
  std::vector<Kokkos::View<Hit*, InputMemory>> inputs;
  inputs.reserve(samples.size());
  const Score figures = score(samples[0], pool.run(repeated(samples[0], 1)));
  for (const LabelledSample& sample : samples) pool.run(inputs.emplace_back(repeated(sample, load.copies)));

  std::size_t turn = 0;
  double hits = 0;
  std::array<double, stage_names.size()> seconds{};
  for (auto _ : state) {
    const auto& input = inputs[turn++ % inputs.size()];
    for (const StageCounters& stage : pool.run(input).counters.stages)
      seconds[static_cast<int>(stage.stage)] += stage.seconds;
    hits += static_cast<double>(input.size());
  }
  state.counters["hits/s"] = {hits, benchmark::Counter::kIsRate};
  state.counters["efficiency"] = figures.efficiency;
  state.counters["fake"] = figures.fake;
  // A stage's rate is that of one thread.
  for (std::size_t stage = 0; stage < seconds.size(); ++stage) {
    state.counters["stage:" + std::string{stage_names[stage]}] = hits / seconds[stage];
  }
}

/// The bundled cut, or the sample of that name in the folder $TRELLIS_SAMPLES.
LabelledSample read(const std::string& name) {
  const char* const folder = std::getenv("TRELLIS_SAMPLES");
  return io::read_labelled_sample(std::filesystem::path{folder != nullptr ? folder : TRELLIS_DATA_DIR} / name);
}

std::vector<LabelledSample> simulated(const Geometry& geometry, SimulationSettings settings) {
  std::vector<LabelledSample> samples;
  for (settings.seed = 1; settings.seed <= 4; ++settings.seed) samples.push_back(simulate(geometry, settings));
  return samples;
}

template <class Detector>
void add_sample(const std::string& name) {
  auto* const benchmark = benchmark::RegisterBenchmark(name.c_str(), [=](benchmark::State& state) {
    measure<Detector>(state, {read(name)}, {static_cast<int>(state.range(0)), static_cast<int>(state.range(1))});
  });
  benchmark->ArgNames({"copies", "threads"})->UseRealTime()->Unit(benchmark::kMillisecond);
  const bool on_gpu = !detail::on_host<Kokkos::DefaultExecutionSpace>;
  benchmark->Args({1, 1});
  for (int threads = 1; threads <= (on_gpu ? 4 : static_cast<int>(std::thread::hardware_concurrency())); threads *= 2) {
    benchmark->Args({on_gpu ? 64 : 10, threads});
  }
}

void multiplicity(benchmark::State& state) {
  measure<Its2>(state, simulated(Its2::geometry(), {.dn_deta = static_cast<double>(state.range(0))}), {});
}

void pile_up(benchmark::State& state) {
  measure<CmsPhase1>(state,
                     simulated(CmsPhase1::geometry(), {.pile_up = static_cast<int>(state.range(0)), .dn_deta = 6}), {});
}

void block_size(benchmark::State& state) {
  measure<Its2>(state, simulated(Its2::geometry(), {.events = 400, .rate = 100, .dn_deta = 7}),
                {.settings = {.frames = {.block_hits = static_cast<int>(state.range(0))}}});
}

BENCHMARK(multiplicity)
    ->ArgName("dn_deta")
    ->Arg(100)
    ->Arg(500)
    ->Arg(2000)
    ->Arg(6000)
    ->UseRealTime()
    ->Unit(benchmark::kMillisecond);
BENCHMARK(pile_up)->ArgName("collisions")->Arg(10)->Arg(50)->Arg(200)->UseRealTime()->Unit(benchmark::kMillisecond);
BENCHMARK(block_size)
    ->ArgName("hits")
    ->Arg(1024)
    ->Arg(16384)
    ->Arg(262144)
    ->UseRealTime()
    ->Unit(benchmark::kMillisecond);

/// The follower with the Runge-Kutta stepper, in a map of the uniform field.
void mapped_field(benchmark::State& state) {
  std::vector<LabelledSample> samples = simulated(Its2::geometry(), {.dn_deta = 500});
  Geometry& geometry = samples[0].geometry;
  geometry.field_map = {
      true, {Axis{0, 500, 11}, Axis{}, Axis{-1000, 1000, 41}}, {std::size_t{11} * 41, {0, 0, geometry.bz}}};
  measure<Its2>(state, samples, {});
}

BENCHMARK(mapped_field)->UseRealTime()->Unit(benchmark::kMillisecond);

}  // namespace

int main(int argc, char** argv) {
  const Kokkos::ScopeGuard kokkos{argc, argv};
  add_sample<Its2>("its2-pbpb");
  add_sample<Its2>("its2-pp");
  add_sample<Alice3>("alice3-pbpb");
  add_sample<Alice3Tof>("alice3-13-pp");
  add_sample<CmsPhase1>("pixel-ttbar");
  benchmark::Initialize(&argc, argv);
  benchmark::AddCustomContext("back_end", Kokkos::DefaultExecutionSpace::name());
  benchmark::RunSpecifiedBenchmarks();
}

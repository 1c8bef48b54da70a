// The whole chain and each of its stages, in hits per second, with the efficiency that it ran at.
#include <Kokkos_Core.hpp>
#include <back_end/back_end.hpp>
#include <geometry/cms.hpp>
#include <geometry/its2.hpp>
#include <geometry/its2_modules.hpp>
#include <simulate/patch.hpp>
#include <simulate/simulate.hpp>
#include <thread>

#include "measure.hpp"

namespace trellis::bench {
namespace {

using benchmark::State;

constexpr int long_input = 8;  // million hits: a GPU's batch

/// The bundled cut, or the sample of that name in the folder $TRELLIS_SAMPLES.
std::filesystem::path sample_folder(const std::string& name) {
  const char* const folder = std::getenv("TRELLIS_SAMPLES");
  return std::filesystem::path{folder != nullptr ? folder : TRELLIS_DATA_DIR} / name;
}

std::vector<LabelledSample> read(const std::string& name) { return {io::read_labelled_sample(sample_folder(name))}; }

std::vector<LabelledSample> simulated(const Geometry& geometry, SimulationSettings settings) {
  std::vector<LabelledSample> samples;
  for (settings.seed = 1; settings.seed <= 4; ++settings.seed) samples.push_back(simulate(geometry, settings));
  return samples;
}

void multiplicity(State& state) {
  measure(state, simulated(Its2::geometry(), {.dn_deta = static_cast<double>(state.range(0))}), {});
}

void pile_up(State& state) {
  measure(state, simulated(CmsPhase1::geometry(), {.pile_up = static_cast<int>(state.range(0)), .dn_deta = 6}), {});
}

void disks(State& state) {
  measure(state,
          simulated(CmsPhase2::geometry(),
                    {.events = 8, .pile_up = static_cast<int>(state.range(0)), .dn_deta = 6, .max_eta = 4}),
          {});
}

/// One chip of each layer is full, beside a small collision.
void shower(State& state) {
  const Patch patch{.hits = static_cast<int>(state.range(0) / std::ssize(Its2::geometry().layers))};
  measure(state, {with_patch(simulate(Its2::geometry(), {.dn_deta = 7}), patch)}, {});
}

void block_size(State& state) {
  measure(state, simulated(Its2::geometry(), {.events = 400, .rate = 100, .dn_deta = 7}),
          {.settings = {.frames = {.block_hits = static_cast<int>(state.range(0))}}});
}

/// As multiplicity/dn_deta:500, in a map of the uniform field.
void mapped_field(State& state) {
  std::vector<LabelledSample> samples = simulated(Its2::geometry(), {.dn_deta = 500});
  Geometry& geometry = samples[0].geometry;
  geometry.field_map = {
      true, {Axis{0, 500, 11}, Axis{}, Axis{-1000, 1000, 41}}, {std::size_t{11} * 41, {0, 0, geometry.bz}}};
  measure(state, samples, {});
}

void cluster_pp(State& state) {
  measure_clustering(state, io::read_digit_sample(sample_folder("its2-raw")), state.range(0), state.range(1) != 0);
}

void cluster_central_collision(State& state) {
  const LabelledSample sample = simulate(its2_with_modules(), {.dn_deta = 2000, .digits = true});
  measure_clustering(state, {sample.geometry, sample.digits.value()}, state.range(0), state.range(1) != 0);
}

template <class Run>
auto* add(const std::string& name, Run run) {
  return benchmark::RegisterBenchmark(name.c_str(), run)->UseRealTime()->Unit(benchmark::kMillisecond);
}

void add_sample(const std::string& name) {
  using Space = Kokkos::DefaultExecutionSpace;
  constexpr bool on_host = Kokkos::SpaceAccessibility<Space, Kokkos::HostSpace>::accessible;
  const bool is_serial = std::string_view{Space::name()} == "Serial";
  auto* const chain = add(name, [=](State& state) {
    measure(state, read(name), {state.range(0), state.range(1), state.range(2)});
  });
  chain->ArgNames({"million_hits", "threads", "feeds"})->Args({0, 1, 1})->Args({long_input, 1, 1});
  const int cores = static_cast<int>(std::thread::hardware_concurrency());
  for (int threads = 2; is_serial && threads <= cores; threads *= 2) chain->Args({long_input, threads, 1});
  for (int feeds = 2; !on_host && feeds <= 8; feeds *= 2) chain->Args({long_input, 1, feeds});
  add("kernels/" + name,
      [=](State& state) { measure(state, read(name), {.million_hits = state.range(0), .times_kernels = true}); })
      ->ArgName("million_hits")
      ->Arg(on_host ? 0 : long_input);
}

void add_all() {
  for (const char* name : {"its2-pbpb", "its2-pp", "alice3-pbpb", "alice3-13-pp", "pixel-ttbar"}) add_sample(name);
  add("multiplicity", multiplicity)->ArgName("dn_deta")->ArgsProduct({{100, 500, 2000, 4000, 6000}});
  add("pile_up", pile_up)->ArgName("collisions")->ArgsProduct({{10, 50, 100, 200}});
  add("shower", shower)->ArgName("hits")->ArgsProduct({{1000, 3000, 10000, 30000, 100000}});
  add("block_size", block_size)->ArgName("hits")->ArgsProduct({{1024, 4096, 16384, 262144}});
  add("disks", disks)->ArgName("collisions")->ArgsProduct({{1, 10}});
  add("batch_size", [](State& state) { measure(state, read("its2-pbpb"), {.million_hits = state.range(0)}); })
      ->ArgName("million_hits")
      ->ArgsProduct({{1, 2, 4, 16}});
  add("compact_hits",
      [](State& state) { measure_transfers(state, read("its2-pbpb")[0], long_input, state.range(0) != 0); })
      ->ArgName("views")
      ->ArgsProduct({{0, 1}});
  for (auto* const clustering :
       {add("clustering/its2-raw", cluster_pp), add("clustering/central_collision", cluster_central_collision)})
    clustering->ArgNames({"million_digits", "shuffled"})->Args({0, 0})->Args({16, 0})->Args({1, 1});
  add("mapped_field", mapped_field);
  add("kernels/central_collision",
      [](State& state) { measure(state, simulated(Its2::geometry(), {.dn_deta = 2000}), {.times_kernels = true}); });
}

}  // namespace
}  // namespace trellis::bench

int main(int argc, char** argv) {
  const Kokkos::ScopeGuard kokkos{argc, argv};
  trellis::bench::add_all();
  benchmark::Initialize(&argc, argv);
  if (benchmark::ReportUnrecognizedArguments(argc, argv)) return 2;
  benchmark::AddCustomContext("back_end", trellis::back_end::description());
  benchmark::RunSpecifiedBenchmarks();
}

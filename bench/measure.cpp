#include "measure.hpp"

#include <Kokkos_Core.hpp>
#include <future>
#include <reco/engine.hpp>
#include <score/score.hpp>
#include <set>

#include "input.hpp"
#include "kernel_clock.hpp"

namespace trellis::bench {
namespace {

/// The mean number of hits in a frame of the first layer's length.
double hits_per_frame(const LabelledSample& sample) {
  std::set<std::int64_t> frames;
  for (const Hit& hit : sample.hits) {
    if (hit.layer == 0) frames.insert(hit.frame);
  }
  return static_cast<double>(sample.hits.size()) / static_cast<double>(frames.size());
}

/// An engine, and what it has done.
struct Feed {
  std::unique_ptr<reco::Engine> engine;
  std::size_t turn = 0;
  double hits = 0;
  std::array<double, stage_names.size()> seconds{};

  void run(const std::vector<Input>& inputs, std::size_t count) {
    for (const std::size_t end = turn + count; turn < end; ++turn) {
      const Input& input = inputs[turn % inputs.size()];
      for (const StageCounters& stage : engine->run({input.data(), input.size()}, {}).counters.stages)
        seconds[static_cast<int>(stage.stage)] += stage.seconds;
      hits += static_cast<double>(input.size());
    }
  }
};

void run_side_by_side(std::vector<Feed>& feeds, const std::vector<Input>& inputs) {
  constexpr std::size_t turns = 6;  // enough for the feeds to fall out of step, as they do in a long run
  std::vector<std::future<void>> others;
  for (Feed& feed : std::span{feeds}.subspan(1))
    others.push_back(std::async(std::launch::async, [&] { feed.run(inputs, turns); }));
  feeds[0].run(inputs, others.empty() ? 1 : turns);
  for (std::future<void>& other : others) other.get();
}

}  // namespace

void measure(benchmark::State& state, const std::vector<LabelledSample>& samples, const Load& load) {
  const LabelledSample& first = samples[0];
  const reco::Layout* const layout = reco::find_layout(first.geometry);
  if (layout == nullptr) return state.SkipWithError("TRELLIS_TOPOLOGIES leaves this detector out");
  std::vector<Input> inputs;
  for (std::size_t i = 0; i < std::max<std::size_t>(samples.size(), 2); ++i) {
    const LabelledSample& sample = samples[i % samples.size()];
    const std::int64_t copies = load.million_hits * 1'000'000 / std::ssize(sample.hits);
    inputs.push_back(repeated(sample, std::max<std::int64_t>(copies, 1)));
  }
  std::vector<Feed> feeds(load.feeds);
  for (Feed& feed : feeds) {
    feed.engine = layout->make_engine(static_cast<int>(load.threads), first.geometry, load.settings);
  }
  const Score figures = score(first, feeds[0].engine->run(first.hits, {}));
  for (Feed& feed : feeds) {
    feed.run(inputs, samples.size());
    feed = {std::move(feed.engine)};
  }

  std::optional<KernelClock> clock;
  if (load.times_kernels) clock.emplace();
  while (state.KeepRunning()) run_side_by_side(feeds, inputs);

  using benchmark::Counter;
  double hits = 0;
  for (const Feed& feed : feeds) hits += feed.hits;
  state.counters["hits/s"] = {hits, Counter::kIsRate};
  state.counters["frames/s"] = {hits / hits_per_frame(first), Counter::kIsRate};
  state.counters["hits"] = static_cast<double>(inputs[0].size());
  state.counters["efficiency"] = figures.efficiency;
  state.counters["fake"] = figures.fake;
  // A stage's rate is that of one thread.
  for (std::size_t stage = 0; stage < stage_names.size(); ++stage)
    state.counters["stage:" + std::string{stage_names[stage]}] = feeds[0].hits / feeds[0].seconds[stage];
  if (!clock) return;
  for (const auto& [label, total] : KernelClock::totals) {
    state.counters["seconds:" + label] = {total.seconds, Counter::kAvgIterations};
    state.counters["launches:" + label] = {static_cast<double>(total.launches), Counter::kAvgIterations};
  }
}

}  // namespace trellis::bench

// Each stage against brute force.
#include <numeric>
#include <random>
#include <tracking/fixtures.hpp>
#include <tracking/pipeline/input.hpp>
#include <tracking/resolver/resolve.hpp>

using namespace trellis;
using namespace trellis::test;

namespace trellis::detail {

using TestSpace = Kokkos::DefaultExecutionSpace;
using TestReal = std::conditional_t<on_host<TestSpace>, Wide, float>;

/// Copies of arrays that the host can read.
struct Mirror {
  Executor<TestSpace>& executor;
  std::vector<std::shared_ptr<void>> storage{};

  template <class T>
  Array<T> operator()(const Array<T>& array) {
    const auto values = std::make_shared<std::vector<T>>();
    executor.download(array, *values);
    storage.push_back(values);
    return {values->data(), std::ssize(*values)};
  }

  template <class... T>
  void replace(Array<T>&... arrays) {
    ((arrays = (*this)(arrays)), ...);
  }
};

struct Automaton {
  Scene scene;
  Doublets doublets;
  Cells cells;
  Array<Chain> chains;
};

/// Runs the automaton's first pass, with all vertices at z = 0, and hands the host what it made.
void with_automaton(const LabelledSample& sample, const Pass& pass,
                    const std::function<void(const Automaton&)>& check) {
  const Blueprint blueprint = Blueprint::of<Its2>(sample.geometry, {.passes = {pass}});
  Engine<TestSpace> engine{{}, Arena<TestSpace::memory_space>{}};
  Timeline timeline;
  Result result;
  const auto job = open_job(engine, blueprint, sample.hits, {}, timeline, result);
  const auto task = [&](Batch<TestSpace>& batch) {
    Executor<TestSpace>& executor = batch.executor;
    Automaton made{batch.scene, {}, {}, {}};
    Scene& scene = made.scene;
    Schedule& schedule = scene.grid.schedule;
    scene.plan = batch.plans[0];
    const std::vector<Origin> origins{{{0, 0, 0}, 0, 0, 0, 1, {0, 1}, false}};
    scene.origins = list_origins(
        executor, {schedule, executor.upload(origins), executor.filled(size_of(schedule.slices), false), false});
    made.doublets = find_doublets<TestReal>(executor, scene, find_starts(executor, scene, {}));
    made.cells = find_cells(executor, scene, made.doublets);
    made.chains = evolve(executor, scene, made.cells);
    Mirror mirror{executor};
    mirror.replace(scene.layout.surfaces, scene.plan.layers, scene.plan.links, schedule.slices, scene.grid.x,
                   scene.grid.y, scene.grid.z, scene.grid.r, scene.grid.entries, scene.grid.first_of_cell,
                   made.doublets.all, made.cells.all, made.chains);
    check(made);
  };
  engine.run(job, timeline.blocks, task, result);
}

/// One collision with a jet in which every hit has hundreds of partners, astride phi = pi.
LabelledSample with_jet() {
  Collision collision = fan(200, 0.6);
  for (int i = 0; i < 300; ++i)
    collision.particles.push_back(pion(1 + 0.01 * i, 1e-5 * i, 3.14 + 1e-5 * i, i % 2 == 0 ? 1 : -1));
  return shoot(Its2::geometry(), {collision}, {.noise = 300});
}

TEST_CASE("A grid's window gives each hit inside it, once") {
  with_automaton(with_jet(), {}, [](const Automaton& made) {
    const Grid& grid = made.scene.grid;
    std::mt19937 random{1};
    std::uniform_real_distribution<float> uniform;
    for (int trial = 0; trial < 300; ++trial) {
      const Slice& slice = grid.schedule.slices(trial % 7);
      const float z = 400 * uniform(random) - 200;
      const Window window{z, z + 100 * uniform(random), uniform(random), 4 * std::pow(uniform(random), 3.F)};
      std::vector<int> visits(grid.size());
      grid.for_each_run<Wide>(slice, window, [&](int first, int count) {
        for (int i = 0; i < std::min(count, width<Wide>); ++i) ++visits[first + i];
      });
      int wrong = 0;
      for (int hit = 0; hit < grid.size(); ++hit) {
        const double angle = std::remainder(std::atan2(grid.y(hit), grid.x(hit)) - (2 * window.turn - 1) * pi, 2 * pi);
        const bool on_layer = grid.entries(hit).layer == slice.layer;
        const bool inside = on_layer && std::abs(angle) < window.half_angle - 1e-5 && window.low <= grid.z(hit) &&
                            grid.z(hit) <= window.high;
        wrong += visits[hit] > (on_layer ? 1 : 0) || (inside && visits[hit] == 0) ? 1 : 0;
      }
      CHECK(wrong == 0);
    }
  });
}

TEST_CASE("Doublets are the pairs that point at the vertex") {
  const float min_pt = GENERATE(0.3F, 0.06F);
  with_automaton(with_jet(), {.min_pt = min_pt, .max_partners = 1'000'000}, [&](const Automaton& made) {
    const Grid& grid = made.scene.grid;
    std::map<std::pair<int, int>, Doublet> found;
    for (const Doublet& doublet : std::span{made.doublets.all.data(), made.doublets.all.size()})
      found[{doublet.outer, doublet.inner}] = doublet;
    CHECK(found.size() == made.doublets.all.size());
    int wanted = 0, missed = 0, astray = 0;
    for (int outer = 0; outer < grid.size(); ++outer) {
      for (int inner = 0; inner < grid.size() && grid.entries(outer).layer == 6; ++inner) {
        if (grid.entries(inner).layer != 5) continue;
        const double turn = std::remainder(
            std::atan2(1.0 * grid.y(outer), grid.x(outer)) - std::atan2(1.0 * grid.y(inner), grid.x(inner)), 2 * M_PI);
        const double curvature =
            2 * std::sin(turn) / std::hypot(grid.x(outer) - grid.x(inner), grid.y(outer) - grid.y(inner));
        const auto arc = [&](int hit) { return 2 * std::asin(curvature * grid.r(hit) / 2) / curvature; };
        const double slope = (grid.z(outer) - grid.z(inner)) / (arc(outer) - arc(inner));
        const double z0 = grid.z(inner) - slope * arc(inner), pt = 0.299792458e-3 * 0.5 / std::abs(curvature);
        const auto doublet = found.find({outer, inner});
        if (std::abs(turn) < 1 && pt > min_pt && std::abs(z0) < 1 / pt) {
          ++wanted;
          missed += doublet == found.end() ? 1 : 0;
        }
        if (doublet == found.end()) continue;
        const bool agrees = std::abs(doublet->second.curvature - curvature) < 1e-7 &&
                            std::abs(doublet->second.tan_lambda - slope) < 1e-3;
        astray +=
            agrees && pt > 0.6 * min_pt && std::abs(z0) < (1 + slope * slope) * (2 + 8 / pt + 1 / (pt * pt)) ? 0 : 1;
      }
    }
    CHECK(wanted > 5000);
    CHECK(missed == 0);
    CHECK(astray == 0);
  });
}

TEST_CASE("Cells are all pairs of doublets with small kinks, and chains their best paths") {
  const LabelledSample sample = shoot(Its2::geometry(), {fan(800, 0.25)}, {.noise = 2000});
  const Pass pass{.min_pt = 0.15F, .road_layers = 4, .min_cell_score = -1000, .max_partners = 1'000'000};
  with_automaton(sample, pass, [&](const Automaton& made) {
    const std::span doublets{made.doublets.all.data(), made.doublets.all.size()};
    const std::span cells{made.cells.all.data(), made.cells.all.size()};
    std::set<std::pair<int, int>> found;
    for (const Cell& cell : cells) found.emplace(cell.outer, cell.inner);
    int wrong = 0;
    for (int outer = 0; outer < std::ssize(doublets); ++outer) {
      for (int inner = 0; inner < std::ssize(doublets); ++inner) {
        if (doublets[outer].inner != doublets[inner].outer) continue;
        const float chi2 = Kinks{made.scene, doublets[outer], doublets[inner]}.chi2();
        wrong +=
            std::abs(chi2 - pass.cell_chi2) > 0.1F && (chi2 < pass.cell_chi2) != found.contains({outer, inner}) ? 1 : 0;
      }
    }
    CHECK(found.size() > 1500);
    CHECK(wrong == 0);

    int chained = 0;
    for (int i = 0; i < std::ssize(cells); ++i) {
      std::optional<double> best;
      for (const Cell& next : cells) {
        if (next.outer != cells[i].inner) continue;
        const double chi2 =
            std::pow(next.curvature - cells[i].curvature, 2) / (next.curvature_variance + cells[i].curvature_variance);
        if (chi2 < pass.cell_chi2) best = std::max(best.value_or(-1e9), next.score - chi2 / tail_freedom);
      }
      chained += best ? 1 : 0;
      wrong += made.chains(i).level == (best ? 2 : 1) &&
                       std::abs(made.chains(i).score - cells[i].score - best.value_or(0)) < 1e-3
                   ? 0
                   : 1;
    }
    CHECK(chained > 700);
    CHECK(wrong == 0);
  });
}

TEST_CASE("Parallel bidding accepts what a serial greedy choice does") {
  const int shared = GENERATE(0, 1);
  constexpr int hits = 3000;
  std::mt19937 random{2};
  std::vector<Candidate<7>> candidates(2000);
  for (Candidate<7>& candidate : candidates) {
    candidate = {};
    candidate.score = static_cast<float>(random() % 40);  // with many ties
    const int first = static_cast<int>(random() % (hits - 60));
    for (int i = 0; i < 5; ++i) candidate.sites[candidate.size++] = first + 10 * i + static_cast<int>(random() % 10);
  }
  Executor<TestSpace> executor{{}, Arena<TestSpace::memory_space>{}};
  const Sites sites{executor.array<Site>(hits), {}, {}, executor.filled(hits, Claim::free), {}};
  std::vector<Verdict> verdicts;
  executor.download(resolve(executor, executor.upload(candidates), sites, {.max_shared_hits = shared}), verdicts);

  std::vector<int> order(candidates.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater{}, [&](int i) { return candidates[i].score; });
  std::vector<Verdict> expected(candidates.size(), Verdict::lost);
  std::set<int> taken;
  for (const int i : order) {
    const std::span own{candidates[i].sites, 5};
    if (std::ranges::count_if(own, [&](int site) { return taken.contains(site); }) > shared) continue;
    expected[i] = Verdict::won;
    taken.insert(own.begin(), own.end());
  }
  CHECK(verdicts == expected);
}

TEST_CASE("Buckets come out as a plain sort has them, however full one is") {
  std::mt19937 random{3};
  std::vector<int> buckets(5000);
  std::vector<float> keys(buckets.size());
  for (int& bucket : buckets) bucket = random() % 2 == 0 ? 7 : static_cast<int>(random() % 1000) - 1;
  for (float& key : keys) key = static_cast<float>(random() % 100);
  Executor<TestSpace> executor{{}, Arena<TestSpace::memory_space>{}};
  std::vector<int> sorted, expected;
  executor.download(sort_into_buckets(executor, executor.upload(buckets), 1000, ByKey{executor.upload(keys)}).order,
                    sorted);
  for (int i = 0; i < std::ssize(buckets); ++i) {
    if (buckets[i] >= 0) expected.push_back(i);
  }
  std::ranges::stable_sort(expected, {}, [&](int i) { return std::pair{buckets[i], keys[i]}; });
  CHECK(sorted == expected);
}

}  // namespace trellis::detail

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
using TestReal = RealOn<TestSpace>;

/// Copies of arrays that the host can read.
struct Mirror {
  Executor<TestSpace>& executor;
  std::vector<std::shared_ptr<void>> storage{};

  template <class T>
  Array<T> operator()(const Array<T>& array) {
    const auto values = std::make_shared<std::vector<T>>();
    executor.download(array, *values);
    values->resize(array.size() + widest);
    storage.push_back(values);
    return {values->data(), size_of(array)};
  }

  template <class... T>
  void replace(Array<T>&... arrays) {
    ((arrays = (*this)(arrays)), ...);
  }
};

/// Runs the automaton's first pass, with all vertices at z = 0, and hands the host what it made.
void with_automaton(const LabelledSample& sample, const Pass& pass,
                    const std::function<void(const Automaton&)>& check) {
  const Blueprint blueprint = Blueprint::of<Its2>(sample.geometry, {.passes = {pass}});
  Engine<TestSpace> engine{{}, Arena<TestSpace::memory_space>{}};
  Timeline timeline;
  Draft draft;
  const auto job = open_job(Solo<decltype(engine)>{&engine}, blueprint, sample.hits, {}, timeline, draft);
  const auto task = [&](Batch<TestSpace>& batch) {
    Executor<TestSpace>& executor = batch.executor;
    Automaton made{batch.scene, 0, {}};
    Scene& scene = made.scene;
    Schedule& schedule = scene.grid.schedule;
    scene.plan = batch.plans[0];
    const std::vector<Origin> origins{{{{0, 0, 0}, 0, 0, 0, 1}, {0, 1}, false}};
    scene.origins = list_origins(
        executor, {schedule, executor.upload(origins), executor.filled(size_of(schedule.slices), false), false});
    made.doublets = find_doublets<TestReal>(executor, scene);
    made.cells = find_cells<TestReal>(executor, scene, made.doublets);
    made.chains = evolve(executor, scene, made.cells);
    Mirror mirror{executor};
    mirror.replace(scene.layout.surfaces, scene.plan.layers, scene.plan.links, schedule.slices, scene.sites.spots,
                   scene.sites.slices, scene.sites.layers, scene.grid.sites, scene.grid.turns, scene.grid.lengthwise,
                   scene.grid.first_of_cell, made.doublets.all, made.cells.all, made.chains);
    check(made);
  };
  engine.run(job, timeline.blocks, task, draft);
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
      const Window<Wide> window{z, z + 100 * uniform(random), uniform(random), 4 * std::pow(uniform(random), 3.F)};
      const Window<float> one = lane(window, 0);
      std::vector<int> visits(grid.size());
      const auto count = [&](Index<Wide> /*seekers*/, Index<Wide> sites, unsigned lanes) {
        for_each_lane<Wide>(lanes, [&](int i) { ++visits[lane(sites, i)]; });
      };
      grid.for_each_match(
          gather<Raster>(grid.schedule.slices, Index<Wide>{trial % 7}), window, 1, [](int) {}, count);
      int wrong = 0;
      for (int hit = 0; hit < grid.size(); ++hit) {
        const Point<float> at = made.scene.sites.position(hit);
        const double angle = std::abs(std::remainder(std::atan2(at.y, at.x) - (2 * one.turn - 1) * pi, 2 * pi));
        const bool inside =
            made.scene.sites.layers(hit) == slice.layer && angle < one.half_angle && one.low < at.z && at.z < one.high;
        wrong += visits[hit] != (inside ? 1 : 0) && std::abs(angle - one.half_angle) > 1e-5 ? 1 : 0;
      }
      CHECK(wrong == 0);
    }
  });
}

TEST_CASE("Doublets are the pairs that point at the vertex") {
  const float min_pt = GENERATE(0.3F, 0.06F);
  with_automaton(with_jet(), {.min_pt = min_pt, .max_partners = 1'000'000}, [&](const Automaton& made) {
    const Sites& sites = made.scene.sites;
    std::map<std::pair<int, int>, Doublet<float>> found;
    for (const Doublet<float>& doublet : std::span{made.doublets.all.data(), made.doublets.all.size()})
      found[{doublet.outer, doublet.inner}] = doublet;
    CHECK(found.size() == made.doublets.all.size());
    int wanted = 0, missed = 0, astray = 0;
    for (int outer = 0; outer < sites.size(); ++outer) {
      for (int inner = 0; inner < sites.size() && sites.layers(outer) == 6; ++inner) {
        if (sites.layers(inner) != 5) continue;
        const Point<float> a = sites.position(outer), b = sites.position(inner);
        const double turn = std::remainder(std::atan2(1.0 * a.y, a.x) - std::atan2(1.0 * b.y, b.x), 2 * M_PI);
        const double curvature = 2 * std::sin(turn) / std::hypot(a.x - b.x, a.y - b.y);
        const auto arc = [&](int hit) { return 2 * std::asin(curvature * sites.spots(hit).r / 2) / curvature; };
        const double slope = (a.z - b.z) / (arc(outer) - arc(inner));
        const double z0 = b.z - slope * arc(inner), pt = 0.299792458e-3 * 0.5 / std::abs(curvature);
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
    for (const Cell<float>& cell : cells) found.emplace(cell.outer, cell.inner);
    int wrong = 0;
    for (int outer = 0; outer < std::ssize(doublets); ++outer) {
      for (int inner = 0; inner < std::ssize(doublets); ++inner) {
        if (doublets[outer].inner != doublets[inner].outer) continue;
        const float chi2 = Kinks<float>{made.scene, doublets[outer], doublets[inner]}.chi2;
        wrong +=
            std::abs(chi2 - pass.cell_chi2) > 0.1F && (chi2 < pass.cell_chi2) != found.contains({outer, inner}) ? 1 : 0;
      }
    }
    CHECK(found.size() > 1500);
    CHECK(wrong == 0);

    int chained = 0;
    for (int i = 0; i < std::ssize(cells); ++i) {
      std::optional<double> best;
      for (const Cell<float>& next : cells) {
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
  const Sites sites{.spots = executor.array<Spot<float>>(hits), .claims = executor.filled(hits, Claim::free)};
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
  std::vector<SortKey> keys(10000);
  for (SortKey& key : keys)
    key = {random() % 2 == 0 ? 7 : static_cast<int>(random() % 1000) - 1, static_cast<float>(random() % 100)};
  Executor<TestSpace> executor{{}, Arena<TestSpace::memory_space>{}};
  std::vector<SortedItem> items;
  executor.download(sort_into_buckets(executor, executor.upload(keys), 1000).items, items);
  std::vector<int> sorted(items.size()), expected;
  std::ranges::transform(items, sorted.begin(), &SortedItem::index);
  for (int i = 0; i < std::ssize(keys); ++i) {
    if (keys[i].bucket >= 0) expected.push_back(i);
  }
  std::ranges::stable_sort(expected, {}, [&](int i) { return std::pair{keys[i].bucket, keys[i].key}; });
  CHECK(sorted == expected);
}

}  // namespace trellis::detail

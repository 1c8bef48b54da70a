#pragma once

#include <functional>
#include <tracking/fixtures.hpp>
#include <tracking/pipeline/pipeline.hpp>

/// Lets the tests of a stage look at what it made, on any back end.
namespace trellis::detail {

using TestSpace = Kokkos::DefaultExecutionSpace;
using Host = Kokkos::HostSpace;

inline Executor<TestSpace> test_executor() { return {{}, Workspace<TestSpace::memory_space>{}}; }

/// Makes padded copies of Views on the host, and keeps them alive.
struct Mirror {
  Executor<TestSpace>& executor;
  std::vector<std::shared_ptr<void>> storage{};

  template <class Values>
  auto operator()(const Values& view) {
    using T = typename Values::non_const_value_type;
    const auto values = std::make_shared<std::vector<T>>();
    download(executor, View<const T, TestSpace>(view.data(), view.size()), *values);
    values->resize(view.size() + view_padding);
    storage.push_back(values);
    return View<const T, Host>(values->data(), view.size());
  }
};

/// The input and the output of the automaton in one pass. Only the Views that the formulas read are set.
struct PassOnHost {
  SeedingInput<Its2, Host> input;
  std::span<const Doublet<float>> doublets;
  std::span<const Cell> cells;
  std::span<const CellState> states;
};

/// Runs the automaton on the hits of one frame, with a seed vertex at z = 0, and hands the host what it made.
inline void with_automaton(const LabelledSample& sample, Settings settings,
                           const std::function<void(const PassOnHost&)>& check) {
  settings.frames.max_density = 0;  // the tests compare with a search among all hits
  Pipeline<Its2, TestSpace> pipeline{sample.geometry, settings};
  pipeline.runners.emplace_back(TestSpace{}, Workspace<TestSpace::memory_space>{});
  const std::vector<Vertex> given{{.contributors = 1, .time = {0, 1}}};
  const FindSeedVertices find_seed_vertices = pipeline.find_seed_vertices({.vertices = given});
  int batches = 0;
  pipeline.run({}, std::span<const Hit>{sample.hits}, {}, [&](const Batch<Its2, TestSpace>& batch) {
    Executor<TestSpace>& executor = batch.executor;
    const SeedVertices<TestSpace> seeds = find_seed_vertices(batch);
    const SeedingInput<Its2, TestSpace> input = Passes<Its2, TestSpace>{batch, seeds}.input_of(0);
    const Doublets<TestSpace> doublets = find_doublets(executor, input, seeds.crowded);
    const Cells<TestSpace> cells = find_cells(executor, input, doublets);
    const View<const CellState, TestSpace> states = evolve_cells(executor, input, cells);

    Mirror mirror{executor};
    const auto span_of = [&](const auto& view) { return std::span{mirror(view).data(), view.size()}; };
    const SortedHits<TestSpace>& hits = input.hits;
    const HitGrid<TestSpace>& grid = input.grid;
    check({.input = {.config = input.config,
                     .plan = {.links = decltype(SeedingPlan<Its2, Host>::links)(mirror(input.plan.links).data()),
                              .cell_holes =
                                  decltype(SeedingPlan<Its2, Host>::cell_holes)(mirror(input.plan.cell_holes).data())},
                     .hits = {.points = mirror(hits.points),
                              .crowding = mirror(hits.crowding),
                              .rofs = mirror(hits.rofs),
                              .layers = mirror(hits.layers),
                              .ids = mirror(hits.ids),
                              .rof_table = {.rofs = mirror(hits.rof_table.rofs)}},
                     .grid = {.hits = mirror(grid.hits),
                              .phi_fractions = mirror(grid.phi_fractions),
                              .z_or_r = mirror(grid.z_or_r),
                              .first_of_bin = mirror(grid.first_of_bin)}},
           .doublets = span_of(doublets.all),
           .cells = span_of(cells.all),
           .states = span_of(states)});
    ++batches;
  });
  REQUIRE(batches == 1);
}

}  // namespace trellis::detail

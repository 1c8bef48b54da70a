#include <algorithm>
#include <catch2/catch.hpp>
#include <geometry/alice3.hpp>
#include <geometry/any_layout.hpp>
#include <geometry/cms.hpp>
#include <geometry/graphs.hpp>
#include <geometry/its2.hpp>
#include <geometry/trackml.hpp>
#include <tuple>
#include <utility>
#include <vector>

namespace trellis::graph_tests {
namespace {

using Pairs = std::vector<std::pair<int, int>>;

template <Topology Given>
struct Generated {
  static constexpr Topology topology = Given;
};

using ThreeBarrels = Generated<Topology{.barrels = 3}>;
using DisksOnly = Generated<Topology{.disks_per_side = 5}>;
using ForwardOnly = Generated<Topology{.forward_disks = 4}>;
using BackwardOnly = Generated<Topology{.barrels = 2, .disks_per_side = 4, .forward_disks = 0}>;
using UnequalSides = Generated<Topology{.barrels = 3, .max_skipped = 1, .forward_disks = 5, .backward_disks = 2}>;
using SeedsInDisks = Generated<Topology{.barrels = 2, .disks_per_side = 4, .seeding = 0b1111'1101'00}>;
using TwoWayMasked =
    Generated<Topology{.barrels = 2, .disks_per_side = 4, .seeding = 0b1110'1011'11, .two_way_disks = true}>;
using OneSeedingLayer = Generated<Topology{.barrels = 3, .seeding = 0b010}>;
using MostDisks = Generated<Topology{.barrels = 16, .disks_per_side = 24}>;
using MostBarrels = Generated<Topology{.barrels = 64}>;
using MostCellTypes = Generated<Topology{.barrels = 64, .max_skipped = 63}>;

/// Its links are out of order, one comes twice, and one leads from a disk to a barrel.
struct ListedLinks {
  static constexpr Topology topology{.barrels = 4, .max_skipped = 1, .forward_disks = 1};
  static constexpr std::array links{Link{2, 3}, Link{0, 2}, Link{4, 3}, Link{1, 2},
                                    Link{0, 2}, Link{0, 1}, Link{1, 3}, Link{2, 4}};
};

/// One cell type comes twice, and one jumps more than max_skipped.
struct ListedCells {
  static constexpr Topology topology{.barrels = 5, .max_skipped = 1};
  static constexpr std::array cell_types{LayerTriplet{0, 2, 4}, LayerTriplet{1, 2, 3}, LayerTriplet{0, 1, 2},
                                         LayerTriplet{1, 2, 4}, LayerTriplet{1, 2, 3}};
};

struct ListedBoth : ListedLinks {
  static constexpr std::array cell_types{LayerTriplet{2, 4, 3}, LayerTriplet{1, 2, 3}, LayerTriplet{0, 2, 3}};
};

template <class Items>
Pairs pairs_of(const Items& items) {
  Pairs pairs;
  for (const auto& item : items) pairs.emplace_back(item.inner, item.outer);
  return pairs;
}

template <std::size_t Size>
std::vector<int> vector_of(const std::array<int, Size>& numbers) {
  return {numbers.begin(), numbers.end()};
}

/// A z for each layer, in the order of a real detector's: 1, 2, ... at +z, -1, -2, ... at -z, and 0 for a barrel.
int z_of(const Topology& topology, int layer) {
  const int disk = layer - topology.barrels + 1;
  const int forward = topology.counts().forward_disks;
  return disk <= forward ? std::max(disk, 0) : forward - disk;
}

/// Seeding layers between two layers, or -1 if a track cannot cross them in this order.
int count_jumped(const Topology& topology, int inner, int outer) {
  const int from = z_of(topology, inner), to = z_of(topology, outer);
  if (from == 0 && to != 0) return 0;
  const bool among_disks = from != 0 && to != 0;
  const bool outward = inner < outer && (among_disks ? from * to > 0 : from == to);
  const bool two_way = topology.two_way_disks || topology.barrels == 0;
  if (!outward && !(two_way && among_disks && from != to)) return -1;
  int jumped = 0;
  for (int layer = 0; layer < topology.layers(); ++layer) {
    const int z = z_of(topology, layer);
    const bool between = among_disks ? z != 0 && (z - from) * (z - to) < 0 : inner < layer && layer < outer;
    jumped += between && has_layer(topology.seeding, layer);
  }
  return jumped;
}

template <class Detector>
Pairs expected_links() {
  const Topology topology = Detector::topology;
  Pairs links;
  if constexpr (requires { Detector::links; }) {
    for (const auto& link : pairs_of(Detector::links)) {
      if (std::ranges::count(links, link) == 0) links.push_back(link);
    }
  } else {
    for (int outer = 0; outer < topology.layers(); ++outer) {
      for (int inner = topology.layers() - 1; inner >= 0; --inner) {
        const int jumped = count_jumped(topology, inner, outer);
        const bool seeds = has_layer(topology.seeding, inner) && has_layer(topology.seeding, outer);
        if (seeds && jumped >= 0 && jumped <= topology.max_skipped) links.emplace_back(inner, outer);
      }
    }
  }
  return links;
}

template <class Detector>
bool is_cell_type(int inner, int middle, int outer) {
  if constexpr (requires { Detector::cell_types; }) {
    return std::ranges::any_of(Detector::cell_types, [&](const LayerTriplet& cell) {
      return cell.inner == inner && cell.middle == middle && cell.outer == outer;
    });
  } else {
    const auto jumped = [](int from, int to) { return std::max(0, count_jumped(Detector::topology, from, to)); };
    const auto z = [](int layer) { return z_of(Detector::topology, layer); };
    const bool turns_round = z(inner) != 0 && z(middle) != 0 && (z(middle) - z(inner)) * (z(outer) - z(middle)) < 0;
    if (Detector::topology.has_two_way_disks() && turns_round) return false;
    return jumped(inner, middle) + jumped(middle, outer) <= Detector::topology.max_skipped;
  }
}

TEMPLATE_TEST_CASE("A detector's graphs equal those found by brute force", "[geometry]", Its2, Alice3Tof, CmsPhase1,
                   CmsPhase2, Trackml, ThreeBarrels, DisksOnly, ForwardOnly, BackwardOnly, UnequalSides, SeedsInDisks,
                   OneSeedingLayer, MostDisks, MostBarrels, MostCellTypes, ListedLinks, ListedCells, ListedBoth,
                   TwoWayMasked, AnyLayout) {
  using Built = Graphs<TestType>;
  const int layers = TestType::topology.layers();
  const Pairs links = expected_links<TestType>();
  CHECK(pairs_of(Built::links) == links);

  Pairs cells;
  std::vector<int> neighbours{0};
  for (int outer = 0; outer < std::ssize(links); ++outer) {
    const auto [middle, last] = links[outer];
    for (int inner = 0; inner < std::ssize(links); ++inner) {
      if (links[inner].second == middle && is_cell_type<TestType>(links[inner].first, middle, last)) {
        cells.emplace_back(inner, outer);
      }
    }
    neighbours.push_back(static_cast<int>(cells.size()));
  }
  CHECK(pairs_of(Built::cells) == cells);
  CHECK(vector_of(Built::neighbours) == neighbours);

  std::vector<int> incoming, first_incoming{0};
  for (int layer = 0; layer < layers; ++layer) {
    for (int id = 0; id < std::ssize(links); ++id) {
      if (links[id].second == layer) incoming.push_back(id);
    }
    first_incoming.push_back(static_cast<int>(incoming.size()));
  }
  CHECK(vector_of(Built::incoming) == incoming);
  CHECK(vector_of(Built::first_incoming) == first_incoming);

  std::vector<int> path_to(layers, 1);
  for (int round = 0; round < layers; ++round) {
    for (const auto& [inner, outer] : links) path_to[outer] = std::max(path_to[outer], path_to[inner] + 1);
  }
  CHECK(Built::longest_path == std::min(std::ranges::max(path_to), layers));  // two-way links form cycles
}

TEST_CASE("Two-way disks are linked across z = 0 and toward it, but a cell does not turn round", "[geometry]") {
  // In z, the layers come as 3, 2, 0, 1.
  using Built = Graphs<Generated<Topology{.disks_per_side = 2, .max_skipped = 0}>>;
  CHECK(pairs_of(Built::links) == Pairs{{2, 0}, {1, 0}, {0, 1}, {3, 2}, {0, 2}, {2, 3}});
  CHECK(pairs_of(Built::cells) == Pairs{{3, 0}, {0, 2}, {1, 4}, {4, 5}});
}

TEST_CASE("Listed links keep their order, and listed cell types replace the generated ones", "[geometry]") {
  CHECK(pairs_of(Graphs<ListedBoth>::links) == Pairs{{2, 3}, {0, 2}, {4, 3}, {1, 2}, {0, 1}, {1, 3}, {2, 4}});
  CHECK(pairs_of(Graphs<ListedBoth>::cells) == Pairs{{1, 0}, {3, 0}, {6, 2}});
  CHECK(Graphs<ListedBoth>::longest_path == 5);
  CHECK(Graphs<ListedCells>::cells.size() == 4);
}

TEST_CASE("A side's own number of disks replaces disks_per_side", "[geometry]") {
  Topology topology{4, 3};
  CHECK(topology.layers() == 10);
  topology.disks_per_side = 5;
  CHECK(topology.layers() == 14);
  topology.forward_disks = 0;
  const auto [barrels, forward, backward] = topology.counts();
  CHECK(std::tuple{barrels, forward, backward} == std::tuple{4, 0, 5});
  CHECK(topology.layers() == 9);
  CHECK(topology.most_layers_crossed() == 9);
  CHECK(topology.holds({4, 0, 5}));
  CHECK_FALSE(topology.holds({4, 1, 5}));
  CHECK_FALSE(topology.holds({4, 0, 6}));
}

}  // namespace
}  // namespace trellis::graph_tests

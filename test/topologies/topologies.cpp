// A tracker compiles and finds tracks for every kind of legal detector type, and makes only the cells that it has.
#include <tracking/explain.hpp>
#include <tracking/fixtures.hpp>
#include <tracking/tracker_pool.hpp>

using namespace trellis;
using namespace trellis::test;

// nvcc takes only types with linkage as the arguments of a kernel's template.
namespace topologies {

struct Largest {
  static constexpr Topology topology{.barrels = 16, .disks_per_side = 24};
};

struct DisksOnly {
  static constexpr Topology topology{.disks_per_side = 6};
};

struct OneSide {
  static constexpr Topology topology{.backward_disks = 6};
};

struct UnequalSides {
  static constexpr Topology topology{.barrels = 3, .forward_disks = 7, .backward_disks = 5};
};

/// All generated links, but of the cell types only those of adjacent layers, and not that of layers 3, 4 and 5.
struct OwnCellTypes {
  static constexpr Topology topology{.barrels = 7};
  static constexpr std::array cell_types{LayerTriplet{0, 1, 2}, LayerTriplet{1, 2, 3}, LayerTriplet{2, 3, 4},
                                         LayerTriplet{4, 5, 6}};
};

/// Refuses the doublets of one hit.
struct WithoutHit {
  int hit;
  KOKKOS_FUNCTION bool operator()(int inner, int outer) const { return inner != hit && outer != hit; }
};

}  // namespace topologies

namespace {

using namespace topologies;

/// Barrels out to 40 mm and more, and disks from |z| = 300 mm on, which tracks near |eta| = 2.2 cross.
Geometry geometry_with(const LayerCounts& counts) {
  constexpr Sensors pixels{.x_over_x0 = 0.003F, .sigma_u = 0.005F, .sigma_v = 0.005F, .frame_length = 1000};
  std::vector<Layer> barrels, disks;
  barrels.reserve(counts.barrels);
  for (int i = 0; i < counts.barrels; ++i) barrels.push_back(barrel(20.F + 10.F * i, 250, pixels));
  for (int i = 0; i < std::max(counts.forward_disks, counts.backward_disks); ++i)
    disks.push_back(disk(300.F + 50.F * i, 20, 500, pixels));
  std::vector<Layer> layers = with_endcaps(barrels, disks);
  layers.resize(counts.barrels + disks.size() + counts.backward_disks);
  layers.erase(layers.begin() + counts.barrels + counts.forward_disks,
               layers.begin() + counts.barrels + std::ssize(disks));
  return {.name = "unusual", .bz = 1, .beam = {.sigma_xy = 0.02F, .sigma_z = 20}, .layers = layers};
}

/// Twelve tracks toward each side that has disks.
LabelledSample forward_tracks(const LayerCounts& counts) {
  Collision collision{{}, 1};
  for (int i = 0; i < 12; ++i) {
    if (counts.forward_disks > 0) collision.particles.push_back(pion(1, 2.1 + 0.02 * i, golden_angle * i));
    if (counts.backward_disks > 0) collision.particles.push_back(pion(1, -2.1 - 0.02 * i, golden_angle * i));
  }
  return shoot(geometry_with(counts), {collision});
}

}  // namespace

TEMPLATE_TEST_CASE("A tracker for an unusual detector type finds its tracks", "", Largest, DisksOnly, UnequalSides) {
  const LabelledSample sample = forward_tracks(TestType::topology.counts());
  REQUIRE(std::ssize(sample.geometry.layers) == TestType::topology.layers());
  Tracker<TestType> tracker{{}, sample.geometry};
  const Result& result = tracker.run({}, sample.hits);
  CHECK(result.tracks.size() == 24);
  CHECK(score(sample, result, {.max_eta = 3}).efficiency == 1);
  CHECK(result.hit_ids.size() > 0.98 * sample.hits.size());
}

TEST_CASE("A geometry may have fewer layers than its type on either side, but not more") {
  const LabelledSample sample = forward_tracks({.barrels = 2, .forward_disks = 4, .backward_disks = 5});
  CHECK(Tracker<UnequalSides>{{}, sample.geometry}.run({}, sample.hits).tracks.size() == 24);
  CHECK_THROWS_WITH(Tracker<UnequalSides>({}, geometry_with({.barrels = 3, .forward_disks = 5, .backward_disks = 7})),
                    Catch::Contains("3 barrels and 7 disks at +z and 5 at -z"));
}

TEST_CASE("A track is followed inward from far disks to small barrels") {
  Geometry geometry = geometry_with({.barrels = 3, .forward_disks = 4});
  constexpr Sensors coarse{.x_over_x0 = 0.02F, .sigma_u = 0.05F, .sigma_v = 0.05F, .frame_length = 1000};
  for (int i = 0; i < 4; ++i) geometry.layers[3 + i] = disk(2000.F + 100.F * i, 60, 1000, coarse);
  Collision collision{{}, 1};
  for (int i = 0; i < 200; ++i) collision.particles.push_back(pion(0.5, 1.7 + 0.002 * i, golden_angle * i));
  const LabelledSample sample = shoot(geometry, {collision});
  Tracker<UnequalSides> tracker{{}, geometry};
  CHECK(score(sample, tracker.run({}, sample.hits), {.max_eta = 3}).perfect > 0.97);
}

TEST_CASE("Where a barrel and a disk meet, no track has a hit twice") {
  Geometry geometry = geometry_with({.barrels = 3, .forward_disks = 6});
  for (int i = 0; i < 3; ++i) geometry.layers[i].z_max = 500;
  std::vector<Collision> collisions(2000);
  for (int i = 0; i < std::ssize(collisions); ++i)
    collisions[i] = {{}, 1 + 2e3 * i, {pion(0.2, std::asinh(300.0 / 30), golden_angle * i)}};
  Tracker<UnequalSides> tracker{{}, geometry};
  const Result& result = tracker.run({}, shoot(geometry, collisions).hits);
  REQUIRE(result.tracks.size() > 1900);
  CHECK(std::set(result.hit_ids.begin(), result.hit_ids.end()).size() == result.hit_ids.size());
}

TEST_CASE("A pool for disks on one side finds their tracks, and obeys a cut on doublets") {
  const LabelledSample sample = forward_tracks(OneSide::topology.counts());
  TrackerPool<OneSide> pool{2, sample.geometry, {.passes = {Pass{}}}};
  CHECK(pool.run(sample.hits, {}, WithoutHit{-1}).tracks.size() == 12);
  const auto outermost = std::ranges::find(sample.hits, 5, &Hit::layer) - sample.hits.begin();
  CHECK(pool.run(sample.hits, {}, WithoutHit{static_cast<int>(outermost)}).tracks.size() == 11);
}

TEST_CASE("A cell type that the detector leaves out is never made, though both its links are used") {
  const LabelledSample sample = shoot(Its2::geometry(), {fan(30, 1)}, {.staves = false});
  LossQuery query{.keep_objects = true};
  for (const std::uint64_t particle : sample.truth) query.particle_of_hit.push_back(static_cast<int>(particle));
  const auto explain = [&](const Pass& pass) {
    return explain_losses<OwnCellTypes>(Kokkos::DefaultExecutionSpace{}, sample.geometry, {.passes = {pass}},
                                        sample.hits, query);
  };
  const auto layer = [&](int hit) { return sample.hits[hit].layer; };

  const LossReport anywhere = explain({.start_depth = max_layers, .road_holes = 2, .min_layers = 3});
  std::set<std::array<int, 3>> cells;
  for (const CellRecord& cell : anywhere.cells)
    cells.insert({layer(cell.inner), layer(cell.middle), layer(cell.outer)});
  CHECK(cells == std::set<std::array<int, 3>>{{0, 1, 2}, {1, 2, 3}, {2, 3, 4}, {4, 5, 6}});
  std::set<std::array<int, 2>> links;
  for (const DoubletRecord& doublet : anywhere.doublets) links.insert({layer(doublet.inner), layer(doublet.outer)});
  CHECK(links == std::set<std::array<int, 2>>{{0, 1}, {1, 2}, {2, 3}, {3, 4}, {4, 5}, {5, 6}});
  CHECK(anywhere.result.tracks.size() == 30);

  // A road of five layers from the outermost needs the missing cell.
  const LossReport long_roads = explain({.road_layers = 5});
  CHECK(long_roads.result.tracks.empty());
  CHECK(std::ranges::count(long_roads.losses, LossReason::cell_type, &Loss::reason) == 30);
}

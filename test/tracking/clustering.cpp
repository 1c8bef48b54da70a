#include <geometry/its2_modules.hpp>
#include <io/sample_digits.hpp>
#include <io/scoring.hpp>
#include <map>
#include <random>
#include <tracking/cluster_monitor.hpp>
#include <tracking/clusterer.hpp>
#include <tracking/fixtures.hpp>

namespace trellis::test::clustering {

struct Clusters {
  std::vector<Hit> hits;
  DigitCounters counters;
};

Clusters cluster(const Geometry& geometry, const std::vector<Digit>& digits) {
  const Kokkos::DefaultExecutionSpace space;
  Clusterer<> clusterer{space, geometry};
  const std::span<const Hit> hits = clusterer.run(space, digits);
  return {{hits.begin(), hits.end()}, clusterer.counters()};
}

bool same(std::span<const Hit> a, std::span<const Hit> b) {
  return std::ranges::equal(
      a, b, {}, [](const Hit& hit) { return std::bit_cast<std::array<int, sizeof(Hit) / 4>>(hit); },
      [](const Hit& hit) { return std::bit_cast<std::array<int, sizeof(Hit) / 4>>(hit); });
}

/// Three inclined modules, with pixels of 0.02 by 0.04 mm unless they are very many.
Geometry three_modules(int columns, int rows) {
  Geometry geometry = Its2::geometry();
  const float pitch = std::min(0.02F, 10.F / static_cast<float>(std::max(columns, rows)));
  for (int layer = 0; layer < 3; ++layer) {
    geometry.modules.push_back({.layer = layer,
                                .centre = {geometry.layers[layer].position, 0, 10},
                                .u = {0, 1, 0},
                                .v = {0.6F, 0, 0.8F},
                                .half_u = pitch * columns / 2,
                                .half_v = pitch * rows,
                                .pitch_u = pitch,
                                .pitch_v = 2 * pitch});
  }
  return geometry;
}

/// The pixels of each cluster, in the order of their first.
std::vector<std::vector<Digit>> flood_fill(const Geometry& geometry, const std::vector<Digit>& digits) {
  using Place = std::tuple<std::int64_t, int, int, int>;
  std::map<Place, Digit> open;
  for (const Digit& digit : digits) {
    if (std::ranges::count(geometry.hot_pixels, digit.pixel) == 0)
      open[{digit.frame, digit.pixel.module, digit.pixel.column, digit.pixel.row}] = digit;
  }
  std::vector<std::vector<Digit>> clusters;
  while (!open.empty()) {
    std::vector<Digit> found{open.extract(open.begin()).mapped()};
    for (std::size_t i = 0; i < found.size(); ++i) {
      const auto [frame, pixel, charge] = found[i];
      for (int side = 0; side < 9; ++side) {
        const auto next = open.find({frame, pixel.module, pixel.column + side / 3 - 1, pixel.row + side % 3 - 1});
        if (next != open.end()) found.push_back(open.extract(next).mapped());
      }
    }
    clusters.push_back(found);
  }
  return clusters;
}

/// Whether a hit has the frame, the module, the extent and the centre of some pixels.
bool is_made_of(const Geometry& geometry, const Hit& hit, const std::vector<Digit>& digits) {
  const Module& module = geometry.modules[digits[0].pixel.module];
  std::set<int> columns, rows;
  Moments u, v;
  for (const Digit& digit : digits) {
    columns.insert(digit.pixel.column);
    rows.insert(digit.pixel.row);
    u.add((digit.pixel.column + 0.5) * module.pitch_u - module.half_u);
    v.add((digit.pixel.row + 0.5) * module.pitch_v - module.half_v);
  }
  const auto [x, y, z] = module.point_at(static_cast<float>(u.mean()), static_cast<float>(v.mean()));
  return hit.frame == digits[0].frame && hit.module == digits[0].pixel.module && hit.layer == module.layer &&
         hit.size_u == columns.size() && hit.size_v == rows.size() &&
         std::hypot(hit.x - x, hit.y - y, hit.z - z) < 1e-5;
}

void check_against_flood_fill(const Geometry& geometry, const std::vector<Digit>& digits, const Clusters& found) {
  const std::vector<std::vector<Digit>> expected = flood_fill(geometry, digits);
  REQUIRE(found.hits.size() == expected.size());
  int wrong = 0;
  for (std::size_t i = 0; i < expected.size(); ++i)
    wrong += found.hits[i].id == i && is_made_of(geometry, found.hits[i], expected[i]) ? 0 : 1;
  CHECK(wrong == 0);
}

TEST_CASE("Clusters are those of a flood fill, whatever the occupancy, the order and the repeats", "[threads]") {
  const double occupancy = GENERATE(0.01, 0.15, 0.4, 1.0);  // at 0.4, clusters begin to span a module
  const std::int64_t far_frame = GENERATE(std::int64_t{2}, std::int64_t{1} << 60);
  CAPTURE(occupancy, far_frame);
  constexpr int columns = 40, rows = 30;
  Geometry geometry = three_modules(columns, rows);
  geometry.hot_pixels = {{2, 39, 29}, {0, 5, 6}, {0, 0, 0}, {0, 5, 7}, {0, 5, 6}};
  std::mt19937 random{1};
  std::vector<Digit> digits;
  for (const std::int64_t frame : {-far_frame, std::int64_t{0}, std::int64_t{1}, far_frame}) {
    for (int i = 0; i < 3 * columns * rows; ++i) {
      const Pixel pixel = io::pixel_at(i / rows / columns, i / rows % columns, i % rows);
      if (std::bernoulli_distribution{occupancy}(random)) digits.push_back({frame, pixel});
    }
  }
  const Clusters sorted = cluster(geometry, digits);
  check_against_flood_fill(geometry, digits, sorted);
  const auto is_hot = [&](const Digit& digit) { return std::ranges::count(geometry.hot_pixels, digit.pixel) > 0; };
  CHECK(sorted.counters.masked == std::ranges::count_if(digits, is_hot));

  const std::size_t repeats = digits.size() / 3;
  for (std::size_t i = 0; i < repeats; ++i) digits.push_back(digits[random() % digits.size()]);
  digits.insert(digits.end(), {{0, {3, 0, 0}},
                               {0, {-1, 0, 0}},
                               {0, {0, columns, 0}},
                               {0, {0, 0, rows}},
                               {INT64_MIN, {1, 0, 0}},
                               {7, {1, 0, 0}, -1},
                               {7, {1, 0, 0}, NAN}});
  std::ranges::shuffle(digits, random);
  const Clusters shuffled = cluster(geometry, digits);
  CHECK(same(shuffled.hits, sorted.hits));
  CHECK(shuffled.counters.digits == std::ssize(digits));
  CHECK(shuffled.counters.invalid == 7);
  CHECK(shuffled.counters.repeated == static_cast<std::int64_t>(repeats));
  CHECK(shuffled.counters.masked == sorted.counters.masked);
}

TEST_CASE("No cluster wraps around the edges of the largest module, and one may be as long as it") {
  constexpr int last = max_pixels_along - 1;
  const Geometry geometry = three_modules(max_pixels_along, max_pixels_along);
  std::vector<Digit> digits{
      {0, {0, 0, last}}, {0, {0, 1, 0}}, {0, {0, 2, last}}, {0, {0, last, last}}, {0, {1, 0, last}}};
  for (int row = 0; row <= last; ++row) digits.push_back({0, io::pixel_at(2, 9, row)});
  const Clusters found = cluster(geometry, digits);
  REQUIRE(found.hits.size() == 6);
  CHECK(found.hits[5].size_v == max_pixels_along);
  CHECK(found.hits[5].z == Approx(10).margin(1e-4));
}

TEST_CASE("A clusterer takes no digits, only invalid ones, and a View; and it needs modules") {
  const Geometry geometry = three_modules(8, 8);
  const Kokkos::DefaultExecutionSpace space;
  Clusterer<> clusterer{space, geometry};
  CHECK(clusterer.run(space, std::vector<Digit>{}).empty());
  CHECK(clusterer.run(space, std::vector<Digit>{{0, {9, 0, 0}}}).empty());
  CHECK(clusterer.counters().invalid == 1);
  const Kokkos::View<Digit*> copies{"digits", 3};
  Kokkos::deep_copy(copies, Digit{4, {1, 2, 3}});
  const std::span<const Hit> hits = clusterer.run(space, copies, 70);
  REQUIRE(hits.size() == 1);
  CHECK(hits[0].id == 70);
  CHECK(clusterer.counters().repeated == 2);
  CHECK_THROWS_WITH((Clusterer<>{space, Its2::geometry()}), Catch::Contains("modules"));
}

TEST_CASE("Charges weigh a short cluster, and the errors follow the shape") {
  const Geometry geometry = three_modules(40, 40);
  const auto hit_of = [&](const std::vector<Digit>& digits) { return cluster(geometry, digits).hits.at(0); };
  const auto block = [&](int columns, int rows) {
    std::vector<Digit> digits(columns * rows);
    for (int i = 0; i < columns * rows; ++i) digits[i].pixel = io::pixel_at(0, i / rows, i % rows);
    return hit_of(digits);
  };
  CHECK(block(1, 9).sigma_u == Approx(0.02 / std::sqrt(12)));
  CHECK(block(1, 9).sigma_v == Approx(0.04 / std::sqrt(24)));
  CHECK(block(3, 30).sigma_u == Approx(0.02 / std::sqrt(24)));
  CHECK(block(20, 20).sigma_u > 0.1);

  // Of a repeated digit, the larger charge counts.
  const Hit weighed = hit_of({{0, {0, 20, 3}, 1}, {0, {0, 19, 3}, 1}, {0, {0, 20, 3}, 3}});
  CHECK(weighed.y == Approx(0.005).margin(1e-6));
  CHECK(weighed.sigma_u < block(2, 1).sigma_u);
  CHECK(hit_of({{0, {0, 19, 3}, 1}, {0, {0, 20, 3}, 0}}).y == Approx(0).margin(1e-6));
}

TEST_CASE("Clusters of simulated tracks have sound pulls, for fine and for coarse pixels") {
  // The layers of the fine pixels state what their charges achieve. The coarse ones state nothing.
  const auto [pitch, thickness, sigma] =
      GENERATE(table<float, double, float>({{0.028F, 0.025, 0.0015F}, {0.1F, 0.28, 0}}));
  const bool charge = GENERATE(false, true);
  CAPTURE(pitch, charge);
  Geometry geometry = its2_with_modules();
  for (Module& module : geometry.modules) module.pitch_u = module.pitch_v = pitch;
  for (Layer& layer : geometry.layers) layer.sigma_u = layer.sigma_v = sigma;
  const LabelledSample sample =
      shoot(geometry, {fan(150, 0.5)}, {.digits = true, .charge = charge, .thickness = thickness});
  Moments pull_u, pull_v;
  for (const Hit& hit : cluster(geometry, *sample.digits).hits) {
    const Hit truth = std::ranges::min(sample.hits, {}, [&](const Hit& other) {
      return other.module == hit.module ? std::hypot(other.x - hit.x, other.y - hit.y, other.z - hit.z) : HUGE_VALF;
    });
    const Module& module = geometry.modules[hit.module];
    const auto found = module.local({hit.x, hit.y, hit.z}), expected = module.local({truth.x, truth.y, truth.z});
    pull_u.add((found[0] - expected[0]) / hit.sigma_u);
    pull_v.add((found[1] - expected[1]) / hit.sigma_v);
  }
  REQUIRE(pull_u.count > 1000);
  for (const Moments& pull : {pull_u, pull_v}) {
    CHECK(pull.mean() == Approx(0).margin(0.1));
    CHECK(pull.width() < 1.2);
    CHECK(pull.width() > 0.65);  // the error of a lone pixel is an upper bound
  }
}

TEST_CASE("A hot column is noticed") {
  const Geometry geometry = its2_with_modules();
  std::vector<Digit> digits;
  for (int frame = 0; frame < 12; ++frame) {
    for (std::uint16_t row = 0; row < 100; ++row) digits.push_back({frame, {0, 7, row}});
  }
  const Clusters clusters = cluster(geometry, digits);
  ClusterMonitor monitor;
  monitor.add(clusters.hits, clusters.counters);
  CHECK_THAT(monitor.warnings(geometry).at(0), Catch::Contains("hot pixel"));
}

TEST_CASE("Tracks from Geant4's digits are those from the reference hits, and hot pixels are noticed") {
  LabelledSample sample = bundled("its2-raw");
  const std::vector<Digit> digits = io::read_digit_sample(TRELLIS_DATA_DIR "/its2-raw").digits;
  const auto warnings_of = [&](const Clusters& clusters) {
    ClusterMonitor monitor;
    monitor.add(clusters.hits, clusters.counters);
    return monitor.warnings(sample.geometry);
  };
  CHECK_THAT(warnings_of(cluster(sample.geometry, digits)).at(0), Catch::Contains("hot pixel"));

  std::map<Pixel, int> frames_fired;
  for (const Digit& digit : digits) {
    if (++frames_fired[digit.pixel] == 10) sample.geometry.hot_pixels.push_back(digit.pixel);
  }
  const Clusters clusters = cluster(sample.geometry, digits);
  CHECK(warnings_of(clusters).empty());
  CHECK(clusters.hits.size() == sample.hits.size());

  const Score reference = score(sample, reconstruct(sample));
  const Score figures = score(with_clusters(sample, clusters.hits), Its2Tracker{sample.geometry}.run(clusters.hits));
  CHECK(figures.efficiency > 0.99);
  CHECK(figures.perfect > reference.perfect - 0.01);
  CHECK(figures.fake < 0.005);
  CHECK(figures.res_d0 < 1.03 * reference.res_d0);
  CHECK(figures.chi2 == Approx(0.9).margin(0.15));
  for (const double width : {figures.pull_qopt, figures.pull_d0, figures.pull_z0})
    CHECK(width == Approx(1).margin(0.12));
}

}  // namespace trellis::test::clustering

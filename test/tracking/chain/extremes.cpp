// Inputs at the edges of what a tracker meets: the largest, the most symmetric and the most precise.
#include <Eigen/Cholesky>
#include <cfenv>
#include <numbers>
#include <tracking/fixtures.hpp>

using namespace trellis;
using namespace trellis::test;

namespace {

/// Adds the exact hits of a helix from the beam line, on each layer's cylinder. It is quicker than the simulator.
void add_helix(LabelledSample& sample, double q_over_pt, double eta, double phi, double z0 = 0) {
  const double curvature = -0.299792458e-3 * sample.geometry.bz * q_over_pt;
  for (int layer = 0; layer < std::ssize(sample.geometry.layers); ++layer) {
    const double radius = sample.geometry.layers[layer].position, half_turn = std::asin(curvature * radius / 2);
    const double arc = curvature == 0 ? radius : 2 * half_turn / curvature;
    Hit& hit = sample.hits.emplace_back(Hit{.id = sample.hits.size(), .layer = layer});
    hit.x = radius * std::cos(phi + half_turn);
    hit.y = radius * std::sin(phi + half_turn);
    hit.z = z0 + arc * std::sinh(eta);
    hit.alpha = phi + half_turn;
  }
}

/// The tracks that hold all seven hits of one call of add_helix, and no other.
std::int64_t whole_helices(const Result& result) {
  return std::ranges::count_if(result.tracks, [&](const Track& track) {
    const auto hits = result.hits_of(track);
    return hits.size() == 7 && std::ranges::all_of(hits, [&](std::uint64_t id) { return id / 7 == hits[0] / 7; });
  });
}

bool is_sound(const TrackState& state) {
  Eigen::Matrix<double, 5, 5> covariance;
  for (int i = 0; i < 25; ++i) covariance(i) = state.covariance[triangle_index(i / 5, i % 5)];
  return std::isfinite(state.x + state.y + state.z + state.phi + state.tan_lambda + state.pt()) &&
         covariance.allFinite() && covariance.llt().info() == Eigen::Success;
}

bool is_sound(const Track& track) {
  return std::isfinite(track.chi2) && track.chi2 >= 0 && is_sound(track.at_beam) && is_sound(track.outermost);
}

StageCounters counters_of(Result result, Stage stage) { return result.counters.of(stage, 0); }

}  // namespace

TEST_CASE("One collision of 40,000 tracks, then of 70,000, is found whole") {
  Its2Tracker tracker{Its2::geometry(), {.passes = {Pass{.min_pt = 10}}}};
  for (const int count : {40'000, 70'000}) {
    LabelledSample sample{Its2::geometry()};
    for (int i = 0; i < count; ++i)
      add_helix(sample, 0.05, 2.4 * i / count - 1.2, std::fmod(golden_angle * i, 2 * M_PI));
    const Result& result = tracker.run(sample.hits);
    CHECK(whole_helices(result) == count);
    CHECK(std::ssize(result.tracks) == count);
  }
}

TEST_CASE("A limit on the work is counted when it acts, and only then") {
  const LabelledSample sample = shoot(Its2::geometry(), {fan(100, 1)}, {.noise = 5000});
  const auto limited = [&](int partners) {
    return counters_of(reconstruct(sample, {.passes = {Pass{.max_partners = partners}}}), Stage::doublets).limited;
  };
  CHECK(limited(1) > 0);
  CHECK(limited(5000) == 0);
}

TEST_CASE("A track holds two hits on every layer, and no more when there are more") {
  const int sensors = GENERATE(2, 3);
  LabelledSample sample{Its2::geometry()};
  for (int sensor = 0; sensor < sensors; ++sensor) {
    LabelledSample shell{Its2::geometry()};
    for (Layer& layer : shell.geometry.layers) {
      layer.position = std::lerp(layer.r_min, layer.r_max, (sensor + 0.5F) / sensors);
    }
    add_helix(shell, 0.5, 0.3, 1);
    for (const Hit& hit : shell.hits) sample.hits.emplace_back(hit).id = sample.hits.size();
  }
  const Result result = reconstruct(sample);
  REQUIRE_FALSE(result.tracks.empty());
  CHECK(std::ranges::max(result.tracks, {}, &Track::hit_count).hit_count == 14);
  if (sensors == 2) CHECK(result.tracks.size() == 1);
}

TEST_CASE("Tracks along the axes and across the seam of the azimuth are found") {
  const double axis = GENERATE(0.0, 0.5, 1.0, -1.0, -0.5) * std::numbers::pi;
  constexpr int count = 101;
  LabelledSample sample{Its2::geometry()};
  // Each crosses the axis at another radius, half of them from either side.
  for (int i = 0; i < count; ++i) {
    const double q_over_pt = i % 2 == 0 ? 2 : -2;
    add_helix(sample, q_over_pt, 1.6 * i / count - 0.8, axis + 0.03 * q_over_pt * i / count);
  }
  CAPTURE(axis);
  CHECK(whole_helices(reconstruct(sample)) == count);
}

TEST_CASE("Efficiency is flat in azimuth") {
  constexpr int sectors = 12, count = 1200;
  LabelledSample sample{Its2::geometry()};
  for (int i = 0; i < count; ++i) add_helix(sample, 2, 0.8 * std::sin(golden_angle * i), 2 * M_PI * (i + 0.5) / count);
  std::vector<int> found(sectors);
  for (const Track& track : reconstruct(sample).tracks) ++found.at(sectors * (track.at_beam.phi + M_PI) / (2 * M_PI));
  CHECK(found == std::vector<int>(sectors, count / sectors));
}

TEST_CASE("Collinear hits, at eta = 0 and with y = +0 or -0, raise no floating-point exception") {
  const float side = GENERATE(1.F, -1.F), bz = GENERATE(0.5F, 0.F);
  const int layers = GENERATE(3, 7);
  LabelledSample sample{Its2::geometry()};
  sample.geometry.bz = bz;
  for (int layer = 0; layer < layers; ++layer) {
    sample.hits.push_back({sample.hits.size(), 0, layer, side * sample.geometry.layers[layer].position,
                           layer % 2 == 0 ? 0.F : -0.F, 0, std::acos(side)});
  }
  Settings settings;
  if (layers == 3) settings.passes = {Pass{.seeding_depth = 3, .min_layers = 3}};
  CAPTURE(side, bz, layers);
  // The flags tell what a trap would, without ending the other tests.
  std::feclearexcept(FE_ALL_EXCEPT);
  const Result result = reconstruct(sample, settings);
  CHECK(std::fetestexcept(FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW) == 0);
  REQUIRE(result.tracks.size() == 1);
  CHECK(result.tracks[0].hit_count == layers);
  CHECK(is_sound(result.tracks[0]));
}

TEST_CASE("A whole event raises no floating-point exception") {
  const LabelledSample sample = pp_collisions(Its2::geometry(), 20);
  std::feclearexcept(FE_ALL_EXCEPT);
  CHECK_FALSE(reconstruct(sample).tracks.empty());
  CHECK(std::fetestexcept(FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW) == 0);
}

TEST_CASE("With tiny errors and no material every track is sound, or is counted as dropped") {
  const float sigma = GENERATE(1e-3F, 1e-18F, 0.F);
  const double pt = GENERATE(0.05, 1000.0);
  constexpr int count = 40;
  LabelledSample sample{Its2::geometry()};
  for (Layer& layer : sample.geometry.layers) layer.sigma_u = layer.sigma_v = sigma;
  for (int i = 0; i < count; ++i) add_helix(sample, (i % 2 == 0 ? 1 : -1) / pt, 1.2 * i / count - 0.6, 2.4 * i / count);
  for (Hit& hit : sample.hits) hit.sigma_u = hit.sigma_v = sigma;
  Result result = reconstruct(sample, {.passes = {Pass{.min_pt = 0.04F}}, .fit = {.material = MaterialMode::none}});
  CAPTURE(sigma, pt);
  CHECK(std::ranges::all_of(result.tracks, [](const Track& track) { return is_sound(track); }));
  CHECK(std::ssize(result.tracks) + result.counters.unstable_fits + result.counters.poor_fits == count);
  if (sigma == 1e-3F) CHECK(whole_helices(result) == count);
}

TEST_CASE("A fit that is dropped is counted") {
  const LabelledSample sample = shoot(Its2::geometry(), {fan(40, 1)});
  const Result result = reconstruct(sample, {.fit = {.max_chi2 = 0.8F}});
  CHECK(result.counters.poor_fits > 0);
  CHECK(std::ssize(result.tracks) + result.counters.poor_fits == 40);
}

TEST_CASE("Looser cuts lose no doublet or cell, and windows that span the circle repeat none") {
  LabelledSample crowd{Its2::geometry()};
  crowd.geometry.bz = 0.2F;
  LabelledSample single = crowd;
  add_helix(single, 1, 0.2, 3.1);
  for (int i = 0; i < 25; ++i) add_helix(crowd, 1 + 0.1 * i, 0.002 * i, golden_angle * i);

  const Pass tight{.pointing = Pointing::luminous_region, .min_cell_score = -1000, .max_partners = 1'000'000};
  std::vector<Pass> passes(5, tight);
  for (std::size_t i = 1; i < passes.size(); ++i) passes[i].min_pt = i == 1 ? 0.05F : 0.001F;
  passes[3].displacement = 30;  // beyond the first layer
  passes[4].displacement = 10'000;
  const auto made = [](const LabelledSample& sample, const Pass& pass) {
    const Result result = reconstruct(sample, {.passes = {pass}});
    return std::pair{counters_of(result, Stage::doublets).made, counters_of(result, Stage::cells).made};
  };
  auto fewest = made(crowd, tight);
  REQUIRE(fewest.second >= 25);
  for (const Pass& pass : passes) {
    CAPTURE(pass.min_pt, pass.displacement);
    const auto [doublets, cells] = made(crowd, pass);
    CHECK(doublets >= fewest.first);
    CHECK(cells >= fewest.second);
    fewest = {doublets, cells};
    CHECK(made(single, pass).first < 7);
    CHECK(whole_helices(reconstruct(single, {.passes = {pass}})) == 1);
  }
}

TEST_CASE("Of two candidates with equal chi2 the same one wins, whatever their ids and order") {
  LabelledSample sample{Its2::geometry()};
  add_helix(sample, 1, 0, 1);
  const int layer = GENERATE(0, 3, 5, 6);
  sample.hits.emplace_back(sample.hits[layer]).id = 7;
  sample.hits[layer].z = 0.004F;
  sample.hits[7].z = -0.004F;
  const Result first = reconstruct(sample);
  REQUIRE(first.tracks.size() == 1);
  REQUIRE(first.tracks[0].hit_count == 7);
  std::swap(sample.hits[layer].z, sample.hits[7].z);
  const Result second = reconstruct(sample);
  CAPTURE(layer);
  CHECK(second.hit_ids != first.hit_ids);
  CHECK(second.tracks.at(0).at_beam.z == first.tracks[0].at_beam.z);
}

TEST_CASE("Every single track of a grid in pT, eta, phi and z0 is found") {
  LabelledSample sample{Its2::geometry()};
  for (const double q_over_pt : {-12.0, 7.0, -3.0, 1.0, -0.1, 0.01}) {
    for (const double eta : {-0.6, -0.25, 0.0, 0.25, 0.6}) {
      for (const double phi : {-3.14, -1.0, 0.0, 2.0}) {
        for (const double z0 : {-100, -30, 0, 60, 100}) add_helix(sample, q_over_pt, eta, phi, z0);
      }
    }
  }
  for (Hit& hit : sample.hits) hit.frame = static_cast<std::int64_t>(hit.id / 7);
  for (Layer& layer : sample.geometry.layers) layer.g_per_cm2 = 1e-6F;  // these helices lose no energy
  CHECK(whole_helices(reconstruct(sample)) == std::ssize(sample.hits) / 7);
}

TEST_CASE("A known 1 GeV helix gives its parameters, and in cm it is counted as off its layers") {
  LabelledSample sample{Its2::geometry()};
  add_helix(sample, -1, 0.5, 2, 30);
  const TrackState state = reconstruct(sample, {.fit = {.material = MaterialMode::none}}).tracks.at(0).at_beam;
  CHECK(state.q_over_pt == Approx(-1).epsilon(1e-3));
  CHECK(state.eta() == Approx(0.5).margin(1e-5));
  CHECK(state.phi == Approx(2).margin(1e-5));
  CHECK(state.z == Approx(30).margin(1e-3));

  for (Hit& hit : sample.hits) hit = {hit.id, hit.frame, hit.layer, hit.x / 10, hit.y / 10, hit.z / 10, hit.alpha};
  const Result result = reconstruct(sample);
  CHECK(result.tracks.empty());
  CHECK(result.counters.off_layer_hits == 7);
}

#include <geometry/its2_modules.hpp>
#include <geometry/layout.hpp>
#include <geometry/solenoid.hpp>
#include <map>
#include <tracking/fixtures.hpp>
#include <tracking/refitter.hpp>

using namespace trellis;
using namespace trellis::test;

namespace {

std::vector<Collision> fans(int count, double pt) {
  std::vector<Collision> collisions;
  collisions.reserve(count);
  for (int i = 0; i < count; ++i) collisions.push_back(fan(50, pt, {0, 0, 2.0 * i - count}, 1 + 2e4 * i));
  return collisions;
}

std::map<std::uint64_t, std::vector<Hit>> hits_by_particle(const LabelledSample& sample) {
  std::map<std::uint64_t, std::vector<Hit>> lists;
  for (const Hit& hit : sample.hits) lists[sample.truth[hit.id]].push_back(hit);
  for (auto& [particle, hits] : lists)
    std::ranges::sort(hits, {}, [](const Hit& hit) { return std::hypot(hit.x, hit.y); });
  return lists;
}

/// Three pixel disks, and some more of another kind.
Geometry forward_tracker(const std::vector<float>& positions, float sigma_v) {
  Geometry geometry{.name = "forward", .bz = 2, .beam = {.sigma_xy = 0.02F, .sigma_z = 40}};
  for (const float z : {200.F, 400.F, 600.F})
    geometry.layers.push_back(disk(z, 10, 300, {0.005F, 0, 0.01F, 0.01F, 1000}));
  for (const float z : positions) geometry.layers.push_back(disk(z, 30, 780, {0.01F, 0, 0.02F, sigma_v, 1000}));
  return geometry;
}

/// Fits the true hits of pions, and checks that all are used, the pulls of 1/pT and the chi2.
void check_forward_fits(const Geometry& geometry, double pt, double eta) {
  Collision collision{{}, 1};
  for (int i = 0; i < 400; ++i) collision.particles.push_back(pion(pt, eta, golden_angle * i, i % 2 == 0 ? 1 : -1));
  const Refitter refitter{geometry};
  Moments pulls, chi2;
  int shortened = 0;
  for (auto& [particle, hits] : hits_by_particle(shoot(geometry, {collision}))) {
    std::ranges::sort(hits, {}, &Hit::z);
    const Refit fit = refitter.fit(hits).value();
    shortened += fit.ndf < 2 * std::ssize(hits) - 5 ? 1 : 0;
    pulls.add((1 / fit.at_beam.pt() - 1 / pt) / fit.at_beam.sigma(inverse_pt));
    chi2.add(fit.chi2 / static_cast<double>(fit.ndf));
  }
  CHECK(shortened <= 2);
  CHECK(pulls.mean() == Approx(0).margin(0.2));
  CHECK(pulls.width() == Approx(1).margin(0.15));
  CHECK(chi2.mean() == Approx(1).margin(0.15));
}

}  // namespace

TEST_CASE("On exact helices with Gaussian errors, pulls are normal and chi2 has its distribution") {
  const double pt = GENERATE(0.2, 1000.0);
  const LabelledSample sample = shoot(Its2::geometry(), fans(40, pt), {.scattering = false, .energy_loss = false});
  const Result result = reconstruct(sample, {.fit = {.material = MaterialMode::none, .good_chi2 = 100}});
  const Score figures = score(sample, result);
  CHECK(figures.efficiency > 0.99);
  for (const double width : {figures.pull_qopt, figures.pull_d0, figures.pull_z0})
    CHECK(width == Approx(1).margin(0.07));
  Moments standardised;
  for (const Track& track : result.tracks) standardised.add((track.chi2 - track.ndf) / std::sqrt(2.0 * track.ndf));
  CHECK(standardised.mean() == Approx(0).margin(0.1));
  CHECK(standardised.width() == Approx(1).margin(0.1));
}

TEST_CASE("With scattering and energy loss, pulls stay normal and pT unbiased") {
  const double pt = GENERATE(0.16, 0.5, 5.0);
  const LabelledSample sample = shoot(Its2::geometry(), fans(40, pt));
  const Score figures = score(sample, reconstruct(sample));
  CAPTURE(pt);
  CHECK(figures.bias_pt < 0.005);
  CHECK(figures.chi2 == Approx(0.93).margin(0.12));
  for (const double width : {figures.pull_qopt, figures.pull_d0, figures.pull_z0})
    CHECK(width == Approx(1).margin(0.1));
}

TEST_CASE("Single precision holds with 1 um hits and no material, from 50 MeV to 1 TeV") {
  Geometry geometry = Its2::geometry();
  const float sigma = GENERATE(1e-3F, 0.F);
  for (Layer& layer : geometry.layers) layer.sigma_u = layer.sigma_v = sigma;
  const Refitter refitter{geometry, {.material = MaterialMode::none}};
  for (const double pt : {0.05, 1.0, 1000.0}) {
    const LabelledSample sample =
        shoot(geometry, fans(2, pt), {.max_turns = 0.5, .scattering = false, .energy_loss = false});
    for (const auto& [particle, hits] : hits_by_particle(sample)) {
      CAPTURE(sigma, pt, particle);
      const std::optional<Refit> fit = refitter.fit(hits);
      REQUIRE(fit);
      CHECK(fit->chi2 < 10 * fit->ndf);
      CHECK(std::abs(1 / fit->at_beam.pt() - 1 / pt) < 6 * fit->at_beam.sigma(inverse_pt) + 1e-5 / pt);
    }
  }
}

TEST_CASE("A refit moves hits with their modules, and refuses an unknown one") {
  Geometry geometry = its2_with_modules();
  const LabelledSample sample = shoot(geometry, {fan(1, 1)});
  std::vector<Hit> hits = hits_by_particle(sample).at(1);
  const Refit drawn = Refitter{geometry}.fit(hits).value();
  for (Module& module : geometry.modules) module.alignment.shift = {0, 0, 0.5F};
  CHECK(Refitter{geometry}.fit(hits).value().at_beam.z - drawn.at_beam.z == Approx(0.5).margin(1e-3));
  hits[0].module = static_cast<int>(geometry.modules.size());
  CHECK_THROWS_WITH(Refitter{geometry}.fit(hits), Catch::Contains("module"));
}

TEST_CASE("A fit takes two hits on each of the most layers; a detector with one more is refused by name") {
  Geometry geometry{.name = "onion", .bz = 1};
  const Sensors sensors{.sigma_u = 0.01F, .sigma_v = 0.01F};
  std::vector<Hit> hits;
  for (int layer = 0; layer < max_layers; ++layer) {
    const float radius = geometry.layers.emplace_back(barrel(20.F + 10.F * layer, 500, sensors, {1, 1})).position;
    for (const float x : {radius - 1, radius + 1}) hits.push_back({hits.size(), 0, layer, x, 0, x / 2});
  }
  const Refit fit = Refitter{geometry}.fit(hits).value();
  CHECK(fit.hits.size() == 2 * max_layers);
  CHECK(fit.at_beam.tan_lambda == Approx(0.5));
  geometry.layers.push_back(barrel(700, 500, sensors));
  CHECK_THROWS_WITH(Its2Tracker(geometry), Catch::Contains("'onion' has 65 layers"));
}

TEST_CASE("Unbiased residuals are normal, and show a displaced layer") {
  const LabelledSample sample = shoot(Its2::geometry(), fans(20, 3));
  const Refitter refitter{sample.geometry};
  Moments u, v, shift, smoothed;
  for (auto [particle, hits] : hits_by_particle(sample)) {
    const Refit fit = refitter.fit(hits).value();
    REQUIRE(fit.hits.size() == hits.size());
    for (std::size_t i = 0; i < hits.size(); ++i) {
      u.add(fit.hits[i].residual_u / fit.hits[i].sigma_u);
      v.add(fit.hits[i].residual_v / fit.hits[i].sigma_v);
      const TrueCrossing& truth = sample.crossings[hits[i].id];
      const TrackState& state = fit.hits[i].state;
      smoothed.add((state.tan_lambda - truth.pz / std::hypot(truth.px, truth.py)) / state.sigma(dip));
    }
    if (hits.size() != 7) continue;
    hits[1].z += 0.05F;
    shift.add(refitter.fit(hits).value().hits[1].residual_v);
  }
  for (const Moments& pulls : {u, v, smoothed}) {
    CHECK(pulls.mean() == Approx(0).margin(0.05));
    CHECK(pulls.width() == Approx(1).margin(0.12));
  }
  CHECK(shift.mean() == Approx(0.05).margin(0.002));
  CHECK_THROWS_WITH(refitter.fit({}), Catch::Contains("3 to 128 hits"));
}

TEST_CASE("A material map of the layers fits like the layers themselves") {
  LabelledSample sample = shoot(Its2::geometry(), fans(20, 0.4), {.staves = false});
  CHECK_THROWS_WITH(reconstruct(sample, {.fit = {.material = MaterialMode::map}}), Catch::Contains("no material map"));
  MaterialMap& map = sample.geometry.material_map;
  map = {{0, 400, 400}, {-800, 800, 1}, std::vector<MaterialCell>(400)};
  const auto add_ring = [&](float radius, const auto& body) {
    map.cells[static_cast<int>(radius)] = {body.x_over_x0, 10 * body.g_per_cm2};
  };
  for (const Layer& layer : sample.geometry.layers) add_ring(layer.position, layer);
  add_ring(sample.geometry.passives[0].radius, sample.geometry.passives[0]);
  const Score mapped = score(sample, reconstruct(sample, {.fit = {.material = MaterialMode::map}}));
  CHECK(mapped.bias_pt < 0.005);
  for (const double width : {mapped.pull_qopt, mapped.pull_d0, mapped.pull_z0}) CHECK(width == Approx(1).margin(0.15));
}

TEST_CASE("A short track is fitted beside long ones as it is alone") {
  LabelledSample sample = shoot(Its2::geometry(), fans(2, 0.12));
  std::erase_if(sample.hits, [&](const Hit& hit) { return hit.layer > 3 && sample.truth[hit.id] % 2 == 0; });
  const Result result = reconstruct(sample, {.fit = {.retry_heavier = false}});
  const Refitter refitter{sample.geometry};
  REQUIRE(result.tracks.size() > 80);
  for (const Track& track : result.tracks) {
    std::vector<Hit> hits;
    for (const std::uint64_t id : result.hits_of(track)) hits.push_back(*std::ranges::find(sample.hits, id, &Hit::id));
    const Refit alone = refitter.fit(hits).value_or(Refit{});
    CHECK(track.chi2 == Approx(alone.chi2).margin(0.01).epsilon(0.005));
    CHECK(track.at_beam.q_over_pt == Approx(alone.at_beam.q_over_pt).epsilon(1e-3));
  }
}

TEST_CASE("Slow protons are fitted again with their mass") {
  std::vector<Collision> collisions = fans(4, 0.4);
  for (Collision& collision : collisions) {
    for (Emission& particle : collision.particles) particle.pdg = particle.pdg > 0 ? 2212 : -2212;
  }
  const LabelledSample sample = shoot(Its2::geometry(), collisions);
  const Score retried = score(sample, reconstruct(sample));
  CHECK(retried.perfect > score(sample, reconstruct(sample, {.fit = {.retry_heavier = false}})).perfect + 0.1);
  CHECK(score(sample, reconstruct(sample, {.fit = {.mass = proton_mass}})).chi2 == Approx(0.93).margin(0.2));
}

TEST_CASE("An outlier costs a hit, not the track; an alignment error forgives it") {
  LabelledSample sample = shoot(Its2::geometry(), {fan(20, 5)}, {.staves = false});
  for (Hit& hit : sample.hits) hit.z += hit.layer == 1 ? 0.07F : 0;
  const Settings settings{.follower = {.max_chi2 = 1000, .hit_efficiency = 0.99999F}};
  const auto with_layer_1 = [&] {
    const Result result = reconstruct(sample, settings);
    CHECK(result.tracks.size() == 20);
    return std::ranges::count_if(result.tracks, [](const Track& track) { return has_layer(track.layers, 1); });
  };
  CHECK(with_layer_1() == 0);
  sample.geometry.layers[1].alignment_error = 0.07F;
  CHECK(with_layer_1() == 20);
}

TEST_CASE("Strips measure one coordinate, with errors of their own") {
  LabelledSample sample = shoot(Its2::geometry(), fans(10, 1), {.staves = false});
  constexpr float strip_length = 20;
  sample.geometry.layers[6].sigma_v = strip_length / std::sqrt(12.F);
  for (Hit& hit : sample.hits) {
    if (hit.layer != 6) continue;
    hit.z = strip_length * (std::floor(hit.z / strip_length) + 0.5F);
    hit.sigma_v = strip_length / std::sqrt(12.F);
  }
  const Score figures = score(sample, reconstruct(sample, {.passes = {Pass{.seeding_layers = 0b0111111}}}));
  CHECK(figures.perfect > 0.98);
  CHECK(figures.chi2 == Approx(0.93).margin(0.12));
  CHECK(figures.res_pt < 0.05);
}

TEST_CASE("Long strips that point at the beam are fitted on disks") {
  check_forward_fits(forward_tracker({800, 1000, 1250, 1500}, 30), GENERATE(1.0, 40.0), 2);
}

TEST_CASE("A track that leaves a solenoid through its end keeps its momentum") {
  Geometry geometry = forward_tracker({900, 1300, 1800, 2400, 3000}, 0.02F);
  geometry.field_map =
      field_map_of({.radius = 900, .half_length = 1400, .central_field = 2}, {0, 800, 17}, {0, 3200, 65});
  check_forward_fits(geometry, 1, GENERATE(2.3, 3.0));
}

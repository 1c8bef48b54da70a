#include <Eigen/Geometry>
#include <geometry/envelope.hpp>
#include <geometry/its2_modules.hpp>
#include <numbers>
#include <tracking/fixtures.hpp>

namespace trellis::test::modules {

/// A module that leans toward the centre by 40 degrees, and is turned by 6 degrees within its plane.
Module inclined_module(int layer, float radius, float phi, float z) {
  constexpr float lean = 0.7F, stereo = 0.1F;  // rad
  using Eigen::AngleAxisf, Eigen::Vector3f;
  const Eigen::Matrix3f turn{AngleAxisf{phi, Vector3f::UnitZ()} *
                             AngleAxisf{-std::copysign(lean, z), Vector3f::UnitY()} *
                             AngleAxisf{stereo, Vector3f::UnitX()}};
  return {.layer = layer,
          .centre = {radius * std::cos(phi), radius * std::sin(phi), z},
          .u = {turn(0, 1), turn(1, 1), turn(2, 1)},
          .v = {turn(0, 2), turn(1, 2), turn(2, 2)},
          .half_u = 0.135F * radius,
          .half_v = 0.1F * radius};
}

/// ITS2 whose third and fourth layers are rings of such modules, which measure v far worse than u. Seen from the
/// centre, the rings just overlap. The other layers have no modules.
Geometry with_inclined_rings() {
  constexpr int in_ring = 24;
  Geometry geometry = Its2::geometry();
  geometry.layers[2].position = 90;
  for (const int index : {2, 3}) {
    Layer& layer = geometry.layers[index];
    for (const float slope : {0.08F, 0.25F, 0.44F, 0.66F, 0.9F, 1.17F}) {
      for (int i = 0; i < 2 * in_ring; ++i) {
        const float phi = 2 * std::numbers::pi_v<float> * i / in_ring, radius = layer.position + 2.F * (i % 2);
        geometry.modules.push_back(inclined_module(index, radius, phi, (i < in_ring ? slope : -slope) * radius));
      }
    }
    take_envelope_from_modules(layer, index, geometry.modules);
    layer.sigma_v = 0.2F;
  }
  return geometry;
}

std::vector<Collision> fans_of(double pt) {
  std::vector<Collision> collisions(24);
  for (int i = 0; i < std::ssize(collisions); ++i) collisions[i] = fan(50, pt, {0, 0, 2.0 * i - 24}, 1 + 2e4 * i);
  return collisions;
}

/// Without scattering, the hits' errors alone make the chi2.
Score score_without_material(const LabelledSample& sample) {
  return score(sample, reconstruct(sample, {.fit = {.material = MaterialMode::none, .good_chi2 = 100}}));
}

void check_fit(const Score& figures) {
  CHECK(figures.efficiency > 0.99);
  CHECK(figures.perfect > 0.97);
  CHECK(figures.chi2 == Approx(0.93).margin(0.08));
  for (const double width : {figures.pull_qopt, figures.pull_d0, figures.pull_z0})
    CHECK(width == Approx(1).margin(0.1));
}

TEST_CASE("Inclined rings of modules are tracked with sound pulls, which needs the modules' planes") {
  const Geometry geometry = with_inclined_rings();
  const LabelledSample scattered = shoot(geometry, fans_of(0.5));
  check_fit(score(scattered, reconstruct(scattered)));

  LabelledSample sample = shoot(geometry, fans_of(0.3), {.max_turns = 0.4, .scattering = false, .energy_loss = false});
  check_fit(score_without_material(sample));
  for (Hit& hit : sample.hits) {
    if (std::exchange(hit.module, -1) >= 0) hit.alpha = std::atan2(hit.y, hit.x);
  }
  CHECK(score_without_material(sample).chi2 > 1.2);
}

TEST_CASE("A hole costs nothing on a dead module or in a gap, but does on a live module") {
  const bool leaves_gaps = GENERATE(false, true);
  const auto is_lost = [](const Module& module) {
    return (module.layer == 1 || module.layer == 3) && module.id % 4 == 0;
  };
  Geometry geometry = its2_with_modules();
  for (Module& module : geometry.modules) module.dead = is_lost(module);
  if (leaves_gaps) std::erase_if(geometry.modules, is_lost);
  LabelledSample sample = shoot(geometry, fans_of(1));
  const Settings without_holes{.passes = {Pass{.start_depth = max_layers, .road_holes = 1, .max_holes = 0}}};
  const LabelledSample intact = shoot(its2_with_modules(), fans_of(1));
  CHECK(score(sample, reconstruct(sample, without_holes)).efficiency >
        score(intact, reconstruct(intact, without_holes)).efficiency - 0.01);

  sample.geometry = its2_with_modules();
  for (Hit& hit : sample.hits) hit.module = -1;
  CHECK(score(sample, reconstruct(sample, without_holes)).efficiency < 0.7);
}

TEST_CASE("Hits are moved by their modules' alignment, and get its errors") {
  Geometry geometry = its2_with_modules();
  for (Module& module : geometry.modules) {
    const auto wave = [&](int number) { return std::sin(static_cast<float>(module.id * number)); };
    module.alignment = {{0.05F * wave(1), 0.05F * wave(2), 0.05F * wave(3)},
                        {3e-3F * wave(4), 3e-3F * wave(5), 3e-3F * wave(6)}};
  }
  LabelledSample sample = shoot(geometry, fans_of(1), {.scattering = false, .energy_loss = false});
  for (Layer& layer : sample.geometry.layers) layer.sigma_u = layer.sigma_v = 0.003F;
  for (Module& module : sample.geometry.modules) module.alignment.error_u = module.alignment.error_v = 0.004F;
  check_fit(score_without_material(sample));
  for (Module& module : sample.geometry.modules) module.alignment.rotation = {};
  CHECK(score_without_material(sample).chi2 > 3);
}

TEST_CASE("A hit on a module that its layer does not have is counted and skipped") {
  const bool has_modules = GENERATE(false, true);
  LabelledSample sample = shoot(has_modules ? its2_with_modules() : Its2::geometry(), {fan(5, 1)});
  sample.hits.front().module = INT32_MAX;
  sample.hits.back().module = 0;
  const Result result = reconstruct(sample);
  CHECK(result.counters.invalid_hits == 2);
  REQUIRE(!result.tracks.empty());
  CHECK(identical(result, Its2Tracker{sample.geometry}.run(std::span{sample.hits}.subspan(1, sample.hits.size() - 2))));
}

}  // namespace trellis::test::modules

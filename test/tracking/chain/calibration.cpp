// Faults are put into simulated data, and the calibration must find them without being told.
#include <calibrate/kernels.hpp>
#include <support/misalign.hpp>
#include <tracking/fixtures.hpp>

namespace trellis::test::calibrating {

using Catch::Contains;

constexpr int sectors = 6;

LabelledSample collisions(int events, const Geometry& geometry = Its2::geometry(), int modules_along = 1) {
  const SimulationSettings settings{.events = events, .rate = 150, .dn_deta = 12, .max_eta = 1.2, .min_pt = 0.3};
  return with_modules(simulate(geometry, settings), sectors, modules_along);
}

CalibrationReport calibrate_all(const std::vector<CalibrationSample>& samples,
                                const CalibrationSettings& settings = {}) {
  const auto run = [](const Geometry& geometry, const Settings& own, std::span<const Hit> hits) {
    return Result{Its2Tracker{geometry, own}.run(hits)};
  };
  return kernels::calibrate(samples, run, settings);
}

CalibrationReport calibrate(const LabelledSample& sample, const CalibrationSettings& settings = {}) {
  return calibrate_all({{sample.geometry, sample.hits}}, settings);
}

std::vector<int> silent_in(const std::vector<LabelledSample>& samples) {
  std::vector<CalibrationSample> given;
  given.reserve(samples.size());
  for (const LabelledSample& sample : samples) given.push_back({sample.geometry, sample.hits});
  const std::vector<ModuleCalibration> modules = calibrate_all(given, {.uncertainty = 0.001F}).calibration.modules;
  std::vector<int> silent;
  for (int i = 0; i < std::ssize(modules); ++i) {
    if (modules[i].silent) silent.push_back(i);
  }
  return silent;
}

Score score_with(LabelledSample sample, const Calibration& calibration) {
  sample.geometry = calibrated(sample.geometry, calibration);
  Result result = reconstruct(sample);
  add_track_errors(result.tracks, calibration);
  return score(sample, result);
}

bool is_as_drawn(const Calibration& calibration) {
  return std::ranges::all_of(calibration.modules, [](const auto& module) { return module.alignment == Alignment{}; });
}

TEST_CASE("Displaced groups are found with sound pulls, and the resolution comes back") {
  LabelledSample sample = collisions(80);
  const Score ideal = score(sample, reconstruct(sample));
  const auto truth = misalign(sample, &Module::group, 0.1, 5e-4);
  REQUIRE(score(sample, reconstruct(sample)).res_d0 > 2 * ideal.res_d0);
  const CalibrationReport report = calibrate(sample);
  CHECK(report.converged);
  CHECK(report.warnings.empty());
  REQUIRE(report.groups.size() == truth.size());
  CHECK(pull_width(report.groups, truth) == Approx(1).margin(0.3));

  const Score found = score_with(sample, report.calibration);
  CHECK(found.efficiency > ideal.efficiency - 0.003);
  CHECK(found.res_pt < 1.05 * ideal.res_pt);
  CHECK(found.res_d0 < 1.07 * ideal.res_d0);
  CHECK(found.res_z0 < 1.07 * ideal.res_z0);
  CHECK(found.pull_d0 == Approx(ideal.pull_d0).margin(0.08));
  CHECK(found.chi2 == Approx(ideal.chi2).margin(0.1));

  const auto is_weak = [&](const char* name) {
    return std::ranges::find(report.deformations, name, &Deformation::name)->is_weak();
  };
  CHECK(is_weak("rotation about z"));
  CHECK_FALSE(is_weak("radial expansion"));
  CHECK(report.residuals[2].width_after < 0.2 * report.residuals[2].width_before);
}

TEST_CASE("Modules that are displaced within their groups are found too", "[statistical]") {
  LabelledSample sample = collisions(80);
  const Score ideal = score(sample, reconstruct(sample));
  misalign(sample, &Module::id, 0.04, 0);
  const CalibrationReport report = calibrate(sample, {.uncertainty = 0.1F});
  CHECK(report.converged);
  const Score found = score_with(sample, report.calibration);
  CHECK(found.efficiency > ideal.efficiency - 0.003);
  CHECK(found.res_d0 < 1.1 * ideal.res_d0);
  CHECK(found.chi2 < 1.1 * ideal.chi2);
}

TEST_CASE("A detector that is as described is left exactly so", "[statistical]") {
  const LabelledSample sample = collisions(40);
  const CalibrationReport report = calibrate(sample, {.uncertainty = 0.05F});
  CHECK(report.warnings.empty());
  CHECK(is_as_drawn(report.calibration));
  CHECK(identical(Its2Tracker{calibrated(sample.geometry, report.calibration)}.run(sample.hits), reconstruct(sample)));
}

TEST_CASE("Too few tracks leave the modules alone, and say so") {
  LabelledSample sample = collisions(2);
  misalign(sample, &Module::group, 0.02, 0);
  SECTION("a few") {}
  SECTION("none") { sample.hits.clear(); }
  const CalibrationReport report = calibrate(sample, {.uncertainty = 0.02F});
  CHECK(is_as_drawn(report.calibration));
  REQUIRE_FALSE(report.warnings.empty());
  CHECK_THAT(report.warnings[0], Contains("too few tracks to align"));
}

TEST_CASE("Without modules, the beam and the time offsets are still found") {
  Geometry truth = Its2::geometry();
  const Beam beam{.x = 1.2F, .y = -0.4F, .sigma_xy = 0.1F, .sigma_z = 30, .z = 20, .slope_x = 2e-3F, .slope_y = -3e-3F};
  truth.beam = beam;
  const std::vector<double> offsets =
      GENERATE(std::vector<double>{0, 0, 0, 0, 3 * 4940, 2000, 0}, std::vector<double>{-4940, 0, 0, 0, 0, 0, 0});
  LabelledSample sample =
      simulate(truth, {.events = 150, .rate = 100, .dn_deta = 6, .multiplicity_spread = 0.6, .max_eta = 1.2});
  sample.geometry.beam = Its2::geometry().beam;
  for (std::size_t i = 0; i < offsets.size(); ++i) sample.geometry.layers[i].frame_offset -= offsets[i];

  const CalibrationReport report = calibrate(sample);
  const Beam &found = report.calibration.beam, &error = report.beam_error;
  CHECK(report.warnings.empty());
  CHECK(found.x == Approx(beam.x + beam.slope_x * (found.z - beam.z)).margin(3.5 * error.x));
  CHECK(found.y == Approx(beam.y + beam.slope_y * (found.z - beam.z)).margin(3.5 * error.y));
  for (float Beam::*number : {&Beam::z, &Beam::slope_x, &Beam::slope_y, &Beam::sigma_xy, &Beam::sigma_z}) {
    CHECK(found.*number == Approx(beam.*number).margin(3.5 * error.*number));
    CHECK(error.*number < 0.2 * std::abs(beam.*number));
  }
  for (std::size_t i = 0; i < offsets.size(); ++i) CHECK(report.calibration.layers[i].time_shift == offsets[i]);
}

TEST_CASE("A module without hits is silent only where many were due") {
  LabelledSample sample = collisions(40, Its2::geometry(), 3);
  const auto central_on = [&](int layer) {
    return std::ranges::find_if(sample.hits, [&](const Hit& hit) { return hit.layer == layer && std::abs(hit.z) < 30; })
        ->module;
  };
  const int busy = central_on(0), quiet = central_on(6);
  std::erase_if(sample.hits, [&](const Hit& hit) { return hit.module == busy || hit.module == quiet; });
  const Calibration found = calibrate(sample, {.uncertainty = 0.001F}).calibration;
  CHECK(std::ranges::count(found.modules, true, &ModuleCalibration::silent) == 1);
  CHECK(calibrated(sample.geometry, found).modules[busy].dead);
}

TEST_CASE("A whole ring can be silent, and a noisy module silences no other", "[statistical]") {
  LabelledSample sample = collisions(40, Its2::geometry(), 3);
  const std::vector<Module>& modules = sample.geometry.modules;
  const auto remove_hits_of = [&](const std::vector<int>& removed) {
    std::erase_if(sample.hits, [&](const Hit& hit) { return std::ranges::count(removed, hit.module) > 0; });
  };
  SECTION("a ring") {
    std::vector<int> ring;
    for (int i = 0; i < std::ssize(modules); ++i) {
      if (modules[i].layer == 3 && std::abs(modules[i].centre[2]) < 1) ring.push_back(i);
    }
    REQUIRE(ring.size() > 10);
    remove_hits_of(ring);
    CHECK(silent_in({sample}) == ring);
  }
  SECTION("a noisy module") {
    const Hit outer = *std::ranges::find_if(sample.hits, [](const Hit& hit) { return hit.layer == 6 && hit.z > 300; });
    const auto is_beside = [&](const Hit& hit) { return hit.layer == 6 && hit.z > 300 && hit.module != outer.module; };
    remove_hits_of({std::ranges::find_if(sample.hits, is_beside)->module});
    for (int i = 0; i < 5000; ++i) sample.hits.emplace_back(outer).id = 1'000'000 + i;
    CHECK(silent_in({sample}).empty());
  }
  SECTION("a module that only one sample knows to be dead") {
    const auto is_central = [](const Hit& hit) { return hit.layer == 0 && std::abs(hit.z) < 30; };
    const int busy = std::ranges::find_if(sample.hits, is_central)->module;
    remove_hits_of({busy});
    LabelledSample knowing = sample;
    knowing.geometry.modules[busy].dead = true;
    CHECK(silent_in({knowing, sample}) == std::vector{busy});
  }
}

TEST_CASE("Cosmics do not place a beam", "[statistical]") {
  const LabelledSample sample = simulate(Its2::geometry(), {.events = 4000, .cosmics = true});
  const CalibrationReport report = calibrate(sample, {.tracker = preset("cosmics")});
  CHECK((report.calibration.beam.x == 0 && report.calibration.beam.y == 0));
  CHECK_THAT(report.warnings.at(0), Contains("too few tracks to place the beam"));
}

TEST_CASE("Samples that one calibration cannot serve are refused, or get a warning", "[statistical]") {
  const SimulationSettings settings{.events = 60, .rate = 100, .dn_deta = 6, .multiplicity_spread = 0.6, .max_eta = 1};
  const Geometry given = Its2::geometry();
  Geometry other = given;
  const std::vector<Hit> first = simulate(given, settings).hits;
  SECTION("their beams differ") {
    other.beam.x = 0.6F;
    const std::vector<Hit> second = simulate(other, settings).hits;
    CHECK_THROWS_WITH(calibrate_all({{given, first}, {other, second}}), Contains("different beams"));
    CHECK_THAT(calibrate_all({{given, first}, {given, second}}).warnings.at(0), Contains("from the common beam"));
  }
  SECTION("their time offsets differ") {
    other.layers[3].frame_offset += 2 * other.layers[3].frame_length;
    CHECK_THAT(calibrate_all({{given, first}, {other, first}}).warnings.at(0), Contains("layer 3 of sample 2"));
  }
}

TEST_CASE("Hot pixels are told from a beam spot, from repeated digits and from chance") {
  Geometry geometry = Its2::geometry();
  geometry.modules.assign(3, {.half_u = 5, .half_v = 5, .pitch_u = 0.02F, .pitch_v = 0.02F});
  std::vector<Pixel> hot{{0, 0, 0}, {0, 499, 17}, {1, 40, 41}, {1, 41, 41}};
  for (std::uint16_t row = 0; row < 500; ++row) hot.push_back({1, 90, row});
  for (int i = 0; i < 100; ++i)
    hot.push_back({2, static_cast<std::uint16_t>(20 + i / 10), static_cast<std::uint16_t>(i % 10)});
  std::mt19937 random{1};
  std::normal_distribution<float> spot{250, 10};
  std::vector<Digit> first, second;
  for (int frame = 0; frame < 40; ++frame) {
    std::vector<Digit>& digits = frame % 2 == 0 ? first : second;
    const auto add = [&](int module, auto column, auto row) {
      digits.push_back({frame / 2, {module, static_cast<std::uint16_t>(column), static_cast<std::uint16_t>(row)}});
    };
    for (const Pixel& pixel : hot) {
      if (frame < 30) add(pixel.module, pixel.column, pixel.row);
    }
    for (int i = 0; i < 300; ++i) add(0, spot(random), spot(random));
    for (int i = 0; i < 300; ++i) add(1, random() % 500, random() % 500);
  }
  first.insert(first.end(), 50, {7, {0, 30, 30}});
  std::ranges::sort(hot);
  CHECK(kernels::find_hot_pixels(geometry, std::vector<std::span<const Digit>>{first, second}) == hot);
  CHECK(kernels::find_hot_pixels(geometry, {}).empty());
  first.push_back({0, {0, 500, 0}});
  CHECK_THROWS_WITH(kernels::find_hot_pixels(geometry, std::vector<std::span<const Digit>>{first}),
                    Contains("no module"));
}

TEST_CASE("A calibration finds its modules in any order, and refuses another detector") {
  Geometry geometry = collisions(1).geometry;
  Calibration calibration = calibration_of(geometry);
  calibration.modules[0].alignment.shift[1] = 0.5F;
  std::ranges::reverse(geometry.modules);
  CHECK(calibrated(geometry, calibration).modules.back().alignment.shift[1] == 0.5F);
  SECTION("a layer") { geometry.layers[2].position += 0.3F; }
  SECTION("fewer layers") { geometry.layers.pop_back(); }
  SECTION("a module's place") { geometry.modules[3].centre[2] += 0.1F; }
  SECTION("a module's axes") { std::swap(geometry.modules[3].u, geometry.modules[3].v); }
  SECTION("a module's id") { geometry.modules[3].id = 7; }
  SECTION("no modules") { geometry.modules.clear(); }
  CHECK_THROWS_WITH(calibrated(geometry, calibration), Contains("of another detector"));
}

}  // namespace trellis::test::calibrating

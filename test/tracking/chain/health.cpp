// A run with a wrong description names the cause first, and a healthy one is silent.
#include <functional>
#include <tracking/diagnose.hpp>
#include <tracking/odd_samples.hpp>
#include <tracking/stream.hpp>

using namespace trellis;
using namespace trellis::test;

namespace {

std::string first_warning(const LabelledSample& sample, const Settings& settings = {},
                          const Conditions& conditions = {}) {
  const std::vector<std::string> warnings =
      diagnose(sample.geometry, settings, reconstruct(sample, settings, conditions));
  return warnings.empty() ? "none" : warnings[0];
}

const LabelledSample& healthy_run() {
  static const LabelledSample sample = pp_collisions(Its2::geometry(), 150);
  return sample;
}

void scale(Geometry& geometry, std::initializer_list<float Layer::*> numbers, float factor) {
  for (Layer& layer : geometry.layers) {
    for (const auto number : numbers) layer.*number *= factor;
  }
}

}  // namespace

TEST_CASE("A healthy run is silent, however short", "[statistical]") {
  CHECK(first_warning(healthy_run()) == "none");
  CHECK(first_warning({Its2::geometry()}) == "none");
  for (std::uint64_t seed = 1; seed <= 30; ++seed) {
    CAPTURE(seed);
    const int events = 1 + static_cast<int>(seed) / 3;
    CHECK(first_warning(pp_collisions(seed % 2 == 0 ? Its2::geometry() : staggered_its2(), events, seed)) == "none");
  }
  for (const char* name : {"its2-pp", "its2-pbpb"}) CHECK(first_warning(bundled(name)) == "none");
}

TEST_CASE("A mistake in the detector's description is named first") {
  using Mistake = std::function<void(Geometry&)>;
  const auto [mistake, cause] = GENERATE(table<Mistake, std::string>({
      {[](Geometry& g) { g.beam.y = -1; }, "but the beam is given at (0, -1)"},
      {[](Geometry& g) { g.beam.x = 5; }, "but the beam is given at (5, 0)"},
      {[](Geometry& g) { g.beam.sigma_z /= 10; }, "beam.sigma_z"},
      {[](Geometry& g) { g.beam.z = 200; }, "beam.z is 200"},
      {[](Geometry& g) { g.beam.slope_y = 0.02F; }, "the beam is tilted"},
      {[](Geometry& g) { g.bz *= 10; }, "the field is likely too strong"},
      {[](Geometry& g) { g.bz = 0; }, "the field is likely missing"},
      {[](Geometry& g) { g.beam.sigma_xy = 5; }, "beam.sigma_xy is 5 mm, and should be smaller"},
      {[](Geometry& g) { scale(g, {&Layer::x_over_x0}, 100); }, "the material is too thick"},
      {[](Geometry& g) { g.bz /= 4; }, "the field is likely too weak"},
      {[](Geometry& g) {
         scale(g, {&Layer::sigma_u, &Layer::sigma_v}, 1000);
       },
       "the resolutions are too large"},
      {[](Geometry& g) {
         scale(g, {&Layer::sigma_u, &Layer::sigma_v}, 30);
       },
       "the resolutions are too large"},
      {[](Geometry& g) { scale(g, {&Layer::x_over_x0}, 10); }, "the material is too thick"},
      {[](Geometry& g) { scale(g, {&Layer::x_over_x0}, 0.3F); }, "the material is too thin"},
      {[](Geometry& g) { g.layers[4].frame_offset += 20'000; }, "the frames of layer 4 have a time offset"},
      {[](Geometry& g) { g.layers[2].frame_offset += 1e12; }, "the frames of layer 2 have a time offset"},
      {[](Geometry& g) {
         g.field_map = {true, {Axis{0, 500, 2}, Axis{}, Axis{}}, {2, {0, 0, -0.5F}}};
       },
       "the field map has -0.5 T"},
  }));
  LabelledSample sample = healthy_run();
  mistake(sample.geometry);
  CHECK_THAT(first_warning(sample), Catch::Contains(cause));
}

TEST_CASE("Resolutions that are too small, and a beam that is too narrow, are told from their likes") {
  Geometry truth = Its2::geometry();
  const bool is_beam = GENERATE(false, true);
  if (is_beam) truth.beam.sigma_xy = 0.5F;
  if (!is_beam) scale(truth, {&Layer::sigma_u, &Layer::sigma_v}, 6);
  LabelledSample sample = pp_collisions(truth, 150);
  sample.geometry = Its2::geometry();
  CHECK_THAT(first_warning(sample), Catch::Contains(is_beam ? "beam.sigma_xy" : "the resolutions are too small"));
}

TEST_CASE("A shifted layer shows in its residuals, and is called misaligned") {
  LabelledSample sample = healthy_run();
  const RegionHealth usual = reconstruct(sample).health.layers[1].whole();
  for (const Parameter axis : {across, height}) {
    CHECK(usual.pulls[axis].width() == Approx(1).margin(0.15));
    CHECK(usual.pulls[axis].mean() == Approx(0).margin(0.15));
  }
  CHECK(usual.efficiency() == Approx(0.98).margin(0.02));

  constexpr float step = 0.02F;  // mm; after a second one, the tracks lose their farthest hits
  for (Hit& hit : sample.hits) hit.z += hit.layer == 1 ? step : 0;
  const auto residuals = reconstruct(sample).health.layers[1].whole().residuals[height];
  CHECK(residuals.mean() == Approx(step).margin(3 * residuals.width() / std::sqrt(residuals.count)));

  for (Hit& hit : sample.hits) hit.z += hit.layer == 1 ? step : 0;
  const std::vector<LayerHealth> layers = reconstruct(sample).health.layers;
  CHECK(layers[1].whole().pulls[height].mean() > 1);
  // It drags the tracks along, away from its two close neighbours.
  for (const int neighbour : {0, 2}) CHECK(layers[neighbour].whole().pulls[height].mean() < -1);
  CHECK_THAT(first_warning(sample), Catch::Contains("misaligned"));
}

TEST_CASE("A silent layer or region is named, unless it is declared") {
  const LabelledSample whole = simulate(Its2::geometry(), {.events = 10, .dn_deta = 300, .max_eta = 1.2});
  const int layer = GENERATE(0, 3, 6);
  LabelledSample sample = without_hits(whole, [&](const Hit& hit) { return hit.layer == layer; });
  CHECK_THAT(first_warning(sample),
             Catch::Contains("layer " + std::to_string(layer) + ", where the sensors are silent"));

  sample = without_hits(whole, [&](const Hit& hit) { return hit.layer == layer && hit.x > 0 && hit.y > 0; });
  CHECK_THAT(first_warning(sample), Catch::Contains("a region of layer " + std::to_string(layer) + " is silent"));
  sample.geometry.layers[layer].dead = {{.phi_min = 0, .phi_max = 1.5708F}};
  CHECK(first_warning(sample) == "none");
}

TEST_CASE("Frames that are masked, merged or full of showers are named") {
  const std::vector<TimeRange> elsewhere{{1'000'000'000'000, 1'000'000'000'100}};
  CHECK_THAT(first_warning(healthy_run(), {}, {.triggers = elsewhere}), Catch::Contains("no trigger lies in a frame"));
  CHECK_THAT(first_warning(healthy_run(), {.frames = {.min_multiplicity = 1'000'000}}),
             Catch::Contains("min_multiplicity"));
  CHECK_THAT(first_warning(with_patch(healthy_run(), {.hits = 500})), Catch::Contains("were set aside"));

  const Settings narrow{.passes = {Pass{.max_partners = 10}}};
  LabelledSample merged = healthy_run();
  CHECK(first_warning(merged, narrow) == "none");
  for (Hit& hit : merged.hits) hit.frame = 0;
  CHECK_THAT(first_warning(merged, narrow), Catch::Contains("`rof`") && Catch::Contains("occupancy"));
  for (Hit& hit : merged.hits) hit.frame = 7;
  CHECK_THAT(first_warning(merged, narrow), !Catch::Contains("`rof`") && Catch::Contains("occupancy"));
}

TEST_CASE("The health of a run depends neither on the threads nor on how a stream is cut", "[threads]") {
  const LabelledSample sample = simulate(staggered_its2(), {.events = 100, .rate = 500, .dn_deta = 10, .noise = 3});
  const Settings settings{.frames = {.block_hits = 2000}};
  const Result whole = reconstruct(sample, settings);
  CHECK(whole.health.all_layers().hits == std::ssize(sample.hits));
  CHECK(whole.health.tracks.pt().total() == std::ssize(whole.tracks));
  CHECK(run_pool(3, sample, settings).health == whole.health);

  Its2Tracker tracker{sample.geometry, settings};
  Stream stream{sample.geometry};
  stream.push(sample.hits);
  Result streamed;
  for (const std::int64_t time : {std::int64_t{30'000}, std::int64_t{110'000}, end_of_time}) {
    stream.close_before(time);
    streamed.append(stream.pull(tracker));
  }
  CHECK(streamed.health == whole.health);
}

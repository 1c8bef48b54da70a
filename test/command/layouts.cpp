// The built-in detectors, and random ones, with the default settings.
#include <command/any_layout.hpp>
#include <geometry/layout.hpp>
#include <io/built_in_detectors.hpp>
#include <random>
#include <support/random_layout.hpp>

using namespace trellis;
using namespace trellis::test;

namespace {

void check_untuned(const Geometry& geometry, const SimulationSettings& settings, const ScoreRange& range = {}) {
  if (skip_if_not_built(geometry)) return;
  const Score figures = reconstruct(simulate(geometry, settings), range);
  CAPTURE(geometry.name, geometry.bz, geometry.layers.size());
  CHECK(figures.findable > 200);
  CHECK(figures.efficiency >= 0.98);
  CHECK(figures.fake < 0.01);
  CHECK(figures.duplicate < 0.005);
}

}  // namespace

TEST_CASE("The bundled samples of other detectors keep their physics", "[layouts]") {
  const auto [name, efficiency, perfect, vertices] = GENERATE(table<std::string, double, double, double>(
      {{"alice3-pbpb", 0.985, 0.85, 1}, {"alice3-13-pp", 0.985, 0.85, 0.95}, {"pixel-ttbar", 0.975, 0.94, 0.75}}));
  const LabelledSample sample = io::read_labelled_sample(TRELLIS_DATA_DIR "/" + name);
  if (skip_if_not_built(sample.geometry)) return;
  const Score figures = reconstruct(sample);
  CAPTURE(name);
  CHECK(figures.efficiency >= efficiency);
  CHECK(figures.perfect >= perfect);
  CHECK(figures.vertex_efficiency >= vertices);
  CHECK(figures.fake <= 0.008);
  for (const double width : {figures.pull_qopt, figures.pull_d0, figures.pull_z0})
    CHECK(width == Approx(1).margin(0.12));
}

TEST_CASE("Every built-in detector finds its tracks", "[layouts]") {
  for (const Geometry& geometry : io::built_in_detectors())
    check_untuned(geometry, {.events = 10, .dn_deta = 40, .noise = 10});
}

TEST_CASE("ITS3 takes 2000 particles per unit of eta", "[layouts]") {
  check_untuned(io::load_detector("its3"), {.dn_deta = 2000});
}

TEST_CASE("Phase-2 takes a pile-up of 200", "[layouts]") {
  check_untuned(io::load_detector("cms-phase2"), {.pile_up = 200, .dn_deta = 6, .max_eta = 4}, {.min_pt = 0.9});
}

TEST_CASE("Phase-1 takes a central Pb-Pb collision", "[layouts]") {
  check_untuned(io::load_detector("cms-phase1"), {.dn_deta = 2000}, {.min_pt = 0.5});
}

TEST_CASE("A detector with disks finds its tracks on several threads", "[layouts][threads]") {
  const Geometry geometry = io::load_detector("cms-phase1");
  if (skip_if_not_built(geometry)) return;
  const LabelledSample sample = simulate(geometry, {.events = 10, .dn_deta = 40, .max_eta = 2.5, .noise = 10});
  CHECK(reconstruct(sample, {}, "--threads 3").efficiency >= 0.98);
}

TEST_CASE("Barrels drawn at random work untuned", "[layouts]") {
  const int seed = GENERATE(range(0, 18));
  std::mt19937 random(seed);
  const auto between = [&](double low, double high) {
    return static_cast<float>(low * std::pow(high / low, random() / 4294967296.0));
  };
  const int layers = 5 + seed % 9;
  const float inner = between(10, 40), outer = between(200, 900), sigma = between(0.003, 0.02);
  Geometry geometry{"random-" + std::to_string(seed),
                    between(0.2, 4),
                    {.sigma_xy = 0.02F, .sigma_z = 50},
                    {beryllium_pipe(0.85F * inner, 0.5F)}};
  for (int layer = 0; layer < layers; ++layer) {
    const float part =
        (static_cast<float>(layer) + (layer > 0 ? between(1, 1.6) - 1.3F : 0)) / static_cast<float>(layers - 1);
    const float radius = inner + (outer - inner) * part * (0.3F + 0.7F * part);
    geometry.layers.push_back(barrel(radius, 150 + 1.5F * radius, {between(0.002, 0.015), 0, sigma, sigma, 1000}));
  }
  check_untuned(geometry, {.seed = 1U + seed, .events = 3, .dn_deta = 200, .noise = 20});
}

TEST_CASE("Layouts with disks drawn at random work untuned", "[layouts]") {
  const std::uint64_t seed = GENERATE(range(1U, 25U));
  check_untuned(random_layout(seed), {.seed = seed, .events = 4, .pile_up = 3, .dn_deta = 25, .max_eta = 3.5},
                {.min_pt = 0.3, .max_eta = 3.5});
}

#include <catch2/catch.hpp>
#include <geometry/cms.hpp>
#include <simulate/simulate.hpp>
#include <support/command.hpp>

namespace trellis {
namespace {

TEST_CASE("trellis simulate writes what the library makes", "[simulate]") {
  const test::Scratch folder;
  const std::string line = "simulate --detector cms-phase1 -o sample --seed 5 --pile-up 3 --noise 2 --no-staves";
  REQUIRE(test::run_trellis(folder, line + GENERATE(as<std::string>{}, "", " --format binary")).status == 0);
  const LabelledSample read = io::read_labelled_sample(folder / "sample");
  const LabelledSample made = simulate(CmsPhase1::geometry(), {.seed = 5, .pile_up = 3, .noise = 2, .staves = false});
  CHECK(read.truth == made.truth);
  CHECK(std::ranges::equal(read.hits, made.hits, {}, &Hit::x, &Hit::x));
  CHECK(read.particles.back().pz == Approx(made.particles.back().pz));
  CHECK(read.vertices.at(2).charged == made.vertices.at(2).charged);

  CHECK(test::run_trellis(folder, line + " --events 2").status == 1);
  CHECK(io::read_labelled_sample(folder / "sample").truth == made.truth);
}

TEST_CASE("trellis simulate names a bad option, and writes nothing", "[simulate]") {
  const test::Scratch folder;
  const test::Outcome outcome = test::run_trellis(folder, "simulate --detector its2 -o sample --efficiency 99");
  CHECK(outcome.status == 2);
  CHECK_THAT(outcome.errors, Catch::Contains("efficiency is 99"));
  CHECK(is_empty(folder.path()));
}

}  // namespace
}  // namespace trellis

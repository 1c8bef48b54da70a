#include <catch2/catch.hpp>
#include <reco/ranks.hpp>
#include <support/command.hpp>

namespace trellis::test::usage {

using Catch::Contains;

TEST_CASE("Bad usage exits with 2 and says why") {
  const auto [arguments, message] = GENERATE(table<std::string, std::string>({
      {"", "trellis [OPTIONS] [SUBCOMMAND]"},
      {"rekon", "rekon"},
      {"reco sample", "--output"},
      {"reco sample -o result --threads 0", "--threads"},
      {"reco sample -o result --threads two", "--threads"},
      {"reco sample -o result --calibration ''", "the path is empty"},
      {"reco sample -o result --repeat 0", "--repeat"},
      {"reco sample -o result --preset quick", "quick"},
      {"reco sample -o result --max-memory lots", "'lots' is not a size"},
      {"reco --set fit.mas=1 sample -o result", "did you mean 'fit.mass'"},
      {"reco a/run b/run/ -o result", "would both be written to result/run"},
      {"explain sample --particle -1", "--particle"},
      {"config --set fit.mass", "KEY=VALUE"},
  }));
  const Scratch folder;
  const Outcome outcome = run_trellis(folder, arguments);
  CAPTURE(arguments);
  CHECK(outcome.status == 2);
  CHECK_THAT(outcome.errors, Contains(message));
  CHECK(is_empty(folder.path()));
}

TEST_CASE("Help has examples, and the version names the back end") {
  const Scratch folder;
  for (const std::string name : {"reco", "score", "explain", "simulate", "convert", "pack", "config", "detectors"}) {
    const Outcome outcome = run_trellis(folder, name + " --help");
    CHECK(outcome.status == 0);
    CHECK_THAT(outcome.output, Contains("Examples:\n  trellis " + name));
  }
  CHECK_THAT(run_trellis(folder, "--version").output,
             Catch::Matches(R"(trellis [\d.]+ \(Kokkos [\d.]+, \w+ back end\)\n)"));
}

TEST_CASE("--set overrides the file, which overrides the preset") {
  const Scratch folder;
  folder.write("mine.toml", "fit.mass = 0.5\nfit.nominal_pt = 7.5");
  const std::string both = run_trellis(folder, "config --set fit.mass=0.25 --config mine.toml --preset online").output;
  CHECK_THAT(both, Contains("\nmass = 0.25 ") && Contains("\nnominal_pt = 7.5 "));
  CHECK(both == run_trellis(folder, "config --preset online --set fit.mass=0.25 --set fit.nominal_pt=7.5").output);
  CHECK(both != run_trellis(folder, "config --set fit.mass=0.25 --set fit.nominal_pt=7.5").output);
}

TEST_CASE("Detectors are listed and printed") {
  const Scratch folder;
  CHECK_THAT(run_trellis(folder, "detectors").output, Contains("its3") && Contains("cms-phase2"));
  const std::string printed = run_trellis(folder, "detectors its2").output;
  folder.write("mine.json", printed);
  CHECK_THAT(printed, Contains("\"rof_length_ns\""));
  CHECK(run_trellis(folder, "detectors mine.json").output == printed);

  const Outcome unknown = run_trellis(folder, "detectors atlas");
  CHECK(unknown.status == 1);
  CHECK_THAT(unknown.errors, Contains("atlas") && Contains("its2"));
}

TEST_CASE("Samples are shared among ranks by size") {
  const std::vector<std::uintmax_t> sizes{3, 10, 4, 0, 2};
  CHECK(reco::share_of(0, 2, sizes) == std::vector<std::size_t>{1});
  CHECK(reco::share_of(1, 2, sizes) == std::vector<std::size_t>{0, 2, 3, 4});
  CHECK(reco::share_of(7, 8, sizes).empty());
}

}  // namespace trellis::test::usage

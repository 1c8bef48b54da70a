#include <command/workspace.hpp>
#include <fstream>

namespace trellis::test::warnings {

using Catch::Matchers::Contains;

TEST_CASE("A warning is on standard error and in the summary, and --strict makes it an exit status") {
  const Workspace folder;
  CHECK(folder.succeed("reco sample -o result --strict").errors.empty());
  CHECK(folder.summary().at("warnings").empty());
  CHECK(folder.summary().at("health").at("hits_used") > 0.5);
  CHECK(folder.summary().at("health").at("layers").size() == 7);

  nlohmann::json detector = nlohmann::json::parse(contents(folder / "sample/detector.json"));
  detector["beam"]["x"] = 1;
  std::ofstream{folder / "sample/detector.json"} << detector;
  const std::string errors = folder.succeed("reco sample -o result").errors;
  REQUIRE(folder.summary().at("warnings").size() == 1);
  CHECK_THAT(errors, Contains("the beam is given at (1, 0)") &&
                         Contains(folder.summary().at("warnings")[0].get<std::string>()));
  CHECK(run_trellis(folder, "reco sample -o strict --strict").status == 4);
  CHECK(folder.tables("strict") == folder.tables("result"));

  const Outcome resumed = run_trellis(folder, "reco sample -o strict --strict --resume");
  CHECK_THAT(resumed.output, Contains("complete already"));
  CHECK(resumed.status == 4);

  CHECK_THAT(folder.succeed("reco sample -o result --strict --set input.estimate_beam=true").output, Contains("+-"));
  CHECK(folder.summary().at("beam_estimate").at("converged") == true);
}

TEST_CASE("A beam estimate from too few tracks says so") {
  const Workspace folder;
  folder.succeed("simulate --detector its2 --dn-deta 6 --max-eta 1 -o few");
  CHECK_THAT(folder.succeed("reco few -o result --set input.estimate_beam=true").errors, Contains("too few"));
}

TEST_CASE("--resume does a result again whose table is cut short or changed") {
  const Workspace folder;
  folder.succeed("reco sample -o result");
  const std::string whole = folder.tables("result");
  const std::filesystem::path table = folder / "result" / GENERATE("tracks.csv", "vertices.csv");
  std::string text = contents(table);
  SECTION("cut short") { std::ofstream{table} << text.substr(0, text.size() / 2); }
  SECTION("changed") {
    text[text.size() / 2] ^= 1;
    std::ofstream{table} << text;
  }
  SECTION("empty") { std::ofstream{table} << ""; }
  CHECK_THAT(folder.succeed("reco sample -o result --resume").output, !Contains("complete already"));
  CHECK(folder.tables("result") == whole);
}

// A sanitizer cannot start under a limit on its address space.
#if !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)
TEST_CASE("simulate refuses at once what cannot fit in memory") {
  const Scratch folder;
  const Outcome outcome =
      run_trellis(folder, "simulate --detector its2 --events 1000 --dn-deta 2000 -o sample", "ulimit -v 2000000;");
  CHECK(outcome.status == 1);
  CHECK_THAT(outcome.errors, Contains("GB of memory where there are 2.0"));
}
#endif

}  // namespace trellis::test::warnings

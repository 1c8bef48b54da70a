#include <algorithm>
#include <command/workspace.hpp>
#include <geometry/its2.hpp>
#include <io/detector_file.hpp>
#include <io/table_reader.hpp>

namespace trellis::test::reco_command {

using Catch::Contains;
using nlohmann::json;

TEST_CASE_METHOD(Workspace, "reco needs no truth, and its result can be scored") {
  write("bare/hits.csv", contents(path() / "sample/hits.csv"));
  write("bare/detector.json", contents(path() / "sample/detector.json"));
  const Outcome outcome = succeed("reco bare -o result");
  CHECK_THAT(outcome.output, Contains("doublets") && Contains("million hits/s"));
  CHECK(outcome.errors.empty());  // and so no progress bar
  CHECK(json::parse(succeed("score sample result --json").output).at("efficiency") > 0.9);
  CHECK(count("tracks") == std::ranges::count(contents(path() / "result/tracks.csv"), '\n') - 1);

  // Whoever reads version 1 of the summary finds all of it still.
  const json now = summary().flatten(), first = json::parse(contents(stored("result/summary.json"))).flatten();
  for (const auto& [key, value] : first.items()) CHECK_THAT(now.dump(), Contains('"' + key + '"'));
}

TEST_CASE_METHOD(Workspace, "Threads, repeats, company and the form of the input change nothing", "[threads]") {
  const std::string small_blocks = " --set frames.block_hits=300";
  succeed("reco sample -o result --threads 1" + small_blocks);
  REQUIRE(count("tracks") > 100);
  simulate("other", "--detector its2 --seed 2");
  succeed("pack sample -o packed");
  succeed("reco other sample packed -o several --threads 3 --repeat 2" + small_blocks);
  CHECK(tables("several/sample") == tables("result"));
  CHECK(tables("several/packed") == tables("result"));
  CHECK(tables("several/other") != tables("result"));
}

TEST_CASE_METHOD(Workspace, "Too few hits give empty tables") {
  const std::string rows = GENERATE(as<std::string>{}, "", "1,0,23,0,0\n");
  write("sample/hits.csv", "hit_id,layer,x,y,z\n" + rows);
  const Outcome outcome = succeed("reco sample -o result");
  CHECK(std::ranges::count(tables("result"), '\n') == 3);
  if (!rows.empty()) CHECK_THAT(outcome.errors, Contains("no pass can find a track"));
}

TEST_CASE_METHOD(Workspace, "A column that may be meant for a missing one is pointed out") {
  write("sample/hits.csv", replaced(contents(path() / "sample/hits.csv"), "rof", "frame"));
  CHECK_THAT(succeed("reco sample -o result").errors, Contains("columns not used: 'frame'"));
}

TEST_CASE_METHOD(Workspace, "A failure leaves the earlier result as it was") {
  succeed("reco sample -o result");
  const std::string earlier = tables("result");
  Outcome outcome;
  SECTION("bad input") {
    write("sample/hits.csv", "hit_id,layer,x,y,z\n1,0,2.3,0,0\n");
    outcome = run_trellis(*this, "reco sample -o result");
    CHECK_THAT(outcome.errors, Contains("sample/hits.csv:2") && Contains("must be in mm"));
  }
  SECTION("no room") {
    outcome = run_trellis(*this, "reco sample -o result --set passes=1", "ulimit -f 8;");
    CHECK_THAT(outcome.errors, Contains("tracks.csv: cannot be written"));
  }
  SECTION("a sample in the way") {
    const std::string truth = contents(path() / "sample/vertices.csv");
    outcome = run_trellis(*this, "reco sample -o sample");
    CHECK_THAT(outcome.errors, Contains("holds a sample"));
    CHECK(contents(path() / "sample/vertices.csv") == truth);
  }
  CHECK(outcome.status == 1);
  CHECK(tables("result") == earlier);
  CHECK(std::distance(std::filesystem::directory_iterator{path()}, {}) == 2);
}

TEST_CASE_METHOD(Workspace, "A bad sample stops no other, and --resume does only what is left") {
  const Outcome first = run_trellis(*this, "reco late sample -o results");
  CHECK(first.status == 1);
  CHECK_THAT(first.errors, Contains("late: there is no such folder") && Contains("1 of 2 samples failed"));
  CHECK(!exists(path() / "results/late"));

  simulate("late");
  const std::string resume = "reco late sample -o results --resume";
  CHECK_THAT(succeed(resume).output, Contains("sample: complete already") && !Contains("late: complete"));
  CHECK(tables("results/late") == tables("results/sample"));
  write("late/hits.csv", "hit_id,layer,x,y,z\n");
  CHECK_THAT(succeed(resume).output, Contains("sample: complete already") && Contains("late: 0 tracks"));
  CHECK_THAT(succeed(resume + " --set fit.mass=0.5").output, !Contains("complete already"));
}

TEST_CASE_METHOD(Workspace, "Frames that do not fit in memory are named, with status 3") {
  simulate("dense", "--detector its2 --noise 3000");
  const Outcome outcome = run_trellis(*this, "reco dense -o result --max-memory 2M");
  CHECK(outcome.status == 3);
  CHECK_THAT(outcome.errors, Contains("was skipped"));
  CHECK(!summary().at("skipped_frames").empty());
}

TEST_CASE_METHOD(Workspace, "The layout follows from the layers, not from the name") {
  Geometry geometry = Its2::geometry();
  geometry.name = "cms-phase1";
  geometry.layers.resize(5);
  io::write_detector(path() / "five.json", geometry);
  simulate("five", "--detector five.json");
  succeed("reco five -o result");
  CHECK(summary().at("topology") == "Its2");
  CHECK(count("tracks") > 100);

  geometry.layers.resize(40, geometry.layers.back());
  io::write_detector(path() / "five/detector.json", geometry);
  const Outcome outcome = run_trellis(*this, "reco five -o result");
  CHECK(outcome.status == 1);
  CHECK_THAT(outcome.errors, Contains(".barrels = 40") && Contains("TRELLIS_USER_DETECTOR"));
}

TEST_CASE_METHOD(Workspace, "Triggers and given vertices reach the tracker") {
  succeed("reco sample -o result");
  io::TableReader vertices{path() / "result/vertices.csv", {"t_min"}};
  REQUIRE(vertices.next());
  const std::string time = std::to_string(vertices.get<std::int64_t>(vertices.column("t_min")) + 1);

  write("sample/triggers.csv", "t_min,t_max\n" + time + "," + time);
  succeed("reco sample -o triggered --set input.triggers=triggers.csv");
  CHECK(count("vertices", "triggered") == 1);
  CHECK(count("masked_hits", "triggered") > count("hits") / 2);

  write("wrong.csv", "x,y,z,t\n0,0,-300," + time);
  succeed("reco sample -o right --set passes=1 --set input.vertices=vertices.csv");
  succeed("reco sample -o wrong --set passes=1 --set input.vertices=wrong.csv");
  CHECK(count("tracks", "right") > 50);
  CHECK(tables("wrong") != tables("right"));
}

TEST_CASE_METHOD(Workspace, "The beam is found on request") {
  Geometry moved = Its2::geometry();
  moved.beam.x = 2;
  moved.beam.y = -1;
  io::write_detector(path() / "moved.json", moved);
  simulate("moved", "--detector moved.json");
  io::write_detector(path() / "moved/detector.json", Its2::geometry());
  succeed("reco moved -o result --set input.estimate_beam=true");
  CHECK(summary().at("beam").at("x").get<double>() == Approx(2).margin(0.1));
  CHECK(summary().at("beam").at("y").get<double>() == Approx(-1).margin(0.1));
}

}  // namespace trellis::test::reco_command

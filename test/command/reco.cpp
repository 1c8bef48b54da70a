#include <algorithm>
#include <command/any_layout.hpp>
#include <command/workspace.hpp>
#include <csignal>
#include <geometry/its2.hpp>
#include <io/detector_file.hpp>
#include <io/sample.hpp>
#include <io/table_reader.hpp>
#include <random>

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
  SECTION("a memory limit that holds nothing") {
    outcome = run_trellis(*this, "reco sample -o result --max-memory 1K");
    CHECK_THAT(outcome.errors, Contains("memory allowed is too small"));
  }
  SECTION("a folder that takes no files, even from root") {
    outcome = run_trellis(*this, "reco sample -o /proc/result");
    CHECK_THAT(outcome.errors, Contains("/proc") && Contains("cannot be written"));
  }
  CHECK(outcome.status == 1);
  CHECK(std::ranges::count(outcome.errors, '\n') == 1);  // and so Kokkos ended without complaint
  CHECK(tables("result") == earlier);
  CHECK(std::distance(std::filesystem::directory_iterator{path()}, {}) == 2);
}

TEST_CASE_METHOD(Workspace, "A kill leaves the earlier result as it was, and the next run clears up") {
  succeed("reco sample -o result");
  const std::string earlier = tables("result");
  const Outcome killed =
      run_trellis(*this, "reco sample -o result --set passes=1 --repeat 1000000",
                  "sh -c '\"$@\" & until [ -d .result.partial ] || ! kill -0 $!; do sleep 0.01; done; "
                  "kill -9 $!; wait $!' sh");
  CHECK(killed.status == 128 + SIGKILL);
  CHECK(tables("result") == earlier);
  succeed("reco sample -o result --set passes=1");
  CHECK(!exists(path() / ".result.partial"));
}

TEST_CASE_METHOD(Workspace, "Shuffled rows and ids beyond 2^53 give the same tracks, and doubled hits no more") {
  const auto hit_lists = [&](const std::string& result) {
    io::TableReader table{path() / result / "tracks.csv", {"hit_ids"}};
    std::vector<std::vector<std::uint64_t>> lists;
    while (table.next()) lists.push_back(table.ids(table.column("hit_ids")));
    return lists;
  };
  succeed("reco sample -o result");
  constexpr std::uint64_t first_id = (std::uint64_t{1} << 63) + 1, gap = 10;
  const Sample sample = io::read_sample(path() / "sample");
  std::vector<Hit> hits = sample.hits;
  for (Hit& hit : hits) hit.id = first_id + gap * hit.id;
  std::ranges::shuffle(hits, std::mt19937{1});
  io::write_sample_files(path() / "sample", sample.geometry, hits, io::HitsFormat::csv);
  succeed("reco sample -o relabelled");

  auto lists = hit_lists("relabelled");
  for (auto& list : lists) {
    for (std::uint64_t& id : list) id = (id - first_id) / gap;
  }
  CHECK(lists.size() > 100);
  CHECK((lists == hit_lists("result")));

  hits.insert(hits.end(), sample.hits.begin(), sample.hits.end());
  io::write_sample_files(path() / "sample", sample.geometry, hits, io::HitsFormat::csv);
  succeed("reco sample -o doubled");
  CHECK(count("tracks", "doubled") == Approx(count("tracks")).epsilon(0.02));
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

TEST_CASE_METHOD(Workspace, "A frame of noise changes no other, and is named with status 3 if it does not fit") {
  succeed("reco sample -o clean");
  const std::string clean = contents(path() / "clean/tracks.csv");
  constexpr std::int64_t noisy_frame = 1000;  // the last, so that the rows before it stay as they are
  Sample sample = io::read_sample(path() / "sample");
  simulate("noise", "--detector its2 --noise 4000");
  for (Hit hit : io::read_sample(path() / "noise").hits) {
    if (hit.frame != 0) continue;
    hit.frame = noisy_frame;
    hit.id += 1'000'000;
    sample.hits.push_back(hit);
  }
  io::write_sample_files(path() / "sample", sample.geometry, sample.hits, io::HitsFormat::csv);
  succeed("reco sample -o result");
  CHECK(contents(path() / "result/tracks.csv").starts_with(clean));

  const Outcome outcome = run_trellis(*this, "reco sample -o result --max-memory 3M");
  CHECK(outcome.status == 3);
  CHECK_THAT(outcome.errors, Contains("frame 1000 of layer") && Contains("was skipped"));
  CHECK(contents(path() / "result/tracks.csv").starts_with(clean));
  const json skipped = summary().at("skipped_frames");
  CHECK(!skipped.empty());
  for (const json& frame : skipped) CHECK(frame.at("rof") == noisy_frame);
}

TEST_CASE_METHOD(Workspace, "Names from the user's files stay text in the summary") {
  Geometry geometry = Its2::geometry();
  geometry.name = "\"}, <script>\\\n";
  io::write_detector(path() / "sample/detector.json", geometry);
  succeed("reco sample -o result");
  CHECK(summary().at("detector") == geometry.name);
}

TEST_CASE_METHOD(Workspace, "The layout follows from the layers, not from the name") {
  Geometry geometry = Its2::geometry();
  geometry.name = "cms-phase1";
  geometry.layers.resize(5);
  io::write_detector(path() / "five.json", geometry);
  simulate("five", "--detector five.json");
  succeed("reco five -o result");
  CHECK(summary().at("topology") == (is_among<Its2, TRELLIS_BUILT_TOPOLOGIES> ? "Its2" : "AnyLayout"));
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

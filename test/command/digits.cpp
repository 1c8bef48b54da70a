#include <command/workspace.hpp>
#include <geometry/its2_modules.hpp>
#include <io/calibration_files.hpp>
#include <io/detector_file.hpp>
#include <random>

namespace trellis::test::digits_command {

using Catch::Contains;

TEST_CASE_METHOD(Workspace, "Digits give the same bytes streamed, whole, packed and shuffled", "[threads]") {
  Geometry geometry = its2_with_modules();
  for (int layer = 0; layer < 7; ++layer) {
    geometry.layers[layer].frame_length = layer < 3 ? 1000 : 2000;
    geometry.layers[layer].frame_offset = 270 * layer;
  }
  io::write_detector(write("chips/detector.json", ""), geometry);
  succeed("simulate --detector chips --events 40 --rate 1000 --dn-deta 4 --digits --charge --format csv -o raw");
  const auto reco = [&](const std::string& arguments, bool streamed) {
    CAPTURE(arguments);
    CHECK(succeed("reco -o result --threads 1 --set frames.block_hits=64 " + arguments).errors.empty());
    CHECK(summary().at("streamed") == streamed);
    return tables("result") + contents(path() / "result/clusters.csv") + summary().at("counters").dump();
  };
  const std::string whole = reco("raw --repeat 2", false);
  CHECK(count("digits") > 8000);
  CHECK(nlohmann::json::parse(succeed("score raw result --json").output).at("efficiency") > 0.97);
  CHECK((reco("raw", true) == whole));
  succeed("pack raw -o packed");
  CHECK((reco("packed --max-memory 8M", true) == whole));

  std::istringstream text{contents(path() / "raw/digits.csv")};
  std::vector<std::string> lines{std::istream_iterator<std::string>{text}, {}};
  std::shuffle(lines.begin() + 1, lines.end(), std::mt19937{1});
  std::string shuffled;
  for (const std::string& line : lines) shuffled += line + '\n';
  write("raw/digits.csv", shuffled);
  CHECK((reco("raw", false) == whole));
}

TEST_CASE_METHOD(Workspace, "Hot pixels get a warning, and clusters belong to their result") {
  succeed("detectors its2 -o chips");
  succeed("simulate --detector chips --events 12 --dn-deta 3 --digits --hot-pixels 5 -o raw");
  CHECK_THAT(succeed("reco raw -o result --format npy").errors, Contains("5 or more modules have a hot pixel"));
  CHECK(nlohmann::json::parse(succeed("score raw result --json").output).at("efficiency") > 0.95);
  CHECK_THAT(succeed("reco raw -o result --format npy --resume").output, Contains("complete already"));
  remove(path() / "result/clusters.npy");
  CHECK_THAT(succeed("reco raw -o result --format npy --resume").output, Contains("digits"));
  succeed("reco sample -o result --format npy");
  CHECK(!exists(path() / "result/clusters.npy"));
  CHECK_THAT(run_trellis(*this, "simulate --detector its3 --digits -o none").errors, Contains("digits need modules"));
}

TEST_CASE_METHOD(Workspace, "explain finds the tracks that reco finds from digits, with a calibration too") {
  succeed("simulate --detector its2 --events 12 --dn-deta 3 --digits --hot-pixels 5 -o raw");
  Calibration calibration = calibration_of(its2_with_modules());
  calibration.beam.x = 0.1F;
  create_directory(path() / "moved");
  io::write_calibration(path() / "moved", calibration);
  for (const std::string options : {"", " --calibration moved"}) {
    succeed("reco raw -o result" + options);
    succeed("explain raw --dump objects" + options);
    CHECK((contents(path() / "objects/tracks.csv") == contents(path() / "result/tracks.csv")));
  }
}

}  // namespace trellis::test::digits_command

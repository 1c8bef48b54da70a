#include <algorithm>
#include <command/workspace.hpp>
#include <geometry/its2.hpp>
#include <io/detector_file.hpp>
#include <io/sample.hpp>
#include <random>

namespace trellis::test::streaming_command {

using Catch::Contains;

/// Has a sample "long", in time order, that takes several portions with `reco`.
struct LongSample : Workspace {
  Sample sample;

  void make(bool staggered) {
    Geometry geometry = Its2::geometry();
    for (int layer = 0; layer < 7; ++layer) {
      geometry.layers[layer].frame_length = staggered && layer < 3 ? 1000 : 2000;
      geometry.layers[layer].frame_offset = staggered ? 270 * layer : 0;
    }
    io::write_detector(path() / "frames.json", geometry);
    succeed("simulate --detector frames.json --events 150 --rate 1000 --dn-deta 4 --format binary -o long");
    sample = io::read_sample(path() / "long");
    REQUIRE(sample.hits.size() > 8000);
  }

  void save(const std::string& name) const {
    create_directories(path() / name);
    io::write_sample_files(path() / name, sample.geometry, sample.hits, io::HitsFormat::csv);
  }

  static std::string reco(const std::string& name, const std::string& options = "--threads 1") {
    return "reco " + name + " -o " + name + "-result --set passes=1 --set frames.block_hits=64 " + options;
  }
};

TEST_CASE_METHOD(LongSample, "Rows in rough time order stream, others are loaded whole, to the same bytes",
                 "[threads]") {
  make(GENERATE(false, true));
  succeed(reco("long", "--repeat 1"));
  const std::string whole = tables("long-result");
  const nlohmann::json counters = summary("long-result").at("counters");
  REQUIRE(counters.at("tracks") > 500);
  const auto check = [&](const std::string& name, bool streamed, const std::string& options = "--threads 1") {
    CAPTURE(name, options);
    if (name != "long") save(name);
    CHECK(succeed(reco(name, options)).errors.empty());
    CHECK(summary(name + "-result").at("streamed") == streamed);
    CHECK(summary(name + "-result").at("counters") == counters);
    CHECK((tables(name + "-result") == whole));
  };
  check("long", true, "--threads 3");
  check("long", true, "--threads 1 --max-memory 8M");

  std::vector<Hit>& hits = sample.hits;
  std::mt19937 random{1};
  constexpr int stretch = 700;
  for (auto row = hits.begin(); hits.end() - row > stretch; row += stretch) std::shuffle(row, row + stretch, random);
  check("rough", true);
  std::rotate(hits.begin(), hits.begin() + 1, hits.end());
  check("one-late-row", false);
  std::shuffle(hits.begin(), hits.end(), random);
  check("shuffled", false);
  check("shuffled", false, "--threads 1 --max-memory 8M");
}

TEST_CASE_METHOD(LongSample, "Frames longer than a portion stream, and hits off their layer are counted once") {
  make(false);
  constexpr int portion = 1024, frames_merged = 25;
  for (Hit& hit : sample.hits) hit.frame /= frames_merged;
  // The command lets these pass, and the tracker leaves them out.
  for (std::size_t row = 0; row < sample.hits.size(); row += 50) {
    if (Hit& hit = sample.hits[row]; hit.layer == 0) hit.z = sample.geometry.layers[0].z_max + 10;
  }
  if (GENERATE(false, true)) sample.hits.resize(sample.hits.size() / portion * portion);
  save("merged");
  succeed(reco("merged", "--repeat 1"));
  const std::string whole = tables("merged-result");
  const nlohmann::json counters = summary("merged-result").at("counters");
  REQUIRE(counters.at("off_layer_hits") > 0);
  succeed(reco("merged"));
  CHECK(summary("merged-result").at("streamed") == true);
  CHECK(summary("merged-result").at("counters") == counters);
  CHECK((tables("merged-result") == whole));
}

TEST_CASE_METHOD(LongSample, "A fault at the end of a stream leaves the earlier result as it was", "[threads]") {
  make(false);
  for (std::size_t row = 0; row < sample.hits.size(); ++row) sample.hits[row].id = 3 * row;
  save("text");
  succeed(reco("text"));
  const std::string earlier = tables("text-result"), rows = contents(path() / "text/hits.csv");
  const std::string last_line = "hits.csv:" + std::to_string(sample.hits.size() + 2) + ": ";
  const auto [row, message] = GENERATE(table<std::string, std::string>({
      {"1,0,500,NaN,0,0,0\n", "x 'NaN' is not a finite number"},
      {"6,0,500,23,0,0,0\n", "hit_id 6 is repeated; it is also on line 4"},
  }));
  write("text/hits.csv", rows + row);
  const Outcome outcome = run_trellis(*this, reco("text"));
  CHECK(outcome.status == 1);
  CHECK_THAT(outcome.errors, Contains(last_line + message));
  CHECK((tables("text-result") == earlier));
  CHECK(!exists(path() / ".text-result.partial"));
}

TEST_CASE_METHOD(LongSample, "A memory limit below the index of the input changes no track") {
  make(false);
  constexpr std::size_t limit = 2 << 20, index_bytes_per_hit = 12;
  // Later hits on one layer, which cost little but their place in the index.
  for (int row = 0; sample.hits.size() * index_bytes_per_hit < limit; ++row) {
    sample.hits.push_back(
        {.id = 1'000'000 + sample.hits.size(), .frame = 1000 + row / 100, .x = 23, .z = static_cast<float>(row % 100)});
  }
  if (GENERATE(false, true)) std::ranges::reverse(sample.hits);
  save("padded");
  succeed(reco("long"));
  succeed(reco("padded", "--threads 1 --max-memory " + std::to_string(limit)));
  CHECK((tables("padded-result") == tables("long-result")));
}

}  // namespace trellis::test::streaming_command

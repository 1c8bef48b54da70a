// The public interface of Trellis::io. test/packaging/io_consumer.cpp tries it once it is installed.
#include <catch2/catch.hpp>
#include <geometry/its2_modules.hpp>
#include <io/files.hpp>
#include <io/scoring.hpp>
#include <io/simulation.hpp>
#include <nlohmann/json.hpp>
#include <support/command.hpp>

namespace trellis::test::library {

using Catch::Contains;

TEST_CASE("A stored result is read, and written again as it was", "[library]") {
  const Result result = io::read_result(stored(GENERATE("result", "arrays")));
  const Scratch folder;
  for (const std::string name :
       {"result/tracks.csv", "result/vertices.csv", "arrays/tracks.npy", "arrays/hit_ids.npy"}) {
    io::write_result(folder / "out", result, name.ends_with("npy") ? io::TableFormat::npy : io::TableFormat::csv);
    CHECK(contents(folder / "out" / stored(name).filename()) == contents(stored(name)));
  }
}

TEST_CASE("The command's result is read without covariances, and scores as it does there", "[library]") {
  const Scratch folder;
  const LabelledSample sample = simulate(its2_with_modules(), {.events = 2, .max_eta = 1, .digits = true});
  io::write_sample(folder / "sample", sample);
  REQUIRE(run_trellis(folder, "reco sample -o result").status == 0);
  const Result first = io::read_result(folder / "result");
  io::write_result(folder / "copy", first);
  const Result result = io::read_result(folder / "copy");
  const Track& track = result.tracks.at(0);
  CHECK(track.at_beam.eta() == Approx(first.tracks[0].at_beam.eta()));
  CHECK(std::isnan(track.at_beam.sigma(azimuth)));
  CHECK(std::isnan(track.outermost.sigma(across)));
  CHECK(!result.seed_vertices.empty());

  const std::vector<Hit> clusters = io::read_clusters(folder / "result", sample.geometry).value_or(std::vector<Hit>{});
  CHECK(clusters.at(0).sigma_u > 0);
  const std::string printed = run_trellis(folder, "score sample result --json").output;
  const Score figures = score(with_clusters(sample, clusters), result);
  CHECK(figures.efficiency > 0.9);
  for (const auto& [name, figure] : figures.figures()) {
    CAPTURE(name);
    const nlohmann::json expected = nlohmann::json::parse(printed).at(std::string{name});
    CHECK((expected.is_null() ? std::isnan(figure) : figure == Approx(expected.get<double>()).margin(1e-4)));
  }
}

TEST_CASE("A fault in a result is named with its line", "[library]") {
  const auto [name, from, to, cause] = GENERATE(table<std::string, std::string, std::string, std::string>({
      {"tracks.csv", "tight", "firm", "tracks.csv:2: quality 'firm' is not one of"},
      {"tracks.csv", "\n0,-1,2,", "\n0,-1,0,", "tracks.csv:2: q must be 1 or -1, and pt above 0"},
      {"tracks.csv", "26,0,2,", "26,1,2,", "tracks.csv:2: vertex_id 1 is not among the vertices"},
      {"tracks.csv", "outer_cov_44", "other", "missing column 'outer_cov_44'"},
      {"vertices.csv", "\n0,", "\n5,", "vertices.csv:2: vertex_id must count the rows"},
  }));
  const Scratch folder;
  copy(stored("result"), folder.path());
  folder.write(name, replaced(contents(folder / name), from, to));
  CHECK_THROWS_WITH(io::read_result(folder.path()), Contains(cause));
}

TEST_CASE("What could not be read back is not written, and nothing is written over", "[library]") {
  const Scratch folder;
  const auto path = folder / "out";
  LabelledSample sample = simulate(Its2::geometry(), {.gun = Gun{}});
  const auto refuses = [&](const auto& change, const char* cause) {
    LabelledSample faulty = sample;
    change(faulty);
    CHECK_THROWS_WITH(io::write_sample(path, faulty), Contains(cause));
  };
  refuses([](auto& s) { s.hits[1].layer = 7; }, "row 1: unknown layer 7");
  refuses([](auto& s) { s.hits[1].module = 0; }, "names module 0");
  refuses([](auto& s) { s.hits[1].id = 0; }, "rows 0 and 1 have the same hit_id");
  refuses([](auto& s) { s.truth.pop_back(); }, "one entry for each hit");
  refuses([](auto& s) { s.digits.emplace(1); }, "digit 0 is on no module");
  CHECK_THROWS_AS(io::write_sample(path, Sample{sample.geometry, {Hit{}}}), std::invalid_argument);
  CHECK_THROWS_AS(io::write_detector(path, {}), std::invalid_argument);
  CHECK_THROWS_AS(io::write_settings(path, {.fit = {.mass = -1}}), std::invalid_argument);
  CHECK_THROWS_WITH(io::write_result(path, {.tracks = {{.hit_count = 3}}}), Contains("beyond Result::hit_ids"));
  CHECK(!exists(path));

  io::write_sample(path, sample);
  CHECK_THROWS_AS(io::write_sample(path, sample), io::OutputError);
  CHECK_THROWS_AS(io::write_result(path, {}), io::OutputError);
  CHECK_THROWS_WITH(io::read_result(path), Contains("is a sample"));
}

TEST_CASE("Detectors in one folder keep their own maps, and modules are not lost", "[library]") {
  const Scratch folder;
  Geometry geometry = Its2::geometry();
  for (const float bz : {0.5F, 0.25F}) {
    geometry.field_map = {true, {Axis{0, 500, 2}, Axis{}, Axis{-500, 500, 2}}, {4, {0, 0, bz}}};
    io::write_detector(folder / (bz < 0.5F ? "weak.json" : "strong.json"), geometry);
  }
  CHECK(io::read_detector(folder / "strong.json").field_map.tesla.at(0)[2] == 0.5F);
  CHECK_THROWS_WITH(io::write_detector(folder / "chips.json", its2_with_modules()), Contains("as detector.json"));
}

TEST_CASE("A settings file changes only what it names", "[library]") {
  const Scratch folder;
  const Settings settings = io::read_settings(folder.write("s.toml", "fit.mass = 0.5"), {.max_memory = 1 << 30});
  CHECK(settings.fit.mass == 0.5F);
  CHECK(settings.max_memory == 1 << 30);
}

}  // namespace trellis::test::library

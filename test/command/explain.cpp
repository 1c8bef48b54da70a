#include <command/workspace.hpp>
#include <io/sample_truth.hpp>
#include <score/matching.hpp>
#include <sstream>

namespace trellis::test::explain {

using Catch::Contains;
using nlohmann::json;

/// The rows of a table, without its header.
std::vector<std::vector<std::string>> rows_of(const std::filesystem::path& file) {
  std::vector<std::vector<std::string>> rows;
  std::istringstream lines{contents(file)};
  for (std::string line; std::getline(lines, line);) {
    std::istringstream fields{line};
    rows.emplace_back();
    for (std::string field; std::getline(fields, field, ',');) rows.back().push_back(field);
  }
  rows.erase(rows.begin());
  return rows;
}

TEST_CASE("The cut that loses a particle is named, with its value and limit") {
  const auto [setting, cut, limit] = GENERATE(table<std::string, std::string, std::string>({
      {"passes.0.min_pt=20", "doublets, min_pt", ""},
      {"passes.0.most_seeding_layers=3 --set passes.0.seeding_layers=3,4,5,6", "doublets, most_seeding_layers", "3"},
      {"passes.0.doublet_sigmas=1", "doublets, doublet_sigmas", ""},
      {"passes.0.cell_chi2=1", "cells, cell_chi2", "1"},
      {"passes.0.min_cell_score=90", "cells, min_cell_score", "90"},
      {"passes.0.min_road_score=90", "roads, min_road_score", "90"},
      {"passes.0.min_score=900", "follow, min_score", "900"},
      {"passes.0.first_layers=1", "follow, first_layers", ""},
      {"passes.0.min_pt_by_length=50,50,50,50", "follow, min_pt_by_length", "50"},
      {"fit.max_chi2=0.1", "fit, max_chi2", "0.1"},
  }));
  CAPTURE(setting);
  const Workspace folder;
  folder.succeed("reco sample -o result --set passes=1");
  const LabelledSample sample = io::read_labelled_sample(folder / "sample");
  const Matching found = match(sample, read_reconstruction(folder / "result").tracks);
  const std::string options = " --set passes=1 --set " + setting;
  folder.succeed("explain sample --dump dump" + options);

  int lost = 0;
  std::vector<std::vector<std::string>> named;
  for (const auto& row : rows_of(folder / "dump/losses.csv")) {
    if (!found.particles.at(std::stoull(row[0])).found) continue;
    ++lost;
    if (row[2] + ", " + row[3] == cut) named.push_back(row);
  }
  REQUIRE(lost > 50);
  REQUIRE(std::ssize(named) > lost / 2);
  if (!limit.empty()) CHECK(named[0][5] == limit);
  CHECK_THAT(folder.succeed("explain sample --particle " + named[0][0] + options).output, Contains("lost at " + cut));
}

TEST_CASE("A particle that misses the layers of a pass's roads is told so") {
  const Workspace folder;
  CHECK_THAT(folder.succeed("explain sample --eta 2 --set passes=1 --set passes.0.seeding_layers=4,5,6").output,
             Contains("doublets  seeding_layers"));
  CHECK_THAT(folder.succeed("explain sample --particle 1 --set passes=1 --set passes.0.seeding_layers=5,6").output,
             Contains("no pass has layers to run on"));
}

TEST_CASE("An inquiry changes no track, and accounts for every particle") {
  const Workspace folder;
  folder.simulate("busy", "--detector its2 --pile-up 30");
  folder.succeed("reco busy -o result");
  const std::string table = folder.succeed("explain busy --dump dump").output;
  CHECK(folder.tables("dump") == folder.tables("result"));
  CHECK_THAT(table, Contains("findable") && !Contains("not searched"));

  const LabelledSample sample = io::read_labelled_sample(folder / "busy");
  const Matching matching = match(sample, read_reconstruction(folder / "result").tracks);
  const auto losses = rows_of(folder / "dump/losses.csv"), labels = rows_of(folder / "dump/labels.csv");
  CHECK(std::ssize(losses) == std::ranges::count_if(matching.particles, [](const auto& particle) {
          return particle.second.findable() && !particle.second.found;
        }));
  REQUIRE(labels.size() == matching.tracks.size());
  const auto impure = std::ranges::find_if(matching.tracks, [](const auto& t) { return t.matches && t.wrong_layers; });
  REQUIRE(impure != matching.tracks.end());
  const std::string track = std::to_string(impure - matching.tracks.begin());
  CHECK(labels[std::stoi(track)] ==
        std::vector<std::string>{track, std::to_string(impure->particle), "1", std::to_string(impure->wrong_layers)});
  CHECK_THAT(folder.succeed("explain busy --particle " + std::to_string(impure->particle)).output,
             Contains("in track " + track + " (its own") && Contains("found, as track"));

  const json stages = folder.summary().at("stages");
  for (const std::string stage : {"doublets", "cells"}) {
    std::size_t made = 0;
    for (const json& row : stages) made += row.at("stage") == stage ? row.at("made").get<std::size_t>() : 0;
    CHECK(rows_of(folder / "dump" / (stage + ".csv")).size() == made);
  }
  std::size_t binned = 0;
  for (const auto& bin : rows_of(folder / "dump/histogram.csv")) binned += std::stoul(bin.back());
  CHECK(binned == rows_of(folder / "dump/lines.csv").size());
  CHECK(binned > 0);
}

TEST_CASE("A dump keeps the columns of its first version, and replaces only a dump") {
  const Workspace folder;
  for (int run = 0; run < 2; ++run) folder.succeed("explain sample --dump dump");
  for (const auto& file : std::filesystem::directory_iterator{stored("dump")}) {
    const std::string first = contents(file);
    CHECK_THAT(contents(folder / "dump" / file.path().filename()),
               Catch::StartsWith(first.substr(0, first.find('\n'))));
  }
  folder.succeed("reco sample -o result");
  for (const std::string arguments : {"explain sample --dump result", "explain sample --dump sample",
                                      "reco sample -o dump", "explain sample --particle 987654321"})
    CHECK(run_trellis(folder, arguments).status == 1);
}

}  // namespace trellis::test::explain

#include <command/workspace.hpp>
#include <io/npy_reader.hpp>
#include <set>

namespace trellis::test::npy_command {

using Catch::Contains;

std::set<std::string> files_in(const std::filesystem::path& folder) {
  std::set<std::string> names;
  for (const std::filesystem::path& file : std::filesystem::directory_iterator{folder}) names.insert(file.filename());
  return names;
}

TEST_CASE_METHOD(Workspace, "NumPy tables have the columns and numbers of the CSV tables") {
  succeed("reco sample -o text --set output.covariances=true");
  succeed("reco sample -o arrays --set output.covariances=true --format npy");
  REQUIRE(count("tracks", "arrays") > 100);
  for (const std::string table : {"tracks", "vertices", "seed_vertices"}) {
    io::TableReader text{path() / "text" / (table + ".csv"), {"t_min"}};
    io::NpyReader array{path() / "arrays" / (table + ".npy"), {}};
    std::set<std::string> different;
    while (text.next()) {
      REQUIRE(array.next());
      for (const std::string& name : text.names()) {
        if (name == "hit_ids" || name == "quality") continue;
        if (text.text(text.column(name)) != array.text(array.column(name))) different.insert(name);
      }
    }
    CHECK(!array.next());
    CAPTURE(different);
    CHECK(different.empty());
  }
  CHECK(succeed("score sample arrays --json").output == succeed("score sample text --json").output);

  succeed("reco sample -o from-text --set input.vertices=text/vertices.csv");
  succeed("reco sample -o from-arrays --set input.vertices=arrays/vertices.npy");
  CHECK(tables("from-arrays") == tables("from-text"));
}

TEST_CASE_METHOD(Workspace, "A result in another format replaces all tables, and is not taken for done") {
  succeed("reco sample -o result");
  write("result/notes.txt", "kept");
  const std::string resume = "reco sample -o result --resume --format ";
  CHECK_THAT(succeed(resume + "npy").output, !Contains("complete already"));
  CHECK(files_in(path() / "result") == std::set<std::string>{"tracks.npy", "hit_ids.npy", "vertices.npy",
                                                             "seed_vertices.npy", "summary.json", "notes.txt"});
  CHECK_THAT(succeed(resume + "npy").output, Contains("complete already"));
  write("result/hit_ids.npy", "");
  CHECK_THAT(succeed(resume + "npy").output, !Contains("complete already"));
  CHECK_THAT(succeed(resume + "csv").output, !Contains("complete already"));
  CHECK(files_in(path() / "result") ==
        std::set<std::string>{"tracks.csv", "vertices.csv", "seed_vertices.csv", "summary.json", "notes.txt"});
  CHECK(run_trellis(*this, resume + "root").status == 2);
}

TEST_CASE_METHOD(Workspace, "A NumPy table that is damaged or foreign is refused by name") {
  succeed("reco sample -o result --format npy");
  const std::string tracks = contents(path() / "result/tracks.npy"), ids = contents(path() / "result/hit_ids.npy");
  const std::string no_ids = io::format_npy_header({{io::npy_field<std::uint64_t>()}});
  const std::vector<std::array<std::string, 3>> cases{
      {"tracks.npy", tracks.substr(0, tracks.size() - 1), "tracks.npy: is truncated or damaged"},
      {"tracks.npy", tracks + "more", "tracks.npy: is truncated or damaged"},
      {"tracks.npy", tracks.substr(0, 40), "tracks.npy: the file is truncated"},
      {"tracks.npy", "track_id,q\n", "tracks.npy: is not a NumPy file"},
      {"tracks.npy", replaced(tracks, "'descr'", "'descr?"), "tracks.npy: is damaged"},
      {"tracks.npy", replaced(tracks, "<f4", ">f4"), "tracks.npy: has the type '>f4'"},
      {"tracks.npy", replaced(tracks, "(   ", "(1, "), "tracks.npy: is not a table"},
      {"tracks.npy", ids, "tracks.npy: missing column 'track_id'"},
      {"hit_ids.npy", replaced(ids, "<u8", "<f8"), "hit_ids.npy: is not an array of uint64"},
      {"hit_ids.npy", no_ids, "tracks.npy: row 0: its hits lie beyond the end of hit_ids.npy"},
      {"tracks.csv", "", "has both tracks.csv and tracks.npy"}};
  for (const auto& [name, bytes, message] : cases) {
    write("result/tracks.npy", tracks);
    write("result/hit_ids.npy", ids);
    write("result/" + name, bytes);
    const Outcome outcome = run_trellis(*this, "score sample result");
    CHECK(outcome.status == 1);
    CHECK_THAT(outcome.errors, Contains(message));
  }
}

}  // namespace trellis::test::npy_command

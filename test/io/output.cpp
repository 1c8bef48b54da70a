#include <catch2/catch.hpp>
#include <io/output_file.hpp>
#include <io/output_folder.hpp>
#include <io/result_tables.hpp>
#include <support/files.hpp>

namespace trellis::test::output {

using Catch::Contains;
using io::FolderKind;

std::ptrdiff_t entries(const std::filesystem::path& folder) {
  return std::distance(std::filesystem::directory_iterator{folder}, {});
}

TEST_CASE("A result replaces an earlier one only when it is committed") {
  const Scratch scratch;
  scratch.write("result/tracks.csv", "old");
  scratch.write("result/plots/mine.txt", "kept");
  scratch.write(".result.partial/half.csv", "left by a kill");
  const bool commit = GENERATE(false, true);
  {
    io::OutputFolder folder{scratch / "result/", FolderKind::result};
    io::write_document(folder.path() / "tracks.csv", "new");
    CHECK(contents(scratch / "result/tracks.csv") == "old");
    CHECK_THROWS_WITH((io::OutputFolder{scratch / "result", FolderKind::result}), Contains("another process"));
    if (commit) folder.commit();
  }
  CHECK(contents(scratch / "result/tracks.csv") == (commit ? "new" : "old"));
  CHECK(contents(scratch / "result/plots/mine.txt") == "kept");
  CHECK(entries(scratch / "result") == 2);
  CHECK(entries(scratch.path()) == 1);
}

TEST_CASE("Samples and other people's folders are never replaced") {
  const Scratch scratch;
  scratch.write("sample/detector.json", "");
  scratch.write("sample/tracks.csv", "");
  scratch.write("thesis/chapter.tex", "");
  create_directory_symlink(scratch / "sample", scratch / "link");
  const FolderKind kind = GENERATE(FolderKind::result, FolderKind::sample);
  const auto open = [&](const char* name) { const io::OutputFolder folder{scratch / name, kind}; };
  for (const char* name : {"sample", "link", "thesis/../sample/."}) {
    CHECK_THROWS_WITH(open(name), Contains("holds a sample"));
  }
  CHECK_THROWS_WITH(open("thesis"), Contains("holds other files"));
  CHECK_THROWS_WITH(open("thesis/chapter.tex"), Contains("is not a folder"));
  CHECK_THROWS_WITH(open("thesis/chapter.tex/result"), Contains("is not a folder"));
}

TEST_CASE("A full disk is an error") {
  if (exists(std::filesystem::path{"/dev/full"})) {
    CHECK_THROWS_WITH(io::write_document("/dev/full", "text"), Contains("cannot be written"));
  }
}

TEST_CASE("A result's tables are written as version 1 has them") {
  const std::array<float, 15> covariance{4, 1, 9, 2, 3, 16, 5, 6, 7, 25, 8, 10, 11, 12, 36};
  Result result;
  result.hit_ids = {99, 1, ~std::uint64_t{0}, 3};
  result.tracks = {{.at_beam = {0.5F, 1.5F, 2.5F, 0.75F, 0, -0.5F, covariance},
                    .outermost = {100, 200, 300, 1.25F, 0.125F, -0.625F, {13}},
                    .d0 = -0.25F,
                    .chi2 = 3.5F,
                    .ndf = 1,
                    .score = 20,
                    .mass = 0.14F,
                    .vertex = 0,
                    .pass = 2,
                    .layers = 0b1011,
                    .added_layers = 0b1000,
                    .time = {1700000000000000001, 1700000000000000026},
                    .first_hit = 1,
                    .hit_count = 3,
                    .quality = Quality::tight}};
  result.vertices = {{.x = 1,
                      .y = 2,
                      .z = 3,
                      .covariance = {16, 7, 25, 8, 9, 36},
                      .chi2 = 10,
                      .sum_pt2 = 11,
                      .contributors = 12,
                      .time = {13, 14}}};
  const Scratch folder;
  const auto format = GENERATE(io::TableFormat::csv, io::TableFormat::npy);
  io::ResultTables tables{folder.path(), {.covariances = true}, format};
  tables.append(result);
  tables.close();
  for (const std::string& name : io::table_names(format)) {
    CHECK(contents(folder / name) == contents(stored((io::is_npy(name) ? "arrays/" : "result/") + name)));
  }
}

TEST_CASE("The bytes and checksums of a table depend neither on threads nor on how it is divided", "[threads]") {
  Result whole;
  for (int index = 0; index < 5000; ++index) {
    const Result one{.tracks = {{.d0 = 0.1F * index, .vertex = 0, .hit_count = index % 3}},
                     .hit_ids = {index + 1U, index + 2U},
                     .vertices = {{.z = 0.3F * index}}};
    whole.append(one);
  }
  const auto format = GENERATE(io::TableFormat::csv, io::TableFormat::npy);
  const Scratch once, in_parts;
  Result twice = whole;
  twice.append(whole);
  io::ResultTables serial{once.path(), {}, format, 1}, parallel{in_parts.path(), {}, format, 3};
  serial.append(twice);
  serial.close();
  for (const Result& part : {whole, Result{}, whole}) parallel.append(part);
  const io::Checksums checksums = parallel.close();
  for (const std::string& name : io::table_names(format)) {
    io::Checksum expected;
    expected.add(contents(once / name));
    CHECK((contents(in_parts / name) == contents(once / name)));
    CHECK(std::pair{checksums.at(name).bytes, checksums.at(name).crc32} == std::pair{expected.bytes, expected.crc32});
  }
}

}  // namespace trellis::test::output

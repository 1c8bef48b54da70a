#include <array>
#include <bit>
#include <catch2/catch.hpp>
#include <future>
#include <io/digits.hpp>
#include <io/output_file.hpp>
#include <io/parallel.hpp>
#include <io/sample.hpp>
#include <numeric>
#include <random>
#include <support/files.hpp>

namespace trellis::test::parallel {

using Catch::Contains;

TEST_CASE("Tasks are prepared in order, and the first failure is reported though a later one came sooner",
          "[threads]") {
  std::vector<std::size_t> prepared, expected(100);
  std::vector<int> calls(expected.size());
  std::iota(expected.begin(), expected.end(), 0);
  io::parallel_for(
      3, calls.size(), [&](std::size_t task) { ++calls[task]; }, [&](std::size_t task) { prepared.push_back(task); });
  CHECK(prepared == expected);
  CHECK(std::ranges::count(calls, 1) == std::ssize(calls));

  std::promise<void> second_has_run;
  const auto fail = [&](std::size_t task) {
    if (task == 0) second_has_run.get_future().wait();
    if (task == 1) second_has_run.set_value();
    throw std::runtime_error{"task " + std::to_string(task)};
  };
  CHECK_THROWS_WITH(io::parallel_for(2, 2, fail), "task 0");
}

TEST_CASE("Numbers are printed as std::to_chars prints them") {
  std::vector<std::string> wrong;
  const auto compare = [&](auto number) {
    std::array<char, io::longest_number> own{}, standard{};
    const std::string_view text{standard.data(), std::to_chars(standard.begin(), standard.end(), number).ptr};
    if (text != std::string_view{own.data(), io::print_number(own.data(), number)}) wrong.emplace_back(text);
  };
  constexpr std::uint64_t stride = 16'411;  // a prime, so that all last bits occur
  for (std::uint64_t bits = 0; bits <= UINT32_MAX; bits += stride)
    compare(std::bit_cast<float>(static_cast<std::uint32_t>(bits)));
  for (int step = 0; step < 8000; ++step) compare(65'536 + static_cast<float>(step) / 128);
  for (const float round : {1e-4F, 1e-3F, 0.1F, 0.5F, 1.F, 100.F, 1024.F, 1e4F, 1e5F}) {
    for (const float number : {std::nextafter(round, 0.F), round, std::nextafter(round, 1e9F)}) compare(number);
  }
  for (std::int64_t power = 1; power < INT64_MAX / 10; power *= 10) {
    for (const std::int64_t number : {power - 1, power, -power, power / 7}) compare(number);
  }
  compare(UINT64_MAX);
  CAPTURE(wrong);
  CHECK(wrong.empty());
}

/// A table of several pieces for each thread, with lines that hold no hit.
struct ManyRows : Scratch {
  static constexpr int hits = 9000;
  std::vector<std::string> lines{"hit_id;layer;x;y;z"};

  ManyRows() {
    write("detector.json", contents(stored("sample/detector.json")));
    for (int id = 0; id < hits; ++id) {
      lines.push_back(std::to_string(id) + ";0;23;0;" + std::to_string(id % 100) + (id < 1500 ? "" : ",5"));
      if (id % 2500 == 2499) lines.insert(lines.end(), {"", "# a remark"});
    }
  }

  [[nodiscard]] std::string text(const std::string& line_end = "\n") const {
    std::string text;
    for (const std::string& line : lines) text += line + line_end;
    return text;
  }
  [[nodiscard]] std::string refusal(int threads) const {
    try {
      io::SampleReader{path(), threads}.read_all();
    } catch (const std::runtime_error& error) {
      return error.what();
    }
    return "none";
  }
};

TEST_CASE_METHOD(ManyRows, "Threads read the hits of a table in their order", "[threads]") {
  write("hits.csv", text(GENERATE("\n", "\r\n", "\r")));
  io::SampleReader reader{path(), 3};
  std::vector<Hit> found(hits + 1);
  constexpr std::size_t first = 5555;
  REQUIRE(reader.read(std::span{found}.first(first)) == first);
  REQUIRE(reader.read(std::span{found}.subspan(first)) == hits - first);
  int right = 0;
  for (int id = 0; id < hits; ++id)
    right += std::cmp_equal(found[id].id, id) && found[id].z == id % 100 + (id < 1500 ? 0 : 0.5);
  CHECK(right == hits);
}

TEST_CASE_METHOD(ManyRows, "Any number of threads names the same, first fault of a table", "[threads]") {
  const auto [row, message] = GENERATE(table<std::string, std::string>({
      {"77777;0;2;0;0", "hit 77777 at r = 2, z = 0 is far off"},
      {"77777;0;23;0", "the row has 4 fields"},
      {"77777;0;23;0;1.5", "z '1.5' is ambiguous"},
      {std::string(2 << 20, '7'), "the line is longer than the limit"},
  }));
  lines[6000] = lines[7500] = row;
  write("hits.csv", text());
  for (const int threads : {1, 2, 5}) CHECK_THAT(refusal(threads), Contains("hits.csv:6001: " + message));
}

TEST_CASE_METHOD(ManyRows, "A bad row is named before the truncation of its gzip file", "[threads]") {
  for (int row = 0; row < 4000; ++row) lines.push_back(std::to_string(hits + row) + ";0;23;0;0");
  const std::size_t last_of_first_read = std::ranges::count(text().substr(0, 1 << 17), '\n');
  const bool has_bad_row = GENERATE(false, true);
  if (has_bad_row) lines[last_of_first_read - 2][0] = 'x';
  io::write_document(path() / "hits.csv.gz", text());
  resize_file(path() / "hits.csv.gz", file_size(path() / "hits.csv.gz") - 100);
  CHECK_THAT(refusal(1), Contains(has_bad_row ? "is not a number" : "truncated"));
  CHECK(refusal(4) == refusal(1));
}

TEST_CASE("Any number of threads finds the same fault among the records of a binary file", "[threads]") {
  const Geometry geometry = io::read_sample(stored("sample")).geometry;
  std::vector<Hit> hits(70'000, Hit{.x = 23});
  for (std::size_t row = 0; row < hits.size(); ++row) hits[row].id = row;
  std::string message;
  SECTION("a bad hit") {
    hits[5000].x = hits[9000].x = 2;
    message = "record 5000: hit 5000 at r = 2";
  }
  SECTION("an id that is repeated across the edge of two pieces") {
    hits[1 << 15].id = (1 << 15) - 1;
    message = "record 32768: hit_id 32767 is repeated; it is also in record 32767";
  }
  SECTION("several repeated ids") {
    hits[40'000].id = 39'000;
    hits[69'000].id = 12;
    message = "record 69000: hit_id 12 is repeated; it is also in record 12";
  }
  const Scratch folder;
  io::write_sample_files(folder.path(), geometry, hits, io::HitsFormat::binary);
  for (const int threads : {1, 3})
    CHECK_THROWS_WITH((io::SampleReader{folder.path(), threads}.read_all()), Contains(message));
}

}  // namespace trellis::test::parallel

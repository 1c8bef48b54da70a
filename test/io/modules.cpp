#include <catch2/catch.hpp>
#include <geometry/its2_modules.hpp>
#include <io/detector_file.hpp>
#include <io/sample_digits.hpp>
#include <set>
#include <support/files.hpp>

namespace trellis::test::module_files {

using Catch::Contains;

/// A copy of the stored sample of two modules.
struct RawSample : Scratch {
  RawSample() { std::filesystem::copy(stored("raw"), path()); }

  void edit(const std::string& name, std::string_view from, std::string_view to) const {
    write(name, replaced(contents(stored("raw/" + name)), from, to));
  }
  [[nodiscard]] Geometry geometry() const { return io::read_detector(path() / "detector.json"); }
  [[nodiscard]] auto digits() const {
    std::set<std::tuple<std::int64_t, Pixel, float>> all;
    for (const auto& [frame, pixel, charge] : io::read_digit_sample(path()).digits) all.emplace(frame, pixel, charge);
    return all;
  }
  [[nodiscard]] auto hits() const {
    std::vector<std::tuple<std::uint64_t, int, int, float, float, float, int, int>> all;
    for (const Hit& h : io::read_sample(path()).hits)
      all.emplace_back(h.id, h.layer, h.module, h.x, h.y, h.z, h.size_u, h.size_v);
    return all;
  }
};

TEST_CASE_METHOD(RawSample, "Layers take their places from their modules, or are widened to hold them") {
  const Geometry read = geometry();
  CHECK(read.modules.at(0).id == UINT64_MAX);
  CHECK(read.modules.at(1) == Module{7, 1, {0, 60, 200}, {1, 0, 0}, {0, 0.8F, -0.6F}, 8, 10, 0.5F, 0.25F, true, -4});
  const auto place = [](const Layer& l) { return std::vector{l.position, l.r_min, l.r_max, l.z_min, l.z_max}; };
  CHECK(place(read.layers[0]) == std::vector<float>{30, 30, 50, -5, 15});
  CHECK_THAT(place(read.layers[1]), Catch::Approx(std::vector<float>{200, 52, std::hypot(8.F, 68.F), 194, 206}));

  edit("detector.json", R"("barrel",)", R"("barrel", "radius": 31, "z_min": -100, "z_max": 10,)");
  CHECK(place(geometry().layers[0]) == std::vector<float>{31, 30, 50, -100, 15});
  edit("modules.csv", "7,1,0,60,", "7,1,0,6,");
  CHECK(geometry().layers[1].r_min == 0);
  edit("modules.csv", ",0,30,0,5,", ",0,3,0,0.5,");
  CHECK_THROWS_WITH(geometry(), Contains("modules.csv:2: module 18446744073709551615 is far off its layer"));
}

TEST_CASE_METHOD(RawSample, "A faulty module is refused with its line") {
  const auto [from, to, message] = GENERATE(table<const char*, const char*, const char*>({
      {"7,1,", "18446744073709551615,1,", ":3: module_id 18446744073709551615 is repeated"},
      {"0.8,-0.6", "0.8,-0.8", ":3: module 7 needs axes"},
      {"0,0.8,-0.6", "0.6,0.8,0", ":3: module 7 needs axes"},
      {",8,10,", ",0,10,", ":3: module 7 needs a positive half_u"},
      {",0.5,0.25", ",500,250", ":3: module 7 needs pitches"},
      {",0.5,0.25", ",0.5,1e-4", ":3: module 7 needs pitches"},
      {",1,-4", ",2,-4", ":3: dead must be 0 or 1"},
      {",1,-4\n", ",1,-4\n8,2,0,60,200,1,0,0,0,1,0,8,10,1,1,0,0\n", ":4: module 8 is on an unknown layer"},
      {"half_v", "length", ":1: missing column 'half_v'"},
  }));
  edit("modules.csv", from, to);
  CHECK_THROWS_WITH(geometry(), Contains(std::string{"modules.csv"} + message));
}

TEST_CASE("The library refuses faulty modules and hot pixels") {
  Geometry geometry = its2_with_modules();
  CHECK(geometry.modules.size() == 24120);
  geometry.hot_pixels = {{24119, 511, 1023}};
  CHECK_NOTHROW(validate(geometry));
  geometry.hot_pixels = {{24119, 512, 0}};
  CHECK_THROWS_WITH(validate(geometry), Contains("hot pixel"));
  geometry.modules[4].alignment.shift[1] = NAN;
  CHECK_THROWS_WITH(validate(geometry), Contains("module 5 needs an alignment"));
}

TEST_CASE_METHOD(RawSample, "Local hits, digits and modules survive every form, also the stored binary ones") {
  const auto local_hits = hits();
  REQUIRE(local_hits == decltype(hits()){{5, 1, 1, 2.5F, 56, 203, 1, 1}, {6, 0, 0, 30, -1.5F, 5.5F, 2, 3}});
  const auto read_digits = digits();
  constexpr std::int64_t late = 400000000000001;
  REQUIRE(read_digits ==
          decltype(digits()){{2, {1, 31, 79}, 1.5F}, {late, {0, 1599, 0}, 0.25F}, {late, {0, 1598, 1}, 3}});

  const Sample sample = io::read_sample(path());
  const std::vector<Digit> all = io::read_digit_sample(path()).digits;
  const auto format = GENERATE(io::HitsFormat::gzipped_csv, io::HitsFormat::binary);
  for (const char* name : {"hits.csv", "digits.csv"}) remove(path() / name);
  io::write_sample_files(path(), sample.geometry, sample.hits, format);
  io::write_digits(path(), sample.geometry, all, format);
  CHECK(hits() == local_hits);
  CHECK(digits() == read_digits);
  CHECK(geometry().modules == sample.geometry.modules);
  if (format != io::HitsFormat::binary) return;
  CHECK(contents(path() / "digits.bin") == contents(stored("raw_packed/digits.bin")));
  CHECK(contents(path() / "hits.bin") == contents(stored("../v2/packed/hits.bin")));
  edit("modules.csv", "7,1,", "8,1,");
  CHECK_THROWS_WITH(digits(), Contains("digits.bin: record 0: module_id 7 is not among the modules"));
  CHECK_THROWS_WITH(hits(), Contains("hits.bin: record 0: module_id 7 is not among the modules"));
}

TEST_CASE_METHOD(RawSample, "A digit that is on no pixel is refused with its line") {
  const auto [row, message] = GENERATE(table<const char*, const char*>({
      {"8,2,31,79,1.5", "module_id 8 is not among the modules"},
      {"7,2,32,79,1.5", "the digit at col 32, row 79 is off module 7, which has col 0 to 31 along u, and row 0 to 79"},
      {"7,2,31,65536,1.5", "the digit at col 31, row 65536 is off module 7"},
      {"7,2,-1,79,1.5", "the digit at col -1, row 79 is off module 7"},
      {"7,2,31,79,-1.5", "the digit at col 31, row 79 has a charge that is negative"},
      {"7,9000000000000000000,31,79,1.5", "the digit at col 31, row 79 has a rof beyond"},
  }));
  edit("digits.csv", "7,2,31,79,1.5", row);
  CHECK_THROWS_WITH(digits(), Contains(std::string{"digits.csv:2: "} + message));
}

TEST_CASE_METHOD(RawSample, "A hit must lie on the module that it names; without modules, the name means nothing") {
  edit("hits.csv", "2.5,-5", "25,-50");
  CHECK_THROWS_WITH(hits(), Contains("hits.csv:2: hit 5 at u = 25, v = -50") && Contains("off its module 7"));
  write("hits.csv", "hit_id,layer,x,y,z,module_id\n1,0,30,0,0,\n2,0,30,0,0,7\n");
  CHECK_THROWS_WITH(hits(), Contains("hits.csv:3: hit 2 is on layer 0, but its module 7 is on layer 1"));

  write("detector.json", io::format_detector(geometry()));
  remove(path() / "modules.csv");
  CHECK(io::read_sample(path()).hits.at(1).module == -1);
  CHECK(!io::find_digits(path()));
  remove(path() / "hits.csv");
  CHECK_THROWS_WITH(digits(), Contains("need a modules.csv"));
}

}  // namespace trellis::test::module_files

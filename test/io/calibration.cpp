#include <catch2/catch.hpp>
#include <io/calibration_files.hpp>
#include <support/files.hpp>

namespace trellis::test::calibration_files {

using Catch::Contains;

TEST_CASE("A calibration of version 1 is read, and what is written of it reads the same") {
  const Scratch folder;
  io::write_calibration(folder.path(), io::StoredCalibration{stored("calibration")}.calibration());
  const Calibration read =
      io::StoredCalibration{GENERATE(true, false) ? stored("calibration") : folder.path()}.calibration();
  CHECK(read.beam.slope_x == 0.001F);
  REQUIRE(read.layers.size() == 2);
  CHECK(read.layers[1].kind == LayerKind::disk);
  CHECK(read.layers[1].time_shift == -2470);
  REQUIRE(read.modules.size() == 2);
  CHECK(read.modules[0].alignment == Alignment{{0.031F, -0.012F, 0.1F}, {1e-4F, -2.5e-5F, 0.0012F}, 0.0015F, 0.002F});
  CHECK((!read.modules[0].silent && read.modules[1].silent));
  CHECK(read.hot_pixels == std::vector<Pixel>{{1, 511, 1023}, {0, 0, 3}});
}

TEST_CASE("A calibration keeps the axes that its modules were drawn with") {
  Calibration calibration = io::StoredCalibration{stored("calibration")}.calibration();
  CHECK(calibration.modules[0].u == std::array<float, 3>{});
  calibration.modules[0].u = {0.6F, 0.8F, 0};
  calibration.modules[0].v = {0, 0, -1};
  const Scratch folder;
  io::write_calibration(folder.path(), calibration);
  const ModuleCalibration read = io::StoredCalibration{folder.path()}.calibration().modules[0];
  CHECK((read.u == calibration.modules[0].u && read.v == calibration.modules[0].v));
}

TEST_CASE("A damaged calibration is refused with the file and the cause") {
  const auto [file, from, to, cause] = GENERATE(table<std::string, std::string, std::string, std::string>({
      {"calibration.json", "\"format_version\": 1", "\"format_version\": 2",
       "calibration.json:2: calibration: format_version is 2"},
      {"calibration.json", "\"modules\": 2", "\"modules\": 3", "alignment.csv: has 2 modules"},
      {"calibration.json", "\"modules\": 2", "\"modules\": 1", "alignment.csv:3: more than the 1 modules"},
      {"calibration.json", "-2470.0", "1e19", "beyond the limit"},
      {"alignment.csv", "\n4,", "\n17,", "alignment.csv:3: module_id 17 is repeated"},
      {"alignment.csv", "0.031", "nan", "alignment.csv:2"},
      {"hot_pixels.csv", "511", "70000", "hot_pixels.csv:2: col and row"},
      {"silent_modules.csv", "4,1", "5,1", "silent_modules.csv:2: module_id '5' is not in alignment.csv"},
  }));
  const Scratch folder;
  copy(stored("calibration"), folder.path());
  folder.write(file, replaced(contents(folder / file), from, to));
  CHECK_THROWS_WITH(io::StoredCalibration{folder.path()}, Contains(cause));
}

}  // namespace trellis::test::calibration_files

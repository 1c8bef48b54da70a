#include <catch2/catch.hpp>
#include <io/settings_file.hpp>
#include <io/text.hpp>
#include <support/files.hpp>

namespace trellis::test::settings {

using Catch::Contains;

io::RunSettings parse_settings(const std::string& text) {
  io::RunSettings settings;
  io::read_settings(Scratch{}.write("s.toml", text), settings);
  return settings;
}

TEST_CASE("Version 1 of the settings is read") {
  const io::RunSettings settings = parse_settings(contents(stored("settings.toml")));
  CHECK(settings.tracker.max_memory == std::size_t{2} << 30);
  CHECK(settings.input.triggers == "triggers.csv");
  CHECK(settings.output.covariances);
  CHECK(settings.tracker.fit.material == MaterialMode::none);
  CHECK(settings.tracker.fit.mass == 0.5F);
  const std::vector<Pass>& passes = settings.tracker.passes;
  REQUIRE(passes.size() == 2);
  CHECK(passes[0].min_pt == 0.75F);
  CHECK(passes[0].inactive_layers == (layer_bit(0) | layer_bit(63)));
  CHECK(passes[1].min_pt == Pass{}.min_pt);
  CHECK(passes[1].pointing == Pointing::luminous_region);
  CHECK(passes[1].min_pt_by_length == std::vector{0.5F, 0.25F});
}

TEST_CASE("Printed settings read back the same") {
  std::vector<io::RunSettings> all{parse_settings(contents(stored("settings.toml"))), parse_settings("passes = 0")};
  for (const std::string_view name : preset_names) all.push_back({preset(name)});
  for (const io::RunSettings& settings : all) {
    const std::string text = io::format_settings(settings);
    CHECK(io::format_settings(parse_settings(text)) == text);
  }
}

TEST_CASE("Settings read the same however they were typed") {
  io::RunSettings expected;
  expected.tracker.passes[1].min_pt = 2;
  expected.tracker.passes[1].min_layers = 5;
  expected.tracker.passes[1].hole_layers = 0b110;
  const std::string text = GENERATE(
      as<std::string>{}, "[passes.1]\nmin_pt = 2.0\nmin_layers = 5\nhole_layers = [1, 2]",
      "\xEF\xBB\xBF[Passes.1]\r\nMin-Pt = 2\r\nmin_layers = 5.0\r\nhole_layers = [2.0, '1']\r\n",
      "[passes.1]  # soft\rmin_pt = 2\rmin_layers = 5\rhole_layers = [1, 2]\r",
      "passes.1.min_pt = '2'\npasses.1.min_layers = ' 5'\npasses.1.hole_layers = '1,2'\npasses.1.start_layers = 'ALL'");
  CHECK(io::format_settings(parse_settings(text)) == io::format_settings(expected));
}

TEST_CASE("A misspelt or impossible setting is named with its line") {
  std::string deep;
  for (int i = 0; i < 100000; ++i) deep += "a.";
  const auto [text, message] = GENERATE_COPY(table<std::string, std::string>({
      {"[fit]\nmas = 1", "s.toml:2: unknown setting 'fit.mas'; did you mean 'fit.mass'?"},
      {"mass = 1", "s.toml:1: unknown setting 'mass'; did you mean 'fit.mass'?"},
      {"[passes.40]\nmin_pt = 1", "s.toml:2: unknown setting 'passes.40.min_pt'; write passes.N.min_pt"},
      {"[[passes]]\n[[passes]]\nmin_pt = -1", "s.toml:3: setting passes.1.min_pt: '-1' is not from"},
      {"fit.mass = nan", "setting fit.mass: 'nan' is not a finite number"},
      {"fit.mass = [1, 2]", "setting fit.mass: '[1, 2]' is not a number"},
      {"fit.material = 'lead'", "setting fit.material: 'lead' is not one of none"},
      {"passes.0.min_layers = 4.5", "is not a whole number"},
      {"passes.0.hole_layers = [64]", "is not from 0 to 63"},
      {"output.covariances = 'perhaps'", "is neither true nor false"},
      {"max_memory = 'lots'", "is not a size"},
      {"fit.mass = 1\nfit.Mass = 2", "'fit.mass' is given twice"},
      {"\nfit.mass = 0,5", "s.toml:2: not TOML"},
      {"format_version = 2", "s.toml:1: unknown format_version"},
      {deep + "a = 1", "s.toml:1: more than the limit"},
  }));
  CHECK_THROWS_WITH(parse_settings(text), Contains(message));
}

TEST_CASE("Sizes take binary prefixes") {
  CHECK(io::parse_size("1000") == 1000);
  CHECK(io::parse_size("1.5k") == 1536);
  CHECK(io::parse_size("500 MB") == 500 << 20);
  CHECK(io::parse_size("1GiB") == 1 << 30);
  for (const char* text : {"", "-1", "M", "5X", "5MM", "99999999T"}) CHECK_THROWS(io::parse_size(text));
}

}  // namespace trellis::test::settings

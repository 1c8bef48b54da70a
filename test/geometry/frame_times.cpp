#include <catch2/catch.hpp>
#include <cmath>
#include <cstdint>
#include <geometry/its2.hpp>
#include <tracking/result.hpp>

namespace trellis::frame_time_tests {
namespace {

constexpr std::int64_t saturation = std::int64_t{1} << 62;  // ns
constexpr std::int64_t epoch = 1'800'000'000'000'000'000;   // ns; a date in Unix time, which a double holds exactly

TEST_CASE("A frame offset may reach latest_time and no further", "[geometry]") {
  const double sign = GENERATE(1.0, -1.0);
  Geometry geometry = Its2::geometry();
  geometry.layers[2].frame_offset = sign * latest_time;
  CHECK_NOTHROW(validate(geometry));
  geometry.layers[2].frame_offset = sign * std::nextafter(latest_time, HUGE_VAL);
  CHECK_THROWS_WITH(validate(geometry), "layer 2 needs a frame offset between -4e18 and 4e18 ns");
}

TEST_CASE("Frames of whole nanoseconds have exact times", "[geometry]") {
  const Layer layer{.frame_length = 25, .frame_offset = epoch};
  for (const std::int64_t frame : {std::int64_t{0}, std::int64_t{-3}, epoch / 25 + 1, -epoch / 8 - 1}) {
    CHECK(frame_time(layer, frame) == TimeRange{epoch + 25 * frame, epoch + 25 * frame + 25});
  }
}

TEST_CASE("Fractional frame times are rounded down", "[geometry]") {
  CHECK(frame_time({.frame_length = 25, .frame_offset = -0.5}, 1) == TimeRange{24, 49});
  CHECK(frame_time({.frame_length = 2.5, .frame_offset = 0.25}, 3) == TimeRange{7, 10});
  CHECK(frame_time({.frame_length = 2.5, .frame_offset = 0.25}, -3) == TimeRange{-8, -5});
}

TEST_CASE("Frame times saturate instead of overflowing", "[geometry]") {
  const Layer layer{.frame_length = GENERATE(1.0, 24.95, 14820.0, 1e19, 1e308),
                    .frame_offset = GENERATE(-latest_time, 0.5, latest_time)};
  CAPTURE(layer.frame_length, layer.frame_offset);
  CHECK(frame_time(layer, INT64_MAX) == TimeRange{saturation, saturation});
  CHECK(frame_time(layer, INT64_MIN) == TimeRange{-saturation, -saturation});
  const auto offset = static_cast<std::int64_t>(layer.frame_offset);
  CHECK(frame_time(layer, 0).begin == offset);
  CHECK(frame_time(layer, -1).end == offset);
  if (layer.frame_length > 2 * latest_time) CHECK(frame_time(layer, 0).end == saturation);
}

}  // namespace
}  // namespace trellis::frame_time_tests

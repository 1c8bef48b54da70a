#include <catch2/catch.hpp>
#include <io/built_in_detectors.hpp>
#include <io/detector_file.hpp>
#include <support/files.hpp>

namespace trellis::test::detector_parts {

using Catch::Contains;

const std::string text = R"({"bz": 1,
 "beam": {"x": 0, "y": 0, "z": 60, "slope_x": 0.0125, "slope_y": -0.002, "sigma_xy": 0.1, "sigma_z": 10},
 "passive": [{"kind": "cylinder", "radius": 18, "x_over_x0": 0.002},
  {"radius": 70, "z_min": 0, "z_max": 200, "x_over_x0": 0.01},
  {"kind": "disk", "z": -150, "r_min": 0, "r_max": 80, "x_over_x0": 0.02, "g_per_cm2": 0.5},
  {"kind": "cone", "z_min": 100, "z_max": 300, "r_at_z_min": 90, "r_at_z_max": 40, "x_over_x0": 0.03}],
 "layers": [
  {"kind": "barrel", "radius": 30, "z_min": -100, "z_max": 100,
   "x_over_x0": 0.01, "sigma_u": 0.01, "sigma_v": 0.01, "rof_length_ns": 25, "rof_offset_ns": 0},
  {"kind": "barrel", "radius": 50, "depth_inward": 1, "depth_outward": 2, "z_min": -100, "z_max": 100,
   "x_over_x0": 0.01, "sigma_u": 0.01, "sigma_v": 0.01, "rof_length_ns": 25, "rof_offset_ns": 0},
  {"kind": "disk", "z": -3, "depth_inward": 3, "depth_outward": 4, "r_min": 0, "r_max": 20,
   "dead": [{"phi_min": 0, "phi_max": 1, "r_min": 0, "r_max": 12}],
   "x_over_x0": 0.01, "sigma_u": 0.01, "sigma_v": 0.01, "rof_length_ns": 25, "rof_offset_ns": 0}]})";

Geometry parse(const std::string& json) { return io::read_detector(Scratch{}.write("d.json", json)); }

auto envelope_of(const Layer& layer) { return std::tuple{layer.r_min, layer.r_max, layer.z_min, layer.z_max}; }

auto numbers_of(const PassiveSurface& surface) {
  return std::tuple{surface.z_start, surface.r_start, surface.z_end, surface.r_end, surface.x_over_x0};
}

TEST_CASE("A tilted beam, passive shapes, depths and dead rings are read, and survive being written") {
  const Geometry geometry = GENERATE(parse(text), parse(io::format_detector(parse(text), io::Envelope::bounds)),
                                     parse(io::format_detector(parse(text), io::Envelope::depths)));
  const Beam& beam = geometry.beam;
  CHECK(std::tuple{beam.z, beam.slope_x, beam.slope_y} == std::tuple{60, 0.0125F, -0.002F});
  REQUIRE(geometry.passives.size() == 1);
  CHECK(geometry.passives[0].radius == 18);
  REQUIRE(geometry.passive_surfaces.size() == 3);
  CHECK(numbers_of(geometry.passive_surfaces[0]) == std::tuple{0, 70, 200, 70, 0.01F});
  CHECK(numbers_of(geometry.passive_surfaces[1]) == std::tuple{-150, 0, -150, 80, 0.02F});
  CHECK(numbers_of(geometry.passive_surfaces[2]) == std::tuple{100, 90, 300, 40, 0.03F});
  CHECK(geometry.passive_surfaces[1].g_per_cm2 == 0.5F);
  CHECK(envelope_of(geometry.layers.at(0)) == std::tuple{30, 30, -100, 100});
  CHECK(envelope_of(geometry.layers.at(1)) == std::tuple{49, 52, -100, 100});
  CHECK(envelope_of(geometry.layers.at(2)) == std::tuple{0, 20, -7, 0});
  const DeadRegion& ring = geometry.layers[2].dead.at(0);
  CHECK(std::tuple{ring.z_min, ring.z_max, ring.r_min, ring.r_max} == std::tuple{0, 0, 0, 12});
}

TEST_CASE("A passive surface is written whichever end comes first") {
  Geometry geometry = parse(text);
  geometry.passive_surfaces = {{300, 40, 100, 90, 0.03F}, {5, 80, 5, 10, 0.02F}};
  const Geometry read = parse(io::format_detector(geometry));
  CHECK(numbers_of(read.passive_surfaces.at(0)) == std::tuple{100, 90, 300, 40, 0.03F});
  CHECK(numbers_of(read.passive_surfaces.at(1)) == std::tuple{5, 10, 5, 80, 0.02F});
}

TEST_CASE("Written with depths, a detector keeps its envelopes exactly") {
  for (const Geometry& geometry : io::built_in_detectors()) {
    CHECK(io::format_detector(parse(io::format_detector(geometry, io::Envelope::depths))) ==
          io::format_detector(geometry));
  }
  CHECK_THAT(io::format_detector(io::load_detector("its2"), io::Envelope::depths), Contains("\"depth_inward\": 1.26,"));
}

TEST_CASE("Written with depths, a disk takes its dead regions along when it is moved") {
  Geometry geometry = parse(text);
  geometry.layers[2].dead = {{0, 1, -10, 10}};
  const Geometry moved =
      parse(replaced(io::format_detector(geometry, io::Envelope::depths), "\"z\": -3.0", "\"z\": -200"));
  CHECK(envelope_of(moved.layers.at(2)) == std::tuple{0, 20, -204, -197});
  const DeadRegion& region = moved.layers[2].dead.at(0);
  CHECK(std::tuple{region.z_min, region.z_max} == std::tuple{0, 0});
}

TEST_CASE("A fault in a shape is named with its line") {
  const auto [from, to, message] = GENERATE(table<std::string, std::string, std::string>({
      {"0.0125", "12.5", "d.json: detector 'unnamed' has a beam that is too steep"},
      {"slope_x", "slop_x", "d.json:2: beam: unknown key 'slop_x'; did you mean 'slope_x'"},
      {"\"z_min\": 0, ", "", "d.json:4: passive 1: 'z_min' and 'z_max' go together"},
      {"\"z_max\": 200", "\"z_max\": 0", "d.json:4: passive 1: a cylinder needs z_min < z_max"},
      {"\"r_max\": 80", "\"r_max\": 0", "d.json:5: passive 2: a disk needs r_min < r_max"},
      {"\"cone\"", "\"box\"", "d.json:6: passive 3: kind 'box' is not 'cylinder', 'disk' or 'cone'"},
      {"\"r_at_z_min\": 90,", "", "d.json:6: passive 3: missing key 'r_at_z_min'"},
      {"\"radius\": 30", "\"radius\": 30, \"r_min\": 31", "d.json:8: layer 0: radius 30 lies beyond r_min 31"},
      {"\"radius\": 30", "\"radius\": 30, \"dead\": [{\"phi_min\": 0, \"phi_max\": 1}]", "missing keys 'z_min' and"},
      {"\"radius\": 50", "\"radius\": 50, \"r_max\": 52", "d.json:10: layer 1: 'depth_inward' and 'r_max' are two"},
      {"\"depth_inward\": 1", "\"depth_inward\": -1", "d.json:10: layer 1: depth_inward is a distance"},
      {"\"z\": -3", "\"z\": -3, \"z_min\": -7", "d.json:12: layer 2: 'depth_inward' and 'z_min' are two"},
      {", \"r_max\": 12", "", "d.json:13: dead region 0: 'r_min' and 'r_max' go together"},
  }));
  CHECK_THROWS_WITH(parse(replaced(text, from, to)), Contains(message));
}

}  // namespace trellis::test::detector_parts
